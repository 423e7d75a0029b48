"""The courier's side of deliveries: claiming them by lease, and recording what happened."""

import logging
import secrets
import time
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, or_, select, update

from services.access.standing import may_read
from services.access.visibility import change_visible_to
from services.notifications import retries
from services.notifications.changes import ERASED
from services.notifications.subscriptions import disable
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.tables import attempts, cases, changes, deliveries, subscriptions

# Short, and renewed while the request is out, so that a killed courier's work is soon taken up.
LEASE = 6.0
AT_ONCE_FOR_ONE_RECEIVER = 8
# After failing for this long, a receiver that answers again gets its backlog at once.
OUTAGE = 60.0
NOT_SENT = "Not sent"  # How an attempt's error begins if no request was made.
logger = logging.getLogger(__name__)


class Attempt(NamedTuple):
    delivery: Row
    started_at: float
    seconds: float
    status_code: int | None = None
    error: str | None = None
    retry_after: float = 0


def claim(database: Database, in_flight: Collection[Row], most: int) -> list[Row]:
    """Lease due deliveries, with their change, their subscription and its owner's rights now."""
    now, delivery = time.time(), deliveries.c
    with database.read() as connection:
        chosen = _choose(connection, now, Counter(each.subscription_id for each in in_flight), most)
    if not chosen:
        return []

    lease, owner = secrets.token_hex(8), subscriptions.c
    free = select(delivery.id).where(delivery.id.in_(chosen), delivery.due_at <= now)
    take = update(deliveries).where(delivery.id.in_(free.with_for_update(skip_locked=True)))
    leased = (
        select(
            deliveries,
            *(changes.c[name] for name in ("public_id", "agency", "type", "created_at", "data")),
            *(owner[name] for name in ("url", "payload", "secret", "old_secrets", "disabled_at")),
            may_read(owner.agency, owner.principal).label("may_read"),
            change_visible_to(owner.principal).label("visible"),
        )
        .join_from(deliveries, subscriptions)
        .join(changes, changes.c.id == delivery.change_id)
        .outerjoin(cases, cases.c.id == changes.c.case_id)
        .where(delivery.id.in_(chosen), delivery.lease == lease)
    )
    with database.write() as connection:
        connection.execute(take.values(lease=lease, due_at=now + LEASE))
        return list(connection.execute(leased))


def _choose(connection: Connection, now: float, busy: Counter[int], most: int) -> list[int]:
    """The longest due, looking past any receiver's backlog once that receiver has its share."""
    delivery, chosen = deliveries.c, dict[int, None]()
    due = (
        select(delivery.id, delivery.subscription_id)
        .join(subscriptions)
        .where(delivery.due_at <= now)
        .where(or_(subscriptions.c.paused_until.is_(None), subscriptions.c.paused_until <= now))
        .order_by(delivery.due_at)
        .limit(most)
    )
    while len(chosen) < most:
        full = [each for each, count in busy.items() if count >= AT_ONCE_FOR_ONE_RECEIVER]
        rows = connection.execute(due.where(delivery.subscription_id.not_in(full))).all()
        for row in rows:
            if row.id not in chosen and busy[row.subscription_id] < AT_ONCE_FOR_ONE_RECEIVER:
                busy[row.subscription_id] += 1
                chosen[row.id] = None
        if len(rows) < most:
            break
    return list(chosen)[:most]


def renew(database: Database, in_flight: Collection[Row]) -> None:
    delivery = deliveries.c
    held = select(delivery.id).where(
        delivery.id.in_([each.id for each in in_flight]),
        delivery.lease.in_({each.lease for each in in_flight}),
        delivery.status == "pending",
    )
    statement = update(deliveries).where(delivery.id.in_(held.with_for_update(skip_locked=True)))
    with database.write() as connection:
        connection.execute(statement.values(due_at=time.time() + LEASE))


def record(database: Database, finished: Sequence[Attempt]) -> None:
    with database.write() as connection:
        # Subscriptions are locked before their deliveries, and in one order, against deadlock.
        for attempt in sorted(finished, key=lambda each: each.delivery.subscription_id):
            this = select(subscriptions).filter_by(id=attempt.delivery.subscription_id)
            if subscription := connection.execute(this.with_for_update(key_share=True)).first():
                _record(connection, subscription, attempt)


def _record(connection: Connection, subscription: Row, attempt: Attempt) -> None:
    delivery, now = attempt.delivery, time.time()
    if attempt.error is None and delivery.type == ERASED and subscription.tombstone_id:
        # It was kept only to be told this.
        connection.execute(delete(subscriptions).filter_by(id=subscription.id))
        return
    first_tried_at, due_at = delivery.first_tried_at or attempt.started_at, None
    if attempt.error is None:
        status = "delivered"
    elif not delivery.visible:
        status = "withheld"
    else:
        if not subscription.disabled_at:
            due_at = retries.next_attempt(
                now, first_tried_at, delivery.attempts + 1, attempt.retry_after
            )
        status = "pending" if due_at else "failed"

    # If the lease is gone, a replay or another courier has taken over, and decides the status.
    state = {"status": status, "due_at": due_at, "first_tried_at": first_tried_at, "lease": None}
    ours = update(deliveries).filter_by(id=delivery.id, lease=delivery.lease)
    connection.execute(ours.values(attempts=delivery.attempts + 1, **state))
    if not connection.scalar(select(deliveries.c.id).filter_by(id=delivery.id).with_for_update()):
        return  # Its case was erased meanwhile.
    logged = {name: getattr(attempt, name) for name in ("seconds", "status_code", "error")}
    when = {"delivery_id": delivery.id, "started_at": timestamp(attempt.started_at)}
    connection.execute(insert(attempts), {**when, **logged})
    if status != "withheld" and delivery.url == subscription.url:
        _note_health(connection, subscription, attempt, now)


def _note_health(connection: Connection, subscription: Row, attempt: Attempt, now: float) -> None:
    this = update(subscriptions).filter_by(id=subscription.id)
    failing_for = now - (subscription.failing_since or now)
    if attempt.error is None:
        if subscription.failing_since:
            connection.execute(this.values(failing_since=None))
        if failing_for > OUTAGE:
            waiting = {"subscription_id": subscription.id, "status": "pending", "lease": None}
            connection.execute(update(deliveries).filter_by(**waiting).values(due_at=now))
        return

    health: dict[str, Any] = {"failing_since": subscription.failing_since or attempt.started_at}
    if attempt.retry_after:  # It is the receiver that asks for rest, not the one delivery.
        health["paused_until"] = max(now + attempt.retry_after, subscription.paused_until or 0)
    connection.execute(this.values(health))
    gone = attempt.status_code == 410
    if (gone or failing_for >= retries.KEEP_TRYING_FOR) and not subscription.disabled_at:
        cause = "" if gone else "Every attempt for three days has failed. "
        disable(connection, subscription.id, cause + attempt.error)
        logger.warning("Subscription %s is disabled.", subscription.public_id)
