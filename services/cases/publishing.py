"""Storing what came of assessing a case, and telling those who wait for it."""

import logging
import time
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Double, bindparam, insert, select, update
from sqlalchemy import case as choose

from services import __version__
from services.cases import backlog, published
from services.notifications.changes import UPDATED, Change, changes_between
from services.notifications.feed import record_changes
from services.runtime import Runtime
from services.storage.chores import GRACE, MOST_ATTEMPTS
from services.storage.clock import timestamp
from services.storage.database import Row
from services.storage.prepared import Prepared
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
    "attention",
    "thresholds",
    "conflict",
)
_LATEST = (
    select(assessments.c.summary)
    .filter_by(case_id=bindparam("case"))
    .order_by(assessments.c.version.desc())
    .limit(1)
)
_LAST, _LAST_WITH_NUMBERS = Prepared(_LATEST), Prepared(_LATEST.filter_by(status="ok"))
_STORE = Prepared(insert(assessments))
# Only a newer version may be published, so a slow worker cannot take a case backwards.
_IF_NEWER = update(cases).where(
    cases.c.id == bindparam("case"), cases.c.assessed_version < bindparam("at")
)
_IS_BEHIND = cases.c.version > bindparam("at")
_PUBLISH = Prepared(
    _IF_NEWER.values(
        assessed_version=bindparam("at"),
        assessed_tag=bindparam("tag"),
        due_at=choose((_IS_BEHIND, bindparam("due", type_=Double))),
        attempts=0,
    ).returning(cases.c.version)
)
_FAIL = _IF_NEWER.where(cases.c.failed_version <= bindparam("at")).values(
    failed_version=bindparam("at"),
    due_at=choose((_IS_BEHIND, cases.c.due_at), else_=bindparam("due", type_=Double)),
)
_GIVE_UP = _FAIL.where(~_IS_BEHIND, cases.c.due_at.is_not(None))


class Result(NamedTuple):
    case: Row
    tag: str
    summary: dict[str, Any]
    document: bytes

    @classmethod
    def of(cls, case: Row, assessment: dict[str, Any]) -> "Result":
        summary = {field: assessment[field] for field in _SUMMARISED if field in assessment}
        if conflict := summary.get("conflict"):  # Its `findings` hold free text, which stays here.
            summary["conflict"] = {"nodes": conflict["nodes"], "events": conflict["events"]}
        return cls(case, f"{case.head}-{__version__}", summary, orjson.dumps(assessment))


def publish(runtime: Runtime, results: Sequence[Result]) -> None:
    """Store one agency's assessments, their changes and their deliveries in one commit."""
    agency, newer, behind = results[0].case.agency, [], []
    with runtime.database.write() as connection:
        # Against deadlock: cases in the order that an import locks them, and all before the feed.
        for result in sorted(results, key=lambda each: each.case.name):
            case, due = result.case, time.time() + GRACE
            values = {"case": case.id, "at": case.version, "tag": result.tag, "due": due}
            if latest := _PUBLISH.scalar(connection, values):
                newer.append((case, _store(connection, result)))
                behind += [case.id] * (latest > case.version)
        if not newer:
            return
        news = record_changes(connection, agency, newer)
        follow_up = backlog.task_for(connection, agency) if behind else None
    runtime.cache.announce(*(published.topic(case.name, agency) for case, _ in newer), *news)
    for case_id in behind:  # Events that came meanwhile sent no message, trusting in this one.
        runtime.wake(follow_up, case_id)
    for case, _ in newer:
        age = time.time() - datetime.fromisoformat(case.updated_at).timestamp()
        runtime.tally.observe("result_age", age)
    logger.info("Published.", extra={"agency": agency, "cases": len(newer)})


def _store(connection: Connection, result: Result) -> list[Change]:
    case, tag, summary, document = result
    previous = last_with_numbers = _LAST.scalar(connection, {"case": case.id})
    if previous and previous["status"] != "ok":
        last_with_numbers = _LAST_WITH_NUMBERS.scalar(connection, {"case": case.id})
    row = {"case_id": case.id, "version": case.version, "tag": tag, "status": summary["status"]}
    _STORE(
        connection, {**row, "published_at": timestamp(), "summary": summary, "document": document}
    )
    return changes_between(last_with_numbers, previous, summary)


def fail(runtime: Runtime, case: Row, error: str) -> None:
    """Subscribers hear only of a final failure: they would ignore a recovery at that version."""
    failure, news = {"case": case.id, "at": case.version, "failure": error}, []
    with runtime.database.write() as connection:
        if case.attempts < MOST_ATTEMPTS:
            pause = FIRST_PAUSE * 2**case.attempts
            connection.execute(_FAIL, {**failure, "due": time.time() + pause})
        elif connection.execute(_GIVE_UP, {**failure, "due": None}).rowcount:
            data = orjson.loads(published.failure(case.name, case.version, error))
            change = (UPDATED, {**data, "head": case.head})
            news = record_changes(connection, case.agency, [(case, [change])])
    runtime.cache.announce(published.topic(case.name, case.agency), *news)
