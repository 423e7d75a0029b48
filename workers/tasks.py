"""What each task does, by name. Each takes the runtime, then the message's arguments."""

from collections.abc import Callable

from weighbridge.service import erasure, publication
from weighbridge.service.answers import run_job
from weighbridge.service.jobs import sweep_jobs
from weighbridge.service.runtime import Runtime, Task
from weighbridge.service.uploads import read_upload
from weighbridge.storage import tombstones, uploads
from weighbridge.storage.jobs import forget_old_jobs


def sweep(runtime: Runtime) -> None:
    """Wake whatever is overdue."""
    database = runtime.database
    publication.sweep_cases(runtime)
    sweep_jobs(runtime)
    for agency in uploads.BACKLOG.agencies_overdue(database):
        for upload in uploads.BACKLOG.overdue(database, agency):
            runtime.wake(Task.READ_UPLOAD, upload.id, upload.attempts)
    for agency in tombstones.BACKLOG.agencies_overdue(database):
        if tombstones.BACKLOG.overdue(database, agency):
            runtime.wake(Task.PURGE, agency)


def tidy(runtime: Runtime) -> None:
    """Remove what has been kept for long enough."""
    uploads.forget_old(runtime.database)
    forget_old_jobs(runtime.database)
    erasure.enforce_retention(runtime)


TASKS: dict[str, Callable[..., None]] = {
    Task.ASSESS: publication.assess,
    Task.ASSESS_LAST: publication.assess,
    Task.RETRY: publication.assess_again,
    Task.RETRY_LAST: publication.assess_again,
    Task.READ_UPLOAD: read_upload,
    Task.RUN_JOB: run_job,
    Task.RUN_LONG_JOB: run_job,
    Task.PURGE: erasure.purge,
    Task.SWEEP: sweep,
    Task.TIDY: tidy,
}
