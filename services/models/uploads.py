"""A model file waiting for a worker to check it, and what came of it."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import delete, insert, select

from services.access.roles import Caller
from services.errors import NotFoundError
from services.runtime import Runtime
from services.storage.chores import Chores, soon
from services.storage.clock import timestamp
from services.storage.database import Database
from services.storage.queue import CHECK_UPLOAD
from services.storage.tables import uploads

CHORES = Chores(uploads, first_lease=15.0)
KEPT_FOR = timedelta(days=1)


def topic(token: str) -> str:
    return f"upload:{token}"


def submit(
    runtime: Runtime,
    caller: Caller,
    name: str,
    content: bytes,
    file_format: str,
    illustrative: bool | None = None,
) -> str:
    token = secrets.token_hex(16)
    statement = insert(uploads).values(
        token=token,
        agency=caller.agency,
        name=name,
        format=file_format,
        illustrative=illustrative,
        content=content,
        created_at=timestamp(),
        created_by=caller.principal,
        **soon(),
    )
    with runtime.database.write() as connection:
        upload_id = connection.execute(statement.returning(uploads.c.id)).scalar_one()
    runtime.wake(CHECK_UPLOAD, upload_id, 0)
    return token


def outcome(database: Database, agency: str, name: str, token: str) -> dict[str, Any] | None:
    """None while the check is pending; then `revision` and `created`, or a `refusal`."""
    query = select(uploads.c.outcome).filter_by(token=token, agency=agency, name=name)
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        raise NotFoundError("There is no such upload. Its outcome is kept for a day.")
    found: dict[str, Any] | None = row.outcome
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
