"""Which of a case's tests can still be done, and what is left to pay for them."""

from collections.abc import Sequence
from math import fsum, inf
from typing import NamedTuple

from services.reasoning.findings import Finding
from services.reasoning.outline import Outline, Test
from services.reasoning.question import Question


class Availability(NamedTuple):
    open: list[Test]
    ordered: list[str]
    budget_left: float


def availability(outline: Outline, question: Question, findings: Sequence[Finding]) -> Availability:
    statuses = question.statuses
    closed = {finding.node for finding in findings if not finding.keep_open}
    begun = {finding.node for finding in findings}
    begun.update(test for test, status in statuses.items() if status in ("ordered", "done"))
    for rivals in outline.exclusive:
        if not begun.isdisjoint(rivals):
            closed.update(test for test in rivals if test not in begun)

    left = [test for test in question.tests if test.id not in closed]
    budget_left = inf
    if question.budget is not None:
        spent = fsum(test.cost for test in question.tests if test.id in begun)
        # The margin keeps 0.1 + 0.2 within a budget of 0.3.
        budget_left = question.budget * (1 + 1e-12) - spent
    return Availability(
        [test for test in left if statuses.get(test.id, "open") == "open"],
        [test.id for test in left if statuses.get(test.id) == "ordered"],
        budget_left,
    )
