"""An agency's principals, what the identity provider last said of them, and their sign-ins.

A console's cookie holds a random secret; only its digest is stored.
"""

import hashlib
import hmac
import secrets
import time
from collections.abc import Collection
from typing import Annotated

from sqlalchemy import (
    Connection,
    Text,
    and_,
    bindparam,
    cast,
    delete,
    exists,
    insert,
    null,
    or_,
    select,
    union,
)

from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import FrozenRecord, Record, about, fields_of
from weighbridge.schemas.requests import PeopleFilter
from weighbridge.storage.announcements import Announcements
from weighbridge.storage.database import Database, every
from weighbridge.storage.keys import TOKEN_PRINCIPAL, key_topic
from weighbridge.storage.tables import keys, sign_ins, token_holders

MOST_FOUND = 50


# What stands for the key's id where a token was used.
TOKEN_KEY_ID = "oidc"


class Person(Record):
    principal: str
    name: Annotated[str | None, about("From the identity provider.")]


class TokenHolder(FrozenRecord, frozen=True):
    agency: str
    principal: str
    role: str | None
    issued_at: float
    expires_at: float
    # An access token often lacks the name that an ID token gave, which then stays.
    name: str | None = None


def note_holder(database: Database, holder: TokenHolder) -> None:
    """Webhooks are sent with no token at hand, so keep what the newest one granted."""
    row = holder.to_dict()
    statement = (
        database.insert(token_holders)
        .values(row)
        .on_conflict_do_update(
            index_elements=["agency", "principal"],
            set_=row,
            where=token_holders.c.issued_at <= holder.issued_at,
        )
    )
    with database.write() as connection:
        connection.execute(statement)


def names(connection: Connection, agency: str, principals: Collection[str]) -> dict[str, str]:
    """A key's principal is its own name, so it is left out."""
    wanted = [each for each in principals if each.startswith(TOKEN_PRINCIPAL)]
    holder = token_holders.c
    query = select(holder.principal, holder.name).where(
        holder.agency == agency, holder.principal.in_(wanted), holder.name.is_not(None)
    )
    return {row.principal: row.name for row in connection.execute(query)} if wanted else {}


def search(connection: Connection, agency: str, wanted: PeopleFilter) -> list[Person]:
    """Those who have a key in force or have used a token."""
    everyone = union(
        select(token_holders.c.principal, token_holders.c.name).filter_by(agency=agency),
        select(keys.c.principal, cast(null(), Text)).filter_by(agency=agency, revoked_at=None),
    ).subquery()
    query = select(everyone).where(
        or_(*(c.icontains(wanted.q, autoescape=True) for c in everyone.c))
    )
    if wanted.principal:
        query = query.where(everyone.c.principal.in_(wanted.principal))
    return every(connection, query.order_by(everyone.c.principal).limit(MOST_FOUND), Person)


LIFETIME = 8 * 3600

_KEY_IS_LIVE = exists().where(
    keys.c.agency == sign_ins.c.agency,
    keys.c.public_id == sign_ins.c.key_id,
    keys.c.revoked_at.is_(None),
)
# A newer token that grants another role, or none, ends the sign-ins that older ones began.
_ROLE_STILL_HOLDS = and_(
    sign_ins.c.key_id == TOKEN_KEY_ID,
    exists().where(*(token_holders.c[n] == sign_ins.c[n] for n in ("agency", "principal", "role"))),
)
_HOLDER = select(*(sign_ins.c[field] for field in Caller.__struct_fields__)).where(
    sign_ins.c.digest == bindparam("digest"),
    sign_ins.c.expires_at > bindparam("now"),
    or_(_KEY_IS_LIVE, _ROLE_STILL_HOLDS),
)


def derive(secret: str, purpose: str) -> str:
    """A value that only the secret's holder can know, and that does not give the secret away."""
    return hmac.new(secret.encode(), purpose.encode(), hashlib.sha256).hexdigest()


def begin_sign_in(database: Database, caller: Caller) -> str:
    """Return the cookie's secret. Only this adds rows, so it also clears out the expired ones."""
    secret, now = secrets.token_urlsafe(32), time.time()
    row = {"digest": derive(secret, "digest"), **fields_of(caller), "expires_at": now + LIFETIME}
    with database.write() as connection:
        connection.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))
        connection.execute(insert(sign_ins), row)
    return secret


def signed_in(database: Database, secret: str) -> Caller | None:
    wanted = {"digest": derive(secret, "digest"), "now": time.time()}
    with database.read() as connection:
        row = connection.execute(_HOLDER, wanted).first()
    return Caller(*row) if row else None


def end_sign_in(database: Database, announcements: Announcements, secret: str) -> None:
    statement = delete(sign_ins).filter_by(digest=derive(secret, "digest"))
    with database.write() as connection:
        key_id = connection.scalar(statement.returning(sign_ins.c.key_id))
    if key_id:  # Its streams listen on the key's topic, and check their rights when woken.
        announcements.announce(key_topic(key_id))
