"""Which hypothesis leads."""

from collections.abc import Mapping, Sequence
from math import isclose

from services.reasoning.outline import Outline


def claims(outline: Outline) -> list[tuple[str, str]]:
    """Each state in which one of a framework's main hypotheses asserts something.

    An exclusion's members speak for it.
    """
    nodes, found = outline.nodes, []
    groups = set(map(outline.group_of, outline.hypotheses))
    indicators = set(outline.indicators)
    for node in (nodes[name] for name in outline.hypotheses):
        if node.id not in groups and node.id not in indicators:
            states: Sequence[str] = [node.positive] if node.positive else node.states
            found += [(node.id, state) for state in states]
    return found


def leaders(
    outline: Outline, posteriors: Mapping[str, Mapping[str, float]]
) -> list[tuple[str, str]]:
    """A framework's most probable claims, or the most probable states of a network's hypothesis."""
    first = next(iter(posteriors))
    candidates = claims(outline) or [(first, state) for state in posteriors[first]]
    doubts = {name: _doubts(posteriors[name]) for name in dict(candidates)}
    # Two near-certainties may both round to 1. What is left to their rivals tells them apart.
    figures = {(n, state): (posteriors[n][state], -doubts[n][state]) for n, state in candidates}
    best = max(figures.values(), key=lambda own: own[::-1])
    return [claim for claim, own in figures.items() if all(map(isclose, own, best))]


def _doubts(posterior: Mapping[str, float]) -> dict[str, float]:
    top = max(posterior, key=posterior.__getitem__)
    rest = sum(chance for state, chance in posterior.items() if state != top)
    return {state: rest if state == top else 1 - chance for state, chance in posterior.items()}
