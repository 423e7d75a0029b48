"""A worker's side of uploads: reading each in its turn."""

from collections.abc import Callable
from typing import cast

from weighbridge.domain.lab_rows import ImportOptions, ImportReport
from weighbridge.errors import InputError, preserve
from weighbridge.service.imports import Import, read_results
from weighbridge.service.revisions import prepare_model
from weighbridge.service.runtime import Runtime, Task, assessing_task
from weighbridge.storage import uploads
from weighbridge.storage.database import Connection, Database
from weighbridge.storage.leases import MOST_ATTEMPTS
from weighbridge.storage.uploads import Upload

Effect = Callable[[Connection], object]


def read_upload(runtime: Runtime, upload_id: int, attempts: int) -> None:
    """An agency's models take effect in the order sent, and so do its results.

    That also keeps one agency's files from taking every worker.
    """
    database = runtime.database
    with database.read() as connection:
        if (upload := uploads.if_first_in_line(connection, upload_id)) is None:
            return
    changed_cases: set[int] = set()
    with uploads.BACKLOG.attempt(database, upload_id, attempts) as claimed:
        if not claimed:
            return
        try:
            if attempts >= MOST_ATTEMPTS:
                raise InputError(
                    f"Reading it failed {attempts} times, or ran out of time or memory."
                )
            uploads.finish(database, upload, _prepare(database, upload, changed_cases))
        except InputError as error:
            refusal = preserve(error)
            uploads.finish(database, upload, lambda _: refusal)
    runtime.announcements.announce(uploads.topic(upload.token))
    with database.read() as connection:
        following = uploads.next_upload(connection, upload.caller.agency, upload.kind)
        assess = assessing_task(connection, upload.caller.agency)
    for case_id in changed_cases:
        runtime.wake(assess, case_id)
    if following:
        runtime.wake(Task.READ_UPLOAD, following, 0)


def _prepare(database: Database, upload: Upload, changed_cases: set[int]) -> Effect:
    """Do the slow part now, while no lock is held."""
    if upload.kind == uploads.MODEL:
        return prepare_model(database, upload)
    options = cast(ImportOptions, upload.options)
    results = read_results(upload.content, options)
    with database.read() as connection:
        drafted = Import(connection, upload.caller, upload.name, results, options)

    def record(connection: Connection) -> ImportReport:
        report = drafted.record(connection)
        changed_cases.update(drafted.changed_cases)
        return report

    return record
