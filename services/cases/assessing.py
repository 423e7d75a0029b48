"""A worker's side of cases: computing assessments, and publishing them."""

import logging
import time
from contextlib import nullcontext
from datetime import datetime
from typing import Any

import orjson
from sqlalchemy import Double, bindparam, insert, select, update
from sqlalchemy import case as choose

from services import __version__
from services.cases import backlog, published
from services.cases.records import case_by_id
from services.cases.snapshot import Snapshot, take_snapshot
from services.errors import InputError
from services.notifications.changes import UPDATED, changes_between
from services.notifications.feed import record_changes
from services.reasoning.assessment import Assessor
from services.runtime import Runtime
from services.storage.chores import GRACE, MOST_ATTEMPTS
from services.storage.clock import timestamp
from services.storage.database import OUTAGES, Database, Row
from services.storage.tables import assessments, cases

FIRST_PAUSE = 2.0
logger = logging.getLogger(__name__)

_SUMMARISED = (
    "version",
    "head",
    "engine",
    "status",
    "posteriors",
    "advice",
    "thresholds",
    "conflict",
)
_LAST = (
    select(assessments.c.summary)
    .filter_by(case_id=bindparam("case"))
    .order_by(assessments.c.version.desc())
    .limit(1)
)
# Only a newer version may be published, so a slow worker cannot take a case backwards.
_IF_NEWER = update(cases).where(
    cases.c.id == bindparam("case"), cases.c.assessed_version < bindparam("at")
)
_IS_BEHIND = cases.c.version > bindparam("at")
_PUBLISH = _IF_NEWER.values(
    assessed_version=bindparam("at"),
    assessed_tag=bindparam("tag"),
    due_at=choose((_IS_BEHIND, bindparam("due", type_=Double))),
    attempts=0,
).returning(cases.c.version)
_FAIL = _IF_NEWER.where(cases.c.failed_version <= bindparam("at")).values(
    failed_version=bindparam("at"),
    due_at=choose((_IS_BEHIND, cases.c.due_at), else_=bindparam("due", type_=Double)),
)
_GIVE_UP = _FAIL.where(~_IS_BEHIND, cases.c.due_at.is_not(None))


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


def assess(runtime: Runtime, case_id: int, attempts: int | None = None) -> None:
    """Publish the case's latest version, if nobody has. `attempts` comes only from the sweep.

    The first try takes no lease, which would cost a commit: two workers at once are harmless.
    """
    database = runtime.database
    claim = backlog.CHORES.attempt
    with nullcontext(True) if attempts is None else claim(database, case_id, attempts) as claimed:
        with database.read() as connection:
            case = case_by_id(connection, case_id) if claimed else None
        if case is None or case.due_at is None:
            return
        outcome = _work_out(database, case)
        if not isinstance(outcome, str):
            _publish(runtime, case, outcome)
            return
    # Only now that the lease is no longer being renewed can the pause before the next try be set.
    news = _fail(database, case, outcome)
    runtime.cache.announce(published.topic(case.name, case.agency), *news)


def _work_out(database: Database, case: Row) -> dict[str, Any] | str:
    """The assessment, or why there is none."""
    if case.attempts > MOST_ATTEMPTS:
        crashed = "The worker died or ran out of time on every attempt."
        return str(case.failure) if case.failed_version == case.version else crashed
    try:
        return compute(database, case)
    except OUTAGES:
        raise
    except Exception as error:
        return _explain_failure(error, case)


def _publish(runtime: Runtime, case: Row, assessment: dict[str, Any]) -> None:
    """Store the assessment, its changes and their deliveries together, then announce them."""
    tag, document = f"{case.head}-{__version__}", orjson.dumps(assessment)
    summary = {field: assessment[field] for field in _SUMMARISED if field in assessment}
    if conflict := summary.get("conflict"):  # Its `findings` hold free text, which stays here.
        summary["conflict"] = {"nodes": conflict["nodes"], "events": conflict["events"]}
    row = {"case_id": case.id, "version": case.version, "tag": tag, "status": summary["status"]}
    with runtime.database.write() as connection:
        newer = {"case": case.id, "at": case.version, "tag": tag, "due": time.time() + GRACE}
        if (latest := connection.scalar(_PUBLISH, newer)) is None:
            return
        previous = last_with_numbers = connection.scalar(_LAST, {"case": case.id})
        if previous and previous["status"] != "ok":
            last_with_numbers = connection.scalar(_LAST.filter_by(status="ok"), {"case": case.id})
        stored = {**row, "published_at": timestamp(), "summary": summary, "document": document}
        connection.execute(insert(assessments), stored)
        found = changes_between(last_with_numbers, previous, summary)
        news = record_changes(runtime.database, connection, case, found)
        # Events that came meanwhile sent no message, trusting in this one.
        follow_up = latest > case.version and backlog.task_for(connection, case.agency)
    runtime.cache.set(published.cache_key(tag), document, published.CACHED_FOR)
    runtime.cache.announce(published.topic(case.name, case.agency), *news)
    if follow_up:
        runtime.wake(follow_up, case.id)
    age = time.time() - datetime.fromisoformat(case.updated_at).timestamp()
    runtime.tally.observe("result_age", age)
    logger.info("Published.", extra={"case_row": case.id, "version": case.version})


def _fail(database: Database, case: Row, error: str) -> list[str]:
    """Subscribers hear only of a final failure: they would ignore a recovery at that version."""
    failure = {"case": case.id, "at": case.version, "failure": error}
    with database.write() as connection:
        if case.attempts < MOST_ATTEMPTS:
            connection.execute(
                _FAIL, {**failure, "due": time.time() + FIRST_PAUSE * 2**case.attempts}
            )
        elif connection.execute(_GIVE_UP, {**failure, "due": None}).rowcount:
            data = orjson.loads(published.failure(case.name, case.version, error))
            return record_changes(
                database, connection, case, [(UPDATED, {**data, "head": case.head})]
            )
    return []
