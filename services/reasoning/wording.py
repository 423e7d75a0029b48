"""Numbers as people should read them."""

from collections.abc import Sequence
from math import floor, log10

# A log10 ratio that is short of an edge by only this much has reached it, but for rounding.
_ROUNDING = 1e-12


def percent(probability: float) -> str:
    """Never shows 0% or 100% for anything but exactly that."""
    if probability in (0, 1):
        return f"{probability:.0%}"
    if probability < 1e-300:  # The smallest float stands for anything below it.
        return "<1e-298%"
    if probability < 0.001:
        return f"{probability * 100:.2g}%"
    for places in (1, 2, 3, 4):
        text = f"{probability:.{places}%}"
        if not text.startswith("100"):
            return text
    return ">99.9999%"


def percent_in_doubt(probability: float) -> str:
    """For one that is not known to be certain, though as a float it may have rounded to 1."""
    return percent(min(probability, 1 - 1e-15))


def percents(distribution: dict[str, float]) -> dict[str, str]:
    """A float rounds to 1 long before its rivals reach 0; only they can tell if it is certain."""
    certain = sum(probability > 0 for probability in distribution.values()) == 1
    word = percent if certain else percent_in_doubt
    return {state: word(probability) for state, probability in distribution.items()}


def decimal(probability: float) -> str:
    """To four digits, or as many more as it takes not to show 1 for anything but exactly that."""
    texts = (f"{probability:.{digits}g}" for digits in range(4, 18))
    return next((text for text in texts if text != "1"), "1")


def amount(number: float) -> str:
    """A cost or a quantity, in full."""
    return f"{number:,.12g}"


def reaches(log10_ratio: float, log10_edges: Sequence[float]) -> int:
    """How many of a scale's edges a ratio has reached."""
    return sum(log10_ratio >= edge - _ROUNDING for edge in log10_edges)


def times(log10_ratio: float, log10_edges: Sequence[float] = ()) -> str:
    """A ratio of 1 or more. It gets more digits where rounding would carry it across an edge."""
    exponent, band = floor(log10_ratio), reaches(log10_ratio, log10_edges)
    for places in range(2 if exponent < 6 else 1, 13):
        mantissa = round(10 ** (log10_ratio - exponent), places)
        if reaches(exponent + log10(mantissa), log10_edges) == band:
            break
    if mantissa == 10:
        mantissa, exponent = 1, exponent + 1
    if exponent < 6:
        return f"{mantissa * 10**exponent:,.13g}"
    return f"{mantissa:.13g} \u00d7 10^{exponent}"
