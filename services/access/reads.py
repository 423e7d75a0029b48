"""The log of who was shown which version of which case."""

from collections.abc import Iterable
from threading import Lock
from typing import Any

from cachetools import TTLCache
from sqlalchemy import and_, insert, select

from services.access.roles import Caller
from services.access.visibility import tombstone_visible_to, visible_to
from services.logs import request_id
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.tables import cases, reads, tombstones

# A client that polls would otherwise write a row for each poll.
REPEATS_IGNORED_FOR = 600
Shown = tuple[str, int | None]


class ReadLog:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, Lock()
        self._recent: TTLCache[tuple[Any, ...], bool] = TTLCache(10_000, REPEATS_IGNORED_FOR)

    def note(self, caller: Caller, what: str, shown: Iterable[Shown]) -> None:
        """Call this before answering: if the log cannot be written, nothing is shown."""
        with self._lock:
            new = {each: None for each in shown if (caller, what, each) not in self._recent}
        if not new:
            return
        who = {"agency": caller.agency, "principal": caller.principal, "key_id": caller.key_id}
        entry = {**who, "what": what, "read_at": timestamp(), "request_id": request_id.get()}
        rows = [{**entry, "case_name": case, "version": version} for case, version in new]
        if len(rows) == 1:
            self._database.note(reads, rows[0])
        else:  # For a listing, one wait for the disk costs less than a commit for each row.
            with self._database.write() as connection:
                connection.execute(insert(reads), rows)
        with self._lock:
            self._recent.update({(caller, what, each): True for each in new})


def listing(
    database: Database,
    caller: Caller,
    case: str | None = None,
    principal: str | None = None,
    **paging: Any,
) -> Page:
    same_case = and_(cases.c.agency == reads.c.agency, cases.c.name == reads.c.case_name)
    erased = and_(tombstones.c.agency == reads.c.agency, tombstones.c.name == reads.c.case_name)
    query = (
        select(reads)
        .outerjoin(cases, same_case)
        .outerjoin(tombstones, erased)
        .where(reads.c.agency == caller.agency)
        .where(visible_to(caller.principal), tombstone_visible_to(caller.principal))
    )
    if case:
        query = query.where(reads.c.case_name == case)
    if principal:
        query = query.where(reads.c.principal == principal)
    return page(database, query, reads.c.id, newest_first=True, **paging)


def describe(row: Row) -> dict[str, Any]:
    shown = ("version", "principal", "key_id", "what", "read_at", "request_id")
    return {"case": row.case_name, **{name: getattr(row, name) for name in shown}}
