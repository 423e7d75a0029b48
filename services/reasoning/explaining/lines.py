"""Any chance is linear in one table entry, if the rest of the entry's row is rescaled to match.

So one differentiation pass gives that chance, exactly, at any value of any entry. The rest of the
row is rescaled evenly if the entry was 1. Chances are natural logarithms here, and are only ever
added, so that a small one is never lost beside a large one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from services.reasoning.engine.network import Floats
from services.reasoning.explaining.logarithms import log_of, log_sum, log_sums_of_others
from services.reasoning.findings import Evidence
from services.reasoning.inference import log_slopes_in
from services.reasoning.model import Part
from services.reasoning.outline import Node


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
        table = log_of(rows_of(self._part, name))
        slopes = self._slopes[name].reshape(table.shape)
        terms = table + slopes
        fixed = log_sums_of_others(np.logaddexp.reduce(terms, axis=1))[:, None]
        rest = log_sums_of_others(table)
        others = log_sums_of_others(slopes) - np.log(table.shape[1] - 1)
        np.subtract(log_sums_of_others(terms), rest, out=others, where=rest > -np.inf)
        return Lines(fixed, slopes, others)


def rows_of(part: Part, name: str) -> Floats:
    table = part.table(name)
    return table.reshape(-1, table.shape[-1])


def moved(table: Floats, row: int, column: int, value: float) -> Floats:
    rows: Floats = table.reshape(-1, table.shape[-1]).copy()
    rows[row, column] = 0
    if not rows[row].any():
        rows[row] = np.arange(rows.shape[1]) != column
    rows[row] *= (1 - value) / rows[row].sum()
    rows[row, column] = value
    return rows.reshape(table.shape)
