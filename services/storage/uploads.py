"""A file waiting for a worker to read it, and what came of it."""

import secrets
from collections.abc import Callable, Container
from datetime import UTC, datetime, timedelta
from typing import cast

from sqlalchemy import delete, insert, select, update

from weighbridge.domain.events import timestamp
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Document, Record
from weighbridge.errors import BusyError, NotFoundError, Refusal, revive
from weighbridge.storage.database import Connection, Database, every, first, take_turns
from weighbridge.storage.leases import Backlog, owed_soon
from weighbridge.storage.tables import uploads

MODEL, RESULTS = "model", "results"
BACKLOG = Backlog(uploads)
MOST_WAITING = 100
KEPT_FOR = timedelta(days=1)


_OUTCOMES = select(uploads.c.id, uploads.c.caller, uploads.c.created_at, uploads.c.outcome)


def topic(token: str) -> str:
    return f"upload:{token}"


class Upload(Record):
    """`name` is the model's, or the sender's of the results. `options` are the request's."""

    id: int
    token: str
    kind: str
    name: str
    caller: Caller
    options: Document
    content: bytes


class Finished(Record):
    id: int
    caller: Caller
    created_at: str
    outcome: Document | None


def add_upload(
    database: Database, caller: Caller, kind: str, name: str, content: bytes, options: object
) -> tuple[int, str]:
    """Return its id and its token."""
    token = secrets.token_hex(16)
    statement = insert(uploads).values(
        token=token,
        agency=caller.agency,
        kind=kind,
        name=name,
        caller=caller,
        options=options,
        content=content,
        created_at=timestamp(),
        **owed_soon(),
    )
    with database.write() as connection:
        take_turns(connection, f"uploads:{caller.agency}")  # So that ids commit in their order.
        if BACKLOG.owes_at_least(connection, caller.agency, MOST_WAITING):
            raise BusyError(f"Your agency has {MOST_WAITING} files waiting to be read.", 5)
        return connection.execute(statement.returning(uploads.c.id)).scalar_one(), token


def next_upload(connection: Connection, agency: str, kind: str) -> int | None:
    return next((each.id for each in BACKLOG.front(connection, 1, agency=agency, kind=kind)), None)


def if_first_in_line(connection: Connection, upload_id: int) -> Upload | None:
    line = connection.execute(
        select(uploads.c.agency, uploads.c.kind).filter_by(id=upload_id)
    ).first()
    if line is None or next_upload(connection, line.agency, line.kind) != upload_id:
        return None
    return first(
        connection,
        select(uploads).filter_by(id=upload_id).where(uploads.c.due_at.is_not(None)),
        Upload,
    )


def finish(database: Database, upload: Upload, effect: Callable[[Connection], object]) -> None:
    """A file takes effect in the commit that marks it as read. `effect` returns its outcome."""
    this = update(uploads).filter_by(id=upload.id)
    with database.write() as connection:
        finished = this.where(uploads.c.due_at.is_not(None)).values(due_at=None, content=None)
        if connection.execute(finished).rowcount:  # Else a worker that outlived its lease has.
            connection.execute(this.values(outcome=effect(connection)))


def outcome(database: Database, caller: Caller, kind: str, token: str) -> Document | None:
    """None while it is pending. A refusal is raised. Only the uploader may ask."""
    with database.read() as connection:
        found = first(
            connection, _OUTCOMES.filter_by(token=token, agency=caller.agency, kind=kind), Finished
        )
    if found is None or found.caller.principal != caller.principal:
        raise NotFoundError("There is no such upload. Its outcome is kept for a day.")
    if found.outcome and "faults" in found.outcome:
        raise revive(cast(Refusal, found.outcome))
    return found.outcome


def clear_cases(
    connection: Connection,
    agency: str,
    names: Container[str],
    could_see: Callable[[Caller, str], bool],
) -> None:
    """Take these cases out of imports' outcomes. `could_see` is asked of a sender and a time."""
    for each in every(
        connection, _OUTCOMES.filter_by(agency=agency, kind=RESULTS, due_at=None), Finished
    ):
        if each.outcome and "rows" in each.outcome:
            kept = [row for row in each.outcome["rows"] if row["case"] not in names]
            if len(kept) < len(each.outcome["rows"]):
                connection.execute(
                    update(uploads)
                    .filter_by(id=each.id)
                    .values(outcome={**each.outcome, "rows": kept})
                )
        elif could_see(
            each.caller, each.created_at
        ):  # A refusal does not say whose rows it quotes.
            connection.execute(delete(uploads).filter_by(id=each.id))


def forget_old(database: Database) -> None:
    old = (
        uploads.c.created_at < timestamp(datetime.now(UTC) - KEPT_FOR),
        uploads.c.due_at.is_(None),
    )
    with database.read() as connection:
        if connection.scalar(select(uploads.c.id).where(*old).limit(1)) is None:
            return
    with database.write() as connection:
        connection.execute(delete(uploads).where(*old))
