"""An explanation: the likelihood ratio in figures and in words, and what it rests on."""

from collections.abc import Mapping, Sequence
from math import inf, isnan, log10
from typing import Annotated, Generic, Literal, NamedTuple, TypeVar

from weighbridge.domain.assessment import CaseAnswer
from weighbridge.domain.settings import Proposition, Propositions
from weighbridge.domain.shapes import Messages, Record, Result, Weights, about
from weighbridge.messages import say
from weighbridge.wording import decimal, listed, reaches, times

# Each phrase, by the ratio at which it starts. Below the first there is no support.
DEFAULT_VERBAL_SCALE = {
    "weak": 2.0,
    "moderate": 10.0,
    "moderately strong": 100.0,
    "strong": 1e3,
    "very strong": 1e4,
    "extremely strong": 1e6,
}


_ROUNDING = 1e-12
USES_PRIOR = (
    "The prior has a part in this ratio: it weights the ways in which a proposition can hold."
)

StateOrOthers = Literal["state", "others"]


class _Ratio(Record, kw_only=True):
    log10: float | None
    times: Annotated[str | None, about("The larger over the smaller.")]
    verbal: str | None
    text: str

    @property
    def figure(self) -> str:
        """As in its sentence, so that the figure and the words agree at an edge of the scale."""
        return "none" if self.log10 is None else _signed_ratio(str(self.times), self.log10)


class Ratio(_Ratio, kw_only=True):
    propositions: Propositions
    excluded: list[Proposition]
    favours: Proposition | None
    uses_prior: bool
    messages: Messages

    @property
    def sentence(self) -> str:
        return self.text + f" {USES_PRIOR}" * self.uses_prior


class StateRatio(_Ratio, kw_only=True):
    """One state against all the others."""

    excluded: list[StateOrOthers]
    favours: StateOrOthers | None

    @property
    def verdict(self) -> str:
        if self.log10 is not None:
            side = {"state": "this state", "others": "the others", None: "either"}[self.favours]
            return f"{self.verbal} for {side}"
        if self.excluded:
            return "ruled out" if "state" in self.excluded else "the others are ruled out"
        return "one side was impossible before any finding"


class FindingWeight(Record):
    node: str
    result: Result
    run: str | None
    source: str | None
    log10_ratio_change: float | None
    excludes: bool
    posterior_change: dict[str, float]

    @property
    def figure(self) -> str:
        if (change := self.log10_ratio_change) is None:
            return "rules one out" if self.excludes else "none"
        return signed(change if abs(change) > _ROUNDING else 0)

    @property
    def said(self) -> str:
        if isinstance(self.result, str):
            return self.result
        weights = ", ".join(f"{state}: {weight:.4g}" for state, weight in self.result.items())
        return f"from {self.source} ({weights})" if self.source else weights


SENSITIVITY_HEADERS = (
    "Entry",
    "Value",
    "Tried from",
    "Ratio then",
    "Slope",
    "Same test advised from",
)


class Sensitivity(Record, kw_only=True):
    node: str
    state: str
    source: Annotated[str | None, about("Then it is the chance of its report.")] = None
    given: dict[str, str]
    value: float
    range: Annotated[list[float], about("The entry's plausible range.")]
    log10_ratio_range: Annotated[
        list[float | None], about("The least and the greatest over `range`. Null: no bound.")
    ]
    log10_ratio_change: float | None
    slope: float
    advice_holds: list[float]

    @property
    def entry(self) -> str:
        given = ", ".join(map("=".join, self.given.items()))
        if self.source:
            return f"P(what {self.source} reported | {given})"
        return f"P({self.node}={self.state}{' | ' * bool(given)}{given})"

    @property
    def ratio_range(self) -> str:
        """What the ratio can be, over the entry's plausible range."""
        least, greatest = self.log10_ratio_range
        if least is None:
            return "no ratio" if greatest is None else f"up to {_figure(greatest)}"
        if greatest is None:
            return f"{_figure(least)} or more"
        return (
            f"{_figure(least)} to {_figure(greatest)}" if self.log10_ratio_change else "unchanged"
        )

    @property
    def row(self) -> Sequence[str]:
        """Under `SENSITIVITY_HEADERS`."""
        tried, holds = entry_range(self.range), entry_range(self.advice_holds)
        return self.entry, decimal(self.value), tried, self.ratio_range, signed(self.slope), holds


class Explanation(CaseAnswer, kw_only=True):
    hypothesis: str
    prior: Weights
    posterior: Weights
    likelihood_ratio: Ratio
    ratios: dict[str, StateRatio]
    weights: list[FindingWeight]
    unlinked: Annotated[list[str], about("Findings on other hypotheses.")]
    conflict_score: float
    sensitivities: list[Sensitivity]

    @property
    def caveats(self) -> list[str]:
        unlinked = (
            f"Linked only to other hypotheses, and so not in this ratio: {listed(self.unlinked)}."
        )
        fit = " worse than unrelated ones would" * (self.conflict_score > 0)
        score = f"Conflict score: {self.conflict_score:.3g}. The findings fit each other{fit}."
        return [unlinked, score] if self.unlinked else [score]


_SideT = TypeVar("_SideT")


class RatioInWords(NamedTuple, Generic[_SideT]):
    text: str
    excluded: list[_SideT]
    log10: float | None = None
    times: str | None = None
    verbal: str | None = None
    favours: _SideT | None = None


class VerbalScale:
    def __init__(self, edges: Mapping[str, float] | None) -> None:
        self.edges = sorted((edges or DEFAULT_VERBAL_SCALE).items(), key=lambda each: each[1])
        self._log10_edges = [log10(edge) for _, edge in self.edges]

    def describe(
        self, likelihoods: Sequence[float], sides: Sequence[_SideT], names: Sequence[str]
    ) -> RatioInWords[_SideT]:
        """Each of two propositions has a log10 likelihood, an entry in `sides` and a name in text.

        A likelihood is NaN if the proposition has none.
        """
        lacking = [at for at in (0, 1) if isnan(likelihoods[at])]
        impossible = [at for at in (0, 1) if likelihoods[at] == -inf]
        excluded = [sides[at] for at in impossible]
        if lacking:
            return RatioInWords(say("ratio-lacking", one=names[lacking[0]]), excluded)
        if len(impossible) == 2:
            return RatioInWords(say("both-excluded", one=names[0], other=names[1]), excluded)
        if impossible:
            return RatioInWords(say("one-excluded", one=names[impossible[0]]), excluded)
        ratio = likelihoods[0] - likelihoods[1]
        favoured, other = (0, 1) if ratio >= 0 else (1, 0)
        band = reaches(abs(ratio), self._log10_edges)
        verbal = f"{self.edges[band - 1][0] if band else 'no'} support"
        size = times(abs(ratio), self._log10_edges)
        sides_named = {"favoured": names[favoured], "other": names[other]}
        text = say("ratio" if band else "even-ratio", times=size, verbal=verbal, **sides_named)
        return RatioInWords(text, excluded, ratio, size, verbal, sides[favoured] if band else None)


def _figure(log10_ratio: float) -> str:
    return _signed_ratio(times(abs(log10_ratio)), log10_ratio)


def _signed_ratio(size: str, log10_ratio: float) -> str:
    if log10_ratio >= 0 or size == "1":
        return size
    return f"1/({size})" if " " in size else f"1/{size}"


def entry_range(ends: list[float]) -> str:
    return " to ".join(map(decimal, ends))


def signed(number: float) -> str:
    return f"{number:+.4g}" if number else "0"
