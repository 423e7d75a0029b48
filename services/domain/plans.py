"""Plans: an order of tests, a decision tree, a batch, and a lab's share among many cases."""

from typing import Annotated, Literal

from weighbridge.domain.assessment import AdvisedAnswer, CaseAnswer
from weighbridge.domain.shapes import Answer, Messages, Record, Weights, about
from weighbridge.vocabulary import Method
from weighbridge.wording import amount, gain_in_words

Several = Annotated[list[str] | None, about("If several are weighed.")]


class SequenceStep(Record):
    test: str
    score: float | None
    result: Annotated[str | None, about("Null if the result could not be assumed.")]
    posterior: Weights


class TestSequence(CaseAnswer, kw_only=True):
    hypothesis: str
    hypotheses: Several = None
    method: Method
    assume: Literal["positive", "negative"]
    steps: list[SequenceStep]
    ceiling: float | None
    stop_after: int | None


class PlanStep(Record, kw_only=True):
    test: str
    cost: float
    ordered: Annotated[bool, about("It is at the lab already, so the plan only waits.")] = False
    probabilities: Annotated[Weights | None, about("Left out if it only paves the way.")] = None
    outcomes: "dict[str, PlanStep | None]"


class Plan(AdvisedAnswer, kw_only=True):
    """`advice` is the live advice, at this plan's limits."""

    hypothesis: str
    hypotheses: Several = None
    expected_gain: float
    expected_cost: float
    budget: Annotated[float | None, about("The most that a path may cost.")]
    spent: Annotated[float, about("Before this plan.")]
    optimal: bool
    truncated: bool
    tree: PlanStep | None

    @property
    def verdict(self) -> str:
        return _verdict(
            self.expected_gain, "expected cost", self.expected_cost, is_optimal=self.optimal
        )


class Batch(AdvisedAnswer, kw_only=True):
    hypothesis: str
    hypotheses: Several = None
    tests: list[str]
    expected_gain: float
    cost: float
    turnaround: float
    optimal: bool
    exact: bool

    @property
    def verdict(self) -> str:
        return _verdict(self.expected_gain, "cost", self.cost, is_optimal=self.optimal)


class TriageItem(Record):
    case: str
    priority: float
    tests: list[str]
    cost: float
    expected_gain: float
    version: int | None = None


class SkippedCase(Record):
    case: str
    reason: str
    messages: Messages
    version: int | None = None


class Triage(Answer):
    capacity: float
    cost: float
    weighted_gain: float
    optimal: bool
    items: list[TriageItem]
    skipped: list[SkippedCase]
    unknown_tests: Annotated[list[str], about("Those named that no case has.")]

    @property
    def verdict(self) -> str:
        return _verdict(self.weighted_gain, "cost", self.cost, is_optimal=self.optimal)


def _verdict(gain: float, what: str, cost: float, *, is_optimal: bool) -> str:
    quality = (
        "the best possible" if is_optimal else "the best found, and may not be the best possible"
    )
    return f"Expected gain {gain_in_words(gain)}; {what} {amount(round(cost, 6))}. It is {quality}."
