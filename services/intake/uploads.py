"""A file waiting for a worker to read it, and what came of it."""

import secrets
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import delete, insert, select

from services.access.roles import Caller
from services.errors import BusyError, NotFoundError, revive
from services.runtime import Runtime
from services.storage.chores import Chores, soon
from services.storage.clock import timestamp
from services.storage.database import Database
from services.storage.queue import READ_UPLOAD
from services.storage.tables import uploads

MODEL, RESULTS = "model", "results"
CHORES = Chores(uploads)
MOST_WAITING = 100
KEPT_FOR = timedelta(days=1)


def topic(token: str) -> str:
    return f"upload:{token}"


def submit(
    runtime: Runtime,
    caller: Caller,
    kind: str,
    name: str,
    content: bytes,
    options: Mapping[str, Any],
) -> str:
    """`name` is the model's, or the sender's of the results. Return the upload's token."""
    token = secrets.token_hex(16)
    statement = insert(uploads).values(
        token=token,
        agency=caller.agency,
        kind=kind,
        name=name,
        caller=caller._asdict(),
        options=options,
        content=content,
        created_at=timestamp(),
        **soon(),
    )
    with runtime.database.write() as connection:
        if CHORES.owes_at_least(connection, caller.agency, MOST_WAITING):
            raise BusyError(f"Your agency has {MOST_WAITING} files waiting to be read.", 5)
        upload_id = connection.execute(statement.returning(uploads.c.id)).scalar_one()
    runtime.wake(READ_UPLOAD, upload_id, 0)
    return token


def outcome(database: Database, caller: Caller, kind: str, token: str) -> dict[str, Any] | None:
    """None while it is pending. A refusal is raised. Only the uploader may ask."""
    query = select(uploads.c.caller, uploads.c.outcome).filter_by(
        token=token, agency=caller.agency, kind=kind
    )
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None or row.caller["principal"] != caller.principal:
        raise NotFoundError("There is no such upload. Its outcome is kept for a day.")
    found: dict[str, Any] | None = row.outcome
    if found and "faults" in found:
        raise revive(found)
    return found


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
