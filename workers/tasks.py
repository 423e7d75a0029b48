"""What each task does, by name. Each takes the runtime, then the message's arguments."""

from collections.abc import Callable

from services.cases import assessing
from services.intake import reading, uploads
from services.jobs.running import run_job
from services.runtime import Runtime
from services.storage.queue import ASSESS, READ_UPLOAD, RUN_JOB, RUN_LONG_JOB, SWEEP


def sweep(runtime: Runtime) -> None:
    """Wake whatever is overdue."""
    for task, chores in ((ASSESS, assessing.CHORES), (READ_UPLOAD, uploads.CHORES)):
        for row_id, attempts in chores.overdue(runtime.database):
            runtime.wake(task, row_id, attempts)
    uploads.forget_old(runtime.database)


TASKS: dict[str, Callable[..., None]] = {
    ASSESS: assessing.assess,
    READ_UPLOAD: reading.read_upload,
    RUN_JOB: run_job,
    RUN_LONG_JOB: run_job,
    SWEEP: sweep,
}
