"""Writing to a case: opening it, and appending events."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from services.access.roles import Caller
from services.cases import rules
from services.cases.chain import seal
from services.cases.event import OPENED, TEST_UPDATED, UPDATED, Event
from services.cases.records import SETTING_EVENTS, find_case, pin_of, state_at
from services.cases.state import CaseState
from services.errors import ClashError, quoted, within
from services.models.library import outline_of
from services.runtime import Runtime
from services.storage.chores import soon
from services.storage.clock import timestamp
from services.storage.database import Row
from services.storage.queue import ASSESS
from services.storage.tables import cases, events

_SAME_ID = select(events).filter_by(
    case_id=bindparam("case"), sender=bindparam("sender"), id=bindparam("id")
)
_ADVANCE = update(cases).where(cases.c.id == bindparam("case"))


class Receipt(NamedTuple):
    version: int
    head: str


def open_case(runtime: Runtime, caller: Caller, name: str, data: Mapping[str, Any]) -> Receipt:
    """Open a case as version 1. The same request again gets the same receipt."""
    database, agency = runtime.database, caller.agency
    with database.write() as connection:
        if receipt := _already_open(connection, agency, name, data):
            return receipt
        state = CaseState()
        event = _event(caller, 1, {"id": OPENED, "type": OPENED, "data": data}, timestamp())
        event = rules.resolve_update(connection, agency, state, event)
        link = seal(agency, name, state.pin.digest, event)
        statement = database.insert(cases).values(
            agency=agency,
            name=name,
            created_at=event.recorded_at,
            assessed_version=0,
            failed_version=0,
            **_position(event, link),
            **_summary(state),
        )
        case_id = connection.scalar(statement.on_conflict_do_nothing().returning(cases.c.id))
        if case_id is None:  # Another request opened it after the look above.
            receipt = _already_open(connection, agency, name, data)
            assert receipt is not None
            return receipt
        connection.execute(insert(events), {"case_id": case_id, **event._asdict(), **link})
    runtime.wake(ASSESS, case_id)
    return Receipt(1, link["hash"])


def append(runtime: Runtime, caller: Caller, name: str, sent: Mapping[str, Any]) -> Receipt:
    """Store an event durably. The same event again gets its first receipt."""
    with runtime.database.write() as connection:
        case = find_case(connection, caller.agency, name, lock=True)
        # Clocks differ between hosts; time within a case must not run backwards.
        event = _event(caller, case.version + 1, sent, max(timestamp(), case.updated_at))
        rules.check_rights(caller, event)
        identity = {"case": case.id, "sender": event.sender, "id": event.id}
        if earlier := connection.execute(_SAME_ID, identity).first():
            return _replay(earlier, event)

        with within("data"):
            event, summary = _resolve(connection, case, event)
        link = seal(case.agency, name, case.head, event)
        connection.execute(insert(events), {"case_id": case.id, **event._asdict(), **link})
        connection.execute(_ADVANCE, {"case": case.id, **_position(event, link), **summary})
    runtime.wake(ASSESS, case.id)
    return Receipt(event.version, link["hash"])


def _event(caller: Caller, version: int, sent: Mapping[str, Any], now: str) -> Event:
    occurred_at = sent.get("occurred_at")
    return Event(
        version=version,
        sender=caller.principal,
        id=sent["id"],
        type=sent["type"],
        data=sent["data"],
        resolved={},
        occurred_at=occurred_at and timestamp(occurred_at),
        performed_by=sent.get("performed_by"),
        recorded_at=now,
        key_id=caller.key_id,
    )


def _resolve(connection: Connection, case: Row, event: Event) -> tuple[Event, dict[str, Any]]:
    """Return the checked event, and what it changes in the case's row. Read only what it needs."""
    if event.type == UPDATED:
        types = None if rules.is_move(event.data) else SETTING_EVENTS
        state = state_at(connection, case, case.version, types)
        return rules.resolve_update(connection, case.agency, state, event), _summary(state)
    state = CaseState()
    if event.type == TEST_UPDATED:
        state = state_at(connection, case, case.version, SETTING_EVENTS)
    outline = outline_of(connection, case.agency, pin_of(case))
    return event._replace(resolved=rules.resolve_result(outline, state, event)), {}


def _position(event: Event, link: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "version": event.version,
        "head": link["hash"],
        "updated_at": event.recorded_at,
        **soon(),
    }


def _summary(state: CaseState) -> dict[str, Any]:
    name, revision, digest = state.pin
    return {"model": name, "revision": revision, "model_digest": digest, **state.description}


def _replay(earlier: Row, event: Event) -> Receipt:
    for field in ("type", "data", "occurred_at", "performed_by"):
        if getattr(earlier, field) != getattr(event, field):
            raise ClashError(
                f"Event {quoted(event.id)} is already version {earlier.version}, with different "
                f"`{field}`. Send a correction under a new id, with `supersedes`.",
                "id",
            )
    return Receipt(earlier.version, earlier.hash)


def _already_open(
    connection: Connection, agency: str, name: str, data: Mapping[str, Any]
) -> Receipt | None:
    first = select(events).join(cases).where(cases.c.agency == agency, cases.c.name == name)
    opening = connection.execute(first.where(events.c.version == 1)).first()
    if opening and opening.data != data:
        raise ClashError(
            f"Case {quoted(name)} was opened with other values. Send `case.updated` to change it.",
            "id",
        )
    return Receipt(1, opening.hash) if opening else None
