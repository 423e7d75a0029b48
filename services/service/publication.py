"""Assessing the cases that are owed it, publishing what comes of that, and retrying failures."""

import logging
import time
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from weighbridge.analysis.answers import answer
from weighbridge.domain.assessment import Assessment, FailedAssessment, Summary
from weighbridge.domain.changes import ASSESSMENT_UPDATED, ChangeData
from weighbridge.domain.events import timestamp
from weighbridge.domain.operations import ASSESS
from weighbridge.domain.shapes import fields_of, to_json
from weighbridge.domain.snapshot import Snapshot, WhatIf
from weighbridge.errors import InputError
from weighbridge.service.ledger import reassess
from weighbridge.service.revisions import load_model
from weighbridge.service.runtime import Runtime, Task, assessing_task
from weighbridge.storage import assessments, cases, leases
from weighbridge.storage.cases import CaseRecord, case_by_id
from weighbridge.storage.database import OUTAGES, Connection, Database
from weighbridge.storage.events import position_at, state_at
from weighbridge.storage.feed import record_changes
from weighbridge.storage.leases import GRACE, MOST_ATTEMPTS, SWEPT_AT_ONCE, meanwhile

# Quick cases share a commit. Past this many seconds, the rest go back for any worker to take.
ONE_TURN = 0.05
SLOW = 0.25
FIRST_PAUSE = 2.0

logger = logging.getLogger(__name__)


class Assessed(NamedTuple):
    case: CaseRecord
    summary: Summary
    content: bytes


def snapshot_at(connection: Connection, case: CaseRecord, version: int) -> Snapshot:
    position, state = position_at(connection, case, version), state_at(connection, case, version)
    return Snapshot(load_model(connection, case.agency, state.pin), state, position)


def compute(database: Database, case: CaseRecord) -> Assessment:
    with database.read() as connection:
        snapshot = snapshot_at(connection, case, case.version)
    return answer(ASSESS, snapshot, WhatIf()).replace(origin="published")


class _Turn:
    """One message's cases. A slow one is held against the sweep, and the others are handed on."""

    def __init__(self, runtime: Runtime, case_ids: Sequence[int]) -> None:
        self._runtime, self._unpublished = runtime, list(case_ids)
        self.current: int | None = None
        self._seen: int | None = None

    def watch(self) -> None:
        current, seen, self._seen = self.current, self._seen, self.current
        if current is not None:
            cases.BACKLOG.hold(self._runtime.database, [current])
        if current is not None and current == seen:
            others, self._unpublished = self._unpublished, []
            for case_id in (each for each in others if each != current):
                if case := _if_owed(self._runtime.database, case_id):
                    self.hand_on(case)

    def hand_on(self, case: CaseRecord) -> None:
        with self._runtime.database.read() as connection:
            task = assessing_task(connection, case.agency)
        self._runtime.wake(task, case.id)


def assess(runtime: Runtime, *case_ids: int) -> None:
    """Publish each case's latest version, if nobody has.

    This first try counts no attempt, which would cost a commit: two workers at once are harmless
    for a quick case. If one case kills the worker, the sweep retries each by itself.
    """
    database, deadline = runtime.database, time.monotonic() + ONE_TURN
    turn, is_held, failures = _Turn(runtime, case_ids), False, list[tuple[CaseRecord, str]]()
    by_agency: dict[str, list[Assessed]] = {}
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
                cases.BACKLOG.hold(database, case_ids)
                is_held = True
            turn.current = case_id
            if isinstance(outcome := _work_out(database, case), Assessed):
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
    if (case := _if_owed(database, case_id)) is None or leases.is_held(case.due_at):
        return
    if case.assessed_version == case.version:  # An upgrade has asked for it.
        with database.write() as connection:
            reassess(connection, case_id)
        attempts = 0
    with cases.BACKLOG.attempt(database, case_id, attempts) as claimed:
        if not claimed or (case := _if_owed(database, case_id)) is None:
            return
        if isinstance(outcome := _work_out(database, case), Assessed):
            publish(runtime, [outcome])
            return
    # Only now that the lease is no longer being renewed can the pause before the next try be set.
    fail(runtime, case, outcome)


def _if_owed(database: Database, case_id: int) -> CaseRecord | None:
    with database.read() as connection:
        case = case_by_id(connection, case_id)
    return case if case and case.due_at is not None else None


def _work_out(database: Database, case: CaseRecord) -> Assessed | str:
    """The assessment, or why there is none."""
    if case.attempts > MOST_ATTEMPTS:
        crashed = "The worker died or ran out of time on every attempt."
        return str(case.failure) if case.failed_version == case.version else crashed
    try:
        found = compute(database, case)
        return Assessed(case, found.summary(), to_json(found))
    except OUTAGES:
        raise
    except Exception as error:
        return _explain_failure(error, case)


def _explain_failure(error: Exception, case: CaseRecord) -> str:
    if isinstance(error, InputError):
        return str(error)
    logger.error("Assessing case row %s failed.", case.id, exc_info=error)
    return f"The assessment failed with {type(error).__name__}. The worker's log has the details."


def publish(runtime: Runtime, results: Sequence[Assessed]) -> None:
    """Store one agency's assessments, their changes and their deliveries in one commit."""
    agency, newer, behind = results[0].case.agency, [], []
    with runtime.database.write() as connection:
        # Against deadlock: cases in the order that an import locks them, and all before the feed.
        for case, summary, content in sorted(results, key=lambda each: each.case.name):
            if added := assessments.add_assessment(connection, case, summary, content):
                newer.append((case, added.notices))
                behind += [case.id] * added.is_behind
        if not newer:
            return
        topics = record_changes(connection, agency, newer)
        follow_up = assessing_task(connection, agency) if behind else None
    runtime.announcements.announce(
        *(assessments.topic(case.name, agency) for case, _ in newer), *topics
    )
    for case_id in behind:  # Events that came meanwhile sent no message, trusting in this one.
        runtime.wake(follow_up, case_id)
    for case, _ in newer:
        age = time.time() - datetime.fromisoformat(case.updated_at).timestamp()
        runtime.histograms.observe("result_age", age)
    logger.info("Published.", extra={"agency": agency, "cases": len(newer)})


def fail(runtime: Runtime, case: CaseRecord, error: str) -> None:
    """Subscribers hear only of a final failure: they would ignore a recovery at that version."""
    is_final, topics = case.attempts >= MOST_ATTEMPTS, []
    retry_at = None if is_final else time.time() + FIRST_PAUSE * 2**case.attempts
    with runtime.database.write() as connection:
        if assessments.note_failure(connection, case, error, retry_at) and is_final:
            data = ChangeData(
                **fields_of(FailedAssessment(case.name, case.version, error)), head=case.head
            )
            topics = record_changes(connection, case.agency, [(case, [(ASSESSMENT_UPDATED, data)])])
    runtime.announcements.announce(assessments.topic(case.name, case.agency), *topics)


def sweep_cases(runtime: Runtime) -> None:
    for agency in cases.BACKLOG.agencies_overdue(runtime.database):
        with runtime.database.read() as connection:
            is_busy = cases.BACKLOG.owes_at_least(connection, agency, cases.MANY)
        # Behind a long queue its cases are only waiting, and more messages would slow them.
        if not (is_busy and runtime.messages_waiting("assessments") >= SWEPT_AT_ONCE):
            for case in cases.BACKLOG.overdue(runtime.database, agency):
                runtime.wake(Task.RETRY_LAST if is_busy else Task.RETRY, case.id, case.attempts)
