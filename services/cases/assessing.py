"""A worker's side of cases: computing assessments, and publishing them."""

import logging
from typing import Any

import orjson
from sqlalchemy import bindparam, insert, select, update
from sqlalchemy import case as choose

from services import __version__
from services.cases import published
from services.cases.records import case_by_id
from services.cases.snapshot import Snapshot, take_snapshot
from services.errors import InputError
from services.notifications.changes import UPDATED, changes_between
from services.notifications.feed import record_changes
from services.reasoning.assessment import Assessor
from services.runtime import Runtime
from services.storage.chores import MOST_ATTEMPTS, Chores
from services.storage.clock import timestamp
from services.storage.database import OUTAGES, Database, Row
from services.storage.tables import assessments, cases

CHORES = Chores(cases, first_lease=4.0)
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
_DUE_IF_BEHIND = choose((cases.c.version > bindparam("at"), cases.c.due_at))
_PUBLISH = _IF_NEWER.values(assessed_version=bindparam("at"), due_at=_DUE_IF_BEHIND)
_FAIL = _IF_NEWER.where(cases.c.failed_version <= bindparam("at")).values(
    failed_version=bindparam("at")
)
_GIVE_UP = _FAIL.where(cases.c.version == bindparam("at"), cases.c.due_at.is_not(None)).values(
    due_at=None
)


def assess_snapshot(snapshot: Snapshot, origin: str) -> dict[str, Any]:
    assessment = Assessor(snapshot.model, snapshot.question).assess(snapshot.findings)
    if conflict := assessment.get("conflict"):
        conflict["findings"] = [
            each for each in snapshot.described if each["node"] in conflict["nodes"]
        ]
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
    if attempts is not None and not CHORES.claim(database, case_id, attempts):
        return
    with database.read() as connection:
        case = case_by_id(connection, case_id)
    if case is None or case.due_at is None:
        return

    if case.attempts > MOST_ATTEMPTS:
        crashed = "The worker died or ran out of time on every attempt."
        news = _fail(
            database, case, case.failure if case.failed_version == case.version else crashed
        )
    else:
        try:
            assessment = compute(database, case)
        except OUTAGES:
            raise
        except Exception as error:
            news = _fail(database, case, _explain_failure(error, case))
        else:
            news = _publish(runtime, case, assessment)
    runtime.cache.announce(published.topic(case.name, case.agency), *news)


def _publish(runtime: Runtime, case: Row, assessment: dict[str, Any]) -> list[str]:
    """Store the assessment, its changes and their deliveries together. Return the news."""
    tag, document = f"{case.head}-{__version__}", orjson.dumps(assessment)
    summary = {field: assessment[field] for field in _SUMMARISED if field in assessment}
    if conflict := summary.get("conflict"):  # Its `findings` hold free text, which stays here.
        summary["conflict"] = {"nodes": conflict["nodes"], "events": conflict["events"]}
    row = {"case_id": case.id, "version": case.version, "tag": tag, "status": summary["status"]}
    with runtime.database.write() as connection:
        newer = {"case": case.id, "at": case.version, "assessed_tag": tag}
        if not connection.execute(_PUBLISH, newer).rowcount:
            return []
        previous = last_with_numbers = connection.scalar(_LAST, {"case": case.id})
        if previous and previous["status"] != "ok":
            last_with_numbers = connection.scalar(_LAST.filter_by(status="ok"), {"case": case.id})
        stored = {**row, "published_at": timestamp(), "summary": summary, "document": document}
        connection.execute(insert(assessments), stored)
        found = changes_between(last_with_numbers, previous, summary)
        news = record_changes(runtime.database, connection, case, found)
    runtime.cache.set(published.cache_key(tag), document, published.CACHED_FOR)
    return news


def _fail(database: Database, case: Row, error: str) -> list[str]:
    """Subscribers hear only of a final failure: they would ignore a recovery at that version."""
    failure = {"case": case.id, "at": case.version, "failure": error}
    with database.write() as connection:
        if case.attempts < MOST_ATTEMPTS:
            connection.execute(_FAIL, failure)
        elif connection.execute(_GIVE_UP, failure).rowcount:
            data = orjson.loads(published.failure(case.name, case.version, error))
            return record_changes(
                database, connection, case, [(UPDATED, {**data, "head": case.head})]
            )
    return []
