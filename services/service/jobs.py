"""A web process's side of a job: what can be asked, and asking, collecting and cancelling.

An agency runs a few jobs of each queue at once. The rest wait in its own line, which is in SQL.
"""

import time
from typing import ClassVar, NamedTuple, cast

import msgspec

from weighbridge import __version__
from weighbridge.domain.assessment import Origin
from weighbridge.domain.documents import Pin, PropositionPair, digest_of
from weighbridge.domain.operations import OPERATIONS, TriageQuery
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Document, Record, to_document
from weighbridge.domain.snapshot import Position
from weighbridge.errors import BusyError, NotFoundError, Refusal, UnavailableError, revive
from weighbridge.service.runtime import Runtime, Task
from weighbridge.storage import jobs
from weighbridge.storage.cache import Cache
from weighbridge.storage.cases import find_case, hidden_from
from weighbridge.storage.database import take_turns
from weighbridge.storage.jobs import JobRecord
from weighbridge.storage.leases import Owed
from weighbridge.storage.reads import Shown
from weighbridge.vocabulary import ExportFormat

MOST_WAITING = 1_000
_TASKS = {"jobs": Task.RUN_JOB, "long-jobs": Task.RUN_LONG_JOB}


class Job(Record, tag_field="job", tag=True):
    """It must pin all that its answer depends on, since the same job shares one answer."""

    name: ClassVar[str] = ""
    is_long: ClassVar[bool] = False


class CaseJob(Job):
    at: Position


class QuestionJob(CaseJob):
    operation: str
    query: Document
    origin: Origin | None = None


class BundleJob(CaseJob):
    name = "bundle"
    is_long = True
    withhold: list[str]


class ReportJob(CaseJob):
    name = "report"
    is_long = True
    withhold: list[str]
    propositions: PropositionPair | None


class TriageJob(Job):
    """No one hash pins every case, so a `nonce` makes each request a job of its own."""

    name = "triage"
    is_long = True
    query: TriageQuery
    nonce: str


class ModelJob(Job):
    pin: Pin


class CheckJob(ModelJob):
    hypothesis: str | None


class CategoriesJob(ModelJob):
    pass


class ExportJob(ModelJob):
    format: ExportFormat
    as_network: bool


class DerivationJob(ModelJob):
    hypotheses: list[str] | None
    indicators: list[str] | None


class ComparisonJob(ModelJob):
    is_long = True
    framework: Pin


AnyJob = (
    QuestionJob
    | BundleJob
    | ReportJob
    | TriageJob
    | CheckJob
    | CategoriesJob
    | ExportJob
    | DerivationJob
    | ComparisonJob
)


class Categories(Record):
    categories: dict[str, str]


class File(Record, array_like=True):
    """`shown` has the cases, and their versions, that it tells of."""

    content_type: str
    content: bytes
    name: str = ""
    shown: list[Shown] = []


class Collected(NamedTuple):
    """`what` is its name in the read log. `file` is None while it is pending."""

    what: str
    file: File | None
    progress: float


def request_of(record: JobRecord) -> AnyJob | None:
    found: AnyJob | None = msgspec.convert(record.request, AnyJob | None)
    return found


def answer_key(token: str) -> str:
    return f"answer:{token}"


def stored_answer(cache: Cache, token: str) -> File | None:
    content = cache.get(answer_key(token))
    return msgspec.msgpack.decode(content, type=File) if content else None


def ask(runtime: Runtime, caller: Caller, job: AnyJob) -> str:
    """Return its token."""
    if not runtime.cache.is_up():  # No worker would hear of it, and its answer would have no place.
        raise UnavailableError("Redis")
    token = digest_of(to_document([__version__, caller, job]))
    is_long = OPERATIONS[job.operation].is_long if isinstance(job, QuestionJob) else job.is_long
    most = MOST_WAITING + runtime.configuration.jobs_per_agency
    with runtime.database.write(durable=False) as connection:
        take_turns(connection, f"jobs:{caller.agency}")
        if earlier := jobs.find_job(connection, token):
            attempts = earlier.attempts if earlier.due_at else 0
            if jobs.update_job(connection, earlier.id, asked_at=time.time(), attempts=attempts):
                return token
        queue = "long-jobs" if is_long else "jobs"
        line = jobs.BACKLOG.front(connection, most, agency=caller.agency, queue=queue)
        if len(line) >= most:
            raise BusyError(f"Your agency has {MOST_WAITING:,} jobs waiting.", 10)
        job_id = jobs.add_job(connection, caller, queue, token, job)
    if len(line) < runtime.configuration.jobs_per_agency:
        runtime.wake(_TASKS[queue], job_id, 0)
    return token


def _own_job(runtime: Runtime, caller: Caller, token: str) -> tuple[JobRecord, AnyJob]:
    with runtime.database.read() as connection:
        record = jobs.find_job(connection, token)
        job = request_of(record) if record else None
        if not (record and job) or (record.agency, record.caller.principal) != (
            caller.agency,
            caller.principal,
        ):
            raise NotFoundError("That job is unknown, cancelled or expired. Ask again.")
        if isinstance(job, CaseJob):  # It may have been restricted since.
            find_case(connection, caller, job.at.case)
    return record, job


def collect(runtime: Runtime, caller: Caller, token: str) -> Collected:
    record, job = _own_job(runtime, caller, token)
    what = job.operation if isinstance(job, QuestionJob) else job.name
    if record.due_at is not None:
        return Collected(what, None, record.progress)
    if record.refusal:
        # Handed over once and forgotten, so that asking again tries again.
        with runtime.database.write(durable=False) as connection:
            jobs.remove_job(connection, record.id)
        if "failure" in record.refusal:
            raise RuntimeError(record.refusal["failure"])
        raise revive(cast(Refusal, record.refusal))
    file = stored_answer(runtime.cache, token)
    if file is None and not runtime.cache.is_up():
        raise UnavailableError("Redis")
    if file and (isinstance(job, CaseJob) or not _names_a_hidden_case(runtime, caller, file)):
        return Collected(what, file, 1)
    # Redis has lost the answer, or one of its many cases has been restricted since.
    with runtime.database.write(durable=False) as connection:
        take_turns(connection, f"jobs:{caller.agency}")
        if not jobs.remove_job(connection, record.id):  # Another request has seen to it.
            return Collected(what, None, 0)
        # The count goes on, so that an answer which Redis cannot hold is refused in the end.
        attempts = 0 if file else record.attempts
        job_id = jobs.add_job(connection, record.caller, record.queue, token, job, attempts)
    if any(each.id == job_id for each in _front(runtime, record.agency, record.queue)):
        runtime.wake(_TASKS[record.queue], job_id, attempts)
    return Collected(what, None, 0)


def _names_a_hidden_case(runtime: Runtime, caller: Caller, file: File) -> bool:
    if not file.shown:
        return False
    with runtime.database.read() as connection:
        return not hidden_from(connection, caller).isdisjoint(name for name, _ in file.shown)


def cancel(runtime: Runtime, caller: Caller, token: str) -> None:
    """The worker stops when it next reports progress."""
    record, _ = _own_job(runtime, caller, token)
    with runtime.database.write(durable=False) as connection:
        jobs.cancel_jobs(connection, [record.id])
    runtime.cache.delete(answer_key(token))
    runtime.announcements.announce(token)
    wake_the_next(runtime, record)


def _front(runtime: Runtime, agency: str, queue: str) -> list[Owed]:
    with runtime.database.read() as connection:
        count = runtime.configuration.jobs_per_agency
        return jobs.BACKLOG.front(connection, count, agency=agency, queue=queue)


def wake_the_next(runtime: Runtime, after: JobRecord) -> None:
    """One that has been tried is left to the sweep, which can tell if it is still running."""
    for job in _front(runtime, after.agency, after.queue):
        if not job.attempts:
            runtime.wake(_TASKS[after.queue], job.id, 0)


def sweep_jobs(runtime: Runtime) -> None:
    for agency in jobs.BACKLOG.agencies_overdue(runtime.database):
        for queue, task in _TASKS.items():
            front = _front(runtime, agency, queue)
            for job in jobs.BACKLOG.overdue(runtime.database, agency, front) if front else ():
                runtime.wake(task, job.id, job.attempts)
