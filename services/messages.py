"""Text that keeps its codes and arguments, so that it can be worded again for other readers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import islice
from string import Formatter
from typing import Any, TypedDict

from weighbridge.sentences import FOR_PEOPLE, FOR_PROGRAMS
from weighbridge.wording import MOST_LISTED, amount, exact_percent, listed, percent, quoted

LONGEST_ARGUMENT = 255
# A `name` may be a node's, a source's or anything else's.
_LISTS = ("nodes", "states", "sources", "names", "texts")
# How to write each kind of argument.
Wording = Mapping[str, Callable[[Any], str]]


class Sentence(TypedDict):
    code: str
    arguments: Mapping[str, Any]


class Message(str):
    """It reads as the text for programs."""

    sentences: Sequence[Sentence]


def message(text: str, sentences: Sequence[Sentence]) -> Message:
    made = Message(text)
    made.sentences = sentences
    return made


def coded(text: str) -> list[Sentence]:
    """Text that has no code of its own is the argument of the code `text`."""
    if isinstance(text, Message):
        return list(text.sentences)
    return [{"code": "text", "arguments": {"text": text}}]


def _claims(separator: str) -> Callable[[Any], str]:
    return lambda claims: separator.join(map("=".join, claims))


BY_ID: Wording = {
    **dict.fromkeys(("", "message", "time"), str),
    **dict.fromkeys(("node", "state", "source", "person", "name", "text"), quoted),
    **dict.fromkeys(_LISTS, listed),
    **{"claim": "=".join, "either": _claims(" or "), "given": _claims(", ")},
    **{"percent": percent, "exact": exact_percent, "amount": amount},
}


def _short(value: object) -> str:
    text = (f"{value:.12g}" if isinstance(value, float) else str(value))[:LONGEST_ARGUMENT]
    return text if text.isascii() else text.encode(errors="replace").decode()


def _some(values: Iterable[object]) -> list[str]:
    """One more than is shown, which tells a reader that there are more."""
    return list(map(_short, islice(values, MOST_LISTED + 1)))


_AS_JSON: Mapping[str, Callable[[Any], Any]] = {
    **{
        "message": coded,
        "name": _short,
        "text": _short,
        "percent": float,
        "exact": float,
        "amount": float,
    },
    **dict.fromkeys(_LISTS, _some),
}


@cache
def _parts(template: str) -> list[tuple[str, str | None, str]]:
    return [(words, name, kind or "") for words, name, kind, _ in Formatter().parse(template)]


@cache
def _conversions(code: str) -> dict[str, Callable[[Any], Any]]:
    parts = _parts(FOR_PROGRAMS[code] + FOR_PEOPLE[code])
    return {name: _AS_JSON[kind] for _, name, kind in parts if name and kind in _AS_JSON}


def _fill(template: str, arguments: Mapping[str, Any], wording: Wording) -> str:
    text = ""
    for words, name, kind in _parts(template):
        text += words + wording[kind](arguments[name]) if name else words
    return text


def say(code: str, /, **arguments: Any) -> Message:
    text = _fill(FOR_PROGRAMS[code], arguments, BY_ID)
    for name, convert in _conversions(code).items():
        arguments[name] = convert(arguments[name])
    return message(text, [{"code": code, "arguments": arguments}])


def joined(*texts: str | None) -> Message:
    """One after the other, leaving out the empty ones."""
    kept = [text for text in texts if text]
    return message(" ".join(kept), [sentence for text in kept for sentence in coded(text)])


def for_people(sentences: Sequence[Sentence], wording: Wording) -> str:
    """The console does the same, in `lib/messages.js`."""
    nested = {**wording, "message": lambda inner: for_people(inner, wording)}
    return " ".join(
        _fill(FOR_PEOPLE[each["code"]], each["arguments"], nested) for each in sentences
    )
