"""What doing a test uses up: money, time, sample, and the chance to do its rivals."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from services.reasoning.outline import Test

# Keeps 0.1 + 0.2 within a limit of 0.3.
MARGIN = 1 + 1e-12


class Used(NamedTuple):
    tests: frozenset[str] = frozenset()
    cost: float = 0.0
    time: float = 0.0
    samples: Mapping[str, float] = {}
    setups: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Limits:
    """`tests` has each test after those that it needs. `closed` ones cannot be chosen."""

    tests: Mapping[str, Test]
    rivals: Mapping[str, Collection[str]]
    samples: Mapping[str, float]
    setups: Mapping[str, float]
    budget: float
    deadline: float
    closed: Collection[str] = ()

    def add(self, used: Used, name: str, *, at_once: bool = False) -> Used:
        """`at_once` runs it beside the others, instead of after them. A set-up is paid once."""
        test = self.tests[name]
        new_setup = test.setup is not None and test.setup not in used.setups
        return Used(
            used.tests | {name},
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
            if name in self.closed or not used.tests.isdisjoint(self.rivals.get(name, ())):
                return None
            used = self.add(used, name, at_once=at_once)
            if any(used.samples[k] > self.samples[k] * MARGIN for k in self.tests[name].samples):
                return None
        return used

    def affords(self, used: Used) -> bool:
        return used.cost <= self.budget * MARGIN and used.time <= self.deadline * MARGIN

    def route(self, used: Used, name: str) -> Sequence[str]:
        """The tests that `name` still needs, in an order that works, and then `name`."""
        if not self.tests[name].requires:
            return (name,)
        found, pending = {name}, [name]
        while pending:
            needed = set(self.tests[pending.pop()].requires) - used.tests - found
            found |= needed
            pending += needed
        return sorted(found, key=self._places.__getitem__)

    def rules_out(self, used: Used, name: str) -> list[str]:
        """The open tests that doing `name` would prevent, by rivalry or for lack of sample."""
        route = self.route(used, name)
        after = self.after(used, route)
        if after is None:
            return []
        at_risk = {
            each for step in route for each in self.rivals.get(step, ()) if each in self.tests
        }
        at_risk.update(
            *(self._users[sample] for step in route for sample in self.tests[step].samples)
        )
        for each in (pending := list(at_risk)):
            pending += self._dependants[each] - at_risk
            at_risk |= self._dependants[each]

        def is_lost(other: str) -> bool:
            return (
                other not in after.tests
                and other not in self.closed
                and not self.after(after, self.route(after, other))
            )

        return sorted(filter(is_lost, at_risk))

    @cached_property
    def _users(self) -> Mapping[str, set[str]]:
        return _invert((test.id, test.samples) for test in self.tests.values())

    @cached_property
    def _dependants(self) -> Mapping[str, set[str]]:
        return _invert((test.id, test.requires) for test in self.tests.values())

    @cached_property
    def _places(self) -> Mapping[str, int]:
        return {name: place for place, name in enumerate(self.tests)}


def _invert(pairs: Iterable[tuple[str, Iterable[str]]]) -> Mapping[str, set[str]]:
    inverted = defaultdict(set)
    for key, values in pairs:
        for value in values:
            inverted[value].add(key)
    return inverted
