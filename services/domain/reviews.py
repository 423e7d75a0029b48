"""What can be said of a model itself: its check, its audit, and how it compares or learns."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from weighbridge.domain.assessment import CaseAnswer, Claim
from weighbridge.domain.shapes import Answer, Messages, NoteMessages, Record, about
from weighbridge.wording import in_doubt, listed, percent


class Zero(Record):
    """States of the hypothesis that one result makes impossible, whatever else is found."""

    test: Annotated[str | None, about("Null: the prior.")]
    result: str | None
    rules_out: list[str]


class ModelCheck(Answer, kw_only=True, omit_defaults=False):
    nodes: int
    hypothesis: str | None = None
    tests: int = 0
    uninformative: Annotated[list[str], about("Tests that can never inform the hypothesis.")] = []
    only_with_others: Annotated[list[str], about("Tests that tell nothing alone.")] = []
    not_tests: Annotated[list[str], about("Leaves that are not tests, so are never advised.")] = []
    zeros: list[Zero] = []
    entries: int
    megabytes: float
    notes: list[str]
    note_messages: NoteMessages

    @property
    def sentences(self) -> Iterator[str]:
        yield f"No errors in {self.nodes:,} nodes."
        yield f"Inference needs {self.entries:,} table entries ({self.megabytes:,.2f} MB)."
        for tests, title in (
            (self.uninformative, "Can never inform the hypothesis"),
            (self.only_with_others, "Tell nothing alone"),
            (self.not_tests, "Leaves that are not tests, and so are never advised"),
        ):
            if tests:
                yield f"{title}: {listed(tests, len(tests))}."
        for zero in self.zeros:
            cause = f"{zero.test}={zero.result}" if zero.test else "The prior"
            yield f"{cause} rules out {self.hypothesis}={' and '.join(zero.rules_out)} for good."
        yield from self.notes


class Remark(Record):
    """Each kind of remark has the figures behind it."""

    kind: str
    text: str
    messages: Messages
    hypothesis: str | None = None
    hypotheses: list[str] | None = None
    indicator: str | None = None
    indicators: list[str] | None = None
    ratios: dict[str, float] | None = None
    spent: float | None = None
    shares: dict[str, float] | None = None
    result: str | None = None
    probability: float | None = None
    posterior: float | None = None


class Impact(Record):
    indicator: str
    hypotheses: list[str]
    likelihood_ratio: Annotated[float | None, about("Null if it can rule a state out.")]
    shift: float
    exact: bool


class Favourite(Claim):
    probability: float


class Audit(CaseAnswer, kw_only=True):
    favoured: Annotated[Favourite | None, about("Null in a tie.")]
    tied: list[Favourite]
    remarks: list[Remark]
    impacts: list[Impact]
    notes: list[str]

    @property
    def heading(self) -> str:
        leading = [self.favoured] if self.favoured else self.tied
        names = ", ".join(f"{each.hypothesis}={each.state}" for each in leading)
        chance = percent(in_doubt(leading[0].probability))
        return f"Favoured: {'none. These tie: ' * bool(self.tied)}{names}, at {chance}."


class Gaps(Record):
    mean_difference: float
    mean_divergence: float
    max_difference: float
    max_divergence: float


class Comparison(Answer):
    scenarios: int
    impossible: int
    exhaustive: bool
    hypotheses: dict[str, Gaps]

    @property
    def sentences(self) -> Iterator[str]:
        which = "all" if self.exhaustive else "a sample of"
        yield f"Over {which} {self.scenarios:,} scenarios; {self.impossible:,} are impossible."


class CalibrationBin(Record):
    count: int
    predicted: float
    observed: float


class Calibration(Record):
    brier: float
    log_loss: float
    bins: list[CalibrationBin]


class Learning(Answer):
    """`before` is for the experts' tables, and `after` for those learned without the held out."""

    hypothesis: str
    cases: int
    held_out: int
    before: Calibration | None
    after: Calibration | None
    settled: bool

    @property
    def sentences(self) -> Iterator[str]:
        yield f"Learned from {self.cases:,} cases."
        if not self.settled:
            yield "The tables were still moving at the last round."
        if self.held_out:
            yield f"On {self.held_out:,} cases held out, predicting {self.hypothesis} from tests:"
        else:
            yield "No case with a known outcome was held out, so there is no calibration."

    @property
    def tables(self) -> Iterator[tuple[Sequence[str], Sequence[Sequence[object]]]]:
        """The headers and rows of its scores, and then of its bins."""
        named = (("Experts", self.before), ("Learned", self.after))
        both = [(name, each) for name, each in named if each]
        scores = [(name, f"{each.brier:.4f}", f"{each.log_loss:.4f}") for name, each in both]
        yield ("Tables", "Brier", "Log loss"), scores
        bins = [
            (name, row.count, percent(row.predicted), percent(row.observed))
            for name, each in both
            for row in each.bins
        ]
        yield ("Tables", "Predictions", "Predicted", "Observed"), bins
