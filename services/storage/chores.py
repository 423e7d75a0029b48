"""Rows as the record of work owed. A Celery message is only a hint that some is.

The commit that creates work sets the row's `due_at`, and the commit that finishes it clears it.
The sweep wakes any row that is past due, so a lost message or a killed worker only causes delay.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

from sqlalchemy import Connection, Table, bindparam, func, select, update

from services.storage.database import OUTAGES, Database, Row
from services.storage.prepared import Prepared

MOST_ATTEMPTS = 5
# How long the first wake-up has before the sweep sends another.
GRACE = 2.0
# Short, and renewed while the work runs, so that a killed worker's work is soon taken up.
LEASE = 3.0
# How far two hosts' clocks may differ before a grace period is taken for a hold.
_SKEW = 0.5
SWEPT_AT_ONCE = 1_000


def soon() -> dict[str, float | int]:
    return {"due_at": time.time() + GRACE, "attempts": 0}


def is_held(row: Row) -> bool:
    """Only a worker's hold, or the pause after a failure, puts a row off for this long."""
    return bool(row.due_at > time.time() + GRACE + _SKEW)


@contextmanager
def meanwhile(renew: Callable[[], object], seconds: float) -> Iterator[None]:
    """Call `renew` this often, from a thread, until the block ends."""

    def repeat() -> None:
        while not finished.wait(seconds):
            with suppress(*OUTAGES):
                renew()

    finished, renewing = Event(), Thread(target=repeat, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        finished.set()
        renewing.join()


class Chores:
    def __init__(self, table: Table) -> None:
        self.table, row = table, table.c
        owed = select(row.agency).filter_by(agency=bindparam("agency"))
        self._owed = Prepared(
            select(func.count()).select_from(
                owed.where(row.due_at.is_not(None)).limit(bindparam("most")).subquery()
            )
        )

    def owes_at_least(self, connection: Connection, agency: str, count: int) -> bool:
        return bool(self._owed.scalar(connection, {"agency": agency, "most": count}) == count)

    def agencies_overdue(self, database: Database) -> list[str]:
        row = self.table.c
        with database.read() as connection:
            return list(
                connection.scalars(select(row.agency).where(row.due_at <= time.time()).distinct())
            )

    def overdue(self, database: Database, agency: str) -> list[tuple[int, int]]:
        """The id and attempts so far of rows past due, which now get another grace period."""
        row, now = self.table.c, time.time()
        due = select(row.id).where(row.agency == agency, row.due_at <= now).order_by(row.due_at)
        # Waiting for a locked row could deadlock two sweeps.
        free = due.limit(SWEPT_AT_ONCE).with_for_update(skip_locked=True, key_share=True)
        defer = update(self.table).where(row.id.in_(free)).values(due_at=now + GRACE)
        with database.write() as connection:
            taken = connection.execute(defer.returning(row.id, row.attempts))
            return [(each.id, each.attempts) for each in taken]

    def hold(self, database: Database, row_ids: Sequence[int]) -> None:
        """Keep the sweep off for the length of a lease, without counting an attempt."""
        row = self.table.c
        # Waiting for a locked row could deadlock with a publication, and would stall the others.
        owed = select(row.id).where(row.id.in_(row_ids), row.due_at.is_not(None))
        free = owed.with_for_update(skip_locked=True, key_share=True)
        with database.write() as connection:
            connection.execute(
                update(self.table).where(row.id.in_(free)).values(due_at=time.time() + LEASE)
            )

    @contextmanager
    def attempt(self, database: Database, row_id: int, attempts: int) -> Iterator[bool]:
        """Count an attempt before making it, so that work which kills its worker still runs out.

        Of several messages that saw the same count, only one gets True.
        """

        def lease(seen: int, **values: Any) -> bool:
            row = self.table.c
            same = (row.id == row_id, row.attempts == seen, row.due_at.is_not(None))
            statement = update(self.table).where(*same).values(due_at=time.time() + LEASE, **values)
            with database.write() as connection:
                return connection.execute(statement).rowcount > 0

        if not lease(attempts, attempts=attempts + 1):
            yield False
            return
        with meanwhile(lambda: lease(attempts + 1), LEASE / 3):
            try:
                yield True
            except OUTAGES:
                # A nearly full disk takes this small write but not the result. That is no attempt.
                lease(attempts + 1, attempts=attempts)
                raise
