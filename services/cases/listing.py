"""Listing an agency's cases."""

from sqlalchemy import or_, select

from services.access.roles import Caller
from services.access.visibility import visible_to
from services.storage.database import Database
from services.storage.paging import Page, page
from services.storage.tables import cases


def case_listing(
    database: Database,
    caller: Caller,
    *,
    limit: int,
    after: int | None = None,
    q: str | None = None,
    **equal: str,
) -> Page:
    query = (
        select(cases).filter_by(agency=caller.agency, **equal).where(visible_to(caller.principal))
    )
    if q:
        searched = (cases.c.name, cases.c.title, cases.c.reference)
        query = query.where(or_(*(column.icontains(q, autoescape=True) for column in searched)))
    return page(database, query, cases.c.id, limit=limit, after=after, newest_first=True)
