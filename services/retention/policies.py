"""An agency's retention period. With none, which is the default, cases are kept for good."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Select, delete, func, select

from services.access.roles import Caller
from services.access.visibility import visible_to
from services.retention.erasing import announce, remove
from services.retention.holds import IS_HELD
from services.runtime import Runtime
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.queue import TIME_LIMIT
from services.storage.tables import CLOSED, cases, retention_policies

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


def describe(database: Database, caller: Caller) -> dict[str, Any]:
    with database.read() as connection:
        policy = _policy(connection, caller.agency)
        if policy is None:
            return {"closed_days": None, "set_by": None, "starts_at": None, "cases_due": 0}
        due = _expired(policy, max(policy.starts_at, timestamp())).where(
            visible_to(caller.principal)
        )
        count = connection.scalar(select(func.count()).select_from(due.subquery()))
    shown = ("closed_days", "set_by", "starts_at")
    return {**{name: getattr(policy, name) for name in shown}, "cases_due": count}


def enforce(runtime: Runtime) -> None:
    """Erase cases that are past their period, each in a commit of its own."""
    database, deadline = runtime.database, time.monotonic() + TIME_LIMIT / 4
    with database.read() as connection:
        due = [
            (policy, case_id)
            for policy in connection.execute(select(retention_policies)).all()
            if policy.starts_at <= timestamp()
            for case_id in connection.scalars(_expired(policy, timestamp()).limit(_IN_ONE_TURN))
        ]
    for policy, case_id in due:
        if time.monotonic() > deadline:
            return
        if tombstone := _erase_if_still_due(database, policy, case_id):
            announce(runtime, tombstone)
        time.sleep(0.002)  # Lets other writers have SQLite's lock.


def _erase_if_still_due(database: Database, policy: Row, case_id: int) -> Row | None:
    with database.write() as connection:
        this = select(cases).filter_by(id=case_id)
        case = connection.execute(this.with_for_update(key_share=True)).first()
        # Until the lock, it could be reopened or held, and the period could be changed.
        still = _expired(policy, timestamp()).filter_by(id=case_id)
        if not connection.scalar(still) or _policy(connection, policy.agency) != policy:
            return None
        reason = f"Closed and unchanged for the retention period of {policy.closed_days} days."
        return remove(connection, case, policy.set_by, reason)


def _policy(connection: Connection, agency: str) -> Row | None:
    return connection.execute(select(retention_policies).filter_by(agency=agency)).first()


def _expired(policy: Row, at: str) -> Select[Any]:
    cutoff = timestamp(datetime.fromisoformat(at) - timedelta(days=policy.closed_days))
    old = (cases.c.agency == policy.agency, CLOSED, cases.c.updated_at < cutoff)
    return select(cases.c.id).where(*old, ~IS_HELD)
