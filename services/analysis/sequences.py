"""The order of tests if every result is as assumed, with the published stopping rules."""

from dataclasses import replace
from typing import Literal

from weighbridge.analysis.ranking import by_score, score_tests, uncertainty
from weighbridge.analysis.situation import Situation
from weighbridge.domain.findings import Evidence
from weighbridge.domain.operations import Progress, unwatched
from weighbridge.domain.plans import SequenceStep, TestSequence

SMALL_STEP = 0.01


def sequence(
    situation: Situation, assume: Literal["positive", "negative"], progress: Progress = unwatched
) -> TestSequence:
    """Every open test is listed, whatever the limits."""
    outlook, question, nodes = situation.outlook, situation.question, situation.model.outline.nodes
    left, results = {test.id: test for test in situation.available.open}, dict[str, str]()
    steps: list[SequenceStep] = []
    beliefs = outlook.look(results)
    start = situation.by_state(beliefs[0].posterior.tolist())
    while left:
        progress(len(steps) / (len(steps) + len(left)))
        evidence: Evidence = replace(situation.evidence, states=situation.evidence.states | results)
        entries = score_tests(situation.reasoner, question, evidence, beliefs, list(left.values()))
        doubt = uncertainty(each.posterior.tolist() for each in beliefs)
        best = by_score(question, doubt, list(entries.values()))[0]
        test = left.pop(best.test).id
        result = getattr(nodes[test], assume)
        if result in dict(outlook.outcomes(beliefs, test)):
            results[test] = result
            beliefs = outlook.look(results)
        posterior = situation.by_state(beliefs[0].posterior.tolist())
        steps.append(SequenceStep(test, best.score, results.get(test), posterior))
    positive = situation.hypothesis.positive
    path = (
        [each[positive] for each in (start, *(step.posterior for step in steps))]
        if positive
        else []
    )
    # With a result that could not be assumed, the last step is not "every test positive".
    is_whole = all(step.result or not getattr(nodes[step.test], assume) for step in steps)
    ceiling = path[-1] if path and is_whole else None
    return TestSequence(
        hypothesis=situation.question.hypothesis,
        hypotheses=situation.question.several,
        method=question.method,
        assume=assume,
        steps=steps,
        ceiling=ceiling,
        stop_after=_stop_after(path, ceiling, question.method, 1 if assume == "positive" else -1),
    )


def _stop_after(
    path: list[float], ceiling: float | None, method: str, direction: int
) -> int | None:
    for step in range(1, len(path)):
        if method == "information-gain":
            if (path[step] - path[step - 1]) * direction < SMALL_STEP:
                return step
        elif ceiling is not None and abs(ceiling - path[step]) <= SMALL_STEP:
            return step
    return None
