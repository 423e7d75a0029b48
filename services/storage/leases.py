"""The one lease, for assessments, uploads, jobs, purges and deliveries.

Rows are the record of work owed, and a Celery message is only a hint that some is. The commit that
creates work sets the row's `due_at`, and the commit that finishes it clears it. A lease puts
`due_at` off for a few seconds, and is renewed while the work runs. The sweep wakes any row that is
past due, so a lost message or a killed worker only causes delay.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from threading import Event, Thread

from sqlalchemy import ColumnElement, Connection, Table, bindparam, func, select, update

from weighbridge.domain.shapes import FrozenRecord
from weighbridge.storage.database import OUTAGES, Database, every
from weighbridge.storage.prepared import Prepared

MOST_ATTEMPTS = 5
# How long the first wake-up has before the sweep sends another.
GRACE = 2.0
# Short, and renewed while the work runs, so that a killed worker's work is soon taken up.
LEASE = 3.0
# How far two hosts' clocks may differ before a grace period is taken for a hold.
_SKEW = 0.5
SWEPT_AT_ONCE = 1_000


def owed_soon() -> dict[str, float | int]:
    return {"due_at": time.time() + GRACE, "attempts": 0}


class Owed(FrozenRecord, frozen=True):
    """A row, and how many attempts at it have been counted."""

    id: int
    attempts: int


def is_held(due_at: float | None) -> bool:
    """Only a worker's hold, or the pause after a failure, puts a row off for this long."""
    return due_at is not None and due_at > time.time() + GRACE + _SKEW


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


class Backlog:
    """The work that one table's rows owe. Unless `durable`, its leases wait for no disk."""

    def __init__(self, table: Table, *, seconds: float | None = None, durable: bool = True) -> None:
        self._table, self._seconds, self._durable = table, seconds, durable
        self._is_owed = table.c.due_at.is_not(None)
        self._front = cache(self._prepare_front)

    @property
    def seconds(self) -> float:
        return self._seconds or LEASE

    def lease(
        self,
        connection: Connection,
        *which: ColumnElement[bool],
        skip_locked: bool = True,
        **values: object,
    ) -> list[Owed]:
        """Take or renew the lease on the rows that still fit, and return those."""
        row = self._table.c
        chosen = [self._is_owed, *which]
        if skip_locked:  # Waiting for one of several rows could deadlock, and would stall the rest.
            free = select(row.id).where(*chosen).with_for_update(skip_locked=True, key_share=True)
            chosen = [row.id.in_(free)]
        taken = (
            update(self._table)
            .where(*chosen)
            .values({"due_at": time.time() + self.seconds, **values})
        )
        return every(connection, taken.returning(row.id, row.attempts), Owed)

    def hold(self, database: Database, row_ids: Sequence[int]) -> None:
        """Keep the sweep off for the length of a lease, without counting an attempt."""
        with database.write(durable=self._durable) as connection:
            self.lease(connection, self._table.c.id.in_(row_ids))

    @contextmanager
    def attempt(self, database: Database, row_id: int, attempts: int) -> Iterator[bool]:
        """Count an attempt before making it, so that work which kills its worker still runs out.

        Of several messages that saw the same count, only one gets True.
        """

        def lease(seen: int, **values: object) -> bool:
            same = (self._table.c.id == row_id, self._table.c.attempts == seen)
            with database.write(durable=self._durable) as connection:
                return bool(self.lease(connection, *same, skip_locked=False, **values))

        if not lease(attempts, attempts=attempts + 1):
            yield False
            return
        with meanwhile(lambda: lease(attempts + 1), self.seconds / 3):
            try:
                yield True
            except OUTAGES:
                # A nearly full disk takes this small write but not the result. That is no attempt.
                lease(attempts + 1, attempts=attempts)
                raise

    def owes_at_least(self, connection: Connection, agency: str, count: int) -> bool:
        return self._count.first(connection, {"agency": agency, "most": count}) == count

    @cached_property
    def _count(self) -> Prepared[int]:
        owed = (
            select(self._table.c.agency).filter_by(agency=bindparam("agency")).where(self._is_owed)
        )
        return Prepared(
            select(func.count()).select_from(owed.limit(bindparam("most")).subquery()), int
        )

    def front(self, connection: Connection, count: int, **line: str) -> list[Owed]:
        """The first of a line, which alone may run. So no more than `count` ever run at once."""
        return self._front(tuple(line))(connection, {**line, "most": count})

    def _prepare_front(self, line: tuple[str, ...]) -> Prepared[Owed]:
        row = self._table.c
        waiting = select(row.id, row.attempts).filter_by(**{name: bindparam(name) for name in line})
        return Prepared(
            waiting.where(self._is_owed).order_by(row.id).limit(bindparam("most")), Owed
        )

    def agencies_overdue(self, database: Database) -> list[str]:
        row = self._table.c
        with database.read() as connection:
            return list(
                connection.scalars(select(row.agency).where(row.due_at <= time.time()).distinct())
            )

    def overdue(
        self, database: Database, agency: str, among: Sequence[Owed] | None = None
    ) -> list[Owed]:
        """The rows that are past due, which now get another grace period."""
        row, now = self._table.c, time.time()
        is_due = (row.agency == agency, row.due_at <= now)
        longest = select(row.id).where(*is_due).order_by(row.due_at).limit(SWEPT_AT_ONCE)
        chosen = row.id.in_(
            longest.correlate(None) if among is None else [each.id for each in among]
        )
        with database.write(durable=self._durable) as connection:
            return self.lease(connection, chosen, *is_due, due_at=now + GRACE)
