"""What each entry of a table can do to the likelihood ratio, and to the posterior.

Any chance is linear in one entry, if the rest of the entry's row is rescaled to match (evenly, if
the entry was 1). So one differentiation pass gives that chance, exactly, at any value of any entry.
Chances are natural logarithms here, and are only ever added, so that none underflows and a small
one is never lost beside a large one.
"""

from collections.abc import Sequence
from functools import cache
from math import inf, log
from typing import NamedTuple

import numpy as np

from weighbridge.analysis.inference import log_slopes_in
from weighbridge.domain.findings import Evidence
from weighbridge.domain.model import Part
from weighbridge.domain.outline import Node
from weighbridge.domain.settings import Propositions, states_of
from weighbridge.engine.network import Floats


def log_of(chances: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(chances)


def log_sum(logs: Floats) -> float:
    return float(np.logaddexp.reduce(logs, axis=None, initial=-np.inf))


def log_sums_of_others(logs: Floats) -> Floats:
    """For each entry, the sum of the others along the last axis.

    It adds those before to those after. Taking the entry from the total would lose a small rest.
    """
    before, after = np.full_like(logs, -np.inf), np.full_like(logs, -np.inf)
    before[..., 1:] = np.logaddexp.accumulate(logs[..., :-1], axis=-1)
    after[..., :-1] = np.logaddexp.accumulate(logs[..., :0:-1], axis=-1)[..., ::-1]
    return np.logaddexp(before, after)


class Lines(NamedTuple):
    """For each entry of a table, the chance at a value x: fixed + x * own + (1 - x) * others."""

    fixed: Floats
    own: Floats
    others: Floats

    @classmethod
    def flat(cls, log_chance: float) -> "Lines":
        return cls(np.array(log_chance), np.array(-np.inf), np.array(-np.inf))

    def at(self, log_odds: Floats) -> Floats:
        log_x, log_rest = -np.logaddexp(0, -log_odds), -np.logaddexp(0, log_odds)
        moving = np.logaddexp(log_x + self.own, log_rest + self.others)
        return np.logaddexp(self.fixed, moving)


class Chance:
    """The chance of some findings, and of the hypothesis being in one of some states."""

    def __init__(
        self, part: Part, hypothesis: Node, states: Sequence[str], evidence: Evidence
    ) -> None:
        chosen = set(states)
        runs = [
            *evidence.likelihoods.get(hypothesis.id, ()),
            [float(state in chosen) for state in hypothesis.states],
        ]
        supposed = Evidence(evidence.states, {**evidence.likelihoods, hypothesis.id: runs})
        names = list(part.outline.nodes)
        self._part = part
        self._slopes = {names[at]: each for at, each in log_slopes_in(part, supposed).items()}
        self.log = log_sum(log_of(part.table(hypothesis.id)) + self._slopes[hypothesis.id])

    @property
    def tables(self) -> Sequence[str]:
        """The nodes whose tables may bear on it."""
        return list(self._slopes)

    def lines(self, name: str) -> Lines:
        if name not in self._slopes:
            return Lines.flat(self.log)
        table = log_of(self._part.rows(name))
        slopes = self._slopes[name].reshape(table.shape)
        terms = table + slopes
        fixed = log_sums_of_others(np.logaddexp.reduce(terms, axis=1))[:, None]
        rest = log_sums_of_others(table)
        others = log_sums_of_others(slopes) - np.log(table.shape[1] - 1)
        np.subtract(log_sums_of_others(terms), rest, out=others, where=rest > -np.inf)
        return Lines(fixed, slopes, others)


def moved(table: Floats, row: int, column: int, value: float) -> Floats:
    rows: Floats = table.reshape(-1, table.shape[-1]).copy()
    rows[row, column] = 0
    if not rows[row].any():
        rows[row] = np.arange(rows.shape[1]) != column
    rows[row] *= (1 - value) / rows[row].sum()
    rows[row, column] = value
    return rows.reshape(table.shape)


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
        ends = _plausible_log_odds(self._part.rows(name))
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
