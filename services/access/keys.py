"""API keys. Only a digest is stored; a key has 256 random bits, so a fast hash is enough."""

import hashlib
import secrets
from typing import Any

from sqlalchemy import bindparam, func, insert, or_, select, update

from services.access.roles import Caller
from services.errors import ClashError, InputError, NotFoundError
from services.messages import say
from services.storage.cache import Cache
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.prepared import Prepared
from services.storage.tables import keys
from services.wording import quoted

PREFIX = "wb_"
TOKEN_PRINCIPAL = "oidc:"
_SHOWN = (keys.c.public_id, keys.c.principal, keys.c.role, keys.c.created_at, keys.c.revoked_at)
_HOLDER = Prepared(
    select(keys.c.agency, keys.c.principal, keys.c.role, keys.c.public_id).where(
        keys.c.digest == bindparam("digest"), keys.c.revoked_at.is_(None)
    )
)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def create(
    database: Database, agency: str, role: str, principal: str | None = None
) -> dict[str, Any]:
    """Return the key's description and, this once, the key."""
    if principal and principal.startswith(TOKEN_PRINCIPAL):
        raise InputError(
            f"Names that start with {TOKEN_PRINCIPAL} belong to the identity provider.", "principal"
        )
    public_id = secrets.token_hex(6)
    key = f"{PREFIX}{public_id}_{secrets.token_hex(32)}"
    values = {
        "public_id": public_id,
        "digest": _digest(key),
        "agency": agency,
        # Two senders must never share event ids by accident, so an unnamed holder is a new one.
        "principal": principal or f"{role}-{public_id}",
        "role": role,
        "created_at": timestamp(),
    }
    with database.write() as connection:
        row = connection.execute(insert(keys).values(values).returning(*_SHOWN)).one()
    return {**describe(row), "key": key}


def authenticate(database: Database, key: str) -> Caller | None:
    with database.read() as connection:
        row = _HOLDER.first(connection, {"digest": _digest(key)})
    return Caller(*row) if row else None


def topic(key_id: str) -> str:
    return f"key:{key_id}"


def revoke(
    database: Database, cache: Cache, agency: str, key_id: str, *, keep_an_admin: bool = False
) -> None:
    first_revoked = func.coalesce(keys.c.revoked_at, timestamp())
    statement = update(keys).where(keys.c.agency == agency, keys.c.public_id == key_id)
    admins = select(keys.c.public_id).filter_by(agency=agency, role="admin", revoked_at=None)
    with database.write() as connection:
        # The lock keeps two admins from each revoking the other's at once.
        locked = admins.order_by(keys.c.id).with_for_update()
        if keep_an_admin and connection.scalars(locked).all() == [key_id]:
            raise ClashError(say("last-admin-key"))
        if not connection.execute(statement.values(revoked_at=first_revoked)).rowcount:
            raise NotFoundError(f"There is no key with the id {quoted(key_id)}.")
    cache.announce(topic(key_id))


def listing(
    database: Database, agency: str, q: str = "", status: str | None = None, **paging: Any
) -> Page:
    searched = (keys.c.principal, keys.c.public_id, keys.c.role)
    query = select(*_SHOWN).where(keys.c.agency == agency)
    if q:
        query = query.where(or_(*(each.icontains(q, autoescape=True) for each in searched)))
    if status:
        query = query.where(keys.c.revoked_at.is_(None) == (status == "active"))
    return page(database, query, keys.c.id, **paging)


def describe(row: Row) -> dict[str, Any]:
    shown = ("principal", "role", "created_at", "revoked_at")
    return {"id": row.public_id, **{name: getattr(row, name) for name in shown}}
