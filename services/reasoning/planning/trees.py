"""An adaptive plan: the decision tree with the greatest expected gain, within the limits."""

import heapq
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from math import inf
from typing import Any

import numpy as np

from services.reasoning.engine.network import Floats
from services.reasoning.engine.propagator import Beliefs
from services.reasoning.limits import MARGIN, Used
from services.reasoning.outline import FREE
from services.reasoning.planning.lookahead import NOTHING, Results
from services.reasoning.planning.setting import Setting, fits_exactly, fitting
from services.reasoning.progress import Progress, unwatched
from services.reasoning.ranking import best_first

MOST_STEPS_IN_A_TREE = 50_000
LONGEST_PATH = 60
Options = Sequence[tuple[str, Used]]


@dataclass(slots=True)
class Step:
    """`gain` and `cost` are expected, for this test and all that follow."""

    test: str
    gain: float
    cost: float
    outcomes: dict[str, tuple[float, "Step | None"]] = field(default_factory=dict)


class _OutOfLooksError(Exception):
    pass


def plan(
    setting: Setting,
    budget: float | None,
    deadline: float | None,
    progress: Progress = unwatched,
    most_looks: int | None = None,
) -> dict[str, Any]:
    search = _Search(setting, budget, deadline, progress, most_looks or setting.most_looks)
    best, optimal, truncated = search.run()
    return {
        "hypothesis": setting.hypothesis.id,
        "expected_gain": best.gain if best else 0.0,
        "expected_cost": best.cost if best else 0.0,
        "optimal": optimal,
        "truncated": truncated,
        "tree": search.describe(best),
    }


def _better(one: Step | None, other: Step | None) -> Step | None:
    """Of equal gains, the cheaper; so a test that adds nothing is never in a plan."""
    lead = (other.gain if other else 0) - (one.gain if one else 0)
    cheaper = one is not None and (other.cost if other else 0) < one.cost - NOTHING
    return other if lead > NOTHING or (lead >= -NOTHING and cheaper) else one


class _Search:
    def __init__(
        self,
        setting: Setting,
        budget: float | None,
        deadline: float | None,
        progress: Progress,
        most_looks: int,
    ) -> None:
        self._setting, self._ahead, available = setting, setting.ahead, setting.available
        self._progress, self._most_looks, self._first_look = (
            progress,
            most_looks,
            setting.ahead.looks,
        )
        limits = available.within(budget, deadline)
        # An ordered test is paid for, and its sample taken. The plan may still wait for its result.
        self._ordered = set(available.ordered)
        paid = {
            name: limits.tests[name]._replace(cost=0, samples={}, requires=())
            for name in self._ordered
        }
        self._limits = limits = replace(
            limits,
            tests={**limits.tests, **paid},
            rivals={name: rivals for name, rivals in limits.rivals.items() if name not in paid},
            closed=set(limits.closed) - self._ordered,
            budget=max(limits.budget, available.used.cost),
        )
        candidates = [*available.ordered, *(test.id for test in available.open)]
        self._start = available.used._replace(tests=available.used.tests - set(candidates))
        useful = {
            step
            for name in filter(self._ahead.bears_on, candidates)
            for step in limits.route(self._start, name)
        }
        self._tests = [name for name in candidates if name in useful]
        self._known_options: dict[frozenset[str], Options] = {}
        self._known_to_go_on: dict[frozenset[str], bool] = {}
        self._cheapest = min((limits.tests[name].cost for name in self._tests), default=0.0)
        self._quickest = min((limits.tests[name].turnaround for name in self._tests), default=0.0)
        self._goals = [name for name in self._tests if name in self._ahead.index]
        self._places = np.array([self._ahead.index[name] for name in self._goals], dtype=int)
        self._costs = np.array([max(limits.tests[name].cost, FREE) for name in self._goals])

    def run(self) -> tuple[Step | None, bool, bool]:
        """Return the best plan found, whether it is optimal, and whether it was cut short."""
        if looks := fits_exactly(self._ahead, self._start, self._larger, self._most_looks):
            self._most_looks = looks
            return self._solve({}, self._start, None, {}, inf), True, False

        greedy = [self._greedy(per_cost=per_cost) for per_cost in (False, True)]
        best, truncated = greedy[_better(greedy[0][0], greedy[1][0]) is not greedy[0][0]]
        most = self._ahead.looks + self._most_looks // 3
        with suppress(_OutOfLooksError):
            for width in range(1, len(self._tests) if not truncated else 0):
                best = _better(best, self._solve({}, self._start, width, {}, most))
        return best, False, truncated

    def _options(self, used: Used) -> Options:
        if used.tests not in self._known_options:
            self._known_options[used.tests] = fitting(self._limits, used, self._tests)
        return self._known_options[used.tests]

    def _has_room_for_two(self, used: Used) -> bool:
        limits = self._limits
        return (
            used.cost + 2 * self._cheapest <= limits.budget * MARGIN
            and used.time + 2 * self._quickest <= limits.deadline * MARGIN
        )

    def _larger(self, used: Used) -> list[Used]:
        options = self._options(used) if self._has_room_for_two(used) else ()
        return [after for _, after in options if self._goes_on(after)]

    def _shortlist(self, used: Used, gains: Floats, width: int | None) -> Options:
        if not self._has_room_for_two(used):
            names = self._preferred(used, gains, 1, per_cost=False)
        elif width is None:
            return self._options(used)
        else:
            picks = (self._preferred(used, gains, width, per_cost=each) for each in (False, True))
            names = list(dict.fromkeys(name for each in picks for name in each[:width]))
        return [(name, self._limits.add(used, name)) for name in names]

    def _goes_on(self, used: Used) -> bool:
        if used.tests not in self._known_to_go_on:
            is_short = len(used.tests) - len(self._start.tests) < LONGEST_PATH
            affordable = used.cost + self._cheapest <= self._limits.budget * MARGIN
            any_fits = affordable and any(
                fitting(self._limits, used, [name]) for name in self._tests
            )
            self._known_to_go_on[used.tests] = is_short and any_fits
        return self._known_to_go_on[used.tests]

    def _look(self, results: Results) -> Beliefs:
        if self._ahead.looks % 256 == 0:
            self._progress(min(0.99, (self._ahead.looks - self._first_look) / self._most_looks))
        return self._ahead.look(results)

    def _solve(
        self,
        results: Results,
        used: Used,
        width: int | None,
        solved: dict[frozenset[tuple[str, str]], Step | None],
        most: float,
    ) -> Step | None:
        """The order in which results came does not matter, so each set of them is solved once."""
        key = frozenset(results.items())
        if key in solved:
            return solved[key]
        if self._ahead.looks > most:
            raise _OutOfLooksError
        ahead, beliefs, best = self._ahead, self._look(results), None
        gains = beliefs.gains.tolist()
        for test, after in self._shortlist(used, beliefs.gains, width):
            gain, is_last = ahead.gain(gains, test), not self._goes_on(after)
            if is_last and gain < (best.gain if best else 0) - NOTHING:
                continue
            step = Step(test, gain, after.cost - used.cost)
            for state, chance in ahead.outcomes(beliefs, test):
                then = (
                    None
                    if is_last
                    else self._solve({**results, test: state}, after, width, solved, most)
                )
                _attach(step, state, chance, then)
            best = _better(best, step)
        solved[key] = best
        return best

    def _preferred(self, used: Used, gains: Floats, width: int, *, per_cost: bool) -> list[str]:
        """The best `width` next tests or more, in order. One needed first stands for its goal."""
        limits, worth, leaders = self._limits, dict[str, float](), list[float]()
        gains = gains[self._places]
        # Set-ups and tests needed first only add cost, so no test is worth more than this.
        ceilings = gains / self._costs if per_cost else gains
        fit = np.flatnonzero(
            (gains > NOTHING) & (used.cost + self._costs <= limits.budget * MARGIN + FREE)
        )
        for at in fit[np.argsort(-ceilings[fit])].tolist():
            if len(leaders) == width and ceilings[at] < leaders[-1] * (1 - 1e-9):
                break
            if self._goals[at] in used.tests:
                continue
            route = limits.route(used, self._goals[at])
            after = limits.after(used, route)
            if after and limits.affords(after):
                value = float(gains[at]) / (max(after.cost - used.cost, FREE) if per_cost else 1)
                worth[route[0]] = max(value, worth.get(route[0], 0))
                leaders = sorted(worth.values(), reverse=True)[:width]
        return [
            entry["test"]
            for entry in best_first([{"test": t, "score": v} for t, v in worth.items()])
        ]

    def _greedy(self, *, per_cost: bool) -> tuple[Step | None, bool]:
        """Grown where it is likeliest to be needed, in case it has to be cut short."""
        top, order = Step("", 0, 0), count()
        frontier: list[tuple[float, int, Step, str, float, Results, Used]] = [
            (-1.0, 0, top, "", 1.0, {}, self._start)
        ]
        grown: list[tuple[Step, str, float, Step]] = []
        while frontier and len(grown) < min(MOST_STEPS_IN_A_TREE, self._most_looks):
            reach, _, parent, state, chance, results, used = heapq.heappop(frontier)
            beliefs = self._look(results)
            gains = beliefs.gains.tolist()
            for test in self._preferred(used, beliefs.gains, 1, per_cost=per_cost)[:1]:
                after = self._limits.add(used, test)
                step = Step(test, self._ahead.gain(gains, test), after.cost - used.cost)
                grown.append((parent, state, chance, step))
                for outcome, p in self._ahead.outcomes(beliefs, test):
                    step.outcomes[outcome] = (p, None)
                    if self._goes_on(after):
                        heapq.heappush(
                            frontier,
                            (
                                reach * p,
                                next(order),
                                step,
                                outcome,
                                p,
                                {**results, test: outcome},
                                after,
                            ),
                        )
        for parent, state, chance, step in reversed(grown):
            _attach(parent, state, chance, step)
        return (grown[0][3] if grown else None), bool(frontier)

    def describe(self, step: Step | None) -> dict[str, Any] | None:
        if step is None:
            return None
        described: dict[str, Any] = {
            "test": step.test,
            **({"ordered": True} if step.test in self._ordered else {}),
        }
        if step.test in self._ahead.index:
            described["probabilities"] = {
                state: chance for state, (chance, _) in step.outcomes.items()
            }
        return described | {
            "outcomes": {
                state: self.describe(step.outcomes.get(state, (0, None))[1])
                for state in self._setting.model.outline.nodes[step.test].states
            }
        }


def _attach(step: Step, state: str, chance: float, then: Step | None) -> None:
    step.outcomes[state] = (chance, then)
    if then:
        step.gain += chance * then.gain
        step.cost += chance * then.cost
