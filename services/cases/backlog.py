"""Cases that are owed an assessment. An agency with many waits behind those with few."""

from redis import RedisError
from sqlalchemy import Connection

from services.runtime import Runtime
from services.storage import queue
from services.storage.chores import SWEPT_AT_ONCE, Chores
from services.storage.database import Row
from services.storage.tables import cases

CHORES = Chores(cases)
MANY = 10


def task_for(connection: Connection, agency: str) -> str:
    return queue.ASSESS_LAST if CHORES.owes_at_least(connection, agency, MANY) else queue.ASSESS


def is_in_line(case: Row) -> bool:
    """A message is on its way, and the worker that gets it sees to later events too."""
    return case.due_at is not None and case.attempts == 0 and case.failed_version < case.version


def sweep(runtime: Runtime) -> None:
    """A long line means that overdue cases are only waiting; more messages would slow them."""
    try:
        is_long = queue.line(runtime.cache.redis, queue.ASSESSMENTS).length >= SWEPT_AT_ONCE
    except RedisError:
        return
    for agency in CHORES.overdue_counts(runtime.database):
        with runtime.database.read() as connection:
            is_busy = CHORES.owes_at_least(connection, agency, MANY)
        if not (is_busy and is_long):
            for case_id, attempts in CHORES.overdue(runtime.database, agency):
                runtime.wake(queue.RETRY_LAST if is_busy else queue.RETRY, case_id, attempts)
