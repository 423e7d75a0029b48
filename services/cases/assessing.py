"""A worker's side of cases: computing their assessments."""

import logging
import time
from typing import Any

from services.cases import backlog
from services.cases.publishing import Result, fail, publish
from services.cases.records import case_by_id
from services.cases.snapshot import Snapshot, take_snapshot
from services.errors import InputError
from services.reasoning.assessment import Assessor
from services.runtime import Runtime
from services.storage.chores import MOST_ATTEMPTS
from services.storage.database import OUTAGES, Database, Row

# Quick cases share a commit. Past this many seconds, the rest go back for any worker to take.
ONE_TURN = 0.05
logger = logging.getLogger(__name__)


def assess_snapshot(snapshot: Snapshot, origin: str) -> dict[str, Any]:
    assessment = Assessor(snapshot.model, snapshot.question).assess(snapshot.findings)
    if conflict := assessment.get("conflict"):
        nodes = {node for node in conflict["nodes"] if node not in snapshot.replaced}
        described = snapshot.state.describe_findings()
        conflict["findings"] = [each for each in described if each["node"] in nodes]
        conflict["events"] = [each["event"] for each in conflict["findings"]]
    return {
        **snapshot.heading,
        "origin": origin,
        **assessment,
        "unmatched": snapshot.state.unmatched,
    }


def compute(database: Database, case: Row) -> dict[str, Any]:
    with database.read() as connection:
        snapshot = take_snapshot(connection, case, case.version, {})
    return assess_snapshot(snapshot, "published")


def _explain_failure(error: Exception, case: Row) -> str:
    if isinstance(error, InputError):
        return str(error)
    logger.error("Assessing case row %s failed.", case.id, exc_info=error)
    return f"The assessment failed with {type(error).__name__}. The worker's log has the details."


def assess(runtime: Runtime, *case_ids: int) -> None:
    """Publish each case's latest version, if nobody has.

    This first try takes no lease, which would cost a commit: two workers at once are harmless.
    If one case kills the worker, the sweep retries each by itself.
    """
    database, deadline = runtime.database, time.monotonic() + ONE_TURN
    by_agency: dict[str, list[Result]] = {}
    for case_id in case_ids:
        if (case := _if_owed(database, case_id)) is None:
            continue
        if by_agency and time.monotonic() > deadline:
            with database.read() as connection:
                task = backlog.task_for(connection, case.agency)
            runtime.wake(task, case.id)
        elif isinstance(outcome := _work_out(database, case), Result):
            by_agency.setdefault(case.agency, []).append(outcome)
        else:
            fail(runtime, case, outcome)
    for results in by_agency.values():
        publish(runtime, results)


def assess_again(runtime: Runtime, case_id: int, attempts: int) -> None:
    """The sweep's try, which is counted and holds a lease."""
    database = runtime.database
    if _if_owed(database, case_id) is None:
        return
    with backlog.CHORES.attempt(database, case_id, attempts) as claimed:
        if not claimed or (case := _if_owed(database, case_id)) is None:
            return
        if isinstance(outcome := _work_out(database, case), Result):
            publish(runtime, [outcome])
            return
    # Only now that the lease is no longer being renewed can the pause before the next try be set.
    fail(runtime, case, outcome)


def _if_owed(database: Database, case_id: int) -> Row | None:
    with database.read() as connection:
        case = case_by_id(connection, case_id)
    return case if case and case.due_at is not None else None


def _work_out(database: Database, case: Row) -> Result | str:
    """The assessment, or why there is none."""
    if case.attempts > MOST_ATTEMPTS:
        crashed = "The worker died or ran out of time on every attempt."
        return str(case.failure) if case.failed_version == case.version else crashed
    try:
        return Result.of(case, compute(database, case))
    except OUTAGES:
        raise
    except Exception as error:
        return _explain_failure(error, case)
