"""Which of a case's tests can still be done, and what is left to pay for them."""

from collections.abc import Sequence
from math import fsum, inf
from typing import NamedTuple

from services.reasoning.findings import Finding
from services.reasoning.outline import Outline, Test
from services.reasoning.question import Question


class Availability(NamedTuple):
    statuses: dict[str, str]
    begun: set[str]
    open: list[Test]
    ordered: list[str]
    budget_left: float


def availability(outline: Outline, question: Question, findings: Sequence[Finding]) -> Availability:
    statuses = {test.id: "open" for test in question.tests} | dict(question.statuses)
    statuses.update({finding.node: "done" for finding in findings if not finding.keep_open})
    begun = {finding.node for finding in findings if finding.source is None}
    begun.update(
        [test for test, status in question.statuses.items() if status in ("ordered", "done")]
    )
    for rivals in outline.exclusive:
        if not begun.isdisjoint(rivals):
            statuses.update({test: "excluded" for test in rivals if test not in begun})

    budget_left = inf
    if question.budget is not None:
        spent = fsum(test.cost for test in question.tests if test.id in begun)
        # The margin keeps 0.1 + 0.2 within a budget of 0.3.
        budget_left = question.budget * (1 + 1e-12) - spent
    return Availability(
        statuses,
        begun,
        [test for test in question.tests if statuses[test.id] == "open"],
        [test.id for test in question.tests if statuses[test.id] == "ordered"],
        budget_left,
    )
