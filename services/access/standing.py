"""Whether a principal who is not calling right now may still read."""

import time

from sqlalchemy import ColumnElement, exists, or_

from services.access.roles import Right
from services.storage.tables import keys, token_holders

# The identity provider cannot be asked about an absent principal, so a token's rights are taken
# to last this long after it expires.
TOKEN_GRACE = 24 * 3600


def may_read(agency: ColumnElement[str], principal: ColumnElement[str]) -> ColumnElement[bool]:
    roles = Right.READ.value[1]
    key, token = keys.c, token_holders.c
    return or_(
        exists().where(
            key.agency == agency,
            key.principal == principal,
            key.role.in_(roles),
            key.revoked_at.is_(None),
        ),
        exists().where(
            token.agency == agency,
            token.principal == principal,
            token.role.in_(roles),
            token.expires_at > time.time() - TOKEN_GRACE,
        ),
    )
