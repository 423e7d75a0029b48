"""The log of who was shown which version of which case."""

from collections.abc import Iterable
from threading import Lock
from typing import Any

from cachetools import TTLCache
from sqlalchemy import and_, insert, select

from weighbridge.domain.events import timestamp
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Moment, Record
from weighbridge.schemas.requests import ReadFilter
from weighbridge.storage.database import Database, Slice, page
from weighbridge.storage.tables import cases, reads, tombstones
from weighbridge.storage.visibility import tombstone_visible_to, visible_to

# A client that polls would otherwise write a row for each poll.
REPEATS_IGNORED_FOR = 600
Shown = tuple[str, int | None]


class Read(Record):
    case: str
    version: int | None
    principal: str
    key_id: str
    what: str
    read_at: Moment
    request_id: str | None


class ReadLog:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, Lock()
        self._recent: TTLCache[tuple[Any, ...], bool] = TTLCache(10_000, REPEATS_IGNORED_FOR)

    def note(
        self, caller: Caller, what: str, shown: Iterable[Shown], request_id: str | None
    ) -> None:
        """Call this before answering: if the log cannot be written, nothing is shown."""
        with self._lock:
            new = {each: None for each in shown if (caller, what, each) not in self._recent}
        if not new:
            return
        who = {"agency": caller.agency, "principal": caller.principal, "key_id": caller.key_id}
        entry = {**who, "what": what, "read_at": timestamp(), "request_id": request_id}
        rows = [{**entry, "case_name": case, "version": version} for case, version in new]
        if len(rows) == 1:
            self._database.note(reads, rows[0])
        else:  # For a listing, one wait for the disk costs less than a commit for each row.
            with self._database.write() as connection:
                connection.execute(insert(reads), rows)
        with self._lock:
            self._recent.update({(caller, what, each): True for each in new})


def listing(database: Database, caller: Caller, wanted: ReadFilter) -> Slice[Read]:
    same_case = and_(cases.c.agency == reads.c.agency, cases.c.name == reads.c.case_name)
    erased = and_(tombstones.c.agency == reads.c.agency, tombstones.c.name == reads.c.case_name)
    query = (
        select(reads, reads.c.case_name.label("case"))
        .select_from(reads)
        .outerjoin(cases, same_case)
        .outerjoin(tombstones, erased)
        .where(reads.c.agency == caller.agency)
        .where(visible_to(caller.principal), tombstone_visible_to(caller.principal))
    )
    if wanted.case:
        query = query.where(reads.c.case_name == wanted.case)
    if wanted.principal:
        query = query.where(reads.c.principal == wanted.principal)
    return page(database, query, Read, reads.c.id, wanted, newest_first=True)
