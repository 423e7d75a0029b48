"""Where a case stands against each of its thresholds, and which tests could change that."""

from collections.abc import Sequence
from typing import NamedTuple

from services.reasoning.findings import Evidence
from services.reasoning.inference import Inference
from services.reasoning.model import Model
from services.reasoning.question import Question, Threshold


class Standing(NamedTuple):
    threshold: Threshold
    probability: float
    reached: bool
    crossers: frozenset[str]


def standings(
    model: Model, question: Question, evidence: Evidence, tests: Sequence[str]
) -> list[Standing]:
    """`tests` are those whose result is still to come. The evidence must be possible."""
    found = []
    for threshold in question.thresholds:
        node = threshold.node
        inference = Inference(model, node, question.targets(node), question.priors)
        beliefs = inference.beliefs(evidence)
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
