"""The tunnel-vision audit: plain sentences, each with the figures behind it."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from math import fsum, sqrt
from typing import Any

import numpy as np

from weighbridge.analysis.assessor import Assessor
from weighbridge.analysis.inference import Inference
from weighbridge.authoring.framework import NONE
from weighbridge.domain.assessment import Claim
from weighbridge.domain.findings import Evidence, Finding
from weighbridge.domain.limits import Availability
from weighbridge.domain.model import CompiledModel, Part
from weighbridge.domain.outline import DEFAULT_COST, Test
from weighbridge.domain.reviews import Audit, Favourite, Impact, Remark
from weighbridge.domain.settings import Question, pose
from weighbridge.engine.network import Floats
from weighbridge.errors import InputError
from weighbridge.messages import coded, say
from weighbridge.wording import chances, in_doubt

# Below this ratio the usual verbal scale gives no support either way.
TELLS_APART = 2
MOST_OVERTURNERS = 5


def audit(model: CompiledModel, question: Question, findings: Sequence[Finding]) -> Audit:
    outline = model.outline
    if not outline.is_framework:
        raise InputError("The audit is for frameworks; this model is a network.")
    assessment = Assessor(model, question).assess(findings)
    if (posteriors := assessment.posteriors) is None:
        raise InputError(assessment.advice.reason)
    leading = [
        Favourite(each.hypothesis, each.state, posteriors[each.hypothesis][each.state])
        for each in assessment.leading or ()
    ]
    favoured = leading[0] if len(leading) == 1 else None
    # Asking a witness is effort too, though it leaves the test open.
    available = Availability(outline, question, findings)
    tried = available.begun | {each.node for each in findings}
    rivals = dict.fromkeys(name for names in outline.rivals for name in names)
    indicators = {name: _own_indicators(model, question, name) for name in rivals}
    return Audit(
        favoured=favoured,
        tied=[] if favoured else leading,
        remarks=[
            *_without_rivals(model),
            *_untested(indicators, tried, {test.id for test in available.open}),
            *_not_telling(model, question, indicators),
            *_effort(model, question, tried, favoured.hypothesis if favoured else None),
            *(_overturners(model, question, findings, favoured) if favoured else ()),
        ],
        impacts=greatest_impacts(model),
        notes=assessment.notes,
    )


def _remark(kind: str, text: str, **figures: Any) -> Remark:
    return Remark(kind, text, coded(text), **figures)


def _without_rivals(model: CompiledModel) -> Iterator[Remark]:
    rivalled = {name for rivals in model.outline.rivals for name in rivals}
    for name, count in Counter(name for name, _ in model.outline.claims).items():
        if name not in rivalled and count == 1 and len(model.outline.nodes[name].states) == 2:
            yield _remark("no-rival", say("no-rival", node=name), hypothesis=name)


def _given(
    model: CompiledModel, question: Question, name: str, states: Collection[str | None]
) -> dict[str, Floats]:
    """The chance of each indicator's results, if a hypothesis is in one of these states."""
    part = model.part_of(name)
    node = part.outline.nodes[name]
    indicators = [each for each in model.outline.indicators if each in part.outline.nodes]
    indicators = [each for each in indicators if each != name]
    flat = {} if node.parents else {name: dict.fromkeys(node.states, 1 / len(node.states))}
    inference = Inference(part, name, indicators, {**question.priors, **flat})
    weights = [float(state in states) for state in node.states]
    if (beliefs := inference.beliefs(Evidence(likelihoods={name: [weights]}))) is None:
        return {}
    return {each: beliefs.outcomes[inference.rows[each], 0] for each in indicators}


def _likelihoods(model: CompiledModel, question: Question, name: str) -> dict[str, Floats]:
    """P(each indicator's result | the hypothesis is true), and given that it is not."""
    node = model.outline.nodes[name]
    true = _given(model, question, name, [node.positive])
    false = _given(model, question, name, set(node.states) - {node.positive})
    return {each: np.array([true[each], false[each]]) for each in true if each in false}


def _own_indicators(model: CompiledModel, question: Question, name: str) -> list[str]:
    """Those that the hypothesis makes more or less likely.

    Ruling out one member of an exclusion raises the others, but does not test them.
    """
    nodes = model.outline.nodes
    if (name_of_group := model.outline.group_of(name)) is None:
        rows = [_given(model, question, name, [state]) for state in nodes[name].states]
        own, others = rows[0], [each for each in rows[1:] if each]
        return [t for t in own if not all(_alike(own[t], each[t]) for each in others)]
    group = nodes[name_of_group]
    own = _given(model, question, group.id, [name])
    rest = [NONE] if NONE in group.states else [state for state in group.states if state != name]
    others = [each for state in rest if (each := _given(model, question, group.id, [state]))]
    return [t for t in own if not any(_alike(own[t], each[t]) for each in others)]


def _alike(one: Floats, other: Floats) -> bool:
    return bool(np.allclose(one, other, rtol=1e-9, atol=0))


def _untested(
    indicators: Mapping[str, Sequence[str]], tried: Collection[str], tests: Collection[str]
) -> Iterator[Remark]:
    for name, own in indicators.items() if tried else ():
        if name not in tried and not any(each in tried for each in own):
            could = [each for each in own if each in tests]
            text = (
                say("untested", node=name, tests=could) if could else say("untestable", node=name)
            )
            yield _remark("untested", text, hypothesis=name, indicators=could)


def _not_telling(
    model: CompiledModel, question: Question, indicators: Mapping[str, Sequence[str]]
) -> Iterator[Remark]:
    rivals, tests = model.outline.rivals, {test.id for test in question.tests}
    tables = {
        name: {t: table for t, table in _likelihoods(model, question, name).items() if t in tests}
        for name in {name for names in rivals for name in names}
    }
    pairs = {frozenset(pair): pair for names in rivals for pair in combinations(names, 2)}.values()
    for one, other in pairs:
        joined, ratios = model.part_of(one) is model.part_of(other), {}
        about_either = dict.fromkeys([*indicators[one], *indicators[other]])
        for test in [t for t in about_either if t in tables[one] and t in tables[other]]:
            a, b = tables[one][test], tables[other][test]
            # Separate rivals are each weighed against their own denial.
            top, bottom = (a[0], b[0]) if joined else (a[0] * b[1], b[0] * a[1])
            high, low = np.maximum(top, bottom), np.minimum(top, bottom)
            if (high <= TELLS_APART * low * (1 - 1e-12)).all():
                ratios[test] = float((high[low > 0] / low[low > 0]).max(initial=1))
        if ratios:
            factor = f"{max(ratios.values()):.3g}"
            text = say("not-telling", tests=ratios, one=one, other=other, factor=factor)
            yield _remark("not-telling", text, hypotheses=[one, other], ratios=ratios)
    for one, other in (each for pair in pairs for each in permutations(pair)):
        if unweighed := [test for test in tables[one] if test not in tables[other]]:
            text = say("unweighed", tests=unweighed, one=one, other=other)
            yield _remark("unweighed", text, hypotheses=[one, other], indicators=unweighed)


def _effort(
    model: CompiledModel, question: Question, tried: Collection[str], favoured: str | None
) -> Iterator[Remark]:
    """Each test's cost is shared among hypotheses by what it could tell of each at the start."""
    costs = {test.id: test.cost for test in question.tests}
    indicators = [name for name in model.outline.indicators if name in tried]
    spent = {name: costs.get(name, DEFAULT_COST) for name in indicators}
    if not (total := fsum(spent.values())):
        return
    main = list(dict(model.outline.claims))
    fresh = replace(
        pose(model.outline, {"hypothesis": main, "min_gain": 0}),
        tests=list(map(Test, spent)),
        priors=question.priors,
    )
    shares = dict.fromkeys(main, 0.0)
    for entry in Assessor(model, fresh).assess([]).ranking or ():
        if entry.score and entry.score > 0:
            for name, gain in (entry.scores or {main[0]: entry.score}).items():
                shares[name] += spent[entry.test] * (gain or 0) / entry.score / total
    subject = favoured or max(shares, key=shares.__getitem__)
    effort = {"share": min(1, round(shares[subject], 12)), "cost": total, "node": subject}
    text = (
        say("effort-on-favoured", **effort, count=len(main))
        if favoured
        else say("effort", **effort)
    )
    yield _remark("effort", text, spent=total, shares=shares)


def _overturners(
    model: CompiledModel, question: Question, findings: Sequence[Finding], claim: Claim
) -> Iterator[Remark]:
    favoured, state = claim.hypothesis, claim.state
    assessment = Assessor(model, replace(question, hypotheses=[favoured], thresholds=())).assess(
        findings
    )
    now, worst = (assessment.posteriors or {})[favoured], []
    for entry in assessment.ranking or ():
        afters = {k: v.posterior[state] for k, v in entry.outcomes.items() if v.posterior}
        result = min(afters, key=afters.__getitem__)
        if afters[result] < now[state] * (1 - 1e-9):
            odds = {name: entry.outcomes[name].probability for name in afters}
            worst.append((afters[result], entry.test, result, odds))
    for after, test, result, odds in sorted(worst, key=lambda each: each[0])[:MOST_OVERTURNERS]:
        text = say(
            "could-overturn",
            **{"test": test, "result": result, "chance": chances(odds)[result]},
            **{"claim": [favoured, state], "before": chances(now)[state], "after": in_doubt(after)},
        )
        figures = {"indicator": test, "result": result, "probability": odds[result]}
        yield _remark("could-overturn", text, **figures, posterior=after)
    if not worst:
        yield _remark("cannot-overturn", say("cannot-overturn", claim=[favoured, state]))


def greatest_impacts(model: CompiledModel) -> list[Impact]:
    """For each indicator and each part that it is in, the greatest likelihood ratio and shift.

    Under any findings, the chance of a result is a weighted mean of its column of the table, so
    no likelihood ratio exceeds the column's largest entry over its smallest. A ratio r moves a
    probability furthest from the odds 1/sqrt(r). With one link to the hypothesis itself, that is
    reached; through a sub-hypothesis or a joint table it is an upper bound for those further off.
    """
    hypotheses, impacts = set(model.outline.hypotheses), []
    for part in model.parts:
        last_of_joint = {}
        for node in part.outline.nodes.values():
            last_of_joint.update(
                {name: node.id for name in (*node.parents, node.id) if name not in hypotheses}
            )
        for name, last in last_of_joint.items():
            parents = part.outline.nodes[last].parents
            if not parents:
                continue
            ratio = _greatest_ratio(_given_the_rest(part, name, last, hypotheses))
            impacts.append(
                Impact(
                    indicator=name,
                    hypotheses=[parent for parent in parents if parent in hypotheses],
                    likelihood_ratio=ratio,
                    shift=1.0 if ratio is None else (sqrt(ratio) - 1) / (sqrt(ratio) + 1),
                    exact=len(parents) == 1,
                )
            )
    return sorted(impacts, key=lambda impact: -impact.shift)


def _given_the_rest(part: Part, name: str, last: str, hypotheses: set[str]) -> Floats:
    """The indicator's possible rows, given its hypotheses and the rest of its joint table."""
    axes = [*part.outline.nodes[last].parents, last]
    joint = part.table(last)
    for member in axes[:-1]:
        if member not in hypotheses:
            table = part.table(member)
            joint = joint * table.reshape(table.shape + (1,) * (joint.ndim - table.ndim))
    rows = np.moveaxis(joint, axes.index(name), -1).reshape(-1, joint.shape[axes.index(name)])
    totals = rows.sum(axis=1, keepdims=True)
    possible: Floats = rows[totals[:, 0] > 0] / totals[totals[:, 0] > 0]
    return possible


def _greatest_ratio(rows: Floats) -> float | None:
    """None if a result could rule a state out."""
    columns = [(max(column), min(column)) for column in rows.T.tolist() if any(column)]
    if any(high > low * 1e308 for high, low in columns):
        return None
    return float(max(high / low for high, low in columns))
