"""What each task does, by name. Each takes the runtime, then the message's arguments."""

from collections.abc import Callable

from services.cases import assessing, backlog
from services.intake import reading, uploads
from services.jobs.running import run_job
from services.retention import policies, purging
from services.runtime import Runtime
from services.storage import queue


def sweep(runtime: Runtime) -> None:
    """Wake whatever is overdue."""
    database = runtime.database
    backlog.sweep(runtime)
    for agency in uploads.CHORES.agencies_overdue(database):
        for upload_id, attempts in uploads.CHORES.overdue(database, agency):
            runtime.wake(queue.READ_UPLOAD, upload_id, attempts)
    for agency in purging.CHORES.agencies_overdue(database):
        if purging.CHORES.overdue(database, agency):
            runtime.wake(queue.PURGE, agency)


def tidy(runtime: Runtime) -> None:
    """Remove what has been kept for long enough."""
    uploads.forget_old(runtime.database)
    policies.enforce(runtime)


TASKS: dict[str, Callable[..., None]] = {
    queue.ASSESS: assessing.assess,
    queue.ASSESS_LAST: assessing.assess,
    queue.RETRY: assessing.assess_again,
    queue.RETRY_LAST: assessing.assess_again,
    queue.READ_UPLOAD: reading.read_upload,
    queue.RUN_JOB: run_job,
    queue.RUN_LONG_JOB: run_job,
    queue.PURGE: purging.purge,
    queue.SWEEP: sweep,
    queue.TIDY: tidy,
}
