"""Legal holds, and an agency's retention period.

Nothing erases a case that has a hold in force. With no period, cases are kept for good.
"""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from sqlalchemy import Connection, Select, delete, exists, func, insert, select, update

from weighbridge.domain.events import timestamp
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Moment, Record, about
from weighbridge.errors import NotFoundError
from weighbridge.schemas.requests import Paging
from weighbridge.storage.cases import CaseRecord, case_by_id, find_case
from weighbridge.storage.database import Database, Slice, every, first, one, page
from weighbridge.storage.tables import CLOSED, cases, holds, retention_policies
from weighbridge.storage.visibility import visible_to
from weighbridge.wording import quoted

IS_HELD = exists().where(holds.c.case_id == cases.c.id, holds.c.released_at.is_(None))


class Hold(Record):
    id: str
    reason: str
    placed_at: Moment
    placed_by: str
    released_at: Moment | None
    released_by: str | None


class Policy(Record):
    agency: str
    closed_days: int
    set_by: str
    starts_at: str


class Retention(Record):
    closed_days: int | None
    set_by: str | None
    starts_at: Moment | None
    cases_due: Annotated[
        int, about("How many that you may see it will erase when it starts, or now.")
    ]


_HOLD = (holds.c.public_id.label("id"), *(holds.c[name] for name in Hold.__struct_fields__[1:]))


def is_on_hold(connection: Connection, case: CaseRecord) -> bool:
    return bool(connection.scalar(select(IS_HELD).select_from(cases).filter_by(id=case.id)))


def place_hold(database: Database, caller: Caller, name: str, reason: str) -> Hold:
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
        return one(connection, hold.returning(*_HOLD), Hold)


def release_hold(database: Database, caller: Caller, case: CaseRecord, hold_id: str) -> None:
    first_release = {
        "released_at": func.coalesce(holds.c.released_at, timestamp()),
        "released_by": func.coalesce(holds.c.released_by, caller.principal),
    }
    this = update(holds).filter_by(case_id=case.id, public_id=hold_id)
    with database.write() as connection:
        if not connection.execute(this.values(first_release)).rowcount:
            raise NotFoundError(f"The case has no hold {quoted(hold_id)}.")


def hold_listing(database: Database, case: CaseRecord, paging: Paging) -> Slice[Hold]:
    return page(
        database, select(*_HOLD).where(holds.c.case_id == case.id), Hold, holds.c.id, paging
    )


# Erasure cannot be undone, so a mistyped period gets this long to be noticed.
NOTICE = timedelta(days=7)
_IN_ONE_TURN = 10_000


def set_period(database: Database, caller: Caller, closed_days: int | None) -> None:
    """Setting the same period again does not restart its notice."""
    starts_at = timestamp(datetime.now(UTC) + NOTICE)
    values = {"closed_days": closed_days, "set_by": caller.principal, "starts_at": starts_at}
    with database.write() as connection:
        if closed_days is None:
            connection.execute(delete(retention_policies).filter_by(agency=caller.agency))
            return
        statement = database.insert(retention_policies).values(agency=caller.agency, **values)
        differs = retention_policies.c.closed_days != closed_days
        connection.execute(
            statement.on_conflict_do_update(index_elements=["agency"], set_=values, where=differs)
        )


def retention_of(database: Database, caller: Caller) -> Retention:
    with database.read() as connection:
        policy = _policy(connection, caller.agency)
        if policy is None:
            return Retention(None, None, None, 0)
        due = _expired(policy, max(policy.starts_at, timestamp())).where(
            visible_to(caller.principal)
        )
        count = connection.execute(select(func.count()).select_from(due.subquery())).scalar_one()
    return Retention(policy.closed_days, policy.set_by, policy.starts_at, count)


def expired_cases(connection: Connection) -> list[tuple[Policy, int]]:
    return [
        (policy, case_id)
        for policy in every(connection, select(retention_policies), Policy)
        if policy.starts_at <= timestamp()
        for case_id in connection.scalars(_expired(policy, timestamp()).limit(_IN_ONE_TURN))
    ]


def lock_if_expired(connection: Connection, policy: Policy, case_id: int) -> CaseRecord | None:
    case = case_by_id(connection, case_id, lock=True)
    # Until the lock, it could be reopened or held, and the period could be changed.
    still = connection.scalar(_expired(policy, timestamp()).filter_by(id=case_id))
    return case if still and _policy(connection, policy.agency) == policy else None


def _policy(connection: Connection, agency: str) -> Policy | None:
    return first(connection, select(retention_policies).filter_by(agency=agency), Policy)


def _expired(policy: Policy, at: str) -> Select[Any]:
    cutoff = timestamp(datetime.fromisoformat(at) - timedelta(days=policy.closed_days))
    old = (cases.c.agency == policy.agency, CLOSED, cases.c.updated_at < cutoff)
    return select(cases.c.id).where(*old, ~IS_HELD)
