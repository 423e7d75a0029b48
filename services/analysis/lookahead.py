"""What hypotheses would look like after results that are not in yet."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from random import Random
from typing import NamedTuple

import numpy as np

from weighbridge.analysis.inference import Reasoner, View
from weighbridge.domain.assessment import RankedTest
from weighbridge.domain.findings import Evidence
from weighbridge.domain.limits import Availability
from weighbridge.engine.network import Floats
from weighbridge.engine.propagator import Beliefs
from weighbridge.errors import InputError

Results = Mapping[str, str]
# How many numbers the worlds of one prospect may hold: about 100 MB.
_MOST_NUMBERS = 12_000_000
# What a search spends in Python around each look, and for each test in it, in nanoseconds.
_OVERHEAD, _OVERHEAD_PER_TEST = 15_000, 100
# What the engine spends on each of the numbers that a look gives.
_PER_NUMBER = 5


class World(NamedTuple):
    probability: float
    results: Results
    beliefs: Beliefs


class Lookahead:
    """For one hypothesis."""

    def __init__(self, reasoner: Reasoner, view: View, evidence: Evidence) -> None:
        self.view, self._nodes = view, reasoner.model.outline.nodes
        self._evidence = reasoner.evidence_for(view, evidence)
        self.index = {name: at for at, name in enumerate(view.targets)}
        self.looks = 0
        outcomes = sum([len(self._nodes[name].states) for name in view.targets])
        numbers = (outcomes + 2) * (len(self._nodes[str(view.hypothesis)].states) + 1)
        self.most_worlds = max(1, _MOST_NUMBERS // numbers)
        # From sizes, not from a clock, so that the same question always gets the same answer.
        self.nanoseconds = (
            view.inference.nanoseconds
            + _OVERHEAD
            + _OVERHEAD_PER_TEST * len(self.index)
            + _PER_NUMBER * numbers
        )

    def looks_in(self, seconds: float) -> int:
        return int(seconds * 1e9 / self.nanoseconds)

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
        """The possible results of a test in this part, and their chances."""
        chances = beliefs.outcomes[self.view.inference.rows[test], 0].tolist()
        states = self._nodes[test].states
        return [(state, p) for state, p in zip(states, chances, strict=True) if p > 0]

    def combinations(self, tests: Iterable[str]) -> int:
        return prod(len(self._nodes[test].states) for test in tests)


def lookaheads(reasoner: Reasoner, evidence: Evidence) -> list[Lookahead]:
    return [Lookahead(reasoner, view, evidence) for view in reasoner.views if view.hypothesis]


class Outlook:
    """For all of a case's hypotheses. As in the ranking, a test's gain is the sum of theirs."""

    def __init__(self, reasoner: Reasoner, evidence: Evidence) -> None:
        self.views, self._nodes = lookaheads(reasoner, evidence), reasoner.model.outline.nodes
        targets = dict.fromkeys(name for ahead in self.views for name in ahead.index)
        self.index = {name: at for at, name in enumerate(targets)}
        self._places = [np.array([self.index[t] for t in each.index], int) for each in self.views]
        self.looks = 0

    def looks_in(self, seconds: float) -> int:
        return int(seconds * 1e9 / sum(ahead.nanoseconds for ahead in self.views))

    def look(self, results: Results) -> list[Beliefs]:
        self.looks += 1
        return [ahead.look(results) for ahead in self.views]

    def bears_on(self, test: str) -> bool:
        return any(ahead.bears_on(test) for ahead in self.views)

    def total(self, gains: Sequence[Floats]) -> Floats:
        """From each view's gains, those of every test in `index`."""
        if len(gains) == 1:
            return gains[0]
        total = np.zeros(len(self.index))
        for places, each in zip(self._places, gains, strict=True):
            total[places] += each
        return total

    def gain(self, gains: Sequence[float], test: str) -> float:
        return gains[self.index[test]] if test in self.index else 0.0

    def outcomes(self, beliefs: Sequence[Beliefs], test: str) -> list[tuple[str, float]]:
        """The results that no hypothesis rules out. Where they differ, chances are their mean.

        A test that is linked to none of them only paves the way, so its results do not matter.
        """
        each = [
            ahead.outcomes(seen, test)
            for ahead, seen in zip(self.views, beliefs, strict=True)
            if test in ahead.index
        ]
        if len(each) == 1:
            return each[0]
        chances = list(map(dict, each))
        weights = {
            state: sum(each[state] for each in chances) if chances else 1.0
            for state in self._nodes[test].states
            if all(state in each for each in chances)
        }
        total = sum(weights.values())
        return [(state, weight / total) for state, weight in weights.items()]

    def combinations(self, tests: Iterable[str]) -> int:
        return self.views[0].combinations(tests)


class Prospect(NamedTuple):
    """Every way that some tests could come out; or, if not `exact`, a seeded sample of them.

    `gains` has what each target would add, once those tests' results are known.
    """

    worlds: Sequence[World]
    gains: Floats
    exact: bool = True

    @classmethod
    def of(cls, ahead: Lookahead, tests: Iterable[str], most: int) -> "Prospect":
        beliefs = ahead.look({})
        prospect = cls([World(1.0, {}, beliefs)], beliefs.gains)
        for test in tests:
            prospect = prospect.with_test(ahead, test, most)
        return prospect

    def with_test(self, ahead: Lookahead, test: str, most: int) -> "Prospect":
        if not ahead.bears_on(test):
            return self
        most = min(most, ahead.most_worlds)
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
        supposed = [(chance, {**results, test: state}) for chance, results, state in branches]
        worlds = [World(chance, results, ahead.look(results)) for chance, results in supposed]
        chances = np.array([world.probability for world in worlds])
        gains = chances @ np.array([world.beliefs.gains for world in worlds])
        return Prospect(worlds, gains, self.exact and exact)


# For each of the short searches that run within an assessment.
SECONDS = 0.1
LEAST_LOOKS = 27
MOST_COMBINATIONS = 2_187


def allowance(ahead: Lookahead) -> int:
    return max(LEAST_LOOKS, ahead.looks_in(SECONDS))


def add_marginal_scores(
    views: Sequence[Lookahead], available: Availability, ranking: Sequence[RankedTest]
) -> bool:
    """Give each test its information gain beyond the ordered tests. Return whether it is exact."""
    exact = True
    for ahead in views:
        ordered = list(filter(ahead.bears_on, available.ordered))
        most = min(MOST_COMBINATIONS, allowance(ahead))
        if ahead.combinations(ordered) > most:  # A sample is redrawn for each ordered test.
            most = max(LEAST_LOOKS, most // len(ordered))
        prospect = Prospect.of(ahead, ordered, most)
        gains, exact = prospect.gains.tolist(), exact and prospect.exact
        for entry in ranking:
            entry.marginal_score = (entry.marginal_score or 0.0) + ahead.gain(gains, entry.test)
    return exact


class PairSearch(NamedTuple):
    pair: tuple[str, str] | None
    gain: float
    complete: bool


def telling_pair(
    views: Sequence[Lookahead], available: Availability, tests: Sequence[str], floor: float
) -> PairSearch:
    """The best partner for the first of `tests` that has one with which it gains over `floor`."""
    starts = {ahead: Prospect.of(ahead, (), 1) for ahead in views}
    tests = [t for t in tests if any(a.bears_on(t) for a in views) and available.can_start(t)]
    first_look = [ahead.looks for ahead in views]
    for place, first in enumerate(tests[:-1], 1):
        if any(
            a.looks - before >= allowance(a) // len(views) > 0
            for a, before in zip(views, first_look, strict=True)
        ):
            return PairSearch(None, 0.0, complete=False)
        together = dict.fromkeys(tests[place:], 0.0)
        for ahead, start in starts.items():
            alone = ahead.gain(start.gains.tolist(), first)
            gains = start.with_test(ahead, first, MOST_COMBINATIONS).gains.tolist()
            for second in together:
                together[second] += alone + ahead.gain(gains, second)
        for second in sorted(
            (t for t in together if together[t] > floor), key=lambda t: -together[t]
        ):
            if available.leaves_room(available.routes.reach(first), second):
                return PairSearch((first, second), float(together[second]), complete=True)
    return PairSearch(None, 0.0, complete=True)
