"""Where a case stands against each of its thresholds, and which tests could change that."""

from typing import NamedTuple

from services.reasoning.availability import Availability
from services.reasoning.findings import Evidence
from services.reasoning.inference import Inference
from services.reasoning.question import Question, Threshold
from services.reasoning.survey import Survey


class Standing(NamedTuple):
    threshold: Threshold
    probability: float
    reached: bool
    crossers: frozenset[str]


def standings(
    survey: Survey, question: Question, evidence: Evidence, available: Availability
) -> list[Standing]:
    """The evidence must be possible."""
    found, model = [], survey.model
    for threshold in question.thresholds:
        node, part = threshold.node, model.part_of(threshold.node)
        nodes = part.outline.nodes
        tests = [
            t for t in (*(test.id for test in available.open), *available.ordered) if t in nodes
        ]
        targets = [name for name in question.targets if name in nodes and name != node]
        inference = Inference(part, node, targets, question.priors)
        beliefs = inference.beliefs(evidence.on(nodes))
        assert beliefs is not None
        state = model.outline.nodes[node].states.index(threshold.state)
        probability = float(beliefs.posterior[state])
        edge = threshold.edge
        reached = probability >= edge

        outcomes = beliefs.outcomes
        crosses = ((outcomes[:, 0] > 0) & ((outcomes[:, 1 + state] >= edge) != reached)).tolist()
        crossers = {test for test in tests if test != node and any(crosses[inference.rows[test]])}
        if node in tests and probability > 0 and (beliefs.posterior > 0).sum() > 1:
            crossers.add(node)
        found.append(Standing(threshold, probability, reached, frozenset(crossers)))
    return found
