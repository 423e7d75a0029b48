"""What every planner starts from: a case whose findings hold together, and the live advice."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from weighbridge.analysis.advice import least_worthwhile
from weighbridge.analysis.assessor import Assessor
from weighbridge.analysis.lookahead import Outlook
from weighbridge.analysis.ranking import ROUNDING, uncertainty
from weighbridge.domain.assessment import Advice, Assessment, ConflictError
from weighbridge.domain.findings import Finding, combine
from weighbridge.domain.limits import Availability, Limits, Used
from weighbridge.domain.model import CompiledModel
from weighbridge.domain.settings import Question

MOST_LOOKS, LEAST_LOOKS = 300_000, 25_000
# Tests tell only together if they gain this many times the sum of what each would alone.
_TOGETHER = 2


class Situation:
    """`outlook` is for all of the case's hypotheses; `hypothesis` and `ahead` are for the first."""

    def __init__(
        self, model: CompiledModel, question: Question, findings: Sequence[Finding]
    ) -> None:
        self.model, self.question, self.findings = model, question, findings
        self.hypothesis = model.outline.nodes[question.hypothesis]
        self._assessor = Assessor(model, question)
        self.reasoner, self.evidence = self._assessor.reasoner, combine(findings)
        if (beliefs := self.reasoner.beliefs(self.evidence)) is None:
            raise ConflictError(self._assessment)
        self.available = Availability(model.outline, question, findings)
        self.outlook = Outlook(self.reasoner, self.evidence)
        self.ahead = self.outlook.views[0]
        asked = beliefs[: len(question.hypotheses)]
        self._doubt = uncertainty(each.posterior.tolist() for each in asked)
        self.rounding = ROUNDING * self._doubt

    def within(self, budget: float | None, deadline: float | None) -> "Situation":
        """The same case, with this much money or time for what is yet to be chosen."""
        question = self.question
        if budget is not None:
            question = replace(question, budget=self.available.used.cost + budget)
        if deadline is not None:
            question = replace(question, deadline=deadline)
        return self if question is self.question else Situation(self.model, question, self.findings)

    @cached_property
    def _assessment(self) -> Assessment:
        return self._assessor.assess(self.findings)

    @property
    def advice(self) -> Advice:
        return self._assessment.advice

    @property
    def is_settled(self) -> bool:
        """The advice is to stop or drop, and not merely because no test or pair tells enough."""
        return self.advice.action in ("stop", "drop") and not self.advice.pair_search

    def justifies(self, tests: Collection[str], gain: float) -> bool:
        """Whether to spend on tests that gain this much in all.

        Against the advice, only on tests that tell together what it could not see in one or two.
        """
        if self.advice.action == "test":
            return True
        apart = sum(alone for name, alone in self._gains.items() if name in tests)
        return gain > max(least_worthwhile(self.question, self._doubt), _TOGETHER * apart)

    @cached_property
    def goals(self) -> dict[str, float]:
        """The tests that the advice is working towards but cannot start yet, with their gains."""
        names = (self.advice.leads_to, self.advice.keeps_room_for)
        return {name: gain for name, gain in self._gains.items() if name in names}

    @property
    def _gains(self) -> dict[str, float]:
        return {entry.test: entry.further_gain for entry in self._assessment.ranking or ()}

    @property
    def most_looks(self) -> int:
        """How many sets of results an exact search may weigh: fewer on a slow model."""
        least = LEAST_LOOKS // len(self.outlook.views)
        return min(MOST_LOOKS, max(least, self.outlook.looks_in(30)))

    def by_state(self, values: Sequence[float]) -> dict[str, float]:
        return dict(zip(self.hypothesis.states, values, strict=True))


def fitting(
    limits: Limits, used: Used, tests: Sequence[str], *, at_once: bool = False
) -> list[tuple[str, Used]]:
    """The tests that can be done next, each with what would then be used."""
    found = []
    for name in tests:
        if not used.chosen & limits.bit(name) and not limits.missing(used, name):
            after = limits.after(used, [name], at_once=at_once)
            found += [(name, after)] if after and limits.affords(after) else []
    return found


def fits_exactly(
    start: Used,
    larger: Callable[[Used], Iterable[Used]],
    looks_for: Callable[[Used], float],
    most_looks: int,
) -> int:
    """The looks that an exact search needs, or 0 if that is too many.

    `larger` adds one test in each way after which another could follow.
    """
    looks, seen, pending = 1.0, {start.chosen}, [start]
    for smaller in pending:  # Small sets first: there are few, and each leads to many.
        for used in larger(smaller):
            if used.chosen not in seen:
                seen.add(used.chosen)
                pending.append(used)
                looks += min(looks_for(used), most_looks)
                if looks > most_looks:
                    return 0
    return int(looks)
