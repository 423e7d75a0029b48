"""Rows as the record of work owed. A Celery message is only a hint that some is.

The commit that creates work sets the row's `due_at`, and the commit that finishes it clears it.
The sweep wakes any row that is past due, so a lost message or a killed worker only causes delay.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

from sqlalchemy import Connection, Table, bindparam, func, select, update

from services.storage.database import OUTAGES, Database
from services.storage.prepared import Prepared

MOST_ATTEMPTS = 5
# How long the first wake-up has before the sweep sends another.
GRACE = 2.0
# Short, and renewed while the work runs, so that a killed worker's work is soon taken up.
LEASE = 3.0
SWEPT_AT_ONCE = 1_000


def soon() -> dict[str, float | int]:
    return {"due_at": time.time() + GRACE, "attempts": 0}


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

        def renew() -> None:
            while not finished.wait(LEASE / 3):
                with suppress(*OUTAGES):
                    lease(attempts + 1)

        if not lease(attempts, attempts=attempts + 1):
            yield False
            return
        finished, renewing = Event(), Thread(target=renew, daemon=True)
        renewing.start()
        try:
            yield True
        except OUTAGES:
            # A nearly full disk takes this small write but not the result: no fault of the work.
            lease(attempts + 1, attempts=attempts)
            raise
        finally:
            finished.set()
            renewing.join()
