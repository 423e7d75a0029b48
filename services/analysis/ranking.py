"""The three ways to score a test, and the order that scores give.

Every tolerance is relative: near certainty, all gains are tiny.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import islice
from math import inf, log, log1p
from typing import NamedTuple

from weighbridge.analysis.inference import Inference, Reasoner
from weighbridge.domain.assessment import Outcome, RankedTest
from weighbridge.domain.findings import Evidence
from weighbridge.domain.limits import Availability
from weighbridge.domain.outline import FREE, Node, Test
from weighbridge.domain.settings import Question
from weighbridge.engine.propagator import Beliefs
from weighbridge.messages import coded, say

TIE = 1e-9
# Below this share of the uncertainty, or of the gains compared, a difference is rounding.
ROUNDING = 1e-14
# The engine's gains are floats, which cannot resolve a share of an uncertainty smaller than this.
LEAST_UNCERTAINTY = 1e-285


def entropy(posterior: Collection[float]) -> float:
    """In the hypothesis's own base, so that it runs from 0 to 1."""
    rest = sorted(posterior)
    top, own = rest.pop(), 0.0
    for p in filter(None, rest):
        own += p * log(p)
    # The largest may have rounded to 1, so its logarithm is taken from the others.
    return -(top * log1p(-sum(rest)) + own) / log(len(posterior))


def uncertainty(posteriors: Iterable[Collection[float]]) -> float:
    return sum(map(entropy, posteriors))


def per_cost(gain: float, cost: float) -> float:
    """Free tests come first, in the order of their gains."""
    return gain / max(cost, FREE)


def best_first(sizes: Sequence[float], rounding: float = 0) -> list[int]:
    """The places of the sizes, largest first. Ties keep the order given."""
    order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    levels, leader, least_tied = list(sizes), inf, inf
    for index in order:
        if (size := sizes[index]) < least_tied:
            leader, least_tied = size, size * (1 - TIE) - rounding
        else:
            levels[index] = leader
    return order if levels == sizes else sorted(sorted(order), key=levels.__getitem__, reverse=True)


# The longest list of other tests in an entry, which keeps a ranking's size linear.
MOST_NAMED = 250

Score = float | str  # A number, or the reason why there is none.


class Candidates(NamedTuple):
    inference: Inference
    evidence: Evidence
    beliefs: Beliefs
    hypothesis: Node
    tests: Sequence[Node]
    gains: Mapping[str, float]


def information_gain(candidates: Candidates) -> list[Score]:
    return [candidates.gains[test.id] for test in candidates.tests]


def tornado(candidates: Candidates) -> list[Score]:
    return _differences(candidates, lambda: candidates.beliefs)


def missing_item(candidates: Candidates) -> list[Score]:
    # With the other tests assumed positive, a test's two outcomes give the score's two terms.
    assumed = {test.id: test.positive for test in candidates.tests if test.positive is not None}
    return _differences(
        candidates, lambda: candidates.inference.beliefs(candidates.evidence, assumed)
    )


_SCORERS = {"information-gain": information_gain, "tornado": tornado, "missing-item": missing_item}


def _differences(candidates: Candidates, condition: Callable[[], Beliefs | None]) -> list[Score]:
    """For each test, how much likelier the hypothesis is if it is positive than if negative."""
    hypothesis, tests = candidates.hypothesis, candidates.tests
    if hypothesis.positive is None:
        return [say("hypothesis-not-signed", node=hypothesis.id)] * len(tests)
    beliefs = condition()
    if beliefs is None:
        return [say("not-all-positive")] * len(tests)
    possible = candidates.beliefs.outcomes[:, 0].tolist()
    has_posterior = beliefs.outcomes[:, 1:].sum(axis=1).tolist()
    place, posteriors = hypothesis.states.index(hypothesis.positive), beliefs.outcomes[:, 1:]
    support = posteriors[:, place].tolist()
    doubt = (posteriors[:, :place].sum(axis=1) + posteriors[:, place + 1 :].sum(axis=1)).tolist()

    def score(test: Node) -> Score:
        if test.positive is None or test.negative is None:
            sign = "positive" if test.positive is None else "negative"
            return say("test-not-signed", test=test.id, sign=sign)
        first = candidates.inference.rows[test.id].start
        positive = first + test.states.index(test.positive)
        negative = first + test.states.index(test.negative)
        for row in (positive, negative):
            if not possible[row]:
                return say("result-impossible", test=test.id, state=test.states[row - first])
        if not has_posterior[negative]:
            return say("never-the-missing-item", test=test.id)
        # Near 1 the difference is lost in rounding, but that of the other states is not.
        more, less = support[positive], support[negative]
        if min(more, less) > 0.5:
            more, less = doubt[negative], doubt[positive]
        return float(more - less) if abs(more - less) > ROUNDING * max(more, less) else 0.0

    return [score(test) for test in tests]


def rank(
    reasoner: Reasoner,
    question: Question,
    evidence: Evidence,
    beliefs: Sequence[Beliefs],
    available: Availability,
    doubt: float,
) -> list[RankedTest]:
    entries = score_tests(reasoner, question, evidence, beliefs, available.open)
    _add_outcomes(reasoner, beliefs, reasoner.model.outline.nodes[question.hypothesis], entries)
    if not available.is_simple:
        _add_ties(available, entries)
    if not question.per_cost:
        return by_score(question, doubt, list(entries.values()))
    for entry in entries.values():
        cost = entry.whole_cost
        entry.gain_per_cost = entry.information_gain / cost if cost > FREE else None
    return by_gain(list(entries.values()), for_the_cost=True)


def by_score(question: Question, doubt: float, entries: list[RankedTest]) -> list[RankedTest]:
    """Largest first, whatever the sign. Tests with no score come last, by information gain."""
    if question.method == "information-gain":
        return by_gain(entries, ROUNDING * doubt)
    scored = [entry for entry in entries if entry.score is not None]
    # A test that tells two rivals apart raises one and lowers the other. That must not cancel.
    sizes = [
        sum(abs(x or 0) for x in (each.scores or {"": each.score}).values()) for each in scored
    ]
    unscored = [entry for entry in entries if entry.score is None]
    return [scored[place] for place in best_first(sizes)] + by_gain(unscored)


def by_gain(
    entries: Sequence[RankedTest], rounding: float = 0, *, for_the_cost: bool = False
) -> list[RankedTest]:
    """Beyond any ordered tests, once `add_marginal_scores` has been called."""
    if len(entries) < 2:
        return list(entries)
    gains = [entry.further_gain for entry in entries]
    if for_the_cost:
        gains = list(map(per_cost, gains, (entry.whole_cost for entry in entries)))
    return [entries[place] for place in best_first(gains, rounding)]


def _add_ties(available: Availability, entries: Mapping[str, RankedTest]) -> None:
    limits, routes, used = available.limits, available.routes, available.used
    for name, entry in entries.items():
        entry.needs = list(islice(limits.names(limits.missing(used, name)), MOST_NAMED))
        entry.rules_out = routes.rules_out(name, MOST_NAMED)
        entry.full_cost = (routes.reach(name) or limits.add(used, name)).cost - used.cost


def score_tests(
    reasoner: Reasoner,
    question: Question,
    evidence: Evidence,
    beliefs: Sequence[Beliefs],
    tests: Sequence[Test],
) -> dict[str, RankedTest]:
    """A test's score is the sum of those for each hypothesis that it is linked to."""
    nodes = reasoner.model.outline.nodes
    if question.method == "information-gain" and len(question.hypotheses) == 1:
        # The usual question, which has nothing to add up.
        gain_of = dict(zip(reasoner.views[0].targets, beliefs[0].gains.tolist())).get  # noqa: B905
        return {t.id: RankedTest(t.id, gain := gain_of(t.id, 0.0), gain, t.cost, {}) for t in tests}
    entries = {test.id: RankedTest(test.id, 0.0, 0.0, test.cost, {}) for test in tests}
    for name, view, seen in zip(question.hypotheses, reasoner.views, beliefs, strict=False):
        gains = dict(zip(view.targets, seen.gains.tolist(), strict=True))
        linked = [nodes[test] for test in entries if test in gains]
        candidates = Candidates(
            view.inference, reasoner.evidence_for(view, evidence), seen, nodes[name], linked, gains
        )
        for node, score in zip(linked, _SCORERS[question.method](candidates), strict=True):
            entry = entries[node.id]
            entry.information_gain += gains[node.id]
            if isinstance(score, str):
                entry.score, entry.reason, entry.messages = None, score, coded(score)
            elif entry.score is not None:
                entry.score += score
            if len(question.hypotheses) > 1:
                entry.scores = entry.scores or {}
                entry.scores[name] = None if isinstance(score, str) else score
    return entries


def _add_outcomes(
    reasoner: Reasoner,
    beliefs: Sequence[Beliefs],
    hypothesis: Node,
    entries: Mapping[str, RankedTest],
) -> None:
    nodes, states, unlinked = reasoner.model.outline.nodes, hypothesis.states, []
    rows, rows_of = beliefs[0].outcomes.tolist(), reasoner.views[0].inference.rows
    # This is most of a large assessment's time, and a literal is built in a third of it.
    is_pair, first, last = len(states) == 2, states[0], states[-1]
    for test, entry in entries.items():
        if test not in rows_of:
            unlinked.append(test)
            continue
        outcomes = entry.outcomes
        for outcome, row in zip(nodes[test].states, rows[rows_of[test]]):  # noqa: B905
            posterior = {first: row[1], last: row[2]} if is_pair else dict(zip(states, row[1:]))  # noqa: B905
            outcomes[outcome] = Outcome(row[0], posterior if row[0] else None)
    for test, forecast in reasoner.marginals(beliefs, unlinked).items():
        unmoved = dict(zip(states, beliefs[0].posterior.tolist(), strict=True))
        for outcome, probability in forecast.items():
            after = dict(unmoved) if probability else None
            entries[test].outcomes[outcome] = Outcome(probability, after)
