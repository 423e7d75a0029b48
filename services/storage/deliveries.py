"""A subscription's deliveries as their owner sees them: the log, replays and pings."""

from collections.abc import Sequence
from typing import Annotated, Any

from sqlalchemy import ColumnElement, Select, literal, select

from weighbridge.domain.changes import PING, ChangeData
from weighbridge.domain.events import timestamp
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Moment, Record, about
from weighbridge.errors import ClashError, NotFoundError
from weighbridge.messages import say
from weighbridge.schemas.requests import DeliveryFilter, DeliveryStatus, Paging, Replay
from weighbridge.storage.database import Database, Slice, first, page
from weighbridge.storage.feed import afresh, new_change, of_types
from weighbridge.storage.subscriptions import SubscriptionRecord
from weighbridge.storage.tables import attempts, cases, changes, deliveries
from weighbridge.storage.visibility import change_visible_to
from weighbridge.wording import quoted


class Delivery(Record):
    id: str
    type: str
    case: str | None
    version: int | None
    status: DeliveryStatus
    attempts: Annotated[int, about("Since the last replay.")]
    created_at: Moment
    next_attempt_at: Moment | None


class DeliveryRecord(Record):
    id: int
    change_id: int
    public_id: str
    type: str
    data: ChangeData
    status: DeliveryStatus
    attempts: int
    created_at: str
    due_at: float | None

    def described(self) -> Delivery:
        what = self.public_id, self.type, self.data.case, self.data.version
        due = timestamp(self.due_at) if self.due_at else None
        return Delivery(*what, self.status, self.attempts, self.created_at, due)


class LoggedAttempt(Record):
    started_at: Moment
    seconds: float
    status_code: int | None
    error: str | None


def _shown_to(caller: Caller, subscription: SubscriptionRecord) -> Select[Any]:
    change = (changes.c.public_id, changes.c.type, changes.c.created_at, changes.c.data)
    return (
        select(deliveries, *change)
        .join_from(deliveries, changes)
        .outerjoin(cases)
        .where(deliveries.c.subscription_id == subscription.id, change_visible_to(caller.principal))
    )


def listing(
    database: Database, caller: Caller, subscription: SubscriptionRecord, wanted: DeliveryFilter
) -> Slice[DeliveryRecord]:
    query = _shown_to(caller, subscription)
    if wanted.status:
        query = query.where(deliveries.c.status == wanted.status)
    return page(database, query, DeliveryRecord, deliveries.c.change_id, wanted, newest_first=True)


def find(
    database: Database, caller: Caller, subscription: SubscriptionRecord, public_id: str
) -> DeliveryRecord:
    query = _shown_to(caller, subscription).where(changes.c.public_id == public_id)
    with database.read() as connection:
        row = first(connection, query, DeliveryRecord)
    if row is None:
        raise NotFoundError(f"There is no delivery {quoted(public_id)}.")
    return row


def attempt_log(
    database: Database, delivery: DeliveryRecord, paging: Paging
) -> Slice[LoggedAttempt]:
    return page(
        database,
        select(attempts).filter_by(delivery_id=delivery.id),
        LoggedAttempt,
        attempts.c.id,
        paging,
    )


def ping(database: Database, subscription: SubscriptionRecord) -> str:
    _refuse_if_disabled(subscription)
    change = new_change(subscription.agency, PING, ChangeData(subscription=subscription.public_id))
    with database.write() as connection:
        connection.execute(changes.insert(), change)
    _send_again(database, subscription, [changes.c.public_id == change["public_id"]])
    return str(change["public_id"])


def replay_one(
    database: Database, subscription: SubscriptionRecord, delivery: DeliveryRecord
) -> int:
    return _send_again(database, subscription, [changes.c.id == delivery.change_id])


def replay_range(database: Database, subscription: SubscriptionRecord, replay: Replay) -> int:
    """This also covers changes from before the subscription was made, or while it was disabled."""
    chosen = [of_types(subscription.types), changes.c.created_at >= timestamp(replay.since)]
    if replay.until:
        chosen.append(changes.c.created_at < timestamp(replay.until))
    if subscription.case_id:
        chosen.append(changes.c.case_id == subscription.case_id)
    if subscription.tombstone_id:
        chosen.append(changes.c.tombstone_id == subscription.tombstone_id)
    return _send_again(database, subscription, chosen, delivered_too=replay.delivered_too)


def _send_again(
    database: Database,
    subscription: SubscriptionRecord,
    chosen: Sequence[ColumnElement[bool]],
    *,
    delivered_too: bool = True,
) -> int:
    _refuse_if_disabled(subscription)
    fresh = afresh()
    new = {name: value for name, value in fresh.items() if value is not None}
    source = (
        select(literal(subscription.id), changes.c.id, *map(literal, new.values()))
        .outerjoin_from(changes, cases)
        .where(changes.c.agency == subscription.agency, *chosen)
        .where(change_visible_to(subscription.principal))
    )
    statement = (
        database.insert(deliveries)
        .from_select(["subscription_id", "change_id", *new], source)
        .on_conflict_do_update(
            index_elements=["subscription_id", "change_id"],
            set_=fresh,
            where=None if delivered_too else deliveries.c.status != "delivered",
        )
    )
    with database.write() as connection:
        return connection.execute(statement.execution_options(preserve_rowcount=True)).rowcount


def _refuse_if_disabled(subscription: SubscriptionRecord) -> None:
    if subscription.disabled_at:
        raise ClashError(say("subscription-disabled"))
