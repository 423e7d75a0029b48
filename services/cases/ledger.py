"""Writing to a case: opening it, and appending events."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from services import __version__
from services.access.roles import Caller, Right
from services.access.visibility import visible_to
from services.cases import backlog, overlaps, rules
from services.cases.chain import seal
from services.cases.event import OPENED, REASSESSED, UPDATED, Event
from services.cases.folding import SETTING_EVENTS, state_at
from services.cases.records import find_case, find_event, find_tombstone
from services.cases.state import CaseState
from services.errors import ClashError, InputError, within
from services.messages import say
from services.runtime import Runtime
from services.storage.chores import soon
from services.storage.clock import timestamp
from services.storage.database import Row
from services.storage.prepared import Prepared
from services.storage.tables import cases, events, readers
from services.vocabulary import plain
from services.wording import quoted

_ADVANCE = Prepared(update(cases).where(cases.c.id == bindparam("case")))
_STORE = Prepared(insert(events))


class Receipt(NamedTuple):
    version: int
    head: str
    no_effect: Sequence[Mapping[str, Any]] = ()
    # Only of an opening: the same request had opened the case before.
    repeated: bool = False

    def describe(self) -> dict[str, Any]:
        return {field: value for field, value in self._asdict().items() if value}


class Sealed(NamedTuple):
    """An event, with the `previous`, `salts` and `hash` that put it in its place in a chain."""

    event: Event
    link: Mapping[str, Any]

    @property
    def receipt(self) -> Receipt:
        event = self.event
        return Receipt(event.version, self.link["hash"], event.resolved.get("no_effect", ()))


def open_case(runtime: Runtime, caller: Caller, name: str, data: Mapping[str, Any]) -> Receipt:
    """Open a case as version 1. The same request again gets the same receipt."""
    database, agency = runtime.database, caller.agency
    with database.write() as connection:
        if receipt := _already_open(connection, caller, name, data):
            return receipt
        state = CaseState()
        event = _event(caller, 1, {"id": OPENED, "type": OPENED, "data": data}, timestamp())
        event = rules.resolve_update(connection, agency, state, event)
        link = seal(agency, name, state.pin.digest, event)
        statement = database.insert(cases).values(
            agency=agency,
            name=name,
            plain_name=plain(name),
            created_at=event.recorded_at,
            assessed_version=0,
            failed_version=0,
            **_position(event, link),
            **_summary(state),
            **soon(),
        )
        case_id = connection.scalar(statement.on_conflict_do_nothing().returning(cases.c.id))
        if case_id is None:  # Another request opened it after the look above.
            receipt = _already_open(connection, caller, name, data)
            assert receipt is not None
            return receipt
        # Looked for after the insert, which waits for an erasure that is under way.
        _refuse_if_erased(connection, caller, name)
        _STORE(connection, {"case_id": case_id, **event._asdict(), **link})
        _set_readers(connection, case_id, state)
        task = backlog.task_for(connection, agency)
    runtime.wake(task, case_id)
    return Receipt(1, link["hash"])


def append(
    runtime: Runtime, caller: Caller, name: str, sent: Sequence[Mapping[str, Any]]
) -> list[Receipt | InputError]:
    """Store a case's events in one durable commit. Each gets a receipt or a refusal of its own.

    The same event again gets its first receipt.
    """
    outcomes: list[Receipt | InputError] = []
    task = None
    with runtime.database.write() as connection:
        for event in sent:
            try:
                case = find_case(connection, caller, name, lock=True)
                outcomes.append(receipt := append_to(connection, caller, case, event))
            except InputError as error:
                outcomes.append(error)
                continue
            if receipt.version > case.version and not backlog.is_in_line(case):
                task = backlog.task_for(connection, caller.agency)
    if task:
        runtime.wake(task, case.id)
    return outcomes


def append_to(
    connection: Connection, caller: Caller, case: Row, sent: Mapping[str, Any]
) -> Receipt:
    """`case` must be fresh and locked. Nothing is written until the event passes every check."""
    event = next_event(caller, case, sent)
    limits = rules.check_rights(connection, caller, case, event)
    if earlier := find_event(connection, case, event.reference):
        return _replay(caller, earlier, event, compare_time="source" not in sent)
    rules.check_time(event, "time" if "source" in sent else "occurred_at")

    summary, seen = {}, sent.get("seen_version")
    overlaps.refuse_if_changed(connection, caller, case, event, seen)
    with within("data"):
        if event.type == UPDATED:
            types = None if rules.needs_findings(event.data) else SETTING_EVENTS
            state = state_at(connection, case, case.version, types)
            event = rules.resolve_update(connection, case.agency, state, event)
            summary = _summary(state)
            _set_readers(connection, case.id, state)
        else:
            event = rules.resolve_result(connection, caller, case, event._replace(resolved=limits))
    if "code" in event.data:  # Only now is it known which node that means.
        overlaps.refuse_if_changed(connection, caller, case, event, seen)
    entry = sealed(case, event)
    store(connection, case, [entry], **summary)
    return entry.receipt


def reassess(connection: Connection, case_id: int) -> None:
    """Give a case a new version, for this engine to publish. What was published stays."""
    locked = select(cases).filter_by(id=case_id).with_for_update(key_share=True)
    case = connection.execute(locked).first()
    if case and case.due_at is not None and case.assessed_version == case.version:
        # Nobody else can have an empty sender, so the id is always free.
        sent = {"id": f"engine-{__version__}-{case.version}", "source": "", "type": REASSESSED}
        caller = Caller(case.agency, "weighbridge", "", "")
        event = next_event(caller, case, {**sent, "data": {"engine": __version__}})
        store(connection, case, [sealed(case, event)])


def next_event(
    caller: Caller, case: Row, sent: Mapping[str, Any], unstored: Sequence[Sealed] = ()
) -> Event:
    # Clocks differ between hosts; time within a case must not run backwards.
    now = max(timestamp(), unstored[-1].event.recorded_at if unstored else case.updated_at)
    return _event(caller, case.version + len(unstored) + 1, sent, now)


def sealed(case: Row, event: Event, unstored: Sequence[Sealed] = ()) -> Sealed:
    previous = unstored[-1].link["hash"] if unstored else case.head
    return Sealed(event, seal(case.agency, case.name, previous, event))


def store(connection: Connection, case: Row, entries: Sequence[Sealed], **summary: Any) -> None:
    """`case` must be fresh and locked, and the entries must follow its head."""
    for event, link in entries:
        _STORE(connection, {"case_id": case.id, **event._asdict(), **link})
    # A stream of events must not keep putting off the sweep.
    owed = {} if backlog.is_in_line(case) else soon()
    _ADVANCE(connection, {"case": case.id, **_position(*entries[-1]), **owed, **summary})


def _event(caller: Caller, version: int, sent: Mapping[str, Any], now: str) -> Event:
    occurred_at = sent.get("occurred_at")
    return Event(
        version=version,
        sender=sent.get("source", caller.principal),
        principal=caller.principal,
        id=sent["id"],
        type=sent["type"],
        data=sent["data"],
        resolved={},
        occurred_at=occurred_at and timestamp(occurred_at),
        performed_by=sent.get("performed_by"),
        recorded_at=now,
        key_id=caller.key_id,
    )


def _set_readers(connection: Connection, case_id: int, state: CaseState) -> None:
    connection.execute(delete(readers).filter_by(case_id=case_id))
    if principals := set(state.get("restricted_to", ())):
        connection.execute(
            insert(readers), [{"case_id": case_id, "principal": p} for p in principals]
        )


def _position(event: Event, link: Mapping[str, Any]) -> dict[str, Any]:
    return {"version": event.version, "head": link["hash"], "updated_at": event.recorded_at}


def _summary(state: CaseState) -> dict[str, Any]:
    name, revision, digest = state.pin
    return {
        **{"model": name, "revision": revision, "model_digest": digest},
        **{"title": state.get("title"), "reference": state.get("reference")},
        "plain_reference": plain(state.get("reference", "")) or None,
        "status": state.get("status", "open"),
        "restricted": bool(state.get("restricted_to")),
    }


def _replay(caller: Caller, earlier: Row, event: Event, *, compare_time: bool) -> Receipt:
    """CloudEvents libraries stamp the time anew on each retry, so theirs is not compared."""
    if earlier.principal != caller.principal and not caller.may(Right.READ):
        # To say whether it is the same would let a reporter test a guess at another's result.
        raise ClashError(
            f"Another principal has sent an event {quoted(event.id)} as this source.", "id"
        )
    for field in ("type", "data", "performed_by", *["occurred_at"] * compare_time):
        if getattr(earlier, field) != getattr(event, field):
            problem = say("event-id-used", event=event.id, version=earlier.version, field=field)
            raise ClashError(problem, "id", versions=[earlier.version])
    return Receipt(earlier.version, earlier.hash, earlier.resolved.get("no_effect", ()))


def _already_open(
    connection: Connection, caller: Caller, name: str, data: Mapping[str, Any]
) -> Receipt | None:
    first = select(events, visible_to(caller.principal).label("visible")).join(cases)
    named = (cases.c.agency == caller.agency, cases.c.name == name, events.c.version == 1)
    opening = connection.execute(first.where(*named)).first()
    if opening is None:
        _refuse_if_erased(connection, caller, name)
        return None
    if not (opening.visible and opening.data == data):
        raise _taken(name)
    return Receipt(1, opening.hash, repeated=True)


def _refuse_if_erased(connection: Connection, caller: Caller, name: str) -> None:
    if tombstone := find_tombstone(connection, caller.agency, name, caller.principal):
        erased = ClashError(say("case-id-erased", case=name), "id")
        raise erased if tombstone.visible else _taken(name)


def _taken(name: str) -> ClashError:
    return ClashError(say("case-id-taken", case=name), "id")
