"""What-if and as-of questions. They pass to a worker through Redis, and never touch the ledger."""

import hashlib
from collections.abc import Mapping
from typing import Any

import orjson
import rfc8785

from services import __version__
from services.cases.records import SETTING_EVENTS, head_at, state_at
from services.cases.rules import place_prior
from services.cases.state import SETTINGS, CaseState
from services.errors import NotFoundError, UnavailableError, within
from services.models.library import outline_of
from services.reasoning.findings import Finding, read_finding
from services.reasoning.outline import Outline
from services.reasoning.question import Question
from services.runtime import Runtime
from services.storage.database import Row
from services.storage.queue import ANSWER

KEPT_FOR = 600
_ASK_AGAIN_AFTER = 15


def suppose(
    outline: Outline, state: CaseState, what_if: Mapping[str, Any]
) -> tuple[Question, list[Finding]]:
    """The case's question with the supposed settings, and the supposed findings."""
    changes = {field: value for field, value in what_if.items() if field in SETTINGS}
    if "prior" in what_if:
        hypothesis = what_if.get("hypothesis", state.get("hypothesis"))
        changes["priors"] = place_prior(
            outline, hypothesis, state.get("priors", {}), what_if["prior"]
        )
    findings = []
    for node, result in what_if.get("findings", {}).items():
        with within("findings", node):
            outline.node(node)
            findings += [] if result is None else [read_finding(outline, node, result)]
    return state.question(outline, changes), findings


def ask(runtime: Runtime, case: Row, version: int, origin: str, what_if: Mapping[str, Any]) -> str:
    """Check a question and leave it for a worker. Return the token that `collect` takes."""
    with runtime.database.read() as connection:
        head = head_at(connection, case, version)
        state = state_at(connection, case, version, SETTING_EVENTS)
        suppose(outline_of(connection, case.agency, state.pin), state, what_if)
    question: dict[str, Any] = {"version": version, "origin": origin, "what_if": what_if}
    token = hashlib.sha256(rfc8785.dumps([head, __version__, question])).hexdigest()
    if not runtime.cache.set(f"question:{topic(case, token)}", orjson.dumps(question), KEPT_FOR):
        raise UnavailableError("Redis")
    return token


def topic(case: Row, token: str) -> str:
    return f"{case.agency}:{case.name}:{token}"


def collect(runtime: Runtime, case: Row, token: str) -> bytes | None:
    """The answer, or None if it is pending; in which case make sure that a worker knows."""
    cache, key = runtime.cache, topic(case, token)
    if answer := cache.get(f"answer:{key}"):
        return answer
    if failure := cache.get(f"failure:{key}"):
        # Handed over once and forgotten, so that asking again tries again.
        cache.delete(f"failure:{key}")
        cache.delete(f"asked:{key}")
        return failure
    if cache.get(f"question:{key}") is None:
        if not cache.is_up():
            raise UnavailableError("Redis")
        raise NotFoundError("That question is unknown or has expired. Ask it again.")
    if cache.set(f"asked:{key}", b"", _ASK_AGAIN_AFTER, if_absent=True):
        runtime.wake(ANSWER, case.id, token)
    return None
