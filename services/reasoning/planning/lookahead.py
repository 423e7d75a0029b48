"""What one hypothesis would look like after results that are not in yet."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from random import Random
from typing import NamedTuple

import numpy as np

from services.errors import InputError
from services.reasoning.engine.network import Floats
from services.reasoning.engine.propagator import Beliefs
from services.reasoning.findings import Evidence
from services.reasoning.survey import Survey, View

Results = Mapping[str, str]
# Smaller gains than this are rounding.
NOTHING = 1e-14
# What a search spends in Python around each look, and for each test in it, in nanoseconds.
_OVERHEAD, _OVERHEAD_PER_TEST = 15_000, 100


class World(NamedTuple):
    probability: float
    results: Results
    beliefs: Beliefs


class Lookahead:
    def __init__(self, survey: Survey, view: View, evidence: Evidence) -> None:
        self.view, self._nodes = view, survey.model.outline.nodes
        self._evidence = survey.evidence_for(view, evidence)
        self.index = {name: at for at, name in enumerate(view.targets)}
        self.looks = 0

    def looks_in(self, seconds: float) -> int:
        """From sizes, not from a clock, so that the same question always gets the same answer."""
        each = self.view.inference.nanoseconds + _OVERHEAD + _OVERHEAD_PER_TEST * len(self.index)
        return int(seconds * 1e9 / each)

    def look(self, results: Results) -> Beliefs:
        """The results must be possible. Any for a test in another part changes nothing here."""
        self.looks += 1
        known = {name: state for name, state in results.items() if name in self.index}
        supposed = Evidence(
            self._evidence.states | known, self._evidence.likelihoods, self._evidence.clashes
        )
        beliefs = self.view.inference.beliefs(supposed)
        if beliefs is None:
            raise InputError("The findings conflict. Resolve that first.")
        return beliefs

    def bears_on(self, test: str) -> bool:
        """False if no findings could ever join the test to the hypothesis."""
        return test in self.index and self.view.inference.joined[self.index[test]]

    def gain(self, gains: Sequence[float], test: str) -> float:
        return gains[self.index[test]] if test in self.index else 0.0

    def outcomes(self, beliefs: Beliefs, test: str) -> list[tuple[str, float]]:
        """The possible results and their chances. Those of a test in another part do not matter."""
        states = self._nodes[test].states
        if test not in self.index:
            return [(state, 1 / len(states)) for state in states]
        chances = beliefs.outcomes[self.view.inference.rows[test], 0].tolist()
        return [
            (state, chance) for state, chance in zip(states, chances, strict=True) if chance > 0
        ]

    def combinations(self, tests: Iterable[str]) -> int:
        return prod(len(self._nodes[test].states) for test in tests)


class Prospect(NamedTuple):
    """Every way that some tests could come out; or, if not `exact`, a seeded sample of them."""

    worlds: Sequence[World]
    exact: bool = True

    @classmethod
    def of(cls, ahead: Lookahead, tests: Iterable[str], most: int) -> "Prospect":
        prospect = cls([World(1.0, {}, ahead.look({}))])
        for test in filter(ahead.bears_on, tests):
            prospect = prospect.with_test(ahead, test, most)
        return prospect

    def with_test(self, ahead: Lookahead, test: str, most: int) -> "Prospect":
        branches = [
            (world.probability * chance, world.results, state)
            for world in self.worlds
            for state, chance in ahead.outcomes(world.beliefs, test)
        ]
        exact = len(branches) <= most
        if not exact:  # One draw from each of `most` equal slices varies less than free draws.
            edges, random = np.cumsum([branch[0] for branch in branches]), Random(test)
            points = np.array([slot + random.random() for slot in range(most)])
            draws = np.searchsorted(edges, points / most * edges[-1])
            chosen, counts = np.unique(draws.clip(max=len(branches) - 1), return_counts=True)
            branches = [
                (n / most, *branches[at][1:])
                for at, n in zip(chosen.tolist(), counts.tolist(), strict=True)
            ]
        worlds = [(chance, {**results, test: state}) for chance, results, state in branches]
        return Prospect(
            [World(p, results, ahead.look(results)) for p, results in worlds], self.exact and exact
        )

    def gains(self) -> Floats:
        """What each target would add, once these tests' results are known."""
        chances = np.array([world.probability for world in self.worlds])
        mean: Floats = chances @ np.array([world.beliefs.gains for world in self.worlds])
        return mean
