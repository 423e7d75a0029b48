"""The tunnel-vision audit: plain sentences, each with the figures behind it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import fsum
from typing import Any

import numpy as np

from services.errors import InputError, listed, quoted
from services.reasoning.assessment import Assessor
from services.reasoning.availability import Availability
from services.reasoning.engine.network import Floats
from services.reasoning.findings import Evidence, Finding
from services.reasoning.framework.impact import greatest_impacts
from services.reasoning.inference import Inference
from services.reasoning.leading import claims
from services.reasoning.model import Model
from services.reasoning.question import Question
from services.reasoning.wording import percent, percents

# Below this ratio the usual verbal scale gives no support either way.
TELLS_APART = 2
MOST_OVERTURNERS = 5
Remark = dict[str, Any]


def audit(model: Model, question: Question, findings: Sequence[Finding]) -> dict[str, Any]:
    outline = model.outline
    if not outline.is_framework:
        raise InputError("The audit is for frameworks; this model is a network.")
    assessment = Assessor(model, question).assess(findings)
    if assessment["status"] != "ok":
        raise InputError(assessment["advice"]["reason"])

    posteriors = assessment["posteriors"]
    favoured, state = max(claims(outline), key=lambda claim: posteriors[claim[0]][claim[1]])
    return {
        "favoured": {
            "hypothesis": favoured,
            "state": state,
            "probability": posteriors[favoured][state],
        },
        "remarks": [
            *_without_rivals(model),
            *_not_telling(model, question),
            *_effort(model, question, findings, favoured),
            *_overturners(model, question, findings, favoured, state),
        ],
        "impacts": greatest_impacts(model),
        "notes": assessment["notes"],
    }


def _without_rivals(model: Model) -> Iterator[Remark]:
    rivalled = {name for rivals in model.outline.rivals for name in rivals}
    for name, count in Counter(name for name, _ in claims(model.outline)).items():
        if name not in rivalled and count == 1 and len(model.outline.nodes[name].states) == 2:
            text = f"{quoted(name)} has no rival. What else could explain its indicators?"
            yield {"kind": "no-rival", "text": text, "hypothesis": name}


def _likelihoods(model: Model, question: Question, name: str) -> dict[str, Floats]:
    """P(each test's result | the hypothesis is true), and given that it is not."""
    part = model.part_of(name)
    node, tests = (
        part.outline.nodes[name],
        [t.id for t in question.tests if t.id in part.outline.nodes],
    )
    flat = {} if node.parents else {name: dict.fromkeys(node.states, 1 / len(node.states))}
    inference, columns = Inference(part, name, tests, {**question.priors, **flat}), []
    for holds in (True, False):
        weights = [float((state == node.positive) == holds) for state in node.states]
        if (beliefs := inference.beliefs(Evidence(likelihoods={name: [weights]}))) is None:
            return {}
        columns.append(beliefs.outcomes[:, 0])
    both = np.array(columns)
    return {test: both[:, inference.rows[test]] for test in tests}


def _not_telling(model: Model, question: Question) -> Iterator[Remark]:
    rivals = {name for names in model.outline.rivals for name in names}
    tables = {name: _likelihoods(model, question, name) for name in rivals}
    for one, other in (pair for names in model.outline.rivals for pair in combinations(names, 2)):
        joined, ratios = model.part_of(one) is model.part_of(other), {}
        for test in [test for test in tables[one] if test in tables[other]]:
            a, b = tables[one][test], tables[other][test]
            # Separate rivals are each weighed against their own denial.
            top, bottom = (a[0], b[0]) if joined else (a[0] * b[1], b[0] * a[1])
            high, low = np.maximum(top, bottom), np.minimum(top, bottom)
            if (high <= TELLS_APART * low * (1 - 1e-12)).all():
                ratios[test] = float((high[low > 0] / low[low > 0]).max(initial=1))
        pair = {"hypotheses": [one, other]}
        if ratios:
            text = (
                f"No result of {listed(ratios)} tells {quoted(one)} from {quoted(other)}: "
                f"none favours either by more than a factor of {max(ratios.values()):.3g}."
            )
            yield {"kind": "not-telling", "text": text, **pair, "ratios": ratios}
        if unweighed := [test for test in tables[one] if test not in tables[other]]:
            text = (
                f"Nobody has said how likely {listed(unweighed)} would be under "
                f"{quoted(other)}, the rival of {quoted(one)}."
            )
            yield {"kind": "unweighed", "text": text, **pair, "indicators": unweighed}


def _effort(
    model: Model, question: Question, findings: Sequence[Finding], favoured: str
) -> Iterator[Remark]:
    """Each test's cost is shared among hypotheses by what it could tell of each at the start."""
    begun = Availability(model.outline, question, findings).begun
    spent = {test.id: test.cost for test in question.tests if test.id in begun}
    if not any(spent.values()):
        return
    main = list(dict(claims(model.outline)))
    fresh = replace(
        question, hypotheses=main, method="information-gain", statuses={}, thresholds=()
    )
    shares = dict.fromkeys(main, 0.0)
    for entry in Assessor(model, fresh).assess([])["ranking"]:
        if entry["test"] in spent and entry["score"] > 0:
            for name, gain in entry.get("scores", {main[0]: entry["score"]}).items():
                shares[name] += spent[entry["test"]] * gain / entry["score"] / fsum(spent.values())
    text = (
        f"{percent(min(1, round(shares[favoured], 12)))} of the effort so far "
        f"(a cost of {fsum(spent.values()):g}) has gone on {quoted(favoured)}, "
        f"the most probable of {len(main)} hypotheses."
    )
    yield {"kind": "effort", "text": text, "spent": fsum(spent.values()), "shares": shares}


def _overturners(
    model: Model, question: Question, findings: Sequence[Finding], favoured: str, state: str
) -> Iterator[Remark]:
    assessment = Assessor(model, replace(question, hypotheses=[favoured], thresholds=())).assess(
        findings
    )
    now, worst = assessment["posteriors"][favoured], []
    for entry in assessment["ranking"]:
        possible: Mapping[str, Any] = {k: v for k, v in entry["outcomes"].items() if v["posterior"]}
        result, outcome = min(possible.items(), key=lambda item: item[1]["posterior"][state])
        if outcome["posterior"][state] < now[state] * (1 - 1e-9):
            worst.append((outcome["posterior"][state], entry["test"], result, possible))
    for after, test, result, possible in sorted(worst, key=lambda each: each[0])[:MOST_OVERTURNERS]:
        chances = {name: outcome["probability"] for name, outcome in possible.items()}
        chance = chances[result]
        text = (
            f"If {quoted(test)} were {quoted(result)} (a chance of {percents(chances)[result]}), "
            f"{favoured}={state} would fall from {percents(now)[state]} to {percent(after)}."
        )
        figures = {"indicator": test, "result": result, "probability": chance, "posterior": after}
        yield {"kind": "could-overturn", "text": text, **figures}
    if not worst:
        yield {
            "kind": "cannot-overturn",
            "text": f"No open indicator could make {favoured}={state} less likely.",
        }
