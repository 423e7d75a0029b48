"""Comparing gains and scores. Every tolerance is relative: near certainty, all of them are tiny."""

from collections.abc import Collection, Iterable, Sequence
from math import inf, log, log1p

from services.reasoning.outline import FREE

TIE = 1e-9
# Below this share of the uncertainty, or of the gains compared, a difference is rounding.
ROUNDING = 1e-14
# The engine's gains are floats, which cannot resolve a share of an uncertainty smaller than this.
LEAST_UNCERTAINTY = 1e-285


def entropy(posterior: Collection[float]) -> float:
    """In the hypothesis's own base, so that it runs from 0 to 1."""
    *rest, top = sorted(posterior)
    # The largest may have rounded to 1, so its logarithm is taken from the others.
    return -(top * log1p(-sum(rest)) + sum([p * log(p) for p in rest if p])) / log(len(posterior))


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
