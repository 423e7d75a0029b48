"""The function behind each question. Python, the command and the service all come through here."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from weighbridge.analysis.assessor import assessor_for
from weighbridge.analysis.audit import audit
from weighbridge.analysis.batches import best_batch
from weighbridge.analysis.inference import Reasoner, report_conflict
from weighbridge.analysis.ratios import explain
from weighbridge.analysis.sequences import sequence
from weighbridge.analysis.situation import Situation
from weighbridge.analysis.trees import plan
from weighbridge.analysis.triage import share_capacity
from weighbridge.domain.assessment import Assessment, NodeBeliefs
from weighbridge.domain.explanation import Explanation
from weighbridge.domain.findings import combine
from weighbridge.domain.operations import (
    ASSESS,
    AUDIT,
    BATCH,
    BELIEFS,
    ENTRIES,
    EXPLAIN,
    PLAN,
    SEQUENCE,
    BatchQuery,
    ExplanationQuery,
    Found,
    Operation,
    PlanQuery,
    Progress,
    Query,
    SequenceQuery,
    TriageQuery,
    unwatched,
)
from weighbridge.domain.plans import Batch, Plan, TestSequence, Triage
from weighbridge.domain.reviews import Audit
from weighbridge.domain.snapshot import Snapshot, WhatIf
from weighbridge.errors import InputError
from weighbridge.messages import joined, say

Work = Callable[[Snapshot, Query, Progress], Found]
WORK: dict[str, Work[Any, Any]] = {}


def answer(
    operation: Operation[Query, Found], case: Snapshot, query: Query, progress: Progress = unwatched
) -> Found:
    """`query` must have been checked against its type."""
    supposed = case.supposing(operation.what_if(query)) if query else case
    found: Found = WORK[operation.name](supposed, query, progress)
    return supposed.stamp(found)


def _answers(operation: Operation[Query, Found]) -> Callable[[Work[Query, Found]], None]:
    return partial(WORK.__setitem__, operation.name)


def _situation(case: Snapshot) -> Situation:
    return Situation(case.model, case.question, case.findings)


@_answers(ASSESS)
def _assess(case: Snapshot, query: WhatIf, progress: Progress) -> Assessment:
    found = assessor_for(case.model, case.question).assess(case.findings)
    found.unmatched = case.state.unmatched
    if found.conflict and case.position:
        found.conflict = case.conflict_on(found.conflict.nodes)
    return found


@_answers(BELIEFS)
def _beliefs(case: Snapshot, query: WhatIf, progress: Progress) -> NodeBeliefs:
    names, evidence = list(case.model.outline.nodes), combine(case.findings)
    reasoner = Reasoner(case.model, (), names, case.question.priors if case.is_posed else {})
    if beliefs := reasoner.beliefs(evidence):
        return NodeBeliefs(beliefs=reasoner.marginals(beliefs, names))
    conflict, advice = report_conflict(reasoner, evidence)
    return NodeBeliefs(beliefs=None, conflict=conflict, advice=advice)


@_answers(AUDIT)
def _audit(case: Snapshot, query: WhatIf, progress: Progress) -> Audit:
    return audit(case.model, case.question, case.findings)


@_answers(SEQUENCE)
def _sequence(case: Snapshot, query: SequenceQuery, progress: Progress) -> TestSequence:
    return sequence(_situation(case), query.get("assume", "positive"), progress)


@_answers(PLAN)
def _plan(case: Snapshot, query: PlanQuery, progress: Progress) -> Plan:
    return plan(_situation(case), query.get("budget"), None, progress)


@_answers(BATCH)
def _batch(case: Snapshot, query: BatchQuery, progress: Progress) -> Batch:
    return best_batch(_situation(case), query.get("budget"), None, query.get("size"), progress)


@_answers(EXPLAIN)
def _explain(case: Snapshot, query: ExplanationQuery, progress: Progress) -> Explanation:
    return explain(_situation(case), query.get("entries", ENTRIES), progress)


def triage_cases(
    cases: Mapping[str, Callable[[], Snapshot]], query: TriageQuery, progress: Progress = unwatched
) -> Triage:
    """Each case is set up only in its turn, since all of them at once may not fit in memory."""

    def situation(name: str) -> Situation:
        case = cases[name]()
        if case.state.fields.get("status") == "closed":
            raise InputError("It is closed.")
        if case.attention:
            raise InputError(joined(say("advice-is", action="resolve"), case.attention[0].text))
        return _situation(case)

    situations = {name: partial(situation, name) for name in cases}
    return share_capacity(situations, query.capacity, query.tests, progress)
