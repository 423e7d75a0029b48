"""Subscriptions. Each belongs to a principal; an admin may also see, disable or delete it."""

import base64
import secrets
import time
from typing import Any

import msgspec
from sqlalchemy import Connection, Select, delete, func, insert, select, update

from weighbridge.domain.changes import ERASED, NewSubscription, Payload, Subscription
from weighbridge.domain.events import timestamp
from weighbridge.domain.roles import Caller, Right
from weighbridge.domain.shapes import Record, fields_of
from weighbridge.errors import ClashError, ForbiddenError, NotFoundError
from weighbridge.messages import say
from weighbridge.schemas.requests import SubscriptionChange, SubscriptionFilter
from weighbridge.storage.database import Database, Slice, first, page
from weighbridge.storage.feed import GIVEN_UP, afresh
from weighbridge.storage.tables import cases, changes, deliveries, subscriptions, tombstones
from weighbridge.storage.visibility import tombstone_visible_to, visible_to
from weighbridge.vocabulary import ChangeType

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


class SubscriptionRecord(Record):
    id: int
    public_id: str
    agency: str
    principal: str
    url: str
    case_id: int | None
    tombstone_id: int | None
    types: list[ChangeType]
    payload: Payload
    description: str | None
    secret: str
    created_at: str
    failing_since: float | None
    paused_until: float | None
    disabled_at: str | None
    disabled_by: str | None
    disabled_reason: str | None
    case: str | None = None

    def described(self) -> Subscription:
        """Nothing is sent while the receiver's `Retry-After` lasts, not even a replay or a ping."""
        until, since = self.paused_until, self.failing_since
        shown = {
            "id": self.public_id,
            "status": "disabled" if self.disabled_at else "active",
            "paused_until": timestamp(until) if until and until > time.time() else None,
            "failing_since": timestamp(since) if since else None,
        }
        return msgspec.convert(fields_of(self) | shown, Subscription)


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


def find(
    database: Database, caller: Caller, public_id: str, *, to_steer: bool = False
) -> SubscriptionRecord:
    """Only its owner may steer one: it carries what the owner may see, not what an admin may."""
    query = _shown_to(caller).where(subscriptions.c.public_id == public_id)
    with database.read() as connection:
        row = first(connection, query, SubscriptionRecord)
    if row is None:
        raise NotFoundError(say("no-subscription", id=public_id))
    if to_steer and row.principal != caller.principal:
        raise ForbiddenError(_ONLY_ITS_OWNER)
    return row


def listing(
    database: Database, caller: Caller, wanted: SubscriptionFilter
) -> Slice[SubscriptionRecord]:
    query = _shown_to(caller)
    if wanted.status:
        query = query.where(subscriptions.c.disabled_at.is_(None) == (wanted.status == "active"))
    return page(database, query, SubscriptionRecord, subscriptions.c.id, wanted)


def create(
    database: Database, caller: Caller, case_id: int | None, new: NewSubscription
) -> SubscriptionRecord:
    scope = {"agency": caller.agency, "case_id": case_id, "tombstone_id": None}
    public_id = f"sub_{secrets.token_hex(12)}"
    own = {"public_id": public_id, "principal": caller.principal, "created_at": timestamp()}
    with database.write() as connection:
        existing = select(func.count()).select_from(subscriptions).filter_by(**scope)
        if connection.execute(existing).scalar_one() >= MOST_FOR_ONE_SCOPE:
            what = "The agency" if case_id is None else "The case"
            raise ClashError(f"{what} has {MOST_FOR_ONE_SCOPE} subscriptions. Delete one first.")
        stated = {name: value for name, value in fields_of(new).items() if name != "case"}
        values = {**scope, **own, **stated, "secret": _new_secret(), "old_secrets": []}
        connection.execute(insert(subscriptions), values)
    return find(database, caller, public_id)


def change(
    database: Database, caller: Caller, public_id: str, wanted: SubscriptionChange
) -> SubscriptionRecord:
    fields = wanted.to_dict()
    found = find(database, caller, public_id, to_steer=fields.keys() != {"status"})
    status, is_owner = fields.pop("status", None), found.principal == caller.principal
    this = subscriptions.c.id == found.id
    with database.write() as connection:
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
    return find(database, caller, public_id)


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


def rotate_secret(database: Database, subscription: SubscriptionRecord, overlap: float) -> str:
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


def remove(database: Database, subscription: SubscriptionRecord) -> None:
    with database.write() as connection:
        connection.execute(delete(subscriptions).filter_by(id=subscription.id))
