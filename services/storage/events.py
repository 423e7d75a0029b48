"""Cases' events. A process keeps recent folds of them, so that an event costs one more step."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from threading import Lock
from typing import NamedTuple

import msgspec
from cachetools import TTLCache
from sqlalchemy import bindparam, insert, literal, select

from weighbridge.domain.case import CaseState
from weighbridge.domain.events import OPENED, UPDATED, Event, EventKey, StoredEvent
from weighbridge.domain.shapes import fields_of
from weighbridge.domain.snapshot import Position
from weighbridge.errors import NotFoundError
from weighbridge.schemas.requests import EventFilter
from weighbridge.storage.cases import CaseRecord
from weighbridge.storage.database import Connection, Database, Slice, page
from weighbridge.storage.prepared import Prepared
from weighbridge.storage.tables import cases, events
from weighbridge.wording import quoted

SETTING_EVENTS = (OPENED, UPDATED)
MOST_EVENTS_KEPT = 50_000

_OF_CASE = select(events).where(events.c.case_id == bindparam("case"))
_SPAN = _OF_CASE.where(events.c.version.between(bindparam("first"), bindparam("last"))).order_by(
    events.c.version
)
_BETWEEN = Prepared(_SPAN, StoredEvent)
_SETTINGS_BETWEEN = Prepared(
    _SPAN.where(events.c.type.in_([*map(literal, SETTING_EVENTS)])), StoredEvent
)
_EVENT = Prepared(_OF_CASE.filter_by(sender=bindparam("sender"), id=bindparam("id")), Event)
_STORE: Prepared[None] = Prepared(insert(events))


class _Fold(NamedTuple):
    """`state` is never changed once kept. The version and hash are those of its last event."""

    state: CaseState
    version: int
    hash: str


_kept: TTLCache[tuple[int, bool], _Fold] = TTLCache(
    MOST_EVENTS_KEPT, 600, getsizeof=lambda fold: min(len(fold.state) + 5, MOST_EVENTS_KEPT)
)

_lock = Lock()


def add_event(connection: Connection, case_id: int, event: StoredEvent) -> None:
    _STORE(connection, {"case_id": case_id, **fields_of(event)})


def find_event(connection: Connection, case: CaseRecord, key: EventKey) -> Event | None:
    return _EVENT.first(connection, {"case": case.id, "sender": key.sender, "id": key.id})


def events_between(
    connection: Connection, case: CaseRecord, first: int, last: int, *, settings_only: bool = False
) -> list[StoredEvent]:
    statement = _SETTINGS_BETWEEN if settings_only else _BETWEEN
    return statement(connection, {"case": case.id, "first": first, "last": last})


def position_at(connection: Connection, case: CaseRecord, version: int) -> Position:
    if version > case.version:
        raise NotFoundError(f"Case {quoted(case.name)} is only at version {case.version}.")
    if version == case.version:
        return Position(case.name, version, case.head)
    query = select(events.c.hash).filter_by(case_id=case.id, version=version)
    return Position(case.name, version, connection.execute(query).scalar_one())


def state_at(
    connection: Connection, case: CaseRecord, version: int, *, settings_only: bool = False
) -> CaseState:
    """The fold of the events up to `version`. It is shared, so the caller must not change it."""
    since = partial(events_between, connection, case, last=version, settings_only=settings_only)
    with _lock:
        kept = _kept.get((case.id, settings_only))
    stored = since(kept.version) if kept else []
    # A hash pins all that came before it, so a fold from before a rollback or a restore fails this.
    if kept and stored and stored[0].hash == kept.hash:
        if len(stored) == 1:
            return kept.state
        state, stored = kept.state.copy(), stored[1:]
    else:
        state, stored = CaseState(), since(1)
    for each in stored:
        state.apply(Event.of(each))
    if stored and version == case.version:
        with _lock:
            _kept[case.id, settings_only] = _Fold(state, stored[-1].version, stored[-1].hash)
    return state


def event_listing(database: Database, case: CaseRecord, wanted: EventFilter) -> Slice[StoredEvent]:
    equal = {k: v for k, v in {"type": wanted.type, "sender": wanted.sender}.items() if v}
    query = select(events).filter_by(case_id=case.id, **equal)
    return page(database, query, StoredEvent, events.c.version, wanted)


def broken_cases(database: Database) -> Iterator[tuple[str, str]]:
    """The agency and id of each case whose events do not lead to its head."""
    query = (
        select(events, cases.c.agency, cases.c.name, cases.c.head)
        .outerjoin_from(cases, events)
        .order_by(cases.c.id, events.c.version)
        .execution_options(yield_per=1_000)
    )
    with database.frozen() as connection:
        rows = connection.execute(query).mappings()
        for (agency, name, head), own in groupby(rows, itemgetter("agency", "name", "head")):
            if _end_of(agency, name, own) != head:
                yield agency, name


def _end_of(agency: str, name: str, rows: Iterable[object]) -> str | None:
    head = None
    # It may have no events, or lack a text that has a salt.
    with suppress(msgspec.ValidationError, KeyError):
        for event in (msgspec.convert(row, StoredEvent) for row in rows):
            previous = head or event.resolved["pin"]["digest"]
            head = event.replace(previous=previous).true_hash(agency, name)
        return head
    return None
