"""What each way of choosing tests spends to reach the same certainty, on seeded cases.

Every way meets the same worlds and costs, and a rising ladder of budgets. Its mean spend is read
off where its mean gain reaches a share of what all the tests together would give.
"""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from random import Random
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
from tabulate import tabulate

from tests import generated, subjects
from weighbridge.analysis.assessor import Assessor
from weighbridge.analysis.ranking import entropy
from weighbridge.analysis.situation import Situation
from weighbridge.analysis.trees import plan
from weighbridge.domain.findings import read_finding
from weighbridge.domain.settings import pose
from weighbridge.vocabulary import METHODS

WORLDS, COST_DRAWS, SHARE, MOST_LOOKS = 200, 5, 0.75, 10_000
World = Mapping[str, str]
Results = frozenset[tuple[str, str]]
# For a budget: the tests that would be done in a world.
Way = Callable[[float], Callable[[World], Sequence[str]]]


class Simulation:
    def __init__(self, subject: subjects.Subject) -> None:
        self.subject, random = subject, Random(subject.name)
        self.worlds = [generated.sample(subject.model, random) for _ in range(WORLDS)]
        self._assessors = {
            each: Assessor(subject.model, self.question(method=each)) for each in METHODS
        }
        self.assessed = cache(self._assess)
        self.target = SHARE * fmean(self.gain(world, subject.tests) for world in self.worlds)

    def question(self, **settings: Any) -> Any:
        return pose(
            self.subject.model.outline,
            {"hypothesis": self.subject.hypothesis, "min_gain": 0, **settings},
        )

    def _assess(self, results: Results, method: str) -> tuple[float, dict[str, float | None]]:
        findings = [read_finding(self.subject.model.outline, *each) for each in results]
        found = self._assessors[method].assess(findings)
        doubt = entropy(list(found.posteriors[self.subject.hypothesis].values()))
        return doubt, {entry.test: entry.score for entry in found.ranking}

    def gain(self, world: World, tests: Sequence[str]) -> float:
        before, after = (
            self.assessed(_results(world, each), METHODS[0])[0] for each in ((), tests)
        )
        return before - after

    def ways(self, costs: Mapping[str, float]) -> dict[str, Way]:
        def ranked(method: str, world: World, done: Sequence[str]) -> list[str]:
            return list(self.assessed(_results(world, done), method)[1])

        def per_cost(world: World, done: Sequence[str]) -> list[str]:
            gains = self.assessed(_results(world, done), METHODS[0])[1]
            return sorted(gains, key=lambda test: -(gains[test] or 0) / costs[test])

        def shuffled(world: World, done: Sequence[str]) -> list[str]:
            order = Random(repr(sorted(world.items()))).sample(list(costs), len(costs))
            return [test for test in order if test not in done]

        def one_at_a_time(
            order: Callable[[World, Sequence[str]], list[str]], budget: float, world: World
        ) -> list[str]:
            done: list[str] = []
            while test := next(
                (each for each in order(world, done) if costs[each] <= budget), None
            ):
                done.append(test)
                budget -= costs[test]
            return done

        def planned(budget: float) -> Callable[[World], Sequence[str]]:
            question = self.question(
                tests=[{"id": test, "cost": cost} for test, cost in costs.items()]
            )
            found = plan(
                Situation(self.subject.model, question, []), budget, None, most_looks=MOST_LOOKS
            )
            return partial(_follow, found.tree)

        orders = {
            **{method: partial(ranked, method) for method in METHODS},
            "gain per cost": per_cost,
            "random": shuffled,
        }
        return {"plan": planned} | {
            name: partial(partial, one_at_a_time, order) for name, order in orders.items()
        }

    def spend(self, way: Way, costs: Mapping[str, float]) -> float:
        budget, spent, gained = 1.0, [0.0], [0.0]
        while gained[-1] < self.target:
            budget *= 1.25
            paths = list(map(way(budget), self.worlds))
            spent.append(fmean(sum(costs[test] for test in path) for path in paths))
            gained.append(fmean(map(self.gain, self.worlds, paths)))
        return float(np.interp(self.target, gained[-2:], spent[-2:]))


def _results(world: World, tests: Sequence[str]) -> Results:
    return frozenset((test, world[test]) for test in tests)


def _follow(tree: Any, world: World) -> list[str]:
    return [tree.test, *_follow(tree.outcomes[world[tree.test]], world)] if tree else []


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        chosen = [
            subjects.load(subjects.generate(Path(directory), *size)) for size in ((3, 12), (8, 24))
        ]
        chosen += subjects.every(Path(directory), ["alarm", "win95pts", "andes", "pathfinder"])
    if subjects.SHARED.is_dir():
        chosen.insert(0, subjects.load(subjects.SHARED / "models/file-sharing.json"))
    rows = []
    for subject in chosen:
        simulation, spends = Simulation(subject), dict[str, list[float]]()
        for draw in range(COST_DRAWS):
            random = Random(f"{subject.name}-{draw}")
            costs = {test: 10 ** random.random() for test in subject.tests}
            for name, way in simulation.ways(costs).items():
                spends.setdefault(name, []).append(simulation.spend(way, costs))
        ratio = geometric_mean(
            a / b for a, b in zip(spends["plan"], spends[METHODS[0]], strict=True)
        )
        rows.append(
            [
                subject.name,
                str(len(subject.tests)),
                *(f"{fmean(each):.1f}" for each in spends.values()),
                f"{ratio:.2f}",
            ]
        )
    print(tabulate(rows, ["Model", "Tests", *spends, "Ratio"], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
