"""API keys. Only a digest is stored; a key has 256 random bits, so a fast hash is enough."""

import hashlib
import secrets
from typing import Annotated

from sqlalchemy import bindparam, func, insert, or_, select, update

from weighbridge.domain.events import timestamp
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Moment, Record, about, fields_of
from weighbridge.errors import ClashError, InputError, NotFoundError
from weighbridge.messages import say
from weighbridge.schemas.requests import KeyFilter
from weighbridge.storage.announcements import Announcements
from weighbridge.storage.database import Database, Slice, one, page
from weighbridge.storage.prepared import Prepared
from weighbridge.storage.tables import keys
from weighbridge.vocabulary import Role
from weighbridge.wording import quoted

PREFIX = "wb_"
TOKEN_PRINCIPAL = "oidc:"


class Key(Record):
    id: str
    principal: str
    role: Role
    created_at: Moment
    revoked_at: Moment | None


class CreatedKey(Key):
    key: Annotated[str, about("Shown only this once.")]


_SHOWN = (
    keys.c.public_id.label("id"),
    keys.c.principal,
    keys.c.role,
    keys.c.created_at,
    keys.c.revoked_at,
)
_HOLDER = Prepared(
    select(keys.c.agency, keys.c.principal, keys.c.role, keys.c.public_id.label("key_id")).where(
        keys.c.digest == bindparam("digest"), keys.c.revoked_at.is_(None)
    ),
    Caller,
)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def create(database: Database, agency: str, role: Role, principal: str | None = None) -> CreatedKey:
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
        made = one(connection, insert(keys).values(values).returning(*_SHOWN), Key)
    return CreatedKey(**fields_of(made), key=key)


def authenticate(database: Database, key: str) -> Caller | None:
    with database.read() as connection:
        return _HOLDER.first(connection, {"digest": _digest(key)})


def key_topic(key_id: str) -> str:
    return f"key:{key_id}"


def revoke(
    database: Database,
    announcements: Announcements,
    agency: str,
    key_id: str,
    *,
    keep_an_admin: bool = False,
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
    announcements.announce(key_topic(key_id))


def listing(database: Database, agency: str, wanted: KeyFilter) -> Slice[Key]:
    searched = (keys.c.principal, keys.c.public_id, keys.c.role)
    query = select(*_SHOWN).where(keys.c.agency == agency)
    if wanted.q:
        query = query.where(or_(*(each.icontains(wanted.q, autoescape=True) for each in searched)))
    if wanted.status:
        query = query.where(keys.c.revoked_at.is_(None) == (wanted.status == "active"))
    return page(database, query, Key, keys.c.id, wanted)
