"""Cases that are owed an assessment. An agency with many waits behind those with few."""

import time

from redis import RedisError
from sqlalchemy import Connection, Engine

from services.runtime import Runtime
from services.storage import queue
from services.storage.chores import SWEPT_AT_ONCE, Chores
from services.storage.database import Row
from services.storage.tables import cases

CHORES = Chores(cases)
MANY = 12
# A backlog comes and goes within a flood. Looking again only this often keeps the answer steady.
BUSY_FOR = 0.25
_busy_until: dict[tuple[Engine, str], float] = {}


def task_for(connection: Connection, agency: str) -> str:
    whose, now = (connection.engine, agency), time.monotonic()
    if now > _busy_until.get(whose, 0):
        if not CHORES.owes_at_least(connection, agency, MANY):
            return queue.ASSESS
        _busy_until[whose] = now + BUSY_FOR
    return queue.ASSESS_LAST


def is_in_line(case: Row) -> bool:
    """A worker has it or will get a message, and that worker sees to later events too.

    After a second attempt, an event earns it a fresh start.
    """
    is_owed = case.due_at is not None and case.version > max(
        case.assessed_version, case.failed_version
    )
    return bool(is_owed and case.attempts <= 1)


def sweep(runtime: Runtime) -> None:
    """A long line means that overdue cases are only waiting; more messages would slow them."""
    try:
        is_long = queue.line(runtime.cache.redis, queue.ASSESSMENTS).length >= SWEPT_AT_ONCE
    except RedisError:
        return
    for agency in CHORES.agencies_overdue(runtime.database):
        with runtime.database.read() as connection:
            is_busy = CHORES.owes_at_least(connection, agency, MANY)
        if not (is_busy and is_long):
            for case_id, attempts in CHORES.overdue(runtime.database, agency):
                runtime.wake(queue.RETRY_LAST if is_busy else queue.RETRY, case_id, attempts)
