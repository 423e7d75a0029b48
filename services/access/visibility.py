"""Who may see a case. Every query that can reveal one uses this condition."""

from sqlalchemy import ColumnElement, exists, or_

from services.storage.tables import cases, readers


def visible_to(principal: str | ColumnElement[str]) -> ColumnElement[bool]:
    """True too where an outer join found no case."""
    named = exists().where(readers.c.case_id == cases.c.id, readers.c.principal == principal)
    return or_(cases.c.restricted.is_not(True), named.correlate_except(readers))
