"""Erasing a case from the database, in one commit that leaves a tombstone."""

from typing import Any

from sqlalchemy import Connection, delete, insert, select

from services.access.roles import Caller
from services.access.visibility import tombstone_visible_to
from services.cases import published
from services.cases.records import find_case, find_tombstone
from services.errors import ClashError, GoneError
from services.messages import say
from services.notifications import erasures, feed
from services.retention import audience
from services.retention.holds import IS_HELD
from services.runtime import Runtime
from services.storage import tables
from services.storage.chores import soon
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.queue import PURGE
from services.storage.tables import assessments, cases, changes, deliveries, tombstones
from services.wording import quoted


def erase(
    runtime: Runtime, caller: Caller, name: str, reason: str, seen_version: int | None = None
) -> Row:
    """Return the tombstone. Asking again gives the same one."""
    with runtime.database.write() as connection:
        try:
            case = find_case(connection, caller, name, lock=True)
        except GoneError:
            return find_tombstone(connection, caller.agency, name)
        if connection.scalar(select(IS_HELD).select_from(cases).filter_by(id=case.id)):
            raise ClashError(f"Case {quoted(name)} is under a legal hold. Release that first.")
        if seen_version not in (None, case.version):
            raise ClashError(say("changed-since", seen=seen_version), "seen_version")
        tombstone = remove(connection, case, caller.principal, reason)
    runtime.wake(PURGE, caller.agency)
    announce(runtime, tombstone)
    return tombstone


def remove(connection: Connection, case: Row, erased_by: str, reason: str) -> Row:
    """`case` must be locked, and free of holds. `announce` the tombstone after the commit."""
    erasures.lock_subscriptions(connection, case)
    tombstone = _leave_tombstone(connection, case, erased_by, reason)
    own_changes = select(changes.c.id).filter_by(case_id=case.id)
    connection.execute(delete(deliveries).where(deliveries.c.change_id.in_(own_changes)))
    for table in (changes, assessments, tables.events, tables.readers, tables.holds):
        connection.execute(delete(table).filter_by(case_id=case.id))
    # Late, because it locks the agency's feed until the commit.
    erasures.notify(connection, case, tombstone)
    connection.execute(delete(cases).filter_by(id=case.id))
    return tombstone


def _leave_tombstone(connection: Connection, case: Row, erased_by: str, reason: str) -> Row:
    kept = ("agency", "name", "version", "head", "restricted")
    statement = insert(tombstones).values(
        **{name: getattr(case, name) for name in kept},
        **{"erased_at": timestamp(), "erased_by": erased_by, "reason": reason},
        cache_tags=connection.scalars(select(assessments.c.tag).filter_by(case_id=case.id)).all(),
        lists=audience.lists_of(connection, case),
        **soon(),
    )
    tombstone = connection.execute(statement.returning(tombstones)).one()
    if readers := audience.readers_of(connection, case):
        connection.execute(
            insert(tables.tombstone_readers).values(tombstone_id=tombstone.id),
            [{"principal": principal, "listed": listed} for principal, listed in readers.items()],
        )
    return tombstone


def announce(runtime: Runtime, tombstone: Row) -> None:
    streams = published.topic(tombstone.name, tombstone.agency)
    runtime.cache.announce(streams, feed.topic(tombstone.agency), feed.DELIVERIES)


def listing(database: Database, caller: Caller, **paging: Any) -> Page:
    own = select(tombstones).filter_by(agency=caller.agency)
    query = own.where(tombstone_visible_to(caller.principal))
    return page(database, query, tombstones.c.id, **paging)


def describe(row: Row) -> dict[str, Any]:
    shown = ("version", "head", "erased_at", "erased_by", "reason")
    return {
        "case": row.name,
        **{name: getattr(row, name) for name in shown},
        "complete": row.due_at is None,
    }
