"""A subscription's deliveries as their owner sees them: the log, replays and pings."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, literal, select

from services.access.roles import Caller
from services.access.visibility import change_visible_to
from services.errors import ClashError, NotFoundError
from services.messages import say
from services.notifications.changes import PING
from services.notifications.feed import DELIVERIES, afresh, new_change, of_types
from services.runtime import Runtime
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.tables import attempts, cases, changes, deliveries
from services.wording import quoted


def _shown_to(caller: Caller, subscription: Row) -> Select[Any]:
    change = (changes.c.public_id, changes.c.type, changes.c.created_at, changes.c.data)
    return (
        select(deliveries, *change)
        .join_from(deliveries, changes)
        .outerjoin(cases)
        .where(deliveries.c.subscription_id == subscription.id, change_visible_to(caller.principal))
    )


def listing(
    database: Database, caller: Caller, subscription: Row, status: str | None = None, **paging: Any
) -> Page:
    query = _shown_to(caller, subscription)
    if status:
        query = query.where(deliveries.c.status == status)
    return page(database, query, deliveries.c.change_id, newest_first=True, **paging)


def find(database: Database, caller: Caller, subscription: Row, public_id: str) -> Row:
    query = _shown_to(caller, subscription).where(changes.c.public_id == public_id)
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(f"There is no delivery {quoted(public_id)}.")
    return row


def attempt_log(database: Database, delivery: Row, **paging: Any) -> Page:
    return page(
        database, select(attempts).filter_by(delivery_id=delivery.id), attempts.c.id, **paging
    )


def ping(runtime: Runtime, subscription: Row) -> str:
    _refuse_if_disabled(subscription)
    change = new_change(subscription.agency, PING, {"subscription": subscription.public_id})
    with runtime.database.write() as connection:
        connection.execute(changes.insert(), change)
    _send_again(runtime, subscription, [changes.c.public_id == change["public_id"]])
    return str(change["public_id"])


def replay_one(runtime: Runtime, subscription: Row, delivery: Row) -> int:
    return _send_again(runtime, subscription, [changes.c.id == delivery.change_id])


def replay_range(
    runtime: Runtime,
    subscription: Row,
    since: datetime,
    until: datetime | None = None,
    *,
    delivered_too: bool = False,
) -> int:
    """This also covers changes from before the subscription was made, or while it was disabled."""
    chosen = [of_types(subscription.types), changes.c.created_at >= timestamp(since)]
    if until:
        chosen.append(changes.c.created_at < timestamp(until))
    if subscription.case_id:
        chosen.append(changes.c.case_id == subscription.case_id)
    if subscription.tombstone_id:
        chosen.append(changes.c.tombstone_id == subscription.tombstone_id)
    return _send_again(runtime, subscription, chosen, delivered_too=delivered_too)


def _send_again(
    runtime: Runtime,
    subscription: Row,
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
        runtime.database.insert(deliveries)
        .from_select(["subscription_id", "change_id", *new], source)
        .on_conflict_do_update(
            index_elements=["subscription_id", "change_id"],
            set_=fresh,
            where=None if delivered_too else deliveries.c.status != "delivered",
        )
    )
    with runtime.database.write() as connection:
        count = connection.execute(statement.execution_options(preserve_rowcount=True)).rowcount
    runtime.cache.announce(DELIVERIES)
    return count


def _refuse_if_disabled(subscription: Row) -> None:
    if subscription.disabled_at:
        raise ClashError(say("subscription-disabled"))


def describe(row: Row) -> dict[str, Any]:
    return {
        "id": row.public_id,
        **{name: getattr(row, name) for name in ("type", "status", "attempts", "created_at")},
        **{name: row.data.get(name) for name in ("case", "version")},
        "next_attempt_at": row.due_at and timestamp(row.due_at),
    }


def describe_attempt(row: Row) -> dict[str, Any]:
    return {name: getattr(row, name) for name in ("started_at", "seconds", "status_code", "error")}
