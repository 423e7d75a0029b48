"""An adaptive plan: the decision tree with the greatest expected gain, within the limits."""

import heapq
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from math import inf

import numpy as np
from cachetools import LRUCache

from weighbridge.analysis.lookahead import Results
from weighbridge.analysis.ranking import ROUNDING, TIE, best_first, per_cost
from weighbridge.analysis.situation import Situation, fits_exactly, fitting
from weighbridge.domain.limits import MARGIN, Routes, Used
from weighbridge.domain.operations import Progress, unwatched
from weighbridge.domain.outline import FREE
from weighbridge.domain.plans import Plan, PlanStep
from weighbridge.engine.network import Floats
from weighbridge.engine.propagator import Beliefs

# A tree's size is the count of its tests' results, so that many states cannot blow it up.
MOST_BRANCHES = 100_000
LONGEST_PATH = 60
_MOST_ROUTES = 200_000
Options = Sequence[tuple[str, Used]]
# The next test, from the results so far, what they used, and every test's gain.
Policy = Callable[[Results, Used, Floats], str | None]


@dataclass(slots=True)
class Choice:
    """`gain` and `cost` are expected, for this test and all that follow."""

    test: str
    gain: float
    cost: float

    def follow_with(self, chance: float, then: "Choice | None") -> None:
        if then:
            self.gain += chance * then.gain
            self.cost += chance * then.cost


Solved = dict[frozenset[tuple[str, str]], Choice | None]


@dataclass(slots=True)
class Step(Choice):
    """A choice in its place in a tree."""

    chances: dict[str, float]
    outcomes: dict[str, "Step"] = field(default_factory=dict)

    def tests(self) -> set[str]:
        return {self.test}.union(*(step.tests() for step in self.outcomes.values()))


@dataclass
class Tree:
    root: Step | None = None
    truncated: bool = False


class _OutOfLooksError(Exception):
    pass


def plan(
    situation: Situation,
    budget: float | None,
    deadline: float | None,
    progress: Progress = unwatched,
    most_looks: int | None = None,
) -> Plan:
    situation = situation.within(budget, deadline)
    search = _Search(situation, progress, most_looks or situation.most_looks)
    tree, optimal = (Tree(), True) if situation.is_settled else search.run()
    best = tree.root
    if (
        best
        and situation.advice.action == "stop"
        and not situation.justifies(best.tests(), best.gain)
    ):
        tree, optimal, best = Tree(), True, None
    budget_in_all, used = situation.question.budget, situation.available.used
    return Plan(
        hypothesis=situation.question.hypothesis,
        hypotheses=situation.question.several,
        expected_gain=best.gain if best else 0.0,
        expected_cost=best.cost if best else 0.0,
        budget=None if budget_in_all is None else max(0, budget_in_all - used.cost),
        spent=used.cost,
        optimal=optimal,
        truncated=tree.truncated,
        advice=situation.advice,
        tree=search.describe(best, used),
    )


class _Search:
    def __init__(self, situation: Situation, progress: Progress, most_looks: int) -> None:
        outlook, available = situation.outlook, situation.available
        self._situation, self._outlook, self._rounding = situation, outlook, situation.rounding
        self._progress, self._most_looks, self._first_look = progress, most_looks, outlook.looks
        limits, self._start = available.limits, available.used
        # An ordered test is paid for, and its sample taken. The plan may still wait for its result.
        ordered = self._ordered = set(available.ordered)
        paid = {
            name: limits.tests[name].replace(cost=0, samples={}, requires=()) for name in ordered
        }
        self._limits = limits = replace(
            limits,
            tests={**limits.tests, **paid},
            exclusive=[set(names) - ordered for names in limits.exclusive],
            closed=set(limits.closed) - ordered,
            begun=set(limits.begun) - ordered,
            budget=max(limits.budget, available.used.cost),
        )
        self._routes: LRUCache[int, Routes] = LRUCache(1 + _MOST_ROUTES // (1 + len(limits.needs)))
        candidates = [*available.ordered, *(test.id for test in available.open)]
        self._goals = [
            name for name in candidates if outlook.bears_on(name) and self._reach(self._start, name)
        ]
        useful = limits.bits(self._goals)
        for name in self._goals:
            useful |= limits.missing(self._start, name)
        self._tests = [name for name in candidates if useful & limits.bit(name)]
        self._known_options: dict[int, Options] = {}
        self._known_to_go_on: dict[int, bool] = {}
        self._cheapest = min((limits.tests[name].cost for name in self._tests), default=0.0)
        self._quickest = min((limits.tests[name].turnaround for name in self._tests), default=0.0)
        self._places = np.array([outlook.index[name] for name in self._goals], dtype=int)
        self._costs = np.array([max(limits.tests[name].cost, FREE) for name in self._goals])

    def run(self) -> tuple[Tree, bool]:
        """Return the best plan found, and whether it is optimal."""

        def looks_for(used: Used) -> int:
            return self._outlook.combinations(self._limits.names(used.chosen))

        if looks := fits_exactly(self._start, self._larger, looks_for, self._most_looks):
            self._most_looks = looks
            tree = self._searched(None, inf, None)
            return tree, not tree.truncated

        best, other = (self._grow(partial(self._greedy, each)) for each in (False, True))
        best = other if self._is_better(other.root, best.root) else best
        most = self._outlook.looks + self._most_looks // 3
        with suppress(_OutOfLooksError):
            for width in range(1, 0 if best.truncated else len(self._tests)):
                other = self._searched(width, most, best.root)
                best = other if self._is_better(other.root, best.root) else best
        return best, False

    def _is_better(self, one: Choice | None, other: Choice | None) -> bool:
        """Of equal gains, the cheaper; so a test that adds nothing is never in a plan."""
        gain, cost = (one.gain, one.cost) if one else (0, 0)
        rival_gain, rival_cost = (other.gain, other.cost) if other else (0, 0)
        if abs(gain - rival_gain) > max(self._rounding, ROUNDING * gain):
            return gain > rival_gain
        return cost * MARGIN < rival_cost

    def _reach(self, used: Used, name: str) -> Used | None:
        """What is used once a test and those that it needs are done, if that keeps the limits."""
        limits = self._limits
        if not limits.missing(used, name):
            after = limits.after(used, [name])
        else:
            if used.chosen not in self._routes:
                self._routes[used.chosen] = Routes(limits, used)
            after = self._routes[used.chosen].reach(name)
        return after if after and limits.affords(after) else None

    def _options(self, used: Used) -> Options:
        if used.chosen not in self._known_options:
            self._known_options[used.chosen] = fitting(self._limits, used, self._tests)
        return self._known_options[used.chosen]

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
            names = self._preferred(used, gains, 1, for_the_cost=False)
        elif width is None:
            return self._options(used)
        else:
            picks = (self._preferred(used, gains, width, for_the_cost=by) for by in (False, True))
            names = list(dict.fromkeys(name for each in picks for name in each[:width]))
        return [(name, self._limits.add(used, name)) for name in names]

    def _goes_on(self, used: Used) -> bool:
        if used.chosen not in self._known_to_go_on:
            self._known_to_go_on[used.chosen] = (
                used.chosen.bit_count() < LONGEST_PATH
                and used.cost + self._cheapest <= self._limits.budget * MARGIN
                and any(fitting(self._limits, used, [name]) for name in self._tests)
            )
        return self._known_to_go_on[used.chosen]

    def _look(self, results: Results) -> tuple[list[Beliefs], Floats]:
        outlook = self._outlook
        if outlook.looks % 256 == 0:
            self._progress(min(0.99, (outlook.looks - self._first_look) / self._most_looks))
        beliefs = outlook.look(results)
        return beliefs, outlook.total([each.gains for each in beliefs])

    def _searched(self, width: int | None, most: float, to_beat: Choice | None) -> Tree:
        """The best tree among each step's `width` first choices, if it is better than `to_beat`."""
        solved: Solved = {}

        def chosen(results: Results, used: Used, gains: Floats) -> str | None:
            choice = solved[frozenset(results.items())]
            return choice.test if choice else None

        best = self._solve({}, self._start, width, solved, most)
        return self._grow(chosen) if self._is_better(best, to_beat) else Tree()

    def _solve(
        self, results: Results, used: Used, width: int | None, solved: Solved, most: float
    ) -> Choice | None:
        """The order in which results came does not matter, so each set of them is solved once."""
        key = frozenset(results.items())
        if key in solved:
            return solved[key]
        outlook, best = self._outlook, None
        if outlook.looks > most:
            raise _OutOfLooksError
        beliefs, total = self._look(results)
        gains = total.tolist()
        for test, after in self._shortlist(used, total, width):
            choice = Choice(test, outlook.gain(gains, test), after.cost - used.cost)
            for state, chance in outlook.outcomes(beliefs, test) if self._goes_on(after) else ():
                then = self._solve({**results, test: state}, after, width, solved, most)
                choice.follow_with(chance, then)
            best = choice if self._is_better(choice, best) else best
        solved[key] = best
        return best

    def _preferred(self, used: Used, gains: Floats, width: int, *, for_the_cost: bool) -> list[str]:
        """The best `width` next tests or more, in order. One needed first stands for its goal."""
        limits, worth, leaders = self._limits, dict[str, float](), list[float]()
        gains = gains[self._places]
        # Set-ups and tests needed first only add cost, so no test is worth more than this.
        ceilings = gains / self._costs if for_the_cost else gains
        fit = np.flatnonzero(
            (gains > self._rounding) & (used.cost + self._costs <= limits.budget * MARGIN + FREE)
        )
        for at in fit[np.argsort(-ceilings[fit])].tolist():
            if len(leaders) == width and ceilings[at] < leaders[-1] * (1 - TIE):
                break
            goal, gain = self._goals[at], float(gains[at])
            if not used.chosen & limits.bit(goal) and (after := self._reach(used, goal)):
                value = per_cost(gain, after.cost - used.cost) if for_the_cost else gain
                first = limits.first_step(used, goal)
                worth[first] = max(value, worth.get(first, 0))
                leaders = sorted(worth.values(), reverse=True)[:width]
        names = list(worth)
        return [names[place] for place in best_first(list(worth.values()))]

    def _greedy(
        self, for_the_cost: bool, results: Results, used: Used, gains: Floats
    ) -> str | None:
        return next(iter(self._preferred(used, gains, 1, for_the_cost=for_the_cost)), None)

    def _grow(self, policy: Policy) -> Tree:
        """Grown where it is likeliest to be needed, in case it has to be cut short."""
        outlook, order, branches = self._outlook, count(), 0
        top = Step("", 0, 0, {"": 1.0})
        frontier: list[tuple[float, int, Step, str, Results, Used]] = [
            (-1.0, 0, top, "", {}, self._start)
        ]
        grown: list[tuple[Step, str, Step]] = []
        while frontier and branches < MOST_BRANCHES and len(grown) < self._most_looks:
            reach, _, parent, state, before, used = heapq.heappop(frontier)
            results = {} if parent is top else {**before, parent.test: state}
            beliefs, gains = self._look(results)
            if (test := policy(results, used, gains)) is None:
                continue
            after, chances = self._limits.add(used, test), dict(outlook.outcomes(beliefs, test))
            step = Step(test, outlook.gain(gains.tolist(), test), after.cost - used.cost, chances)
            grown.append((parent, state, step))
            branches += outlook.combinations([test])
            for outcome, chance in chances.items() if self._goes_on(after) else ():
                heapq.heappush(
                    frontier, (reach * chance, next(order), step, outcome, results, after)
                )
        for parent, state, step in reversed(grown):
            # Cutting a tree short can leave a test that paves the way to nothing.
            if step.gain > 0:
                parent.outcomes[state] = step
                parent.follow_with(parent.chances[state], step)
        return Tree(top.outcomes.get(""), bool(frontier))

    def describe(self, step: Step | None, used: Used) -> PlanStep | None:
        if step is None:
            return None
        states = self._situation.model.outline.nodes[step.test].states
        # Counted from nothing, a cost loses no digits to what was spent before it.
        after = self._limits.add(used._replace(cost=0), step.test)
        return PlanStep(
            test=step.test,
            cost=after.cost,
            ordered=step.test in self._ordered,
            probabilities=step.chances if step.test in self._outlook.index else None,
            outcomes={state: self.describe(step.outcomes.get(state), after) for state in states},
        )
