"""Who may see a case, or what is left of one. Every query that can reveal one uses these."""

from sqlalchemy import ColumnElement, and_, exists, or_

from services.storage.tables import cases, changes, readers, tombstone_readers, tombstones

Principal = str | ColumnElement[str]


def visible_to(principal: Principal) -> ColumnElement[bool]:
    """True too where an outer join found no case."""
    named = exists().where(readers.c.case_id == cases.c.id, readers.c.principal == principal)
    return or_(cases.c.restricted.is_not(True), named.correlate_except(readers))


def tombstone_visible_to(principal: Principal) -> ColumnElement[bool]:
    """True too where an outer join found no tombstone."""
    return _among_readers(principal, tombstone_readers.c.listed)


def told_of_erasure(principal: Principal) -> ColumnElement[bool]:
    """Besides those who may see the tombstone, former readers, who hold copies."""
    return _among_readers(principal)


def change_visible_to(principal: Principal) -> ColumnElement[bool]:
    """`changes` must have an outer join to `cases`."""
    told = exists().where(tombstones.c.id == changes.c.tombstone_id, told_of_erasure(principal))
    return and_(
        visible_to(principal),
        or_(changes.c.tombstone_id.is_(None), told.correlate_except(tombstones)),
    )


def _among_readers(principal: Principal, *more: ColumnElement[bool]) -> ColumnElement[bool]:
    reader = tombstone_readers.c
    named = exists().where(reader.tombstone_id == tombstones.c.id, reader.principal == principal)
    return or_(
        tombstones.c.restricted.is_not(True),
        named.where(*more).correlate_except(tombstone_readers),
    )
