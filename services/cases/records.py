"""Reading cases and their events."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, or_, select

from services.cases.event import OPENED, UPDATED, Event
from services.cases.state import CaseState
from services.errors import NotFoundError, quoted
from services.models.library import Pin, outline_of
from services.reasoning.availability import availability
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.tables import cases, events

SETTING_EVENTS = (OPENED, UPDATED)
_CASE = select(cases).filter_by(agency=bindparam("agency"), name=bindparam("name"))
_LOCKED_CASE = _CASE.with_for_update(key_share=True)
_EVENTS = (
    select(*(events.c[field] for field in Event._fields))
    .where(events.c.case_id == bindparam("case"), events.c.version <= bindparam("version"))
    .order_by(events.c.version)
)


def find_case(connection: Connection, agency: str, name: str, *, lock: bool = False) -> Row:
    row = connection.execute(
        _LOCKED_CASE if lock else _CASE, {"agency": agency, "name": name}
    ).first()
    if row is None:
        raise NotFoundError(f"There is no case {quoted(name)}.")
    return row


def pin_of(case: Row) -> Pin:
    return Pin(case.model, case.revision, case.model_digest)


def state_at(
    connection: Connection, case: Row, version: int, types: Sequence[str] | None = None
) -> CaseState:
    """The fold of the events up to `version`, or of only those of the given types."""
    query = _EVENTS if types is None else _EVENTS.where(events.c.type.in_(types))
    return CaseState(
        map(Event._make, connection.execute(query, {"case": case.id, "version": version}))
    )


def head_at(connection: Connection, case: Row, version: int) -> str:
    if version > case.version:
        raise NotFoundError(f"Case {quoted(case.name)} is only at version {case.version}.")
    query = select(events.c.hash).filter_by(case_id=case.id, version=version)
    return str(case.head if version == case.version else connection.execute(query).scalar_one())


def case_listing(
    database: Database,
    agency: str,
    *,
    limit: int,
    after: int | None = None,
    q: str | None = None,
    **equal: str,
) -> Page:
    query = select(cases).filter_by(agency=agency, **equal)
    if q:
        searched = (cases.c.name, cases.c.title, cases.c.reference)
        query = query.where(or_(*(column.icontains(q, autoescape=True) for column in searched)))
    return page(database, query, cases.c.id, limit=limit, after=after, newest_first=True)


def event_listing(
    database: Database, case: Row, *, limit: int, after: int | None = None, **equal: str
) -> Page:
    query = select(events).filter_by(case_id=case.id, **equal)
    return page(database, query, events.c.version, limit=limit, after=after)


def describe_event(row: Row) -> dict[str, Any]:
    return {field: getattr(row, field) for field in (*Event._fields, "salts", "previous", "hash")}


def describe_case(case: Row) -> dict[str, Any]:
    shown = ("agency", "title", "reference", "status", "model", "revision", "version", "head")
    return {"id": case.name, **{f: getattr(case, f) for f in (*shown, "created_at", "updated_at")}}


def describe_case_in_full(connection: Connection, case: Row) -> dict[str, Any]:
    state = state_at(connection, case, case.version)
    outline = outline_of(connection, case.agency, state.pin)
    question = state.question(outline)
    statuses = availability(outline, question, state.findings(outline)).statuses
    return {
        **describe_case(case),
        **{f: getattr(question, f) for f in ("hypothesis", "priors", "method", "watch")},
        **{f: getattr(question, f) for f in ("budget", "min_gain")},
        "thresholds": [threshold._asdict() for threshold in question.thresholds],
        "tests": [{**test._asdict(), "status": statuses[test.id]} for test in question.tests],
        "findings": state.describe_findings(),
    }
