"""A likelihood ratio in words."""

from collections.abc import Mapping, Sequence
from math import inf, isnan, log10
from typing import Any

from services.reasoning.wording import reaches, times

# Each phrase, by the ratio at which it starts. Below the first there is no support.
DEFAULT_VERBAL_SCALE = {
    "weak": 2.0,
    "moderate": 10.0,
    "moderately strong": 100.0,
    "strong": 1e3,
    "very strong": 1e4,
    "extremely strong": 1e6,
}


class VerbalScale:
    def __init__(self, edges: Mapping[str, float] | None) -> None:
        self.edges = sorted((edges or DEFAULT_VERBAL_SCALE).items(), key=lambda each: each[1])
        self._log10_edges = [log10(edge) for _, edge in self.edges]

    def describe(
        self, likelihoods: Sequence[float], sides: Sequence[Any], names: Sequence[str]
    ) -> dict[str, Any]:
        """Each of two propositions has a log10 likelihood, an entry in `sides` and a name in text.

        A likelihood is NaN if the proposition has none.
        """
        lacking = [at for at in (0, 1) if isnan(likelihoods[at])]
        excluded = [at for at in (0, 1) if likelihoods[at] == -inf]
        found = {
            "log10": None,
            "times": None,
            "excluded": [sides[at] for at in excluded],
            "favours": None,
            "verbal": None,
        }
        if lacking:
            name = names[lacking[0]]
            text = f"There is no ratio: it was impossible, before any finding, that {name}."
            return found | {"text": text}
        if excluded:
            ruled_out = " and if ".join(names[at] for at in excluded)
            text = f"The findings are impossible if {ruled_out}, so there is no ratio."
            return found | {"text": text}

        ratio = likelihoods[0] - likelihoods[1]
        favoured, other = (0, 1) if ratio >= 0 else (1, 0)
        band = reaches(abs(ratio), self._log10_edges)
        verbal = f"{self.edges[band - 1][0] if band else 'no'} support"
        size = times(abs(ratio), self._log10_edges)
        text = (
            f"The findings are {size} times as likely if {names[favoured]} as if {names[other]}: "
            f"{verbal} for {names[favoured] if band else 'either'}."
        )
        favours = sides[favoured] if band else None
        return found | {
            "log10": ratio,
            "times": size,
            "favours": favours,
            "verbal": verbal,
            "text": text,
        }
