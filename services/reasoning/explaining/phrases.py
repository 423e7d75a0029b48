"""Parts of an explanation in words, as the command and the report both show them."""

from collections.abc import Mapping
from typing import Any

from services.wording import decimal, times

_ROUNDING = 1e-12
USES_PRIOR = (
    "The prior has a part in this ratio: it weights the ways in which a proposition can hold."
)


def state_figure(ratio: Mapping[str, Any]) -> str:
    """As in its sentence, so that the figure and the words agree at an edge of the scale."""
    return "none" if ratio["log10"] is None else _signed_ratio(ratio["times"], ratio["log10"])


def _figure(log10_ratio: float) -> str:
    return _signed_ratio(times(abs(log10_ratio)), log10_ratio)


def _signed_ratio(size: str, log10_ratio: float) -> str:
    if log10_ratio >= 0 or size == "1":
        return size
    return f"1/({size})" if " " in size else f"1/{size}"


def state_verdict(ratio: Mapping[str, Any]) -> str:
    """For one state against all the others."""
    if ratio["log10"] is not None:
        side = {"state": "this state", "others": "the others", None: "either"}[ratio["favours"]]
        return f"{ratio['verbal']} for {side}"
    if ratio["excluded"]:
        return "ruled out" if "state" in ratio["excluded"] else "the others are ruled out"
    return "one side was impossible before any finding"


def entry_range(ends: list[float]) -> str:
    return " to ".join(map(decimal, ends))


def ratio_range(entry: Mapping[str, Any]) -> str:
    """What the ratio can be, over an entry's plausible range."""
    least, greatest = entry["log10_ratio_range"]
    if least is None and greatest is None:
        return "no ratio"
    if least is None:
        return f"up to {_figure(greatest)}"
    if greatest is None:
        return f"{_figure(least)} or more"
    if not entry["log10_ratio_change"]:
        return "unchanged"
    return f"{_figure(least)} to {_figure(greatest)}"


def signed(number: float) -> str:
    return f"{number:+.4g}" if number else "0"


def weight(finding: Mapping[str, Any]) -> str:
    change = finding["log10_ratio_change"]
    if change is None:
        return "rules one out" if finding["excludes"] else "none"
    return signed(change if abs(change) > _ROUNDING else 0)
