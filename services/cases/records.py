"""Reading cases and their events."""

from typing import Any

from sqlalchemy import Connection, bindparam, select

from services.access.roles import Caller
from services.access.visibility import tombstone_visible_to, visible_to
from services.cases.event import Event, Reference
from services.cases.folding import state_at
from services.cases.state import SETTINGS, CaseState
from services.errors import GoneError, InputError, NotFoundError
from services.messages import say
from services.models.library import Pin, outline_of
from services.reasoning.availability import Availability
from services.reasoning.outline import Outline
from services.reasoning.question import Question
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.prepared import Prepared
from services.storage.tables import cases, events, tombstones
from services.wording import quoted

_NAMED = select(cases).filter_by(agency=bindparam("agency"), name=bindparam("name"))
_LOCKED = Prepared(_NAMED.with_for_update(key_share=True))
_CASE = Prepared(_NAMED.where(visible_to(bindparam("principal"))))
_TOMBSTONE = select(
    tombstones, tombstone_visible_to(bindparam("principal")).label("visible")
).filter_by(agency=bindparam("agency"), name=bindparam("name"))
_BY_ID = Prepared(select(cases).filter_by(id=bindparam("case")))
_EVENT = Prepared(
    select(events).filter_by(
        case_id=bindparam("case"), sender=bindparam("sender"), id=bindparam("id")
    )
)


def find_case(connection: Connection, caller: Caller, name: str, *, lock: bool = False) -> Row:
    wanted = {"agency": caller.agency, "principal": caller.principal, "name": name}
    row = _LOCKED.first(connection, wanted) if lock else None
    # Waiting for a lock refreshes only the locked row, so the readers need a look of their own.
    if not lock or (row and row.restricted):
        row = _CASE.first(connection, wanted)
    if row is not None:
        return row
    if (tombstone := find_tombstone(connection, **wanted)) and tombstone.visible:
        raise GoneError(say("case-erased", case=name, time=tombstone.erased_at))
    raise NotFoundError(say("no-case", case=name))


def find_tombstone(
    connection: Connection, agency: str, name: str, principal: str | None = None
) -> Row | None:
    """Unless it is `visible`, `principal` must be answered as if the case were still restricted."""
    wanted = {"agency": agency, "principal": principal, "name": name}
    return connection.execute(_TOMBSTONE, wanted).first()


def case_by_id(connection: Connection, case_id: int) -> Row | None:
    """For workers, which act for nobody."""
    return _BY_ID.first(connection, {"case": case_id})


def find_event(connection: Connection, case: Row, reference: Reference) -> Row | None:
    return _EVENT.first(connection, {"case": case.id, **reference._asdict()})


def pin_of(case: Row) -> Pin:
    return Pin(case.model, case.revision, case.model_digest)


def head_at(connection: Connection, case: Row, version: int) -> str:
    if version > case.version:
        raise NotFoundError(f"Case {quoted(case.name)} is only at version {case.version}.")
    if version == case.version:
        return str(case.head)
    query = select(events.c.hash).filter_by(case_id=case.id, version=version)
    return str(connection.execute(query).scalar_one())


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


def _what_fits(state: CaseState, outline: Outline) -> tuple[Question, list[str]]:
    """A case from 0.1.0 can hold settings that its model lacks. It must open, to be mended."""
    unfit: list[str] = []
    while True:
        try:
            return state.question(outline, dict.fromkeys(unfit)), unfit
        except InputError as error:
            field = next(iter(error.path), None)
            setting = "priors" if field == "prior" else str(field)
            if setting in unfit or setting not in SETTINGS:
                raise
            unfit.append(setting)


def describe_case_in_full(connection: Connection, case: Row) -> dict[str, Any]:
    state = state_at(connection, case, case.version)
    outline = outline_of(connection, case.agency, state.pin)
    question, unfit = _what_fits(state, outline)
    available = Availability(outline, question, state.findings(outline))
    statuses = available.statuses
    return {
        **describe_case(case),
        **{field: getattr(question, field) for field in ("hypotheses", *SETTINGS)},
        "unfit": unfit,
        "spent": available.used.cost,
        "restricted_to": state.get("restricted_to"),
        "thresholds": [threshold._asdict() for threshold in question.thresholds],
        "tests": [{**test._asdict(), "status": statuses[test.id]} for test in question.tests],
        "findings": state.describe_findings(),
    }
