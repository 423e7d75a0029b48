"""Cases' rows. Everything in one but its name follows from its events and assessments."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Engine,
    Select,
    and_,
    bindparam,
    delete,
    insert,
    literal,
    or_,
    select,
    update,
)

from weighbridge.domain.assessment import Summary
from weighbridge.domain.case import CaseState
from weighbridge.domain.documents import Pin
from weighbridge.domain.events import StoredEvent
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Document, FrozenRecord, Record
from weighbridge.domain.views import CaseSummary
from weighbridge.errors import GoneError, NotFoundError
from weighbridge.messages import say
from weighbridge.schemas.requests import CaseFilter
from weighbridge.storage.database import UPSERTS, Connection, Database, Slice, every, first, page
from weighbridge.storage.leases import Backlog, owed_soon
from weighbridge.storage.prepared import Prepared
from weighbridge.storage.tables import assessments, cases, events, readers, tombstones
from weighbridge.storage.visibility import tombstone_visible_to, visible_to
from weighbridge.vocabulary import CaseStatus, plain

BACKLOG = Backlog(cases)
# An agency that is owed this many assessments waits behind those with few.
MANY = 12
# A backlog comes and goes within a flood. Looking again only this often keeps the answer steady.
BUSY_FOR = 0.25
# No index serves a filter on assessments, so one page looks at no more cases than this.
MOST_EXAMINED = 10_000
_CURRENT = and_(assessments.c.case_id == cases.c.id, assessments.c.version == cases.c.version)
_UNASSESSED = cases.c.assessed_version < cases.c.version
_ASSESSED_AS: dict[str, ColumnElement[bool]] = {
    "ok": assessments.c.status == "ok",
    "conflict": assessments.c.status == "conflict",
    "failed": and_(_UNASSESSED, cases.c.failed_version == cases.c.version),
    "pending": and_(_UNASSESSED, cases.c.failed_version < cases.c.version),
}


class CaseRecord(Record):
    id: int
    agency: str
    name: str
    title: str | None
    reference: str | None
    status: CaseStatus
    restricted: bool
    model: str
    revision: int
    model_digest: str
    version: int
    head: str
    created_at: str
    updated_at: str
    assessed_version: int
    assessed_tag: str | None
    failed_version: int
    failure: str | None
    due_at: float | None
    attempts: int

    @property
    def pin(self) -> Pin:
        return Pin(self.model, self.revision, self.model_digest)

    @property
    def is_in_line(self) -> bool:
        """A worker has it or will get a message, and that worker sees to later events too.

        After a second attempt, an event earns it a fresh start.
        """
        is_behind = self.version > max(self.assessed_version, self.failed_version)
        return self.due_at is not None and is_behind and self.attempts <= 1

    def described(self) -> CaseSummary:
        shown = {name: getattr(self, name) for name in CaseSummary.__annotations__ if name != "id"}
        return CaseSummary(id=self.name, **shown)


class AssessedCase(CaseRecord):
    """With the summary of its current version, if that has been assessed."""

    summary: Summary | None = None


class Erased(Record):
    """Unless it is `visible`, the caller must be answered as if the case were still restricted."""

    erased_at: str
    visible: bool


class OpenedAs(Record):
    data: Document
    hash: str
    visible: bool


class Namesake(FrozenRecord, frozen=True):
    plain: str
    name: str
    reference: str | None
    is_visible: bool


_NAMED = select(cases).filter_by(agency=bindparam("agency"), name=bindparam("name"))
_LOCKED = Prepared(_NAMED.with_for_update(key_share=True), CaseRecord)
_CASE = Prepared(_NAMED.where(visible_to(bindparam("principal"))), CaseRecord)
_BY_ID = Prepared(select(cases).filter_by(id=bindparam("case")), CaseRecord)
_ADVANCE: Prepared[None] = Prepared(update(cases).where(cases.c.id == bindparam("case")))
_IN_ONE_QUERY = 500
_busy_until: dict[tuple[Engine, str], float] = {}


def find_case(
    connection: Connection, caller: Caller, name: str, *, lock: bool = False
) -> CaseRecord:
    wanted = {"agency": caller.agency, "principal": caller.principal, "name": name}
    case = _LOCKED.first(connection, wanted) if lock else None
    # Waiting for a lock refreshes only the locked row, so the readers need a look of their own.
    if not lock or (case and case.restricted):
        case = _CASE.first(connection, wanted)
    if case is not None:
        return case
    if (erased := find_erasure(connection, caller, name)) and erased.visible:
        raise GoneError(say("case-erased", case=name, time=erased.erased_at))
    raise NotFoundError(say("no-case", case=name))


def find_erasure(connection: Connection, caller: Caller, name: str) -> Erased | None:
    query = select(tombstones.c.erased_at, tombstone_visible_to(caller.principal).label("visible"))
    return first(
        connection,
        query.where(tombstones.c.agency == caller.agency, tombstones.c.name == name),
        Erased,
    )


def find_opening(connection: Connection, caller: Caller, name: str) -> OpenedAs | None:
    query = select(events.c.data, events.c.hash, visible_to(caller.principal).label("visible"))
    named = (cases.c.agency == caller.agency, cases.c.name == name, events.c.version == 1)
    return first(connection, query.join_from(events, cases).where(*named), OpenedAs)


def case_by_id(connection: Connection, case_id: int, *, lock: bool = False) -> CaseRecord | None:
    """For workers, which act for nobody."""
    if lock:
        return first(
            connection,
            select(cases).filter_by(id=case_id).with_for_update(key_share=True),
            CaseRecord,
        )
    return _BY_ID.first(connection, {"case": case_id})


def hidden_from(connection: Connection, caller: Caller) -> set[str]:
    own = select(cases.c.name).filter_by(agency=caller.agency)
    return set(connection.scalars(own.where(~visible_to(caller.principal))))


def namesakes(
    connection: Connection, caller: Caller, texts: Sequence[str], *, by_id: bool
) -> Iterator[Namesake]:
    """The cases, restricted ones too, whose plain id or reference is one of these."""
    shown = visible_to(caller.principal).label("is_visible")
    for column in (cases.c.plain_name, *[cases.c.plain_reference] * (not by_id)):
        query = select(column.label("plain"), cases.c.name, cases.c.reference, shown)
        for start in range(0, len(texts), _IN_ONE_QUERY):
            some = (cases.c.agency == caller.agency, column.in_(texts[start:][:_IN_ONE_QUERY]))
            yield from every(connection, query.where(*some), Namesake)


def add_case(
    connection: Connection, agency: str, name: str, opening: StoredEvent, state: CaseState
) -> int | None:
    """Return its id, or None if the name has just been taken."""
    statement = UPSERTS[connection.dialect.name](cases).values(
        agency=agency,
        name=name,
        plain_name=plain(name),
        created_at=opening.recorded_at,
        assessed_version=0,
        failed_version=0,
        **_columns(opening, state),
        **owed_soon(),
    )
    case_id: int | None = connection.scalar(
        statement.on_conflict_do_nothing().returning(cases.c.id)
    )
    if case_id is not None:
        _set_readers(connection, case_id, state)
    return case_id


def advance(
    connection: Connection, case: CaseRecord, last: StoredEvent, state: CaseState | None
) -> None:
    """`state` is given if the case's settings or its description have changed."""
    # A stream of events must not keep putting off the sweep.
    owed = {} if case.is_in_line else owed_soon()
    _ADVANCE(connection, {"case": case.id, **_columns(last, state), **owed})
    if state is not None:
        _set_readers(connection, case.id, state)


def _columns(last: StoredEvent, state: CaseState | None) -> dict[str, object]:
    position = {"version": last.version, "head": last.hash, "updated_at": last.recorded_at}
    if state is None:
        return position
    pin, fields = state.pin, state.fields
    return {
        **position,
        **{"model": pin.name, "revision": pin.revision, "model_digest": pin.digest},
        **{"title": fields.get("title"), "reference": fields.get("reference")},
        "plain_reference": plain(fields.get("reference") or "") or None,
        "status": fields.get("status", "open"),
        "restricted": bool(fields.get("restricted_to")),
    }


def _set_readers(connection: Connection, case_id: int, state: CaseState) -> None:
    connection.execute(delete(readers).filter_by(case_id=case_id))
    if principals := set(state.fields.get("restricted_to") or ()):
        connection.execute(
            insert(readers), [{"case_id": case_id, "principal": p} for p in principals]
        )


def is_busy(connection: Connection, agency: str) -> bool:
    whose, now = (connection.engine, agency), time.monotonic()
    if now > _busy_until.get(whose, 0):
        if not BACKLOG.owes_at_least(connection, agency, MANY):
            return False
        _busy_until[whose] = now + BUSY_FOR
    return True


def case_listing(
    database: Database, caller: Caller, wanted: CaseFilter, *, with_summary: bool = True
) -> Slice[AssessedCase]:
    equal = {"status": wanted.status, "model": wanted.model, "reference": wanted.reference}
    query: Select[Any] = (
        select(cases)
        .filter_by(agency=caller.agency, **{k: v for k, v in equal.items() if v is not None})
        .where(visible_to(caller.principal))
    )
    if wanted.q:
        searched = (cases.c.name, cases.c.title, cases.c.reference)
        query = query.where(or_(*(each.icontains(wanted.q, autoescape=True) for each in searched)))
    if wanted.ids:
        query = query.where(cases.c.name.in_(wanted.ids))
    if with_summary:
        query = query.outerjoin(assessments, _CURRENT).add_columns(assessments.c.summary)
    if wanted.assessment:
        query = query.where(_ASSESSED_AS[wanted.assessment])
    if wanted.advice:
        query = query.where(
            assessments.c.summary[("advice", "action")].as_string() == wanted.advice
        )
    last = (
        _last_examined(database, caller, wanted.after)
        if wanted.assessment or wanted.advice
        else None
    )
    if last is not None:
        query = query.where(cases.c.id >= last)
    found = page(database, query, AssessedCase, cases.c.id, wanted, newest_first=True)
    return Slice(found.items, found.cursor or last)


def _last_examined(database: Database, caller: Caller, after: int | None) -> int | None:
    query = select(cases.c.id).filter_by(agency=caller.agency).order_by(cases.c.id.desc())
    if after is not None:
        query = query.where(cases.c.id < literal(after, BigInteger))
    with database.read() as connection:
        last: int | None = connection.scalar(query.offset(MOST_EXAMINED - 1).limit(1))
    return last
