"""The courier's side of deliveries: claiming them, recording what happened, and when to retry."""

import logging
import secrets
import time
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from random import uniform
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, or_, select, update

from weighbridge.domain.changes import ERASED, Payload
from weighbridge.domain.events import timestamp
from weighbridge.domain.shapes import Document
from weighbridge.storage.database import Database, every, first
from weighbridge.storage.feed import ChangeRecord
from weighbridge.storage.leases import Backlog
from weighbridge.storage.subscriptions import SubscriptionRecord, disable
from weighbridge.storage.tables import attempts, cases, changes, deliveries, subscriptions
from weighbridge.storage.visibility import change_visible_to, may_read

KEEP_TRYING_FOR = 3 * 24 * 3600
# After these, the last pause repeats.
PAUSES = (5, 15, 60, 300, 900, 1800, 3600, 2 * 3600, 4 * 3600, 8 * 3600)
LONGEST_RETRY_AFTER = 24 * 3600


def next_attempt(
    now: float, first_tried_at: float, attempts: int, retry_after: float
) -> float | None:
    """Jitter keeps the deliveries that failed together from all returning together."""
    if now - first_tried_at >= KEEP_TRYING_FOR:
        return None
    pause = PAUSES[min(attempts, len(PAUSES)) - 1] * uniform(1, 1.2)
    return max(min(now + pause, first_tried_at + KEEP_TRYING_FOR), now + retry_after)


def seconds_asked(retry_after: str) -> float:
    """A Retry-After header is a count of seconds or an HTTP date."""
    seconds = float(retry_after) if retry_after.isdecimal() else 0
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(retry_after)
        seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
    return min(max(seconds, 0), LONGEST_RETRY_AFTER)


# Longer than other leases, since one renewal serves every request that is out.
BACKLOG = Backlog(deliveries, seconds=6)
AT_ONCE_FOR_ONE_RECEIVER = 8
# After failing for this long, a receiver that answers again gets its backlog at once.
OUTAGE = 60.0
NOT_SENT = "Not sent"  # How an attempt's error begins if no request was made.
logger = logging.getLogger(__name__)


class ClaimedDelivery(ChangeRecord):
    """With its change, its subscription, and its owner's rights now."""

    id: int
    subscription_id: int
    lease: str
    attempts: int
    first_tried_at: float | None
    url: str
    payload: Payload
    secret: str
    old_secrets: list[tuple[str, float]]
    disabled_at: str | None
    may_read: bool
    visible: bool

    @property
    def signing_secrets(self) -> list[str]:
        return [self.secret, *(each for each, end in self.old_secrets if end > time.time())]


class Attempt(NamedTuple):
    delivery: ClaimedDelivery
    started_at: float
    seconds: float
    status_code: int | None = None
    error: str | None = None
    retry_after: float = 0


def claim(
    database: Database, in_flight: Collection[ClaimedDelivery], most: int
) -> list[ClaimedDelivery]:
    """A replay starts a delivery's attempts again, so their count cannot tell whose lease it is."""
    now, delivery = time.time(), deliveries.c
    with database.read() as connection:
        chosen = _choose(connection, now, Counter(each.subscription_id for each in in_flight), most)
    if not chosen:
        return []

    lease, owner = secrets.token_hex(8), subscriptions.c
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
        BACKLOG.lease(connection, delivery.id.in_(chosen), delivery.due_at <= now, lease=lease)
        return every(connection, leased, ClaimedDelivery)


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


def renew(database: Database, in_flight: Collection[ClaimedDelivery]) -> None:
    ours = (
        deliveries.c.id.in_([each.id for each in in_flight]),
        deliveries.c.lease.in_({each.lease for each in in_flight}),
    )
    with database.write() as connection:
        BACKLOG.lease(connection, *ours, deliveries.c.status == "pending")


def record(database: Database, finished: Sequence[Attempt]) -> None:
    with database.write() as connection:
        # Subscriptions are locked before their deliveries, and in one order, against deadlock.
        for attempt in sorted(finished, key=lambda each: each.delivery.subscription_id):
            this = select(subscriptions).filter_by(id=attempt.delivery.subscription_id)
            if subscription := first(
                connection, this.with_for_update(key_share=True), SubscriptionRecord
            ):
                _record(connection, subscription, attempt)


def _record(connection: Connection, subscription: SubscriptionRecord, attempt: Attempt) -> None:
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
            due_at = next_attempt(now, first_tried_at, delivery.attempts + 1, attempt.retry_after)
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


def _note_health(
    connection: Connection, subscription: SubscriptionRecord, attempt: Attempt, now: float
) -> None:
    this = update(subscriptions).filter_by(id=subscription.id)
    failing_for = now - (subscription.failing_since or now)
    if attempt.error is None:
        if subscription.failing_since:
            connection.execute(this.values(failing_since=None))
        if failing_for > OUTAGE:
            waiting = {"subscription_id": subscription.id, "status": "pending", "lease": None}
            connection.execute(update(deliveries).filter_by(**waiting).values(due_at=now))
        return

    health: Document = {"failing_since": subscription.failing_since or attempt.started_at}
    if attempt.retry_after:  # It is the receiver that asks for rest, not the one delivery.
        health["paused_until"] = max(now + attempt.retry_after, subscription.paused_until or 0)
    connection.execute(this.values(health))
    gone = attempt.status_code == 410
    if (gone or failing_for >= KEEP_TRYING_FOR) and not subscription.disabled_at:
        cause = "" if gone else "Every attempt for three days has failed. "
        disable(connection, subscription.id, cause + attempt.error)
        logger.warning("Subscription %s is disabled.", subscription.public_id)
