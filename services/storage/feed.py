"""An agency's changes, in the order of their commits."""

import secrets
import time
from collections.abc import Sequence
from typing import Literal
from urllib.parse import quote

from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    insert,
    literal_column,
    select,
    union_all,
)

from weighbridge.domain.changes import ERASED, Change, ChangeData, Notice
from weighbridge.domain.events import timestamp
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Record
from weighbridge.errors import ClashError
from weighbridge.schemas.requests import Paging
from weighbridge.storage.cases import CaseRecord
from weighbridge.storage.database import UPSERTS, Database, page
from weighbridge.storage.prepared import Prepared
from weighbridge.storage.tables import cases, changes, deliveries, feeds, subscriptions
from weighbridge.storage.visibility import change_visible_to, visible_to
from weighbridge.vocabulary import ChangeType

DELIVERIES = "deliveries"  # The topic that wakes the courier.
GIVEN_UP = {"status": "failed", "due_at": None}


class ChangeRecord(Record):
    public_id: str
    agency: str
    type: Literal[ChangeType, "ping"]
    created_at: str
    data: ChangeData

    def cloud_event(self, *, ids_only: bool = False) -> Change:
        return Change(
            specversion="1.0",
            id=self.public_id,
            source=f"urn:weighbridge:{quote(self.agency, safe='')}",
            type=self.type,
            time=self.created_at,
            subject=self.data.case,
            datacontenttype="application/json",
            data=self.data.ids_only() if ids_only else self.data,
        )


class Subscriber(Record):
    id: int
    types: list[str]
    disabled_at: str | None = None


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
    ),
    Subscriber,
)
_ADVANCE = {
    dialect: Prepared(
        upsert(feeds)
        .on_conflict_do_update(
            index_elements=["agency"],
            set_={"position": feeds.c.position + literal_column("excluded.position")},
        )
        .returning(feeds.c.position),
        int,
    )
    for dialect, upsert in UPSERTS.items()
}
_NEW_CHANGE = Prepared(insert(changes).returning(changes.c.id), int)
_NEW_DELIVERY: Prepared[None] = Prepared(insert(deliveries).inline())


def topic(agency: str) -> str:
    return f"feed:{agency}"


def afresh() -> dict[str, object]:
    """The state of a delivery that is to be sent now, with its three days still ahead."""
    never_tried = {"attempts": 0, "first_tried_at": None, "lease": None}
    return {"status": "pending", "due_at": time.time(), **never_tried}


def new_change(agency: str, kind: str, data: ChangeData) -> dict[str, object]:
    identity = {"public_id": f"msg_{secrets.token_hex(16)}", "created_at": timestamp()}
    return {**identity, "agency": agency, "type": kind, "data": data}


def record_changes(
    connection: Connection, agency: str, found: Sequence[tuple[CaseRecord, Sequence[Notice]]]
) -> list[str]:
    """Write cases' changes and their deliveries. Return the topics to announce after the commit."""
    entries = []
    for case, own in found:
        subscribers = _SUBSCRIBERS(connection, {"case": case.id, "agency": agency})
        entries += [(case, kind, data, subscribers) for kind, data in own]
    first = _take_positions(connection, agency, len(entries))

    topics = {topic(agency)}
    for position, (case, kind, data, subscribers) in enumerate(entries, first):
        change = new_change(agency, kind, data.replace(case=case.name))
        change_id = _NEW_CHANGE.first(
            connection, {**change, "case_id": case.id, "position": position}
        )
        for each in (each for each in subscribers if kind in each.types):
            _NEW_DELIVERY(
                connection, {"change_id": change_id, "subscription_id": each.id, **afresh()}
            )
            topics.add(DELIVERIES)
    return list(topics)


def record_erasure(
    connection: Connection, case: CaseRecord, tombstone_id: int, subscribers: Sequence[Subscriber]
) -> None:
    """A disabled subscription's delivery waits, as failed, until that is active again."""
    change = new_change(case.agency, ERASED, ChangeData(case=case.name))
    place = _take_positions(connection, case.agency, 1)
    change_id = _NEW_CHANGE.first(
        connection, {**change, "tombstone_id": tombstone_id, "position": place}
    )
    for each in subscribers:
        state = afresh() | (GIVEN_UP if each.disabled_at else {})
        _NEW_DELIVERY(connection, {"change_id": change_id, "subscription_id": each.id, **state})


def _take_positions(connection: Connection, agency: str, count: int) -> int:
    """Return the first.

    A sequence hands out numbers in one order and lets them commit in another, so a cursor could
    pass an entry that is yet to appear. This counter's row stays locked until the commit.
    """
    [last] = _ADVANCE[connection.dialect.name](connection, {"agency": agency, "position": count})
    return last - count + 1


def of_types(types: Sequence[str]) -> ColumnElement[bool]:
    """No filter leaves out an erasure: whoever takes any type holds a copy."""
    return changes.c.type.in_([*types, ERASED])


def position(database: Database, agency: str) -> int:
    with database.read() as connection:
        return connection.scalar(select(feeds.c.position).filter_by(agency=agency)) or 0


def read(
    database: Database, caller: Caller, *, after: int, limit: int, types: Sequence[str] = ()
) -> tuple[list[Change], int]:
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
    found, cursor = page(database, query, ChangeRecord, changes.c.position, Paging(limit, after))
    return [each.cloud_event() for each in found], end if cursor is None else cursor
