"""How much work the whole deployment owes, and for how long it has."""

import time
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, FromClause, Table, and_, func, select

from weighbridge.storage.database import Connection, Database
from weighbridge.storage.tables import cases, deliveries, events, jobs, tombstones, uploads


class Arrears(NamedTuple):
    """`since` is the time of the oldest, in Unix seconds."""

    rows: int
    since: float | None

    @property
    def age(self) -> float:
        return max(0, time.time() - self.since) if self.since else 0


def _arrears(
    connection: Connection,
    table: FromClause,
    moment: ColumnElement[Any],
    *which: ColumnElement[bool],
) -> Arrears:
    rows, oldest = connection.execute(
        select(func.count(), func.min(moment)).select_from(table).where(*which)
    ).one()
    return Arrears(
        rows, datetime.fromisoformat(oldest).timestamp() if isinstance(oldest, str) else oldest
    )


def _unbegun(table: Table) -> ColumnElement[bool]:
    return and_(table.c.due_at.is_not(None), table.c.attempts == 0)


def stale_cases(connection: Connection) -> Arrears:
    unassessed = and_(
        events.c.case_id == cases.c.id, events.c.version == cases.c.assessed_version + 1
    )
    return _arrears(
        connection,
        cases.join(events, unassessed),
        events.c.recorded_at,
        cases.c.due_at.is_not(None),
    )


def failed_cases(connection: Connection) -> int:
    return _arrears(
        connection, cases, cases.c.due_at, cases.c.failed_version > cases.c.assessed_version
    ).rows


def pending_deliveries(connection: Connection) -> Arrears:
    return _arrears(connection, deliveries, deliveries.c.due_at, deliveries.c.due_at.is_not(None))


def unpurged_erasures(connection: Connection) -> int:
    return _arrears(
        connection, tombstones, tombstones.c.due_at, tombstones.c.due_at.is_not(None)
    ).rows


def longest_wait(connection: Connection, queue: str) -> float:
    """Of the work on a queue that no worker has begun."""
    waiting = [_arrears(connection, jobs, jobs.c.asked_at, _unbegun(jobs), jobs.c.queue == queue)]
    if queue == "assessments":
        waiting.append(_arrears(connection, cases, cases.c.updated_at, _unbegun(cases)))
    if queue == "jobs":
        waiting.append(_arrears(connection, uploads, uploads.c.created_at, _unbegun(uploads)))
    return max(each.age for each in waiting)


def probe(database: Database) -> None:
    """Raises if the database does not answer."""
    with database.read() as connection:
        connection.execute(select(cases.c.id).limit(1))
