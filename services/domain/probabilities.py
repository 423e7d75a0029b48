"""What counts as a row of probabilities, and how much rounding is forgiven."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from weighbridge.domain.outline import Node
from weighbridge.engine.network import Floats
from weighbridge.errors import InputError, suggestion, within
from weighbridge.messages import joined, say
from weighbridge.vocabulary import plain

# Binary arithmetic alone puts a row such as (0.333, 0.333, 0.333) this far past its bound.
_NOISE = 1e-12


def rescale_rows(rows: Floats, describe: Callable[[int], str]) -> tuple[Floats, str | None]:
    """Return the rows, each summing to 1, and a note if any was rounded. Refuse a worse one.

    A row may be off by 0.001. It may be off by up to 0.01 only if that is within a tenth of its
    smallest non-zero entry: otherwise the likely cause is a slipped digit, as in (0.99, 0.001).
    """
    valid = (rows >= 0) & (rows <= 1.01 + _NOISE)
    if not valid.all():
        row, column = map(int, np.argwhere(~valid)[0])
        value = rows[row, column]
        shown = "NaN" if np.isnan(value) else f"the {'negative ' * bool(value < 0)}number {value:g}"
        raise InputError(say("out-of-range", what=describe(row), value=shown))

    sums = rows.sum(axis=1)
    off = np.abs(sums - 1)
    smallest = np.where(rows > 0, rows, 1).min(axis=1)
    refused = off > np.clip(smallest / 10, 0.001, 0.01) + _NOISE
    if refused.any():
        row = int(refused.argmax())
        raise InputError(say("wrong-sum", what=describe(row), total=f"{sums[row]:.10g}"))

    note = None
    if rounded := int((off > _NOISE).sum()):
        row = int(off.argmax())
        about = {"what": describe(row), "total": f"{sums[row]:.13g}"}
        note = (
            say("rescaled-rows", **about, more=rounded - 1)
            if rounded > 1
            else say("rescaled", **about)
        )
    return rows / sums[:, None], note


Scale = Mapping[str, float]
# Names a row in a message. It is called only if there is something to say.
Subject = Callable[[], str]
DEFAULT_SCALE: Scale = {
    "impossible": 0.0,
    "remote": 0.01,
    "very unlikely": 0.05,
    "unlikely": 0.25,
    "even": 0.5,
    "likely": 0.75,
    "very likely": 0.95,
    "almost certain": 0.99,
    "certain": 1.0,
}
_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?"
# A count is a whole number, so in one the mark of "1,500" or "1.500" parts thousands.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,. ]\d{3})+")
_COUNT = rf"{_GROUPED.pattern}|{_DECIMAL}"
_LARGE = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SHARE = re.compile(rf"({_DECIMAL}) ?(%?)")
_FREQUENCY = re.compile(rf"({_COUNT}) ?(?:in|out of|/) ?(?:a |({_COUNT}) ?)({'|'.join(_LARGE)})?")


def read_scale(given: Mapping[str, Any]) -> Scale:
    """A model's own words are added to the default ones, and override them."""
    scale = dict(DEFAULT_SCALE)
    for word, value in given.items():
        with within("scale", word):
            scale[plain(word)] = probability(value, {})
    return scale


def probability(typed: Any, scale: Scale) -> float:
    value = _from_text(plain(typed), scale) if isinstance(typed, str) else typed
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InputError(say("not-a-probability", typed=typed))
    return float(value)


def distribution(
    node: Node, typed: Any, scale: Scale, notes: list[str], what: Subject
) -> list[float]:
    """A probability for each state; or, of two states, for the positive (else the first) one."""
    if not isinstance(typed, Mapping | list):
        if len(node.states) != 2:
            raise InputError(say("needs-each-state", node=node.id))
        chance = probability(typed, scale)
        return [1 - chance, chance] if node.positive == node.states[1] else [chance, 1 - chance]
    if isinstance(typed, list):
        if len(typed) != len(node.states):
            raise InputError(
                say("wrong-count", what=what(), given=len(typed), needed=len(node.states))
            )
        typed = dict(zip(node.states, typed, strict=True))
    weights = node.weights({state: probability(each, scale) for state, each in typed.items()})
    return summing_to_one(list(weights.values()), notes, what)


def summing_to_one(row: Sequence[float], notes: list[str], what: Subject) -> list[float]:
    rows, note = rescale_rows(np.array([row]), lambda _: what())
    notes += [note] if note else []
    return list(rows[0].tolist())


def _from_text(text: str, scale: Scale) -> float | None:
    if text in scale:
        return scale[text]
    if len(text) > 100:
        return None
    if share := _SHARE.fullmatch(text):
        return float(share[1].replace(",", ".")) / (100 if share[2] else 1)
    if (frequency := _FREQUENCY.fullmatch(text)) and (frequency[2] or frequency[3]):
        whole = _count(frequency[2] or "1") * _LARGE.get(frequency[3], 1)
        return _count(frequency[1]) / whole if whole else None
    if text[:1].isalpha() and scale:
        raise InputError(joined(say("not-on-the-scale", typed=text), suggestion(text, scale)))
    return None


def _count(text: str) -> float:
    return float(re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text.replace(",", "."))
