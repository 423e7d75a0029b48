"""Test, wait or stop, and why."""

from collections.abc import Mapping, Sequence
from math import log
from typing import Any

from services.errors import listed, quoted
from services.reasoning.availability import Availability
from services.reasoning.question import Question, Threshold
from services.reasoning.thresholds import Standing

# Below this share of the uncertainty a gain is rounding, even if the case's `min_gain` is 0.
_ROUNDING = 1e-15


def entropy(posterior: Sequence[float]) -> float:
    """In the hypothesis's own base, so that it runs from 0 to 1."""
    return -sum([p * log(p) for p in posterior if p > 0]) / log(len(posterior))


def advise(
    question: Question,
    posteriors: Mapping[str, Mapping[str, float]],
    ranking: Sequence[Mapping[str, Any]],
    available: Availability,
    standings: Sequence[Standing],
) -> dict[str, Any]:
    if not any(standing.crossers for standing in standings):
        for threshold, _, reached, _ in standings:
            if reached and threshold.node in question.hypotheses:
                reason = (
                    f"The case is past {_name(threshold)}; no single result could bring it back."
                )
                return _advice("stop", reason)

    uncertainty = sum([entropy(list(posterior.values())) for posterior in posteriors.values()])
    floor = max(question.min_gain, _ROUNDING) * uncertainty
    too_dear = []
    for entry in ranking:
        test, gain = entry["test"], entry["information_gain"]
        crossed = [standing.threshold for standing in standings if test in standing.crossers]
        informs = gain > floor > 0
        if not informs and not crossed:
            continue
        if entry["cost"] > available.budget_left:
            too_dear.append(test)
            continue
        reason = (
            f"{quoted(test)} is expected to remove {min(gain / uncertainty, 1) * 100:.3g}% of the "
            f"remaining uncertainty about {listed(question.hypotheses)}."
            if informs
            else f"A result of {quoted(test)} could cross {_name(crossed[0])}."
        )
        if too_dear:
            reason += f" The budget left does not cover {listed(too_dear)}."
        return _advice("test", reason, test)

    if too_dear:
        reason = f"The budget left covers none of the tests worth doing: {listed(too_dear)}."
    elif not ranking:
        reason = "No test is open."
    elif uncertainty == 0:
        reason = f"Under this model, the state of {listed(question.hypotheses)} is certain."
    else:
        reason = (
            f"No single open test is expected to remove more than {question.min_gain * 100:g}% of "
            f"the remaining uncertainty{', or could cross a threshold' if standings else ''}."
        )
    if available.ordered:
        return _advice("wait", f"Results are awaited for {listed(available.ordered)}. {reason}")
    return _advice("stop", reason)


def advise_on_conflict(nodes: Sequence[str]) -> dict[str, Any]:
    reason = (
        f"Under this model, what was found for {listed(nodes)} is impossible"
        f"{' together' if len(nodes) > 1 else ''}. "
        "Retract or correct a finding, or revise the model."
    )
    return _advice("resolve", reason)


def _advice(action: str, reason: str, test: str | None = None) -> dict[str, Any]:
    return {"action": action, "test": test, "reason": reason}


def _name(threshold: Threshold) -> str:
    return f"its threshold of {threshold.probability} for {threshold.node}={threshold.state}"
