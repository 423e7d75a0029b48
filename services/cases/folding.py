"""A case's state at a version. A process keeps recent folds, so an event costs one more step."""

from collections.abc import Sequence
from functools import cache
from threading import Lock
from typing import NamedTuple

from cachetools import TTLCache
from sqlalchemy import Connection, bindparam, literal, select

from services.cases.event import OPENED, UPDATED, Event
from services.cases.state import CaseState
from services.storage.database import Row
from services.storage.prepared import Prepared
from services.storage.tables import events

SETTING_EVENTS = (OPENED, UPDATED)
MOST_EVENTS_KEPT = 50_000
_BETWEEN = (
    select(*(events.c[field] for field in Event._fields), events.c.hash)
    .where(events.c.case_id == bindparam("case"))
    .where(events.c.version.between(bindparam("first"), bindparam("last")))
    .order_by(events.c.version)
)


@cache
def _of_types(types: tuple[str, ...] | None) -> Prepared:
    return Prepared(
        _BETWEEN.where(events.c.type.in_([*map(literal, types)])) if types else _BETWEEN
    )


class _Fold(NamedTuple):
    """`state` is never changed once kept. The version and hash are those of its last event."""

    state: CaseState
    version: int
    hash: str


_kept: TTLCache[tuple[int, Sequence[str] | None], _Fold] = TTLCache(
    MOST_EVENTS_KEPT, 600, getsizeof=lambda fold: min(len(fold.state) + 5, MOST_EVENTS_KEPT)
)
_lock = Lock()


def events_between(connection: Connection, case: Row, first: int, last: int) -> list[Event]:
    rows = _of_types(None)(connection, {"case": case.id, "first": first, "last": last})
    return [Event._make(row[:-1]) for row in rows]


def state_at(
    connection: Connection, case: Row, version: int, types: tuple[str, ...] | None = None
) -> CaseState:
    """The fold of the events up to `version`, or of only those of the given types."""

    def rows_from(first: int) -> Sequence[Row]:
        return _of_types(types)(connection, {"case": case.id, "first": first, "last": version})

    with _lock:
        kept = _kept.get((case.id, types))
    rows = rows_from(kept.version) if kept else []
    # A hash pins all that came before it, so a fold from before a rollback or a restore fails this.
    if kept and rows and rows[0].hash == kept.hash:
        state, rows = kept.state.copy(), rows[1:]
    else:
        state, rows = CaseState(), rows_from(1)
    if not rows:
        return state
    for row in rows:
        state.apply(Event._make(row[:-1]))
    if version == case.version:
        with _lock:
            _kept[case.id, types] = _Fold(state.copy(), rows[-1].version, rows[-1].hash)
    return state
