"""What each task does, by name. Each takes the runtime, then the message's arguments."""

from collections.abc import Callable

from services.cases import answering, assessing
from services.intake import reading, uploads
from services.runtime import Runtime
from services.storage.queue import ANSWER, ASSESS, READ_UPLOAD, SWEEP


def sweep(runtime: Runtime) -> None:
    """Wake whatever is overdue."""
    for task, chores in ((ASSESS, assessing.CHORES), (READ_UPLOAD, uploads.CHORES)):
        for row_id, attempts in chores.overdue(runtime.database):
            runtime.wake(task, row_id, attempts)
    uploads.forget_old(runtime.database)


TASKS: dict[str, Callable[..., None]] = {
    ASSESS: assessing.assess,
    READ_UPLOAD: reading.read_upload,
    ANSWER: answering.answer,
    SWEEP: sweep,
}
