"""A worker's side of uploads. A file takes effect in the commit that marks it as read."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, Select, select, update

from services.access.roles import Caller
from services.cases import backlog
from services.errors import InputError, preserve
from services.formats.result_files import read_results
from services.intake.importing import Import
from services.intake.uploads import CHORES, MODEL, topic
from services.models import drafting, revising
from services.runtime import Runtime
from services.storage.chores import MOST_ATTEMPTS
from services.storage.database import Database, Row
from services.storage.queue import READ_UPLOAD
from services.storage.tables import uploads

Effect = Callable[[Connection], dict[str, Any]]


def read_upload(runtime: Runtime, upload_id: int, attempts: int) -> None:
    """An agency's models take effect in the order sent, and so do its results.

    That also keeps one agency's files from taking every worker.
    """
    database = runtime.database
    with database.read() as connection:
        upload = connection.execute(select(uploads).filter_by(id=upload_id)).first()
        if upload is None or connection.scalar(_first_in_line(upload)) != upload_id:
            return
    changed_cases: set[int] = set()
    with CHORES.attempt(database, upload_id, attempts) as claimed:
        if not claimed:
            return
        try:
            if attempts >= MOST_ATTEMPTS:
                raise InputError(
                    f"Reading it failed {attempts} times, or ran out of time or memory."
                )
            _finish(database, upload, _prepare(database, upload, changed_cases))
        except InputError as error:
            refusal = preserve(error)
            _finish(database, upload, lambda _: refusal)

    runtime.cache.announce(topic(upload.token))
    with database.read() as connection:
        following = connection.scalar(_first_in_line(upload))
        assess = backlog.task_for(connection, upload.agency)
    for case_id in changed_cases:
        runtime.wake(assess, case_id)
    if following:
        runtime.wake(READ_UPLOAD, following, 0)


def _first_in_line(upload: Row) -> Select[Any]:
    pending = select(uploads.c.id).where(uploads.c.due_at.is_not(None)).order_by(uploads.c.id)
    return pending.filter_by(agency=upload.agency, kind=upload.kind).limit(1)


def _prepare(database: Database, upload: Row, changed_cases: set[int]) -> Effect:
    """Do the slow part now, while no lock is held."""
    caller = Caller(**upload.caller)
    if upload.kind == MODEL:
        draft = drafting.draft(database, caller.agency, upload.name, upload.content, upload.options)
        revision = revising.check(draft, upload.options.get("message"))
        return lambda connection: revising.store(database, connection, caller, draft, revision)
    results = read_results(upload.content, upload.options)
    with database.read() as connection:
        drafted = Import(connection, caller, upload.name, results, upload.options)

    def record(connection: Connection) -> dict[str, Any]:
        report = drafted.record(connection)
        changed_cases.update(drafted.changed_cases)
        return report

    return record


def _finish(database: Database, upload: Row, effect: Effect) -> None:
    this = update(uploads).filter_by(id=upload.id)
    with database.write() as connection:
        finished = this.where(uploads.c.due_at.is_not(None)).values(due_at=None, content=None)
        if connection.execute(finished).rowcount:  # Else a worker that outlived its lease has.
            connection.execute(this.values(outcome=effect(connection)))
