"""A case at one version, ready to reason about."""

from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from services.cases.attention import Attention, attention_for
from services.cases.folding import state_at
from services.cases.records import head_at
from services.cases.state import CaseState
from services.cases.what_if import suppose
from services.models.revising import load_model
from services.reasoning.findings import Finding
from services.reasoning.model import Model
from services.reasoning.question import Question
from services.storage.database import Row


class Snapshot(NamedTuple):
    """`replaced` has the nodes whose recorded findings a what-if has set aside."""

    heading: dict[str, Any]
    model: Model
    question: Question
    findings: Sequence[Finding]
    replaced: Container[str]
    state: CaseState
    attention: Sequence[Attention] = ()


def take_snapshot(
    connection: Connection, case: Row, version: int, what_if: Mapping[str, Any]
) -> Snapshot:
    heading = {"case": case.name, "version": version, "head": head_at(connection, case, version)}
    state = state_at(connection, case, version)
    return snapshot_of(heading, load_model(connection, case.agency, state.pin), state, what_if)


def snapshot_of(
    heading: dict[str, Any], model: Model, state: CaseState, what_if: Mapping[str, Any]
) -> Snapshot:
    question, supposed = suppose(model.outline, state, what_if)
    replaced = what_if.get("findings", {})
    findings = [each for each in state.findings(model.outline) if each.node not in replaced]
    attention = attention_for(model.outline, state, replaced)
    return Snapshot(heading, model, question, findings + supposed, replaced, state, attention)
