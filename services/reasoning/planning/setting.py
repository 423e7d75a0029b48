"""What every planner starts from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from services.errors import InputError
from services.reasoning.availability import Availability
from services.reasoning.conflict import report_conflict
from services.reasoning.findings import Finding, combine
from services.reasoning.limits import Limits, Used
from services.reasoning.model import Model
from services.reasoning.planning.lookahead import Lookahead
from services.reasoning.question import Question
from services.reasoning.survey import Survey

MOST_LOOKS, LEAST_LOOKS = 300_000, 25_000


class ConflictError(InputError):
    """The findings conflict, so there is nothing to plan or to explain."""

    def __init__(self, report: dict[str, object], reason: str) -> None:
        super().__init__(reason)
        self.report = report


class Setting:
    """A case's first hypothesis. Separate hypotheses have no joint distribution to plan over."""

    def __init__(self, model: Model, question: Question, findings: Sequence[Finding]) -> None:
        self.model, self.findings = model, findings
        self.question = question = replace(question, hypotheses=question.hypotheses[:1])
        self.hypothesis = model.outline.nodes[question.hypothesis]
        self.survey = Survey(model, question.hypotheses, question.targets, question.priors)
        self.evidence = combine(findings)
        if self.survey.beliefs(self.evidence) is None:
            report = report_conflict(self.survey, self.evidence)
            raise ConflictError(report, report["advice"]["reason"])
        self.available = Availability(model.outline, question, findings)
        self.ahead = Lookahead(self.survey, self.survey.views[0], self.evidence)

    @property
    def most_looks(self) -> int:
        """How many sets of results an exact search may weigh: fewer on a slow model."""
        return min(MOST_LOOKS, max(LEAST_LOOKS, self.ahead.looks_in(30)))

    def by_state(self, values: Sequence[float]) -> dict[str, float]:
        return dict(zip(self.hypothesis.states, values, strict=True))


def fitting(
    limits: Limits, used: Used, tests: Sequence[str], *, at_once: bool = False
) -> list[tuple[str, Used]]:
    """The tests that can be done next, each with what would then be used."""
    found = []
    for name in tests:
        if name not in used.tests and used.tests.issuperset(limits.tests[name].requires):
            after = limits.after(used, [name], at_once=at_once)
            found += [(name, after)] if after and limits.affords(after) else []
    return found


def fits_exactly(
    ahead: Lookahead, start: Used, larger: Callable[[Used], Iterable[Used]], most_looks: int
) -> int:
    """The looks that an exact search needs, or 0 if that is too many.

    `larger` adds one test in each way after which another could follow.
    """
    looks, seen, pending = 1, {start.tests}, [start]
    for smaller in pending:  # Small sets first: there are few, and each leads to many.
        for used in larger(smaller):
            if used.tests not in seen:
                seen.add(used.tests)
                pending.append(used)
                looks += ahead.combinations(used.tests - start.tests)
                if looks > most_looks:
                    return 0
    return looks
