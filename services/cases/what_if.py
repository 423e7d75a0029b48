"""Supposing other findings or settings for a case."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from services.cases.folding import SETTING_EVENTS, state_at
from services.cases.records import head_at
from services.cases.rules import place_prior
from services.cases.state import SETTINGS, CaseState
from services.errors import within
from services.models.library import outline_of
from services.reasoning.findings import Finding, read_finding
from services.reasoning.outline import Outline
from services.reasoning.question import Question
from services.storage.database import Row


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


def check_what_if(connection: Connection, case: Row, what_if: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse a bad what-if now. Return all that a worker needs to set it up."""
    version = what_if.get("version", case.version)
    head = head_at(connection, case, version)
    state = state_at(connection, case, version, SETTING_EVENTS)
    suppose(outline_of(connection, case.agency, state.pin), state, what_if)
    return {"case": case.name, "version": version, "head": head, "what_if": what_if}
