"""The three ways to score a test, and the order that scores give."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from services.errors import quoted
from services.reasoning.availability import Availability
from services.reasoning.engine.propagator import Beliefs
from services.reasoning.findings import Evidence
from services.reasoning.inference import Inference
from services.reasoning.outline import FREE, Node, Test
from services.reasoning.question import Question
from services.reasoning.survey import Survey

TIE = 1e-12

Score = float | str  # A number, or the reason why there is none.


class Situation(NamedTuple):
    inference: Inference
    evidence: Evidence
    beliefs: Beliefs
    hypothesis: Node
    tests: Sequence[Node]
    gains: Mapping[str, float]


def information_gain(situation: Situation) -> list[Score]:
    return [situation.gains[test.id] for test in situation.tests]


def tornado(situation: Situation) -> list[Score]:
    return _differences(situation, lambda: situation.beliefs)


def missing_item(situation: Situation) -> list[Score]:
    # With the other tests assumed positive, a test's two outcomes give the score's two terms.
    assumed = {test.id: test.positive for test in situation.tests if test.positive is not None}
    return _differences(situation, lambda: situation.inference.beliefs(situation.evidence, assumed))


METHODS = {"information-gain": information_gain, "tornado": tornado, "missing-item": missing_item}


def _differences(situation: Situation, condition: Callable[[], Beliefs | None]) -> list[Score]:
    """For each test, how much likelier the hypothesis is if it is positive than if negative."""
    hypothesis, tests = situation.hypothesis, situation.tests
    if hypothesis.positive is None:
        return [f"The hypothesis {quoted(hypothesis.id)} has no positive state."] * len(tests)
    beliefs = condition()
    if beliefs is None:
        return ["The open tests cannot all be positive."] * len(tests)
    possible = situation.beliefs.outcomes[:, 0].tolist()
    has_posterior = beliefs.outcomes[:, 1:].sum(axis=1).tolist()
    support = beliefs.outcomes[:, 1 + hypothesis.states.index(hypothesis.positive)].tolist()

    def score(test: Node) -> Score:
        if test.positive is None or test.negative is None:
            sign = "positive" if test.positive is None else "negative"
            return f"{quoted(test.id)} has no {sign} state."
        first = situation.inference.rows[test.id].start
        positive = first + test.states.index(test.positive)
        negative = first + test.states.index(test.negative)
        for row in (positive, negative):
            if not possible[row]:
                return f"{quoted(test.id)} cannot be {quoted(test.states[row - first])}."
        if not has_posterior[negative]:
            return f"{quoted(test.id)} cannot be negative while the other open tests are positive."
        return float(support[positive] - support[negative])

    return [score(test) for test in tests]


def rank(
    survey: Survey,
    question: Question,
    evidence: Evidence,
    beliefs: Sequence[Beliefs],
    available: Availability,
) -> list[dict[str, Any]]:
    entries = score_tests(survey, question, evidence, beliefs, available.open)
    _add_outcomes(survey, beliefs, survey.model.outline.nodes[question.hypothesis], entries)
    if not available.is_simple:
        _add_ties(available, entries)
    if not question.per_cost:
        return best_first(list(entries.values()))
    for entry in entries.values():
        cost = entry.get("full_cost", entry["cost"])
        entry["gain_per_cost"] = entry["information_gain"] / cost if cost > FREE else None

    def worth(entry: dict[str, Any]) -> float:
        """A free test has no such figure, and comes first. Rounding must not break a tie."""
        figure = entry["gain_per_cost"]
        return float(f"{entry['information_gain'] * 1e300 if figure is None else figure:.11e}")

    return sorted(entries.values(), key=worth, reverse=True)


def _add_ties(available: Availability, entries: Mapping[str, dict[str, Any]]) -> None:
    limits, used = available.limits, available.used
    for name, entry in entries.items():
        entry["needs"] = list(limits.route(used, name)[:-1])
        entry["rules_out"] = limits.rules_out(used, name)
        entry["full_cost"] = (available.reach(name) or limits.add(used, name)).cost - used.cost


def score_tests(
    survey: Survey,
    question: Question,
    evidence: Evidence,
    beliefs: Sequence[Beliefs],
    tests: Sequence[Test],
) -> dict[str, dict[str, Any]]:
    """A test's score is the sum of those for each hypothesis that it is linked to."""
    nodes = survey.model.outline.nodes
    entries: dict[str, dict[str, Any]] = {
        test.id: {"test": test.id, "score": 0.0, "information_gain": 0.0, "cost": test.cost}
        for test in tests
    }
    for name, view, seen in zip(question.hypotheses, survey.views, beliefs, strict=False):
        gains = dict(zip(view.targets, seen.gains.tolist(), strict=True))
        linked = [nodes[test] for test in entries if test in gains]
        situation = Situation(
            view.inference, survey.evidence_for(view, evidence), seen, nodes[name], linked, gains
        )
        for node, score in zip(linked, METHODS[question.method](situation), strict=True):
            entry = entries[node.id]
            entry["information_gain"] += gains[node.id]
            if isinstance(score, str):
                entry.update(score=None, reason=score)
            elif entry["score"] is not None:
                entry["score"] += score
            if len(question.hypotheses) > 1:
                entry.setdefault("scores", {})[name] = None if isinstance(score, str) else score
    return entries


def _add_outcomes(
    survey: Survey,
    beliefs: Sequence[Beliefs],
    hypothesis: Node,
    entries: Mapping[str, dict[str, Any]],
) -> None:
    nodes, states, unlinked = survey.model.outline.nodes, hypothesis.states, []
    rows, rows_of = beliefs[0].outcomes.tolist(), survey.views[0].inference.rows
    for test, entry in entries.items():
        outcomes = entry["outcomes"] = {}
        if test not in rows_of:
            unlinked.append(test)
            continue
        for row, outcome in enumerate(nodes[test].states, rows_of[test].start):
            probability = rows[row].pop(0)
            posterior = dict(zip(states, rows[row])) if probability else None  # noqa: B905
            outcomes[outcome] = {"probability": probability, "posterior": posterior}

    for test, forecast in survey.marginals(beliefs, unlinked).items():
        unmoved = dict(zip(states, beliefs[0].posterior.tolist(), strict=True))
        for outcome, probability in forecast.items():
            posterior = unmoved if probability else None
            entries[test]["outcomes"][outcome] = {
                "probability": probability,
                "posterior": posterior,
            }


def best_first(entries: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Order by size of `score`. Ties keep the order given, and null scores come last."""
    sizes = [-1.0 if entry["score"] is None else abs(entry["score"]) for entry in entries]
    leader = float("inf")
    for index in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        if leader - sizes[index] > TIE:
            leader = sizes[index]
        sizes[index] = leader
    order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    return [entries[index] for index in order]
