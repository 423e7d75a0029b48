"""An agency's changes, in the order of their commits."""

import secrets
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select

from services.access.roles import Caller
from services.access.visibility import visible_to
from services.errors import ClashError
from services.notifications.changes import Change
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.paging import page
from services.storage.tables import cases, changes, deliveries, feeds, subscriptions

DELIVERIES = "deliveries"  # The topic that wakes the courier.
_ACTIVE = (
    select(subscriptions.c.id, subscriptions.c.types)
    .join(cases, cases.c.id == bindparam("case"))
    .where(subscriptions.c.agency == bindparam("agency"), subscriptions.c.disabled_at.is_(None))
    .where(visible_to(subscriptions.c.principal))
    # Keeps a subscription from being deleted before its delivery is written.
    .with_for_update(read=True, key_share=True, of=subscriptions)
)
# Two queries, because with OR the index would serve neither half.
_SUBSCRIBERS = [
    _ACTIVE.where(subscriptions.c.case_id.is_(None)),
    _ACTIVE.where(subscriptions.c.case_id == bindparam("case")),
]


def topic(agency: str) -> str:
    return f"feed:{agency}"


def afresh() -> dict[str, Any]:
    """The state of a delivery that is to be sent now, with its three days still ahead."""
    never_tried = {"attempts": 0, "first_tried_at": None, "lease": None}
    return {"status": "pending", "due_at": time.time(), **never_tried}


def new_change(agency: str, kind: str, data: dict[str, Any]) -> dict[str, Any]:
    identity = {"public_id": f"msg_{secrets.token_hex(16)}", "created_at": timestamp()}
    return {**identity, "agency": agency, "type": kind, "data": data}


def record_changes(
    database: Database, connection: Connection, case: Row, found: Sequence[Change]
) -> list[str]:
    """Write a case's changes and their deliveries. Return the topics to announce after the commit.

    A sequence hands out numbers in one order and lets them commit in another, so a cursor could
    pass an entry that is yet to appear. This counter's row stays locked until the commit.
    """
    wanted = {"case": case.id, "agency": case.agency}
    subscribers = [row for query in _SUBSCRIBERS for row in connection.execute(query, wanted)]
    advance = (
        database.insert(feeds)
        .values(agency=case.agency, position=len(found))
        .on_conflict_do_update(
            index_elements=["agency"], set_={"position": feeds.c.position + len(found)}
        )
    )
    last = connection.execute(advance.returning(feeds.c.position)).scalar_one()

    owed = []
    for position, (kind, data) in enumerate(found, last - len(found) + 1):
        change = new_change(case.agency, kind, {"case": case.name, **data})
        row = {**change, "case_id": case.id, "position": position}
        change_id = connection.execute(insert(changes).returning(changes.c.id), row).scalar_one()
        delivery = {"change_id": change_id, **afresh()}
        owed += [
            {**delivery, "subscription_id": each.id} for each in subscribers if kind in each.types
        ]
    if not owed:
        return [topic(case.agency)]
    connection.execute(insert(deliveries), owed)
    return [topic(case.agency), DELIVERIES]


def position(database: Database, agency: str) -> int:
    with database.read() as connection:
        return connection.scalar(select(feeds.c.position).filter_by(agency=agency)) or 0


def read(
    database: Database, caller: Caller, *, after: int, limit: int, types: Sequence[str] = ()
) -> tuple[list[Row], int]:
    """The next changes that the caller may see, and the cursor to go on from."""
    end = position(database, caller.agency)
    if after > end:
        raise ClashError(
            f"The feed ends at {end}. If the database was restored, read each case afresh.", "after"
        )
    query = (
        select(changes)
        .join(cases)
        .where(changes.c.agency == caller.agency, changes.c.position <= end)
        .where(visible_to(caller.principal))
    )
    if types:
        query = query.where(changes.c.type.in_(types))
    rows, cursor = page(database, query, changes.c.position, limit=limit, after=after)
    return rows, end if cursor is None else cursor
