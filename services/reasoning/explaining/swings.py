"""What each entry of a table can do to the likelihood ratio, and to the posterior."""

from collections.abc import Sequence
from functools import cache
from math import inf, log
from typing import NamedTuple

import numpy as np

from services.reasoning.engine.network import Floats
from services.reasoning.explaining.lines import Chance, Lines, rows_of
from services.reasoning.explaining.logarithms import log_of, log_sums_of_others
from services.reasoning.findings import Evidence
from services.reasoning.model import Part
from services.reasoning.outline import Node
from services.reasoning.propositions import Propositions, states_of

# An entry is taken to be right to an order of magnitude, in its odds. A 0 states no order of
# magnitude, and often means only "never seen", so it may be as much as the second number.
PLAUSIBLE_FACTOR = 10
PLAUSIBLE_FOR_ZERO = 0.001
# Two numbers that differ by less than this share are the same but for rounding.
_ROUNDING = 1e-9


class Swings(NamedTuple):
    """For each entry: its plausible range, the log10 ratio's range over that, and the slope."""

    low: Floats
    high: Floats
    least: Floats
    greatest: Floats
    slope: Floats


class Swinger:
    def __init__(
        self, part: Part, hypothesis: Node, propositions: Propositions, evidence: Evidence
    ) -> None:
        @cache
        def joint(states: tuple[str, ...]) -> Chance:
            return Chance(part, hypothesis, states, evidence)

        self._part, self._hypothesis = part, hypothesis
        sides = [tuple(states_of(each)) for each in propositions]
        first = set(sides[0])
        self._first = joint(sides[0])
        self._not_first = joint(tuple(s for s in hypothesis.states if s not in first))
        self.tables = self._first.tables

        # A likelihood is a joint chance over a prior one. One state of a root needs no prior.
        self._likelihoods: list[tuple[Chance, Chance | None]] = []
        for states in sides:
            prior = Chance(part, hypothesis, states, Evidence())
            if prior.log == -inf and len(states) == 1 and not hypothesis.parents:
                flat = part.with_table(hypothesis.id, np.ones(len(hypothesis.states)))
                self._likelihoods.append((Chance(flat, hypothesis, states, evidence), None))
            else:
                self._likelihoods.append((joint(states), prior))
        above, below = (
            after.log - (before.log if before else 0) for after, before in self._likelihoods
        )
        # Infinite if one proposition is ruled out; NaN if both are, or if one has no likelihood.
        self.log10_ratio = (above - below) / log(10)

    def swings(self, name: str) -> Swings:
        ends = _plausible_log_odds(rows_of(self._part, name))
        lines: list[Lines] = []
        for after, before in self._likelihoods:
            is_fixed = before is None and name == self._hypothesis.id
            lines.append(Lines.flat(after.log) if is_fixed else after.lines(name))
            lines.append(before.lines(name) if before else Lines.flat(0))
        least, greatest = _extremes([[line.at(end) for end in ends] for line in lines])
        low, high = (np.exp(-np.logaddexp(0, -end)) for end in ends)
        return Swings(low, high, least / log(10), greatest / log(10), self._slopes(name))

    def _slopes(self, name: str) -> Floats:
        """Of the first proposition's posterior."""
        first, rest = self._first, self._not_first
        scale = 2 * np.logaddexp(first.log, rest.log)
        of_first, of_rest = first.lines(name), rest.lines(name)
        up = np.logaddexp(of_first.own + rest.log, of_rest.others + first.log) - scale
        down = np.logaddexp(of_first.others + rest.log, of_rest.own + first.log) - scale
        up, down = (np.exp(np.minimum(each, 700)) for each in (up, down))
        return np.where(np.abs(up - down) > _ROUNDING * up, up - down, 0.0)


def _plausible_log_odds(table: Floats) -> tuple[Floats, Floats]:
    logs = log_of(table)
    odds, reach = logs - log_sums_of_others(logs), log(PLAUSIBLE_FACTOR)
    edge = log(PLAUSIBLE_FOR_ZERO / (1 - PLAUSIBLE_FOR_ZERO))
    return np.where(odds == inf, -edge, odds - reach), np.where(odds == -inf, edge, odds + reach)


def _extremes(ends: Sequence[Sequence[Floats]]) -> tuple[Floats, Floats]:
    """The range of log((a / b) / (c / d)), from the logarithms of four lines at their two ends.

    An entry above the hypothesis moves b and d too, and then the ratio can turn between the ends.
    It does so where its derivative is 0, which is at the roots of a quadratic.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        (a0, a1), (b0, b1), (c0, c1), (d0, d1) = (
            [np.exp(end - np.maximum(*line)) for end in line] for line in ends
        )
        joints, priors = a1 * c0 - a0 * c1, b1 * d0 - b0 * d1
        # In u, the odds of the way from one end to the other, a line is in step with a0 + u * a1.
        square = joints * b1 * d1 - priors * a1 * c1
        linear = joints * (b0 * d1 + b1 * d0) - priors * (a0 * c1 + a1 * c0)
        constant = joints * b0 * d0 - priors * a0 * c0
        half = -(linear + np.copysign(np.sqrt(linear**2 - 4 * square * constant), linear)) / 2

        places = [[line[end] for line in ends] for end in (0, 1)]
        for root in (half / square, constant / half):
            log_u = np.where((root > 0) & (root < inf), np.log(root), -inf)
            places.append([np.logaddexp(start, log_u + end) for start, end in ends])
        ratios = np.array([(a - b) - (c - d) for a, b, c, d in places])
    return np.fmin.reduce(ratios), np.fmax.reduce(ratios)
