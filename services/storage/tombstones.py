"""Removing a case's rows, and what is left of it: who could see it, and who must be told."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, or_, select, update

from weighbridge.domain.events import timestamp
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Moment, Record, about
from weighbridge.schemas.requests import Paging
from weighbridge.storage import feed
from weighbridge.storage.cases import CaseRecord
from weighbridge.storage.database import Database, Slice, every, one, page
from weighbridge.storage.events import SETTING_EVENTS
from weighbridge.storage.feed import Subscriber
from weighbridge.storage.leases import Backlog, owed_soon
from weighbridge.storage.outbox import NOT_SENT
from weighbridge.storage.tables import (
    assessments,
    attempts,
    cases,
    changes,
    deliveries,
    events,
    holds,
    readers,
    reads,
    subscriptions,
    tombstone_readers,
    tombstones,
)
from weighbridge.storage.visibility import told_of_erasure, tombstone_visible_to

_OWN = subscriptions.c


# Each list that the case has had, as (when it ended, its principals). The last has not ended, and
# one with no principals admits everybody.
Lists = list[tuple[str | None, list[str] | None]]
BACKLOG = Backlog(tombstones)


class Tombstone(Record):
    case: str
    version: int
    head: str
    erased_at: Moment
    erased_by: str
    reason: str
    complete: Annotated[bool, about("Whether Redis has been cleared too.")]


class TombstoneRecord(Record):
    """`cache_tags` and `lists` are kept only until it has been purged."""

    id: int
    agency: str
    name: str
    cache_tags: list[str] | None
    lists: Lists | None

    def could_see(self, principal: str, *, since: str) -> bool:
        return any(
            (ended is None or ended >= since) and (not listed or principal in listed)
            for ended, listed in self.lists or ()
        )


_SHOWN = select(
    tombstones, tombstones.c.name.label("case"), tombstones.c.due_at.is_(None).label("complete")
)


def _following(case: CaseRecord) -> list[ColumnElement[bool]]:
    scope = or_(_OWN.case_id.is_(None), _OWN.case_id == case.id)
    return [_OWN.agency == case.agency, _OWN.tombstone_id.is_(None), scope]


def _lock_subscriptions(connection: Connection, case: CaseRecord) -> None:
    """Before their deliveries, and in the order that the courier locks them, against deadlock."""
    following = select(_OWN.id).where(*_following(case)).order_by(_OWN.id)
    connection.execute(following.with_for_update(key_share=True))


def _recipients(connection: Connection, case: CaseRecord) -> set[str]:
    """The principals that a webhook about the case may have reached."""
    went_out = exists().where(
        attempts.c.delivery_id == deliveries.c.id,
        ~func.coalesce(attempts.c.error, "").startswith(NOT_SENT),
    )
    query = (
        select(_OWN.principal)
        .join_from(changes, deliveries)
        .join(subscriptions, _OWN.id == deliveries.c.subscription_id)
        .where(changes.c.case_id == case.id, or_(went_out, deliveries.c.lease.is_not(None)))
    )
    return set(connection.scalars(query.distinct()))


def _notify(connection: Connection, case: CaseRecord, tombstone: TombstoneRecord) -> None:
    """A subscription to this case alone now follows its tombstone, until it has been told."""
    told = exists().where(tombstones.c.id == tombstone.id, told_of_erasure(_OWN.principal))
    subscribers = every(
        connection, select(subscriptions).where(*_following(case), told), Subscriber
    )
    alone = (_OWN.agency == case.agency, _OWN.case_id == case.id)
    # Its description is free text about the case.
    moved = {"case_id": None, "tombstone_id": tombstone.id, "description": None}
    connection.execute(update(subscriptions).where(*alone, told).values(moved))
    connection.execute(delete(subscriptions).where(*alone))
    feed.record_erasure(connection, case, tombstone.id, subscribers)


def _lists_of(connection: Connection, case: CaseRecord) -> Lists:
    if not case.restricted:
        return [(None, None)]
    updates = select(events.c.recorded_at, events.c.data).where(
        events.c.case_id == case.id, events.c.type.in_(SETTING_EVENTS)
    )
    opening, *later = connection.execute(updates.order_by(events.c.version))
    settings = [opening, *(each for each in later if "restricted_to" in each.data)]
    ended = [(new.recorded_at, old.data.get("restricted_to")) for old, new in pairwise(settings)]
    return [*ended, (None, _listed(connection, case))]


def _readers_of(connection: Connection, case: CaseRecord) -> dict[str, bool]:
    """Of a restricted case: True for those on its list, False for others who have been shown it."""
    if not case.restricted:
        return {}
    logged = select(reads.c.principal).filter_by(agency=case.agency, case_name=case.name)
    shown = _recipients(connection, case).union(connection.scalars(logged.distinct()))
    return dict.fromkeys(shown, False) | dict.fromkeys(_listed(connection, case), True)


def _listed(connection: Connection, case: CaseRecord) -> list[str]:
    return list(connection.scalars(select(readers.c.principal).filter_by(case_id=case.id)))


def remove_case(
    connection: Connection, case: CaseRecord, erased_by: str, reason: str
) -> TombstoneRecord:
    """`case` must be locked, and free of holds."""
    _lock_subscriptions(connection, case)
    tombstone = _leave_tombstone(connection, case, erased_by, reason)
    own_changes = select(changes.c.id).filter_by(case_id=case.id)
    connection.execute(delete(deliveries).where(deliveries.c.change_id.in_(own_changes)))
    for table in (changes, assessments, events, readers, holds):
        connection.execute(delete(table).filter_by(case_id=case.id))
    # Late, because it locks the agency's feed until the commit.
    _notify(connection, case, tombstone)
    connection.execute(delete(cases).filter_by(id=case.id))
    return tombstone


def _leave_tombstone(
    connection: Connection, case: CaseRecord, erased_by: str, reason: str
) -> TombstoneRecord:
    kept = ("agency", "name", "version", "head", "restricted")
    statement = insert(tombstones).values(
        **{name: getattr(case, name) for name in kept},
        **{"erased_at": timestamp(), "erased_by": erased_by, "reason": reason},
        cache_tags=connection.scalars(select(assessments.c.tag).filter_by(case_id=case.id)).all(),
        lists=_lists_of(connection, case),
        **owed_soon(),
    )
    tombstone = one(connection, statement.returning(tombstones), TombstoneRecord)
    if told := _readers_of(connection, case):
        connection.execute(
            insert(tombstone_readers).values(tombstone_id=tombstone.id),
            [{"principal": principal, "listed": listed} for principal, listed in told.items()],
        )
    return tombstone


def find_tombstone(connection: Connection, agency: str, name: str) -> Tombstone:
    return one(connection, _SHOWN.filter_by(agency=agency, name=name), Tombstone)


def tombstone_listing(database: Database, caller: Caller, paging: Paging) -> Slice[Tombstone]:
    query = _SHOWN.filter_by(agency=caller.agency).where(tombstone_visible_to(caller.principal))
    return page(database, query, Tombstone, tombstones.c.id, paging)


def unpurged(connection: Connection, agency: str, most: int) -> list[TombstoneRecord]:
    owed = select(tombstones).filter_by(agency=agency).where(tombstones.c.due_at.is_not(None))
    return every(connection, owed.order_by(tombstones.c.id).limit(most), TombstoneRecord)


def note_purged(
    database: Database, purged: Sequence[TombstoneRecord], *, if_erased_by: str
) -> None:
    done = (
        tombstones.c.id.in_([each.id for each in purged]),
        tombstones.c.erased_at <= if_erased_by,
    )
    with database.write() as connection:
        connection.execute(
            update(tombstones).where(*done).values(due_at=None, cache_tags=None, lists=None)
        )
