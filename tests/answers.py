"""The analysis's own functions, giving their answers as JSON has them."""

from dataclasses import replace

from weighbridge.analysis import assessor, batches, derivation, ratios, sequences, trees
from weighbridge.analysis.audit import audit as audit_case
from weighbridge.analysis.audit import greatest_impacts as impacts_of
from weighbridge.analysis.situation import Situation
from weighbridge.analysis.triage import share_capacity
from weighbridge.domain import settings
from weighbridge.domain.settings import read_propositions
from weighbridge.domain.shapes import to_document


def _as_json(work):
    return lambda *arguments, **options: to_document(work(*arguments, **options))


class Assessor(assessor.Assessor):
    assess = _as_json(assessor.Assessor.assess)


audit, greatest_impacts = _as_json(audit_case), _as_json(impacts_of)
best_batch, triage = _as_json(batches.best_batch), _as_json(share_capacity)
check, compare = _as_json(assessor.check_model), _as_json(derivation.compare)
plan, sequence = _as_json(trees.plan), _as_json(sequences.sequence)


def explain(situation, propositions=None, *more, **options):
    if propositions:
        named = read_propositions(situation.hypothesis, propositions)
        question = replace(situation.question, propositions=named)
        situation = Situation(situation.model, question, situation.findings)
    return to_document(ratios.explain(situation, *more, **options))


def pose(outline, stated):
    """Here `ordered` may be given among the settings."""
    statuses = dict.fromkeys(stated.get("ordered") or (), "ordered")
    return replace(settings.pose(outline, stated), statuses=statuses)
