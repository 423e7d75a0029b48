"""An agency's principals, with the names that the identity provider gives its users."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Text, cast, null, or_, select, union

from services.access.keys import TOKEN_PRINCIPAL
from services.storage.tables import keys, token_holders

MOST_FOUND = 50


def names(connection: Connection, agency: str, principals: Collection[str]) -> dict[str, str]:
    """A key's principal is its own name, so it is left out."""
    wanted = [each for each in principals if each.startswith(TOKEN_PRINCIPAL)]
    holder = token_holders.c
    query = select(holder.principal, holder.name).where(
        holder.agency == agency, holder.principal.in_(wanted), holder.name.is_not(None)
    )
    return {row.principal: row.name for row in connection.execute(query)} if wanted else {}


def search(
    connection: Connection, agency: str, q: str = "", principal: Collection[str] = ()
) -> list[dict[str, Any]]:
    """Those who have a key in force or have used a token."""
    everyone = union(
        select(token_holders.c.principal, token_holders.c.name).filter_by(agency=agency),
        select(keys.c.principal, cast(null(), Text)).filter_by(agency=agency, revoked_at=None),
    ).subquery()
    query = select(everyone).where(or_(*(c.icontains(q, autoescape=True) for c in everyone.c)))
    if principal:
        query = query.where(everyone.c.principal.in_(principal))
    rows = connection.execute(query.order_by(everyone.c.principal).limit(MOST_FOUND))
    return [{"principal": row.principal, "name": row.name} for row in rows]
