"""Rows as the record of work owed. A Celery message is only a hint that some is.

The commit that creates work sets the row's `due_at`, and the commit that finishes it clears it.
The sweep wakes any row that is past due, so a lost message or a killed worker only causes delay.
"""

import time
from dataclasses import dataclass

from sqlalchemy import Table, select, update

from services.storage.database import Database

MOST_ATTEMPTS = 5
# How long the first wake-up has before the sweep sends another.
GRACE = 2.0
_SWEPT_AT_ONCE = 1_000


def soon() -> dict[str, float | int]:
    return {"due_at": time.time() + GRACE, "attempts": 0}


@dataclass(frozen=True)
class Chores:
    table: Table
    first_lease: float

    def overdue(self, database: Database) -> list[tuple[int, int]]:
        """The id and attempts so far of rows past due, which now get another grace period."""
        row, now = self.table.c, time.time()
        due = select(row.id).where(row.due_at <= now).order_by(row.due_at).limit(_SWEPT_AT_ONCE)
        with database.read() as connection:
            ids = connection.scalars(due).all()
        if not ids:
            return []
        # One row at a time would be slow, and waiting for a locked row could deadlock two sweeps.
        free = select(row.id).where(row.id.in_(ids), row.due_at <= now)
        defer = update(self.table).where(row.id.in_(free.with_for_update(skip_locked=True)))
        with database.write() as connection:
            taken = connection.execute(
                defer.values(due_at=now + GRACE).returning(row.id, row.attempts)
            )
            return [(each.id, each.attempts) for each in taken]

    def claim(self, database: Database, row_id: int, attempts: int) -> bool:
        """Count an attempt before making it, so that work which kills its worker still runs out.

        Of several messages that saw the same count, only one wins.
        """
        row = self.table.c
        unclaimed = (row.id == row_id, row.attempts == attempts, row.due_at.is_not(None))
        lease = {"attempts": attempts + 1, "due_at": time.time() + self.first_lease * 2**attempts}
        with database.write() as connection:
            return (
                connection.execute(update(self.table).where(*unclaimed).values(lease)).rowcount > 0
            )
