"""An assessment: how likely each hypothesis is, which test to do next, and when to stop."""

from collections.abc import Mapping, Sequence
from math import isclose
from typing import Annotated, Literal, Self

from msgspec import UNSET, UnsetType

from weighbridge import __version__
from weighbridge.domain.events import RecordedFinding
from weighbridge.domain.outline import Outline
from weighbridge.domain.settings import Threshold
from weighbridge.domain.shapes import (
    Answer,
    FrozenRecord,
    Messages,
    Moment,
    NoteMessages,
    Record,
    Weights,
    about,
    always_given,
    fields_of,
)
from weighbridge.errors import InputError
from weighbridge.messages import coded, joined, say
from weighbridge.vocabulary import Action, Method

ILLUSTRATIVE = "This model's probabilities are illustrative."
SEPARATE = (
    "Separate hypotheses are each weighed alone: they never explain each other away, and their "
    "probabilities need not sum to 1."
)
Posteriors = dict[str, Weights]


class Attention(Record):
    """Something that a person must settle before the numbers can be trusted."""

    code: Annotated[str, about("Tolerate new ones.")]
    text: str
    events: Annotated[list[str], about("Where one finding is in question, it is the first.")]
    messages: Messages = []

    @classmethod
    def of(cls, code: str, text: str, events: list[str]) -> Self:
        return cls(code, text, events, coded(text))


class Advice(Record):
    action: Action
    test: str | None
    reason: str
    messages: Messages = []
    pair: Annotated[Sequence[str] | None, about("Two tests that tell only together.")] = None
    leads_to: Annotated[str | None, about("The test that needs this one first.")] = None
    keeps_room_for: Annotated[str | None, about("A better test, awaiting a result.")] = None
    pair_search: Literal["complete", "cut-short"] | None = None

    @classmethod
    def to(cls, action: Action, reason: str, test: str | None = None) -> Self:
        return cls(action, test, reason, coded(reason))

    @property
    def sentence(self) -> str:
        return f"Advice: {self.action} {self.test or ''}".strip() + f". {self.reason}"

    @property
    def instead_of_a_plan(self) -> str:
        if self.action == "test":
            return f"No test that fits gains anything. The live advice differs: {self.reason}"
        return f"No test: the advice is to {self.action}. {self.reason}"


class ModelUsed(FrozenRecord, frozen=True):
    name: str
    revision: int | None
    illustrative: bool


class CaseAnswer(Answer, kw_only=True):
    """`case`, `version` and `head` are given only where the service holds the case."""

    case: str | None = None
    version: int | None = None
    head: str | None = None
    model: ModelUsed | None = None
    attention: list[Attention] = always_given()

    def heed(self, attention: list[Attention]) -> None:
        self.attention = attention


class AdvisedAnswer(CaseAnswer, kw_only=True):
    advice: Advice

    def heed(self, attention: list[Attention]) -> None:
        """The numbers stay. The advice gives way, unless it is already to resolve a conflict."""
        self.attention = attention
        if attention and self.advice.action != "resolve":
            more = say("more-to-settle", count=len(attention)) if len(attention) > 1 else None
            self.advice = Advice.to("resolve", joined(attention[0].text, more))


class Outcome(Record, gc=False):
    probability: float
    posterior: Annotated[Weights | None, about("Null if the result is impossible.")]


class RankedTest(Record):
    test: str
    score: float | None
    information_gain: float
    cost: float
    outcomes: dict[str, Outcome]
    reason: Annotated[str | None, about("Why the score is null.")] = None
    messages: Messages | None = None
    scores: Annotated[dict[str, float | None] | None, about("For each of several hypotheses.")] = (
        None
    )
    marginal_score: Annotated[float | None, about("Its gain beyond the ordered tests.")] = None
    full_cost: Annotated[float | None, about("With set-ups, and the tests that it needs.")] = None
    gain_per_cost: Annotated[float | UnsetType | None, about("Null if it is free.")] = UNSET
    needs: list[str] | None = None
    rules_out: list[str] | None = None

    @property
    def whole_cost(self) -> float:
        return self.cost if self.full_cost is None else self.full_cost

    @property
    def further_gain(self) -> float:
        """Beyond what any ordered tests will give."""
        return self.information_gain if self.marginal_score is None else self.marginal_score

    @property
    def remarks(self) -> str:
        figures = {"gain per cost": self.gain_per_cost, "marginal score": self.marginal_score}
        lists = {"needs": self.needs, "rules out": self.rules_out}
        remarks = [
            f"{name} {each:.4g}" for name, each in figures.items() if isinstance(each, float)
        ]
        remarks += [
            f"{name} {', '.join(each[:5])}{', ...' * bool(each[5:])}"
            for name, each in lists.items()
            if each
        ]
        return "; ".join(remarks)


class ThresholdStatus(Threshold, frozen=True):
    current: float
    reached: bool


class Conflict(Record):
    nodes: list[str]
    events: list[str]
    findings: list[RecordedFinding] | None = None


class Claim(Record):
    hypothesis: str
    state: str


class Summary(AdvisedAnswer, kw_only=True):
    """The part of an assessment that is announced and listed. It holds no free text."""

    engine: str
    status: Literal["ok", "conflict"]
    posteriors: Annotated[Posteriors | None, about("Null in a conflict.")]
    thresholds: list[ThresholdStatus] | None = None
    conflict: Conflict | None = None


class Publication(Summary, kw_only=True):
    published_at: Moment


Origin = Literal["published", "recomputed", "what-if"]


class Assessment(Summary, kw_only=True):
    origin: Origin | None = None
    hypothesis: str
    hypotheses: Annotated[list[str] | None, about("If several are weighed.")] = None
    method: Method
    model: ModelUsed
    prior: Weights
    leading: Annotated[list[Claim] | None, about("The most probable; several in a tie.")] = None
    forecasts: Posteriors | None = None
    ranking: Annotated[list[RankedTest] | None, about("Null in a conflict.")]
    marginal_exact: bool | None = None
    unmatched: list[str]
    notes: list[str]
    note_messages: NoteMessages = always_given()

    def without_free_text(self) -> Self:
        return (
            self.replace(conflict=self.conflict.replace(findings=None)) if self.conflict else self
        )

    def summary(self) -> Summary:
        return Summary(**fields_of(self.without_free_text(), Summary, case=None, model=None))


class FailedAssessment(Record, omit_defaults=False):
    case: str
    version: int
    error: str
    status: Literal["failed"] = "failed"
    engine: str = __version__
    posteriors: None = None
    ranking: None = None
    advice: None = None


class NodeBeliefs(CaseAnswer, kw_only=True):
    beliefs: Annotated[Posteriors | None, about("Every node's probabilities. Null in a conflict.")]
    conflict: Conflict | None = None
    advice: Annotated[Advice | None, about("Only in a conflict.")] = None


class ConflictError(InputError):
    """The findings conflict, so there is nothing to plan or to explain."""

    def __init__(self, assessment: Assessment) -> None:
        super().__init__(assessment.advice.reason)
        self.assessment = assessment


def leaders(outline: Outline, posteriors: Mapping[str, Mapping[str, float]]) -> list[Claim]:
    """A framework's most probable claims, or the most probable states of a network's hypothesis."""
    first, own = next(iter(posteriors.items()))
    candidates = outline.claims
    if not candidates:
        top = max(own.values())
        near = [Claim(first, state) for state in own if own[state] >= top * (1 - 1e-6)]
        if len(near) == 1 or min(own.values()) == top:
            return near
        candidates = [(first, each.state) for each in near]
    if len(candidates) > 1:
        doubts = {name: _doubts(posteriors[name]) for name in dict(candidates)}
        # Two near-certainties may both round to 1. What is left to their rivals tells them apart.
        figures = {(n, s): (posteriors[n][s], -doubts[n][s]) for n, s in candidates}
        best = max(figures.values(), key=lambda each: each[::-1])
        candidates = [claim for claim, each in figures.items() if all(map(isclose, each, best))]
    return [Claim(*claim) for claim in candidates]


def _doubts(posterior: Mapping[str, float]) -> dict[str, float]:
    top = max(posterior, key=posterior.__getitem__)
    rest = sum(chance for state, chance in posterior.items() if state != top)
    return {state: rest if state == top else 1 - chance for state, chance in posterior.items()}
