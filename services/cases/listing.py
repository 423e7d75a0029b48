"""Listing an agency's cases."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Select, and_, literal, or_, select

from services.access.roles import Caller
from services.access.visibility import visible_to
from services.storage.database import Database
from services.storage.paging import Page, page
from services.storage.tables import assessments, cases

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


def case_listing(
    database: Database,
    caller: Caller,
    *,
    limit: int,
    after: int | None = None,
    q: str | None = None,
    ids: Sequence[str] | None = None,
    assessment: str | None = None,
    advice: str | None = None,
    with_summary: bool = False,
    **equal: str,
) -> Page:
    """`with_summary` adds the summary of each case's current assessment, or null if it has none."""
    query: Select[Any] = (
        select(cases).filter_by(agency=caller.agency, **equal).where(visible_to(caller.principal))
    )
    if q:
        searched = (cases.c.name, cases.c.title, cases.c.reference)
        query = query.where(or_(*(column.icontains(q, autoescape=True) for column in searched)))
    if ids:
        query = query.where(cases.c.name.in_(ids))
    if with_summary or assessment or advice:
        query = query.outerjoin(assessments, _CURRENT).add_columns(assessments.c.summary)
    if assessment:
        query = query.where(_ASSESSED_AS[assessment])
    if advice:
        query = query.where(assessments.c.summary[("advice", "action")].as_string() == advice)
    last = _last_examined(database, caller, after) if assessment or advice else None
    if last is not None:
        query = query.where(cases.c.id >= last)
    found = page(database, query, cases.c.id, limit=limit, after=after, newest_first=True)
    return Page(found.rows, found.cursor or last)


def _last_examined(database: Database, caller: Caller, after: int | None) -> int | None:
    query = select(cases.c.id).filter_by(agency=caller.agency).order_by(cases.c.id.desc())
    if after is not None:
        query = query.where(cases.c.id < literal(after, BigInteger))
    with database.read() as connection:
        last: int | None = connection.scalar(query.offset(MOST_EXAMINED - 1).limit(1))
    return last
