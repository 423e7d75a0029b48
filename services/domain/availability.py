"""Which of a case's tests can still be done, and what is left to do them with."""

from collections.abc import Sequence
from functools import cached_property
from math import fsum, inf

from weighbridge.domain.findings import Finding
from weighbridge.domain.limits import Limits, Routes, Used
from weighbridge.domain.outline import Outline, Test
from weighbridge.domain.settings import Question


class Availability:
    def __init__(self, outline: Outline, question: Question, findings: Sequence[Finding]) -> None:
        self._outline, self._question = outline, question
        statuses = self.statuses = {test.id: "open" for test in question.tests} | dict(
            question.statuses
        )
        statuses.update({finding.node: "done" for finding in findings if not finding.keep_open})
        self.begun = {finding.node for finding in findings if finding.source is None}
        self.begun.update(
            [t for t, status in question.statuses.items() if status in ("ordered", "done")]
        )
        # With none of these, one test never bears on whether another can be done, or on its price.
        self.is_simple = not (outline.exclusive or question.has_ties)
        if not self.is_simple:
            for test in question.tests:
                is_fresh = statuses[test.id] == "open" and test.id not in self.begun
                if is_fresh and self.routes.reach(test.id) is None:
                    statuses[test.id] = "excluded"
        self.open: list[Test] = [test for test in question.tests if statuses[test.id] == "open"]
        self.ordered = [test.id for test in question.tests if statuses[test.id] == "ordered"]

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
