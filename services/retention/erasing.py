"""Erasing a case from the database, in one commit that leaves a tombstone."""

from typing import Any

from sqlalchemy import Connection, delete, insert, select

from services.access.roles import Caller
from services.cases import published
from services.cases.records import find_case, find_tombstone
from services.errors import ClashError, GoneError, quoted
from services.retention.holds import IS_HELD
from services.runtime import Runtime
from services.storage import tables
from services.storage.chores import soon
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.queue import PURGE
from services.storage.tables import assessments, cases, changes, deliveries, tombstones


def erase(runtime: Runtime, caller: Caller, name: str, reason: str) -> Row:
    """Return the tombstone. Asking again gives the same one."""
    with runtime.database.write() as connection:
        try:
            case = find_case(connection, caller, name, lock=True)
        except GoneError:
            return find_tombstone(connection, caller.agency, name)
        if connection.scalar(select(IS_HELD).select_from(cases).filter_by(id=case.id)):
            raise ClashError(f"Case {quoted(name)} is under a legal hold. Release that first.")
        tombstone = remove(connection, case, caller.principal, reason)
    runtime.wake(PURGE, caller.agency)
    runtime.cache.announce(published.topic(name, caller.agency))
    return tombstone


def remove(connection: Connection, case: Row, erased_by: str, reason: str) -> Row:
    """`case` must be locked, and free of holds."""
    tags = connection.scalars(select(assessments.c.tag).filter_by(case_id=case.id)).all()
    own_changes = select(changes.c.id).filter_by(case_id=case.id)
    # Subscriptions go before their deliveries, in the order that the courier locks them.
    connection.execute(delete(tables.subscriptions).filter_by(agency=case.agency, case_id=case.id))
    connection.execute(delete(deliveries).where(deliveries.c.change_id.in_(own_changes)))
    for table in (changes, assessments, tables.events, tables.readers, tables.holds):
        connection.execute(delete(table).filter_by(case_id=case.id))
    connection.execute(delete(cases).filter_by(id=case.id))
    tombstone = insert(tombstones).values(
        **{name: getattr(case, name) for name in ("agency", "name", "version", "head")},
        **{"erased_at": timestamp(), "erased_by": erased_by, "reason": reason},
        cache_tags=tags,
        **soon(),
    )
    return connection.execute(tombstone.returning(tombstones)).one()


def listing(database: Database, agency: str, **paging: Any) -> Page:
    return page(database, select(tombstones).filter_by(agency=agency), tombstones.c.id, **paging)


def describe(row: Row) -> dict[str, Any]:
    shown = ("version", "head", "erased_at", "erased_by", "reason")
    return {
        "case": row.name,
        **{name: getattr(row, name) for name in shown},
        "complete": row.due_at is None,
    }
