"""An agency's changes, in the order of their commits."""

import secrets
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    insert,
    literal_column,
    select,
    union_all,
)

from services.access.roles import Caller
from services.access.visibility import change_visible_to, visible_to
from services.errors import ClashError
from services.notifications.changes import ERASED, Change
from services.storage.clock import timestamp
from services.storage.database import UPSERTS, Database, Row
from services.storage.paging import page
from services.storage.prepared import Prepared
from services.storage.tables import cases, changes, deliveries, feeds, subscriptions

DELIVERIES = "deliveries"  # The topic that wakes the courier.
GIVEN_UP = {"status": "failed", "due_at": None}
_ACTIVE = (
    select(subscriptions.c.id, subscriptions.c.types)
    .join(cases, cases.c.id == bindparam("case"))
    .where(subscriptions.c.agency == bindparam("agency"), subscriptions.c.disabled_at.is_(None))
    .where(subscriptions.c.tombstone_id.is_(None), visible_to(subscriptions.c.principal))
    # Keeps a subscription from being deleted before its delivery is written.
    .with_for_update(read=True, key_share=True, of=subscriptions)
)
# A union, because with OR the index would serve neither half.
_SUBSCRIBERS = Prepared(
    union_all(
        _ACTIVE.where(subscriptions.c.case_id.is_(None)).subquery().select(),
        _ACTIVE.where(subscriptions.c.case_id == bindparam("case")).subquery().select(),
    )
)
_ADVANCE = {
    dialect: Prepared(
        upsert(feeds)
        .on_conflict_do_update(
            index_elements=["agency"],
            set_={"position": feeds.c.position + literal_column("excluded.position")},
        )
        .returning(feeds.c.position)
    )
    for dialect, upsert in UPSERTS.items()
}
_NEW_CHANGE = Prepared(insert(changes).returning(changes.c.id))
_NEW_DELIVERY = Prepared(insert(deliveries).inline())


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
    connection: Connection, agency: str, found: Sequence[tuple[Row, Sequence[Change]]]
) -> list[str]:
    """Write cases' changes and their deliveries. Return the topics to announce after the commit."""
    entries = []
    for case, own in found:
        subscribers = _SUBSCRIBERS(connection, {"case": case.id, "agency": agency})
        entries += [(case, kind, data, subscribers) for kind, data in own]
    first = _take_positions(connection, agency, len(entries))

    topics = {topic(agency)}
    for position, (case, kind, data, subscribers) in enumerate(entries, first):
        change = new_change(agency, kind, {"case": case.name, **data})
        change_id = _NEW_CHANGE.scalar(
            connection, {**change, "case_id": case.id, "position": position}
        )
        for each in (each for each in subscribers if kind in each.types):
            _NEW_DELIVERY(
                connection, {"change_id": change_id, "subscription_id": each.id, **afresh()}
            )
            topics.add(DELIVERIES)
    return list(topics)


def record_erasure(connection: Connection, tombstone: Row, subscribers: Sequence[Row]) -> None:
    """A disabled subscription's delivery waits, as failed, until that is active again."""
    change = new_change(tombstone.agency, ERASED, {"case": tombstone.name})
    place = _take_positions(connection, tombstone.agency, 1)
    change_id = _NEW_CHANGE.scalar(
        connection, {**change, "tombstone_id": tombstone.id, "position": place}
    )
    for each in subscribers:
        state = afresh() | (GIVEN_UP if each.disabled_at else {})
        _NEW_DELIVERY(connection, {"change_id": change_id, "subscription_id": each.id, **state})


def _take_positions(connection: Connection, agency: str, count: int) -> int:
    """Return the first.

    A sequence hands out numbers in one order and lets them commit in another, so a cursor could
    pass an entry that is yet to appear. This counter's row stays locked until the commit.
    """
    advance = _ADVANCE[connection.dialect.name]
    return int(advance.scalar(connection, {"agency": agency, "position": count})) - count + 1


def of_types(types: Sequence[str]) -> ColumnElement[bool]:
    """No filter leaves out an erasure: whoever takes any type holds a copy."""
    return changes.c.type.in_([*types, ERASED])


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
        .outerjoin(cases)
        .where(changes.c.agency == caller.agency, changes.c.position <= end)
        .where(change_visible_to(caller.principal))
    )
    if types:
        query = query.where(of_types(types))
    rows, cursor = page(database, query, changes.c.position, limit=limit, after=after)
    return rows, end if cursor is None else cursor
