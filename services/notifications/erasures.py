"""Telling whoever may hold a copy of a case that it has been erased."""

from sqlalchemy import ColumnElement, Connection, delete, exists, func, or_, select, update

from services.access.visibility import told_of_erasure
from services.notifications import feed
from services.notifications.outbox import NOT_SENT
from services.storage.database import Row
from services.storage.tables import attempts, changes, deliveries, subscriptions, tombstones

_OWN = subscriptions.c


def _following(case: Row) -> list[ColumnElement[bool]]:
    scope = or_(_OWN.case_id.is_(None), _OWN.case_id == case.id)
    return [_OWN.agency == case.agency, _OWN.tombstone_id.is_(None), scope]


def lock_subscriptions(connection: Connection, case: Row) -> None:
    """Before their deliveries, and in the order that the courier locks them, against deadlock."""
    following = select(_OWN.id).where(*_following(case)).order_by(_OWN.id)
    connection.execute(following.with_for_update(key_share=True))


def recipients(connection: Connection, case: Row) -> set[str]:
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


def notify(connection: Connection, case: Row, tombstone: Row) -> None:
    """A subscription to this case alone now follows its tombstone, until it has been told."""
    told = exists().where(tombstones.c.id == tombstone.id, told_of_erasure(_OWN.principal))
    subscribers = connection.execute(select(subscriptions).where(*_following(case), told)).all()
    alone = (_OWN.agency == case.agency, _OWN.case_id == case.id)
    # Its description is free text about the case.
    moved = {"case_id": None, "tombstone_id": tombstone.id, "description": None}
    connection.execute(update(subscriptions).where(*alone, told).values(moved))
    connection.execute(delete(subscriptions).where(*alone))
    feed.record_erasure(connection, tombstone, subscribers)
