"""The order of tests if every result is as assumed, with the published stopping rules."""

from dataclasses import replace
from typing import Any

from services.reasoning.findings import Evidence
from services.reasoning.gains import uncertainty
from services.reasoning.planning.setting import Setting
from services.reasoning.progress import Progress, unwatched
from services.reasoning.ranking import by_score, score_tests

SMALL_STEP = 0.01


def sequence(setting: Setting, assume: str, progress: Progress = unwatched) -> dict[str, Any]:
    """`assume` is `positive` or `negative`. Every open test is listed, whatever the limits."""
    outlook, question, nodes = setting.outlook, setting.question, setting.model.outline.nodes
    left, results = {test.id: test for test in setting.available.open}, dict[str, str]()
    steps: list[dict[str, Any]] = []
    beliefs = outlook.look(results)
    start = setting.by_state(beliefs[0].posterior.tolist())
    while left:
        progress(len(steps) / (len(steps) + len(left)))
        evidence: Evidence = replace(setting.evidence, states=setting.evidence.states | results)
        entries = score_tests(setting.survey, question, evidence, beliefs, list(left.values()))
        doubt = uncertainty(each.posterior.tolist() for each in beliefs)
        best = by_score(question, doubt, list(entries.values()))[0]
        test = left.pop(best["test"]).id
        result = getattr(nodes[test], assume)
        if result in dict(outlook.outcomes(beliefs, test)):
            results[test] = result
            beliefs = outlook.look(results)
        posterior = setting.by_state(beliefs[0].posterior.tolist())
        steps.append(
            {
                "test": test,
                "score": best["score"],
                "result": results.get(test),
                "posterior": posterior,
            }
        )

    positive = setting.hypothesis.positive
    path = (
        [each[positive] for each in (start, *(step["posterior"] for step in steps))]
        if positive
        else []
    )
    # With a result that could not be assumed, the last step is not "every test positive".
    is_whole = all(step["result"] or not getattr(nodes[step["test"]], assume) for step in steps)
    ceiling = path[-1] if path and is_whole else None
    return {
        **setting.heading,
        **{"method": question.method, "assume": assume, "steps": steps, "ceiling": ceiling},
        "stop_after": _stop_after(
            path, ceiling, question.method, 1 if assume == "positive" else -1
        ),
    }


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
