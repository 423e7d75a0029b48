"""A worker's side of cases: computing their assessments."""

import logging
import time
from collections.abc import Sequence
from typing import Any

from services.cases import backlog, ledger
from services.cases.attention import with_attention
from services.cases.publishing import Result, fail, publish
from services.cases.records import case_by_id
from services.cases.snapshot import Snapshot, take_snapshot
from services.errors import InputError
from services.reasoning.assessment import Assessor
from services.runtime import Runtime
from services.storage import chores
from services.storage.chores import GRACE, MOST_ATTEMPTS, meanwhile
from services.storage.clock import timestamp
from services.storage.database import OUTAGES, Database, Row

# Quick cases share a commit. Past this many seconds, the rest go back for any worker to take.
ONE_TURN = 0.05
SLOW = 0.25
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
        **with_attention(assessment, snapshot.attention),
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


class _Turn:
    """One message's cases. A slow one is held against the sweep, and the others are handed on."""

    def __init__(self, runtime: Runtime, case_ids: Sequence[int]) -> None:
        self._runtime, self._unpublished = runtime, list(case_ids)
        self.current: int | None = None
        self._seen: int | None = None

    def watch(self) -> None:
        current, seen, self._seen = self.current, self._seen, self.current
        if current is not None:
            backlog.CHORES.hold(self._runtime.database, [current])
        if current is not None and current == seen:
            others, self._unpublished = self._unpublished, []
            for case_id in (each for each in others if each != current):
                if case := _if_owed(self._runtime.database, case_id):
                    self.hand_on(case)

    def hand_on(self, case: Row) -> None:
        with self._runtime.database.read() as connection:
            task = backlog.task_for(connection, case.agency)
        self._runtime.wake(task, case.id)


def assess(runtime: Runtime, *case_ids: int) -> None:
    """Publish each case's latest version, if nobody has.

    This first try counts no attempt, which would cost a commit: two workers at once are harmless
    for a quick case. If one case kills the worker, the sweep retries each by itself.
    """
    database, deadline = runtime.database, time.monotonic() + ONE_TURN
    turn, is_held, failures = _Turn(runtime, case_ids), False, list[tuple[Row, str]]()
    by_agency: dict[str, list[Result]] = {}
    with meanwhile(turn.watch, SLOW):
        for case_id in case_ids:
            case = _if_owed(database, case_id)
            # The sweep's try sees to one that it has begun, and to one that an upgrade asked for.
            if case is None or case.attempts or case.assessed_version == case.version:
                continue
            if (by_agency or failures) and time.monotonic() > deadline:
                turn.hand_on(case)
                continue
            # After such a wait, the sweep's message for it may be right behind this one.
            if not is_held and case.updated_at < timestamp(time.time() - GRACE + SLOW):
                backlog.CHORES.hold(database, case_ids)
                is_held = True
            turn.current = case_id
            if isinstance(outcome := _work_out(database, case), Result):
                by_agency.setdefault(case.agency, []).append(outcome)
            else:
                failures.append((case, outcome))
    for case, error in failures:
        fail(runtime, case, error)
    for results in by_agency.values():
        publish(runtime, results)


def assess_again(runtime: Runtime, case_id: int, attempts: int) -> None:
    """The sweep's try, which is counted and holds a lease."""
    database = runtime.database
    if (case := _if_owed(database, case_id)) is None or chores.is_held(case):
        return
    if case.assessed_version == case.version:  # An upgrade has asked for it.
        with database.write() as connection:
            ledger.reassess(connection, case_id)
        attempts = 0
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
