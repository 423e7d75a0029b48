"""Jobs' rows: each agency's line of questions for a worker.

Nothing here waits for the disk. A job changes no case, so one that a crash loses is asked again.
"""

import time
from collections.abc import Sequence

from sqlalchemy import bindparam, delete, insert, or_, select, update

from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Document, Record
from weighbridge.storage.database import Connection, Database, every
from weighbridge.storage.leases import Backlog, owed_soon
from weighbridge.storage.prepared import Prepared
from weighbridge.storage.tables import jobs

KEPT_FOR = 3_600
# Longer than other leases, since one step of a large job can keep its heartbeat waiting.
BACKLOG = Backlog(jobs, seconds=10, durable=False)


class JobRecord(Record):
    """`token` and `request` are None once it is cancelled."""

    id: int
    agency: str
    queue: str
    token: str | None
    caller: Caller
    request: Document | None
    refusal: Document | None
    asked_at: float
    progress: float
    due_at: float | None
    attempts: int


_BY_TOKEN = Prepared(select(jobs).filter_by(token=bindparam("token")), JobRecord)
_BY_ID = Prepared(select(jobs).filter_by(id=bindparam("job")), JobRecord)
_ADD = Prepared(insert(jobs).returning(jobs.c.id), int)
_UPDATE = Prepared(
    update(jobs)
    .where(jobs.c.id == bindparam("job"), jobs.c.token.is_not(None))
    .returning(jobs.c.id),
    int,
)


def find_job(connection: Connection, token: str) -> JobRecord | None:
    return _BY_TOKEN.first(connection, {"token": token})


def job_by_id(connection: Connection, job_id: int) -> JobRecord | None:
    return _BY_ID.first(connection, {"job": job_id})


def add_job(
    connection: Connection,
    caller: Caller,
    queue: str,
    token: str,
    request: object,
    attempts: int = 0,
) -> int | None:
    """The caller must `take_turns`, so that ids commit in their order."""
    own = {
        "agency": caller.agency,
        "queue": queue,
        "token": token,
        "caller": caller,
        "request": request,
    }
    return _ADD.first(
        connection,
        {**own, "asked_at": time.time(), "progress": 0.0, **owed_soon(), "attempts": attempts},
    )


def update_job(connection: Connection, job_id: int, **values: object) -> bool:
    """False if it has been cancelled."""
    return bool(_UPDATE(connection, {"job": job_id, **values}))


def remove_job(connection: Connection, job_id: int) -> bool:
    return bool(connection.execute(delete(jobs).filter_by(id=job_id)).rowcount)


def cancel_jobs(connection: Connection, job_ids: Sequence[int]) -> None:
    """One that is running keeps its place in the line until its worker has stopped."""
    these = jobs.c.id.in_(job_ids)
    connection.execute(
        delete(jobs).where(these, or_(jobs.c.due_at.is_(None), jobs.c.attempts == 0))
    )
    connection.execute(update(jobs).where(these).values(token=None, request=None, refusal=None))


def jobs_of(connection: Connection, agency: str) -> list[JobRecord]:
    return every(connection, select(jobs).filter_by(agency=agency), JobRecord)


def live_tokens(connection: Connection) -> set[str]:
    return set(connection.scalars(select(jobs.c.token).where(jobs.c.token.is_not(None))))


def forget_old_jobs(database: Database) -> None:
    old = select(jobs.c.id).where(jobs.c.asked_at < time.time() - KEPT_FOR).limit(10_000)
    with database.read() as connection:
        job_ids = connection.scalars(old).all()
    if job_ids:
        with database.write(durable=False) as connection:
            cancel_jobs(connection, job_ids)
