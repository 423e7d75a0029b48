"""Sign-ins to the console. A cookie holds a random secret; only its digest is stored."""

import hashlib
import hmac
import secrets
import time

from sqlalchemy import and_, bindparam, delete, exists, insert, or_, select

from services.access import keys
from services.access.roles import Caller
from services.access.tokens import TOKEN_KEY_ID
from services.storage import tables
from services.storage.cache import Cache
from services.storage.database import Database
from services.storage.tables import sign_ins, token_holders

LIFETIME = 8 * 3600

_KEY_IS_LIVE = exists().where(
    tables.keys.c.agency == sign_ins.c.agency,
    tables.keys.c.public_id == sign_ins.c.key_id,
    tables.keys.c.revoked_at.is_(None),
)
# A newer token that grants another role, or none, ends the sign-ins that older ones began.
_ROLE_STILL_HOLDS = and_(
    sign_ins.c.key_id == TOKEN_KEY_ID,
    exists().where(*(token_holders.c[n] == sign_ins.c[n] for n in ("agency", "principal", "role"))),
)
_HOLDER = select(*(sign_ins.c[field] for field in Caller._fields)).where(
    sign_ins.c.digest == bindparam("digest"),
    sign_ins.c.expires_at > bindparam("now"),
    or_(_KEY_IS_LIVE, _ROLE_STILL_HOLDS),
)


def derive(secret: str, purpose: str) -> str:
    """A value that only the secret's holder can know, and that does not give the secret away."""
    return hmac.new(secret.encode(), purpose.encode(), hashlib.sha256).hexdigest()


def begin(database: Database, caller: Caller) -> str:
    """Return the cookie's secret. Only this adds rows, so it also clears out the expired ones."""
    secret, now = secrets.token_urlsafe(32), time.time()
    row = {"digest": derive(secret, "digest"), **caller._asdict(), "expires_at": now + LIFETIME}
    with database.write() as connection:
        connection.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))
        connection.execute(insert(sign_ins), row)
    return secret


def authenticate(database: Database, secret: str) -> Caller | None:
    wanted = {"digest": derive(secret, "digest"), "now": time.time()}
    with database.read() as connection:
        row = connection.execute(_HOLDER, wanted).first()
    return Caller(*row) if row else None


def end(database: Database, cache: Cache, secret: str) -> None:
    statement = delete(sign_ins).filter_by(digest=derive(secret, "digest"))
    with database.write() as connection:
        key_id = connection.scalar(statement.returning(sign_ins.c.key_id))
    if key_id:  # Its streams listen on the key's topic, and check their rights when woken.
        cache.announce(keys.topic(key_id))
