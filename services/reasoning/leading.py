"""Which hypothesis leads."""

from collections.abc import Mapping, Sequence
from math import isclose

from services.reasoning.outline import Outline


def claims(outline: Outline) -> list[tuple[str, str]]:
    """Each state in which one of a framework's main hypotheses asserts something.

    An exclusion's members speak for it.
    """
    nodes, found = outline.nodes, []
    groups = {
        parent
        for name in outline.hypotheses
        for parent in nodes[name].parents
        if name in nodes[parent].states
    }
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
    best = max(posteriors[name][state] for name, state in candidates)
    return [(name, state) for name, state in candidates if isclose(posteriors[name][state], best)]
