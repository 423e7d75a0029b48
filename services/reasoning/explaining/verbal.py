"""A likelihood ratio in words."""

from collections.abc import Mapping, Sequence
from math import inf, isnan, log10
from typing import Any

from services.messages import say
from services.wording import reaches, times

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
            return found | {"text": say("ratio-lacking", one=names[lacking[0]])}
        if len(excluded) == 2:
            return found | {"text": say("both-excluded", one=names[0], other=names[1])}
        if excluded:
            return found | {"text": say("one-excluded", one=names[excluded[0]])}

        ratio = likelihoods[0] - likelihoods[1]
        favoured, other = (0, 1) if ratio >= 0 else (1, 0)
        band = reaches(abs(ratio), self._log10_edges)
        verbal = f"{self.edges[band - 1][0] if band else 'no'} support"
        size = times(abs(ratio), self._log10_edges)
        sides_named = {"favoured": names[favoured], "other": names[other]}
        text = say("ratio" if band else "even-ratio", times=size, verbal=verbal, **sides_named)
        favours = sides[favoured] if band else None
        return found | {
            "log10": ratio,
            "times": size,
            "favours": favours,
            "verbal": verbal,
            "text": text,
        }
