"""What tests use up (money, time, sample, and their rivals), and so which can still be done.

A set of tests is an integer with a bit for each. Sets of names would make a long chain of
prerequisites cost the cube of its length.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import accumulate, islice
from math import fsum, inf
from operator import or_
from typing import NamedTuple

from weighbridge.domain.findings import Finding
from weighbridge.domain.outline import Outline, Test
from weighbridge.domain.settings import Question

# Keeps 0.1 + 0.2 within a limit of 0.3.
MARGIN = 1 + 1e-12


class Used(NamedTuple):
    """`chosen` has only the tests picked from here on. The amounts also count earlier ones."""

    chosen: int = 0
    cost: float = 0.0
    time: float = 0.0
    samples: Mapping[str, float] = {}
    setups: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Limits:
    """`tests` has each test after those that it needs. `closed` ones cannot be chosen.

    A `begun` test serves those that need it. Unless closed, it can be redone, at its price.
    """

    tests: Mapping[str, Test]
    exclusive: Sequence[Collection[str]]
    samples: Mapping[str, float]
    setups: Mapping[str, float]
    budget: float
    deadline: float
    closed: Collection[str]
    begun: Collection[str]

    def bit(self, name: str) -> int:
        return 1 << self._places[name]

    def bits(self, names: Iterable[str]) -> int:
        return reduce(or_, map(self.bit, names), 0)

    def names(self, tests: int) -> Iterator[str]:
        """In an order that works."""
        while tests:
            lowest = tests & -tests
            yield self._names[lowest.bit_length() - 1]
            tests ^= lowest

    def add(self, used: Used, name: str, *, at_once: bool = False) -> Used:
        """`at_once` runs it beside the others, instead of after them. A set-up is paid once."""
        test = self.tests[name]
        new_setup = test.setup is not None and test.setup not in used.setups
        return Used(
            used.chosen | self.bit(name),
            used.cost + test.cost + (self.setups[str(test.setup)] if new_setup else 0),
            max(used.time, test.turnaround) if at_once else used.time + test.turnaround,
            {**used.samples, **{k: used.samples.get(k, 0) + v for k, v in test.samples.items()}}
            if test.samples
            else used.samples,
            used.setups | {str(test.setup)} if new_setup else used.setups,
        )

    def after(self, used: Used, steps: Iterable[str], *, at_once: bool = False) -> Used | None:
        """None if a step cannot be done at all, whatever the money and time."""
        for name in steps:
            if name in self.closed or any(used.chosen & each for each in self.groups.get(name, ())):
                return None
            used = self.add(used, name, at_once=at_once)
            if any(used.samples[k] > self.samples[k] * MARGIN for k in self.tests[name].samples):
                return None
        return used

    def affords(self, used: Used) -> bool:
        return used.cost <= self.budget * MARGIN and used.time <= self.deadline * MARGIN

    def missing(self, used: Used, name: str) -> int:
        """The tests that must yet be done before this one."""
        return self.needs.get(name, 0) & ~used.chosen

    def route(self, used: Used, name: str) -> list[str]:
        return [*self.names(self.missing(used, name)), name]

    def first_step(self, used: Used, name: str) -> str:
        return next(self.names(self.missing(used, name)), name)

    def required(self, name: str) -> list[str]:
        """The tests that it names as needed, and that have not begun."""
        return [each for each in self.tests[name].requires if each not in self.begun]

    @cached_property
    def needs(self) -> Mapping[str, int]:
        needs: dict[str, int] = {}
        for name in (name for name, test in self.tests.items() if test.requires):
            for each in self.required(name):
                needs[name] = needs.get(name, 0) | self.bit(each) | needs.get(each, 0)
        return needs

    @cached_property
    def groups(self) -> Mapping[str, list[int]]:
        """For each test, the sets that it is in of which only one can be done."""
        groups: dict[str, list[int]] = {}
        for names in self.exclusive:
            members = [name for name in names if name in self.tests]
            together = self.bits(members)
            for name in members:
                groups.setdefault(name, []).append(together)
        return groups

    @cached_property
    def _names(self) -> Sequence[str]:
        return list(self.tests)

    @cached_property
    def _places(self) -> Mapping[str, int]:
        return {name: place for place, name in enumerate(self.tests)}


class Routes:
    """From one starting point: what getting to each test takes, and what that rules out."""

    def __init__(self, limits: Limits, start: Used) -> None:
        self._limits, self._start = limits, start
        # Each route carries on from the longest one that it holds.
        self._via: dict[str, str] = {}
        self._reached: dict[str, Used | None] = {}
        for name in (name for name in limits.needs if limits.missing(start, name)):
            if start.chosen & limits.bit(name):
                continue
            self._via[name] = max(
                (each for each in limits.required(name) if not start.chosen & limits.bit(each)),
                key=lambda each: limits.missing(start, each).bit_count(),
            )
            before = self.reach(self._via[name])
            self._reached[name] = before and limits.after(before, limits.route(before, name))

    def reach(self, name: str) -> Used | None:
        """What would be used once this test, and those that it needs, are done."""
        if name in self._reached:
            return self._reached[name]
        return self._limits.after(self._start, [name])

    def rules_out(self, name: str, most: int) -> list[str]:
        """The tests that doing `name` would prevent, by rivalry or for lack of sample."""
        after = self.reach(name)
        if after is None:
            return []
        others = self._possible & ~after.chosen
        rivals = self._barred.get(name, 0) & others
        lost = dict.fromkeys(islice(self._limits.names(rivals), most))
        for sample in self._scarce.keys() & after.samples.keys():
            lost |= dict.fromkeys(islice(self._starved(name, after, sample, others), most))
        return sorted(lost)[:most]

    def _starved(self, name: str, after: Used, sample: str, others: int) -> Iterator[str]:
        limits, scarce = self._limits, self._scarce[sample]
        left = limits.samples[sample] * MARGIN - after.samples[sample]
        # A route that shares a test with ours does not take that test's sample again.
        suspects = others & scarce.taking_over(left) & ~self._served(name)
        if via := self._via.get(name):
            shared = scarce.takes.get(via, 0)
            suspects &= ~self._served(via) | scarce.taking_over(left + shared)
        for other in limits.names(suspects):
            common = limits.needs.get(other, 0) & after.chosen & scarce.users
            if scarce.takes[other] - scarce.amount_in(common) > left:
                yield other

    def _served(self, name: str) -> int:
        """The test, and all those whose routes it is on."""
        return self._dependants.get(name, 0) | self._limits.bit(name)

    @cached_property
    def _dependants(self) -> Mapping[str, int]:
        limits, dependants = self._limits, dict[str, int]()
        for name in reversed(list(limits.needs)):
            served = dependants.get(name, 0) | limits.bit(name)
            for each in limits.required(name):
                dependants[each] = dependants.get(each, 0) | served
        return dependants

    @cached_property
    def _possible(self) -> int:
        return self._limits.bits(filter(self.reach, self._limits.tests))

    @cached_property
    def _barred(self) -> Mapping[str, int]:
        """For each test, those whose routes hold a rival of a test on its own."""
        limits, barred = self._limits, dict[str, int]()
        served = cache(lambda group: reduce(or_, map(self._served, limits.names(group))))
        for name in limits.tests if limits.groups else ():
            own = (served(group) & ~self._served(name) for group in limits.groups.get(name, ()))
            inherited = (barred[each] for each in limits.required(name))
            barred[name] = reduce(or_, (*own, *inherited), 0)
        return barred

    @cached_property
    def _scarce(self) -> Mapping[str, "_Demand"]:
        """The samples of which there is not enough for every test."""
        limits, before = self._limits, self._start.samples
        users: dict[str, list[str]] = {}
        for name in (name for name in limits.tests if name not in limits.closed):
            for sample in limits.tests[name].samples:
                users.setdefault(sample, []).append(name)
        scarce = {}
        for sample, names in users.items():
            used = before.get(sample, 0)
            if used + fsum(limits.tests[n].samples[sample] for n in names) > limits.samples[sample]:
                served = limits.names(reduce(or_, map(self._served, names)) & self._possible)
                takes = {
                    n: after.samples[sample] - used for n in served if (after := self.reach(n))
                }
                scarce[sample] = _Demand(limits, sample, limits.bits(names), takes)
        return scarce


class _Demand:
    """`takes` has how much of one sample each test takes, with those that it needs."""

    def __init__(self, limits: Limits, sample: str, users: int, takes: Mapping[str, float]) -> None:
        self.users, self.takes = users, takes
        by_amount: dict[float, int] = {}
        for name, amount in takes.items():
            by_amount[amount] = by_amount.get(amount, 0) | limits.bit(name)
        self._amounts = sorted(by_amount)
        greediest_first = (by_amount[amount] for amount in reversed(self._amounts))
        self._at_least = list(accumulate(greediest_first, or_, initial=0))[::-1]
        self.amount_in = cache(
            lambda tests: fsum(limits.tests[name].samples[sample] for name in limits.names(tests))
        )

    def taking_over(self, amount: float) -> int:
        return self._at_least[bisect_right(self._amounts, amount)]


class Availability:
    def __init__(self, outline: Outline, question: Question, findings: Sequence[Finding]) -> None:
        self._outline, self._question = outline, question
        statuses = self.statuses = question.before_findings.copy()
        self.begun = {t for t, status in question.statuses.items() if status in ("ordered", "done")}
        for node, _, _, keep_open, source in findings:
            if not keep_open:
                statuses[node] = "done"
            if source is None:
                self.begun.add(node)
        # With none of these, one test never bears on whether another can be done, or on its price.
        self.is_simple = not (outline.exclusive or question.has_ties)
        if not self.is_simple:
            for test in question.tests:
                is_fresh = statuses[test.id] == "open" and test.id not in self.begun
                if is_fresh and self.routes.reach(test.id) is None:
                    statuses[test.id] = "excluded"
        self.open: list[Test] = [test for test in question.tests if statuses[test.id] == "open"]
        may_wait = question.tests if question.statuses else ()
        self.ordered = [test.id for test in may_wait if statuses[test.id] == "ordered"]

    @cached_property
    def limits(self) -> Limits:
        question = self._question
        closed = {name for name, status in self.statuses.items() if status != "open"}
        for names in self._outline.exclusive:
            taken = self.begun.intersection(names)
            closed.update(name for name in names if len(taken) > (name in taken))
        return Limits(
            question.in_working_order,
            self._outline.exclusive,
            question.samples,
            question.setups,
            inf if question.budget is None else question.budget,
            inf if question.deadline is None else question.deadline,
            closed,
            self.begun,
        )

    @cached_property
    def used(self) -> Used:
        """What the tests that are ordered, done or have a finding have taken."""
        repeats, begun = self._question.repeats, self.begun
        tests = [
            t for t in self._question.tests if t.id in begun for _ in range(repeats.get(t.id, 1))
        ]
        setups = frozenset(test.setup for test in tests if test.setup is not None)
        samples: dict[str, float] = {}
        for name, amount in (each for test in tests for each in test.samples.items()):
            samples[name] = samples.get(name, 0) + amount
        cost = fsum(
            [*(test.cost for test in tests), *(self._question.setups[name] for name in setups)]
        )
        return Used(0, cost, 0.0, samples, setups)

    @cached_property
    def routes(self) -> Routes:
        return Routes(self.limits, self.used)

    def can_start(self, test: str) -> bool:
        """Whether an open test fits the limits, and the first step to it awaits no result."""
        question = self._question
        if self.is_simple and question.budget is None and question.deadline is None:
            return True
        return self.fits(test) and not self.awaits_a_result(self.limits.first_step(self.used, test))

    def fits(self, test: str) -> bool:
        used = self.routes.reach(test)
        return used is not None and self.limits.affords(used)

    def fits_after_waiting(self, test: str) -> bool:
        """As a plan counts it: with the turnarounds of the ordered tests on the way."""
        limits, used = self.limits, self.routes.reach(test)
        needed = {
            name for step in limits.route(self.used, test) for name in limits.tests[step].requires
        }
        wait = sum(limits.tests[name].turnaround for name in needed.intersection(self.ordered))
        return used is not None and limits.affords(used._replace(time=used.time + wait))

    def leaves_room(self, used: Used | None, test: str) -> bool:
        """Whether a test, with those that it needs, still fits beside what has been chosen."""
        limits = self.limits
        if used and not used.chosen & limits.bit(test):
            # It does not wait for their results, so only the longer turnaround counts.
            used = limits.after(used, limits.route(used, test), at_once=True)
        return used is not None and limits.affords(used)

    def awaits_a_result(self, test: str) -> bool:
        return any(self.statuses[name] == "ordered" for name in self.limits.tests[test].requires)
