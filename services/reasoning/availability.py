"""Which of a case's tests can still be done, and what is left to do them with."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import fsum, inf

from services.reasoning.findings import Finding
from services.reasoning.limits import Limits, Used
from services.reasoning.outline import Outline, Test
from services.reasoning.question import Question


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
                if is_fresh and self.reach(test.id) is None:
                    statuses[test.id] = "excluded"
        self.open: list[Test] = [test for test in question.tests if statuses[test.id] == "open"]
        self.ordered = [test.id for test in question.tests if statuses[test.id] == "ordered"]

    @cached_property
    def limits(self) -> Limits:
        question, rivals = self._question, dict[str, set[str]]()
        for names in self._outline.exclusive:
            for name in names:
                rivals.setdefault(name, set()).update(other for other in names if other != name)
        return Limits(
            question.in_working_order,
            rivals,
            question.samples,
            question.setups,
            inf if question.budget is None else question.budget,
            inf if question.deadline is None else question.deadline,
            {name for name, status in self.statuses.items() if status != "open"},
        )

    @cached_property
    def used(self) -> Used:
        """What the tests that are ordered, done or have a finding have taken."""
        tests = [test for test in self._question.tests if test.id in self.begun]
        setups = frozenset(test.setup for test in tests if test.setup is not None)
        samples: dict[str, float] = {}
        for name, amount in (each for test in tests for each in test.samples.items()):
            samples[name] = samples.get(name, 0) + amount
        cost = fsum(
            [*(test.cost for test in tests), *(self._question.setups[name] for name in setups)]
        )
        return Used(frozenset(self.begun), cost, 0.0, samples, setups)

    def reach(self, name: str) -> Used | None:
        """What would be used once an open test, and those that it needs, are done."""
        return self.limits.after(self.used, self.limits.route(self.used, name))

    def within(self, budget: float | None, deadline: float | None) -> Limits:
        """The limits, with this much money or time for what is yet to be chosen."""
        limits = self.limits
        return replace(
            limits,
            budget=limits.budget if budget is None else self.used.cost + budget,
            deadline=limits.deadline if deadline is None else deadline,
        )
