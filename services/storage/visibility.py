"""Who may see a case, or what is left of one. Every query that can reveal one uses these."""

import time

from sqlalchemy import ColumnElement, and_, exists, or_

from weighbridge.domain.roles import Right
from weighbridge.storage.tables import (
    cases,
    changes,
    keys,
    readers,
    token_holders,
    tombstone_readers,
    tombstones,
)

Principal = str | ColumnElement[str]


def visible_to(principal: Principal) -> ColumnElement[bool]:
    """True too where an outer join found no case."""
    named = exists().where(readers.c.case_id == cases.c.id, readers.c.principal == principal)
    return or_(cases.c.restricted.is_not(True), named.correlate_except(readers))


def tombstone_visible_to(principal: Principal) -> ColumnElement[bool]:
    """True too where an outer join found no tombstone."""
    return _among_readers(principal, tombstone_readers.c.listed)


def told_of_erasure(principal: Principal) -> ColumnElement[bool]:
    """Besides those who may see the tombstone, former readers, who hold copies."""
    return _among_readers(principal)


def change_visible_to(principal: Principal) -> ColumnElement[bool]:
    """`changes` must have an outer join to `cases`."""
    told = exists().where(tombstones.c.id == changes.c.tombstone_id, told_of_erasure(principal))
    return and_(
        visible_to(principal),
        or_(changes.c.tombstone_id.is_(None), told.correlate_except(tombstones)),
    )


def _among_readers(principal: Principal, *more: ColumnElement[bool]) -> ColumnElement[bool]:
    reader = tombstone_readers.c
    named = exists().where(reader.tombstone_id == tombstones.c.id, reader.principal == principal)
    return or_(
        tombstones.c.restricted.is_not(True),
        named.where(*more).correlate_except(tombstone_readers),
    )


# The identity provider cannot be asked about an absent principal, so a token's rights are taken
# to last this long after it expires.
TOKEN_GRACE = 24 * 3600


def may_read(agency: ColumnElement[str], principal: ColumnElement[str]) -> ColumnElement[bool]:
    """Whether a principal who is not calling right now may still read."""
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
