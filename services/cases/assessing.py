"""A worker's side of cases: computing assessments, and publishing them."""

import logging
from collections.abc import Mapping
from typing import Any

import orjson
from sqlalchemy import bindparam, insert, select, update
from sqlalchemy import case as choose

from services import __version__
from services.cases import published
from services.cases.questions import suppose
from services.cases.records import head_at, state_at
from services.errors import InputError
from services.models.checking import load_model
from services.reasoning.assessment import Assessor
from services.runtime import Runtime
from services.storage.chores import MOST_ATTEMPTS, Chores
from services.storage.clock import timestamp
from services.storage.database import OUTAGES, Database, Row
from services.storage.tables import assessments, cases

CHORES = Chores(cases, first_lease=4.0)
logger = logging.getLogger(__name__)

_CASE = select(cases).filter_by(id=bindparam("case"))
# Only a newer version may be published, so a slow worker cannot take a case backwards.
_IF_NEWER = update(cases).where(
    cases.c.id == bindparam("case"), cases.c.assessed_version < bindparam("at")
)
_DUE_IF_BEHIND = choose((cases.c.version > bindparam("at"), cases.c.due_at))
_PUBLISH = _IF_NEWER.values(assessed_version=bindparam("at"), due_at=_DUE_IF_BEHIND)
_FAIL = _IF_NEWER.where(cases.c.failed_version <= bindparam("at")).values(
    failed_version=bindparam("at")
)


def compute(
    database: Database, case: Row, version: int, origin: str, what_if: Mapping[str, Any]
) -> dict[str, Any]:
    with database.read() as connection:
        head = head_at(connection, case, version)
        state = state_at(connection, case, version)
        model = load_model(connection, case.agency, state.pin)
    question, supposed = suppose(model.outline, state, what_if)
    replaced = what_if.get("findings", {})
    kept = [finding for finding in state.findings(model.outline) if finding.node not in replaced]

    assessment = Assessor(model, question).assess(kept + supposed)
    if conflict := assessment.get("conflict"):
        nodes = set(conflict["nodes"]).difference(replaced)
        conflict["findings"] = [each for each in state.describe_findings() if each["node"] in nodes]
        conflict["events"] = [each["event"] for each in conflict["findings"]]
    heading = {"case": case.name, "version": version, "head": head, "origin": origin}
    return {**heading, **assessment, "unmatched": state.unmatched}


def explain_failure(error: Exception, case: Row) -> str:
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
        case = connection.execute(_CASE, {"case": case_id}).first()
    if case is None or case.due_at is None:
        return

    if case.attempts > MOST_ATTEMPTS:
        crashed = "The worker died or ran out of time on every attempt."
        _fail(database, case, case.failure if case.failed_version == case.version else crashed)
    else:
        try:
            assessment = compute(database, case, case.version, "published", {})
        except OUTAGES:
            raise
        except Exception as error:
            _fail(database, case, explain_failure(error, case))
        else:
            _publish(runtime, case, assessment)
    runtime.cache.announce(published.topic(case.name, case.agency))


def _publish(runtime: Runtime, case: Row, assessment: dict[str, Any]) -> None:
    tag, document = f"{case.head}-{__version__}", orjson.dumps(assessment)
    summarised = ("version", "head", "engine", "status", "posteriors", "advice")
    row = {
        "case_id": case.id,
        "version": case.version,
        "tag": tag,
        "published_at": timestamp(),
        "summary": {field: assessment[field] for field in summarised},
        "document": document,
    }
    with runtime.database.write() as connection:
        newer = {"case": case.id, "at": case.version, "assessed_tag": tag}
        if not connection.execute(_PUBLISH, newer).rowcount:
            return
        connection.execute(insert(assessments), row)
    runtime.cache.set(published.cache_key(tag), document, published.CACHED_FOR)


def _fail(database: Database, case: Row, error: str) -> None:
    given_up = case.attempts >= MOST_ATTEMPTS
    statement = _FAIL.values(due_at=_DUE_IF_BEHIND) if given_up else _FAIL
    with database.write() as connection:
        connection.execute(statement, {"case": case.id, "at": case.version, "failure": error})
