"""The three ways to score a test, and the order that scores give."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from services.messages import coded, say
from services.reasoning.availability import Availability
from services.reasoning.engine.propagator import Beliefs
from services.reasoning.findings import Evidence
from services.reasoning.gains import ROUNDING, best_first, per_cost
from services.reasoning.inference import Inference
from services.reasoning.outline import FREE, Node, Test
from services.reasoning.question import Question
from services.reasoning.survey import Survey

# The longest list of other tests in an entry, which keeps a ranking's size linear.
MOST_NAMED = 250

Entry = dict[str, Any]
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
        return [say("hypothesis-not-signed", node=hypothesis.id)] * len(tests)
    beliefs = condition()
    if beliefs is None:
        return [say("not-all-positive")] * len(tests)
    possible = situation.beliefs.outcomes[:, 0].tolist()
    has_posterior = beliefs.outcomes[:, 1:].sum(axis=1).tolist()
    place, posteriors = hypothesis.states.index(hypothesis.positive), beliefs.outcomes[:, 1:]
    support = posteriors[:, place].tolist()
    doubt = (posteriors[:, :place].sum(axis=1) + posteriors[:, place + 1 :].sum(axis=1)).tolist()

    def score(test: Node) -> Score:
        if test.positive is None or test.negative is None:
            sign = "positive" if test.positive is None else "negative"
            return say("test-not-signed", test=test.id, sign=sign)
        first = situation.inference.rows[test.id].start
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
    survey: Survey,
    question: Question,
    evidence: Evidence,
    beliefs: Sequence[Beliefs],
    available: Availability,
    doubt: float,
) -> list[Entry]:
    entries = score_tests(survey, question, evidence, beliefs, available.open)
    _add_outcomes(survey, beliefs, survey.model.outline.nodes[question.hypothesis], entries)
    if not available.is_simple:
        _add_ties(available, entries)
    if not question.per_cost:
        return by_score(question, doubt, list(entries.values()))
    for entry in entries.values():
        cost = _full_cost(entry)
        entry["gain_per_cost"] = entry["information_gain"] / cost if cost > FREE else None
    return by_gain(list(entries.values()), for_the_cost=True)


def by_score(question: Question, doubt: float, entries: list[Entry]) -> list[Entry]:
    """Largest first, whatever the sign. Tests with no score come last, by information gain."""
    if question.method == "information-gain":
        return by_gain(entries, ROUNDING * doubt)
    scored = [entry for entry in entries if entry["score"] is not None]
    # A test that tells two rivals apart raises one and lowers the other. That must not cancel.
    sizes = [sum(map(abs, each.get("scores", {"": each["score"]}).values())) for each in scored]
    unscored = [entry for entry in entries if entry["score"] is None]
    return [scored[place] for place in best_first(sizes)] + by_gain(unscored)


def by_gain(
    entries: Sequence[Entry],
    rounding: float = 0,
    *,
    field: str = "information_gain",
    for_the_cost: bool = False,
) -> list[Entry]:
    gains = [entry[field] for entry in entries]
    if for_the_cost:
        gains = list(map(per_cost, gains, map(_full_cost, entries)))
    return [entries[place] for place in best_first(gains, rounding)]


def _full_cost(entry: Entry) -> float:
    return float(entry["full_cost" if "full_cost" in entry else "cost"])


def _add_ties(available: Availability, entries: Mapping[str, Entry]) -> None:
    limits, routes, used = available.limits, available.routes, available.used
    for name, entry in entries.items():
        entry["needs"] = list(islice(limits.names(limits.missing(used, name)), MOST_NAMED))
        entry["rules_out"] = routes.rules_out(name, MOST_NAMED)
        entry["full_cost"] = (routes.reach(name) or limits.add(used, name)).cost - used.cost


def score_tests(
    survey: Survey,
    question: Question,
    evidence: Evidence,
    beliefs: Sequence[Beliefs],
    tests: Sequence[Test],
) -> dict[str, Entry]:
    """A test's score is the sum of those for each hypothesis that it is linked to."""
    nodes = survey.model.outline.nodes
    entries: dict[str, Entry] = {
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
                entry.update(score=None, reason=score, messages=coded(score))
            elif entry["score"] is not None:
                entry["score"] += score
            if len(question.hypotheses) > 1:
                entry.setdefault("scores", {})[name] = None if isinstance(score, str) else score
    return entries


def _add_outcomes(
    survey: Survey,
    beliefs: Sequence[Beliefs],
    hypothesis: Node,
    entries: Mapping[str, Entry],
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
