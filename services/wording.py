"""Names and numbers as people should read them."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from math import floor, inf, log10, nextafter

MOST_LISTED = 12
# A log10 ratio that is short of an edge by only this much has reached it, but for rounding.
_ROUNDING = 1e-12


def quoted(name: object) -> str:
    """Show a user's text in a message: escaped, and cut if long."""
    text = repr(name)
    return text if len(text) <= 80 else f"{text[:76]}...{text[-1]}"


def listed(names: Iterable[object], most: int = MOST_LISTED) -> str:
    shown = list(map(quoted, islice(names, most + 1)))
    return ", ".join(shown if len(shown) <= most else [*shown[:most], "..."])


def _fixed(number: float, places: int) -> str:
    """A half rounds up, as it does in the console. Python's own formats would round it to even."""
    may_be_a_half = (number * 2 ** (places + 1)).is_integer()
    return f"{nextafter(number, inf) if may_be_a_half else number:.{places}f}"


def _two_digits(number: float) -> str:
    return _fixed(number, 1 - floor(log10(number))).rstrip("0")


def percent(probability: float) -> str:
    """Never shows 0% or 100% for anything but exactly that. `lib/format.js` gives the same."""
    if probability in (0, 1):
        return f"{probability:.0%}"
    if probability < 1e-6:
        return "<0.0001%"
    if probability < 0.001:
        return f"{_two_digits(probability * 100)}%"
    for places in (1, 2, 3, 4):
        if not (text := _fixed(probability * 100, places)).startswith("100"):
            return f"{text}%"
    return ">99.9999%"


@lru_cache(maxsize=256)  # Advice names the same few again and again.
def exact_percent(probability: float) -> str:
    """For one that somebody chose, such as a threshold."""
    return f"{Decimal(str(probability)).scaleb(2).normalize():f}%"


def in_doubt(probability: float) -> float:
    """For one that is not known to be certain, though as a float it may have rounded to 1."""
    return min(probability, 1 - 1e-15)


def chances(distribution: Mapping[str, float]) -> dict[str, float]:
    """A float rounds to 1 long before its rivals reach 0; only they can tell if it is certain."""
    is_certain = sum(probability > 0 for probability in distribution.values()) == 1
    return {state: float(p > 0) if is_certain else in_doubt(p) for state, p in distribution.items()}


def percents(distribution: Mapping[str, float]) -> dict[str, str]:
    return {state: percent(probability) for state, probability in chances(distribution).items()}


def points(change: float) -> str:
    """A change in a probability, in percentage points."""
    if abs(change) < _ROUNDING:
        return "0"
    size = abs(change) * 100
    return "+-"[change < 0] + (_fixed(size, 2) if size >= 0.01 else _two_digits(size))


def moment(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:19]} UTC"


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


def gain_in_words(score: float | None) -> str:
    """Near certainty every score is tiny, and six decimals would show them all as 0."""
    if score is None:
        return "none"
    return f"{score:.3g}" if 0 < abs(score) < 1e-5 else f"{score:.6f}"
