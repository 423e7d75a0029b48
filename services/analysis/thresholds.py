"""Where a case stands against each of its thresholds, and whether results could change that.

That all results are positive proves no bound: a negative one can be the one that implicates.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from weighbridge.analysis.inference import Inference, Reasoner
from weighbridge.analysis.lookahead import Lookahead, Results, allowance
from weighbridge.domain.assessment import ThresholdStatus
from weighbridge.domain.findings import Evidence
from weighbridge.domain.limits import Availability
from weighbridge.domain.model import Part
from weighbridge.domain.settings import Question
from weighbridge.engine.network import Floats


class Crossers(NamedTuple):
    """The tests with a result that would carry the case over a threshold, either way."""

    threshold: ThresholdStatus
    tests: frozenset[str]


def crossers_of(
    reasoner: Reasoner, question: Question, evidence: Evidence, available: Availability
) -> list[Crossers]:
    """The evidence must be possible."""
    found, model = [], reasoner.model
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
        found.append(
            Crossers(
                ThresholdStatus(node, threshold.state, threshold.probability, probability, reached),
                frozenset(crossers),
            )
        )
    return found


def out_of_reach(
    ahead: Lookahead,
    evidence: Evidence,
    priors: Mapping[str, Mapping[str, float]],
    tests: Sequence[str],
    state: int,
    probability: float,
) -> float | None:
    """A bound below `probability`, or None if it can be reached or nothing could be proved.

    It holds for fewer results too, since those give a mean of the full ones. Limits are ignored.
    """
    tests = list(filter(ahead.bears_on, tests))
    highest, most = 0.0, ahead.looks + allowance(ahead)
    pending: list[Results] = [{}]
    while pending and ahead.looks < most and highest < probability:
        results = pending.pop()
        beliefs = ahead.look(results)
        highest = max(highest, float(beliefs.posterior[state]))
        if len(results) < len(tests):
            test = tests[len(results)]
            rows = beliefs.outcomes[ahead.view.inference.rows[test]].tolist()
            options = zip(ahead.view.part.outline.nodes[test].states, rows, strict=True)
            # The most favourable result is tried first, so a threshold in reach is soon found.
            pending += [
                {**results, test: s}
                for s, row in sorted(options, key=lambda o: o[1][1 + state])
                if row[0] > 0
            ]
    if pending and highest < probability:
        highest = table_bound(
            ahead.view.part, str(ahead.view.hypothesis), evidence, priors, tests, state
        )
    return highest if highest < probability * (1 - 1e-12) else None


def table_bound(
    part: Part,
    name: str,
    evidence: Evidence,
    priors: Mapping[str, Mapping[str, float]],
    tests: Sequence[str],
    state: int,
) -> float:
    """No findings tell more than the hypothesis's Markov blanket would, at its most favourable."""
    least_odds = np.zeros(len(part.outline.nodes[name].states))
    with np.errstate(divide="ignore", invalid="ignore"):
        for factor in _blanket(part, name, evidence, priors, tests):
            # Only where the state is possible can its probability be high.
            logs = np.log(factor[factor[:, state] > 0])
            least_odds += (logs - logs[:, [state]]).min(axis=0, initial=np.inf)
    least_odds[state] = 0
    return float(np.exp(-np.logaddexp.reduce(np.nan_to_num(least_odds, nan=-np.inf))))


def _blanket(
    part: Part,
    name: str,
    evidence: Evidence,
    priors: Mapping[str, Mapping[str, float]],
    tests: Sequence[str],
) -> Iterator[Floats]:
    """Each table that holds the hypothesis, with a column for each of its states."""
    nodes, position = part.outline.nodes, part.outline.position
    to_come, leaves = set(tests), set(part.outline.leaves)
    informed = (*to_come, *evidence.states, *evidence.likelihoods, name)
    live = part.network.with_ancestors(position[each] for each in informed if each in nodes)
    yield from (np.array([weights]) for weights in evidence.likelihoods.get(name, ()))
    if name in evidence.states:
        yield np.array([[float(each == evidence.states[name]) for each in nodes[name].states]])
    for node in nodes.values():
        family = [*node.parents, node.id]
        if name not in family or position[node.id] not in live:
            continue
        table = (
            np.array(list(priors[name].values()))
            if node.id == name and name in priors
            else part.table(node.id)
        )
        runs = evidence.likelihoods.get(node.id, ())
        is_settled = node.id in leaves and node.id != name and node.id not in to_come
        if is_settled and node.id not in evidence.states and len(runs) == 1:
            table = (table @ (np.array(runs[0]) / max(runs[0])))[..., None]
        for axis, member in enumerate(family):
            if member != name and member in evidence.states:
                table = table.take([nodes[member].states.index(evidence.states[member])], axis)
        yield np.moveaxis(table, family.index(name), -1).reshape(-1, len(nodes[name].states))
