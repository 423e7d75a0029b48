"""Subscriptions. Each belongs to a principal; an admin may also see, disable or delete it."""

import base64
import secrets
import time
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Select, delete, func, insert, select, update

from services.access.roles import Caller, Right
from services.access.visibility import tombstone_visible_to, visible_to
from services.errors import ClashError, ForbiddenError, NotFoundError
from services.messages import say
from services.notifications.addresses import check_url
from services.notifications.changes import ERASED
from services.notifications.feed import GIVEN_UP, afresh
from services.runtime import Runtime
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.tables import cases, changes, deliveries, subscriptions, tombstones

# Each one adds a delivery to every assessment's commit.
MOST_FOR_ONE_SCOPE = 200
MOST_OLD_SECRETS = 5
_ONLY_ITS_OWNER = "Only its owner may do that. An admin may disable or delete it."
_CLEARED_BY_ENABLING = (
    "disabled_at",
    "disabled_by",
    "disabled_reason",
    "failing_since",
    "paused_until",
)


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def _shown_to(caller: Caller) -> Select[Any]:
    query = (
        select(subscriptions, func.coalesce(cases.c.name, tombstones.c.name).label("case"))
        .outerjoin_from(subscriptions, cases)
        .outerjoin(tombstones)
        .where(subscriptions.c.agency == caller.agency)
        .where(visible_to(caller.principal), tombstone_visible_to(caller.principal))
    )
    if caller.may(Right.MANAGE_KEYS):
        return query
    return query.where(subscriptions.c.principal == caller.principal)


def find(database: Database, caller: Caller, public_id: str, *, to_steer: bool = False) -> Row:
    """Only its owner may steer one: it carries what the owner may see, not what an admin may."""
    query = _shown_to(caller).where(subscriptions.c.public_id == public_id)
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(say("no-subscription", id=public_id))
    if to_steer and row.principal != caller.principal:
        raise ForbiddenError(_ONLY_ITS_OWNER)
    return row


def listing(database: Database, caller: Caller, status: str | None = None, **paging: Any) -> Page:
    query = _shown_to(caller)
    if status:
        query = query.where(subscriptions.c.disabled_at.is_(None) == (status == "active"))
    return page(database, query, subscriptions.c.id, **paging)


def create(runtime: Runtime, caller: Caller, case_id: int | None, fields: Mapping[str, Any]) -> Row:
    check_url(fields["url"], runtime.settings.webhook_allow)
    scope = {"agency": caller.agency, "case_id": case_id, "tombstone_id": None}
    public_id = f"sub_{secrets.token_hex(12)}"
    own = {"public_id": public_id, "principal": caller.principal, "created_at": timestamp()}
    with runtime.database.write() as connection:
        existing = select(func.count()).select_from(subscriptions).filter_by(**scope)
        if connection.execute(existing).scalar_one() >= MOST_FOR_ONE_SCOPE:
            what = "The agency" if case_id is None else "The case"
            raise ClashError(f"{what} has {MOST_FOR_ONE_SCOPE} subscriptions. Delete one first.")
        values = {**scope, **own, **fields, "secret": _new_secret(), "old_secrets": []}
        connection.execute(insert(subscriptions), values)
    return find(runtime.database, caller, public_id)


def change(runtime: Runtime, caller: Caller, public_id: str, fields: dict[str, Any]) -> Row:
    found = find(runtime.database, caller, public_id, to_steer=fields.keys() != {"status"})
    status, is_owner = fields.pop("status", None), found.principal == caller.principal
    if "url" in fields:
        check_url(fields["url"], runtime.settings.webhook_allow)
    this = subscriptions.c.id == found.id
    with runtime.database.write() as connection:
        held = select(subscriptions.c.disabled_by).where(this).with_for_update(key_share=True)
        admin = connection.scalar(held)
        if status == "active":
            if admin and not caller.may(Right.MANAGE_KEYS):
                raise ForbiddenError(say("disabled-by-admin", admin=admin))
            if not admin and not is_owner:
                raise ForbiddenError(_ONLY_ITS_OWNER)
            fields |= dict.fromkeys(_CLEARED_BY_ENABLING)
        elif status == "disabled" and not is_owner:
            fields["disabled_by"] = caller.principal
        if fields:
            connection.execute(update(subscriptions).where(this).values(fields))
        if status == "disabled":
            disable(connection, found.id, f"Disabled by {caller.principal}.")
        elif status == "active":
            _resend_erasures(connection, found.id)
    return find(runtime.database, caller, public_id)


def _resend_erasures(connection: Connection, subscription_id: int) -> None:
    """A later assessment makes up for a missed one, but nothing follows an erasure."""
    failed = update(deliveries).filter_by(subscription_id=subscription_id, status="failed")
    erasure = select(changes).filter_by(id=deliveries.c.change_id, type=ERASED).exists()
    connection.execute(failed.where(erasure).values(afresh()))


def disable(connection: Connection, subscription_id: int, reason: str) -> None:
    this = update(subscriptions).filter_by(id=subscription_id, disabled_at=None)
    connection.execute(this.values(disabled_at=timestamp(), disabled_reason=reason))
    pending = update(deliveries).filter_by(subscription_id=subscription_id, status="pending")
    connection.execute(pending.values(GIVEN_UP))


def rotate_secret(database: Database, subscription: Row, overlap: float) -> str:
    """Earlier secrets go on signing for `overlap` seconds at most, so 0 withdraws them all."""
    secret, until = _new_secret(), time.time() + overlap
    this = subscriptions.c.id == subscription.id
    with database.write() as connection:
        held = select(subscriptions).where(this).with_for_update(key_share=True)
        for row in connection.execute(held).all():
            old = [(row.secret, until), *((each, min(end, until)) for each, end in row.old_secrets)]
            kept = [(each, end) for each, end in old if end > time.time()][:MOST_OLD_SECRETS]
            connection.execute(
                update(subscriptions).where(this).values(secret=secret, old_secrets=kept)
            )
    return secret


def signing_secrets(subscription: Row) -> list[str]:
    return [
        subscription.secret,
        *(each for each, end in subscription.old_secrets if end > time.time()),
    ]


def remove(database: Database, subscription: Row) -> None:
    with database.write() as connection:
        connection.execute(delete(subscriptions).filter_by(id=subscription.id))


def paused_until(subscription: Row) -> str | None:
    """Nothing is sent while the receiver's `Retry-After` lasts, not even a replay or a ping."""
    until = subscription.paused_until
    return timestamp(until) if until and until > time.time() else None


def describe(row: Row) -> dict[str, Any]:
    shown = ("principal", "url", "case", "types", "payload", "description", "created_at")
    return {
        "id": row.public_id,
        **{
            name: getattr(row, name)
            for name in (*shown, "disabled_at", "disabled_by", "disabled_reason")
        },
        "paused_until": paused_until(row),
        "status": "disabled" if row.disabled_at else "active",
        "failing_since": row.failing_since and timestamp(row.failing_since),
    }
