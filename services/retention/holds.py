"""Legal holds. While a case has any in force, nothing erases it."""

import secrets
from typing import Any

from sqlalchemy import exists, func, insert, select, update

from services.access.roles import Caller
from services.cases.records import find_case
from services.errors import NotFoundError
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.tables import cases, holds
from services.wording import quoted

IS_HELD = exists().where(holds.c.case_id == cases.c.id, holds.c.released_at.is_(None))


def place(database: Database, caller: Caller, name: str, reason: str) -> Row:
    with database.write() as connection:
        # The lock makes a hold and an erasure happen one after the other.
        case = find_case(connection, caller, name, lock=True)
        hold = insert(holds).values(
            case_id=case.id,
            public_id=secrets.token_hex(6),
            reason=reason,
            placed_at=timestamp(),
            placed_by=caller.principal,
        )
        return connection.execute(hold.returning(holds)).one()


def release(database: Database, caller: Caller, case: Row, hold_id: str) -> None:
    first_release = {
        "released_at": func.coalesce(holds.c.released_at, timestamp()),
        "released_by": func.coalesce(holds.c.released_by, caller.principal),
    }
    this = update(holds).filter_by(case_id=case.id, public_id=hold_id)
    with database.write() as connection:
        if not connection.execute(this.values(first_release)).rowcount:
            raise NotFoundError(f"The case has no hold {quoted(hold_id)}.")


def listing(database: Database, case: Row, **paging: Any) -> Page:
    return page(database, select(holds).filter_by(case_id=case.id), holds.c.id, **paging)


def describe(row: Row) -> dict[str, Any]:
    shown = ("reason", "placed_at", "placed_by", "released_at", "released_by")
    return {"id": row.public_id, **{name: getattr(row, name) for name in shown}}
