"""Translates a sender's own test codes and result words into a model's nodes and states."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated

from weighbridge.domain.events import FindingRecorded, Resolution
from weighbridge.domain.findings import read_finding
from weighbridge.domain.outline import Node, Outline
from weighbridge.domain.shapes import Line, Name, Record, Result, Share, Slug, about
from weighbridge.errors import InputError, suggestion, within
from weighbridge.vocabulary import plain
from weighbridge.wording import listed, quoted


class MappedTest(Record, kw_only=True):
    code: Name
    model: Annotated[Slug | None, about("Only for cases on this model.")] = None
    exhibit: Annotated[Line | None, about("Only for results on this exhibit.")] = None
    node: Name
    results: Annotated[
        dict[Name, Result | None] | None,
        about("Each word's state or likelihood; null if it is inconclusive."),
    ] = None
    ratio_of: Annotated[Name | None, about("The state that a ratio above 1 favours.")] = None
    min_confidence: Share | None = None


class Codes:
    """One sender's mapping."""

    def __init__(self, digest: str, tests: Iterable[MappedTest]) -> None:
        self.digest, self._entries = digest, dict[str, list[MappedTest]]()
        for entry in tests:
            self._entries.setdefault(plain(entry.code), []).append(entry)

    def entry(self, model: str, sent: FindingRecorded) -> MappedTest:
        """The most specific that fits: one for this exhibit first, then one for this model."""
        code, exhibit = str(sent.code), plain(sent.exhibit or "")
        if plain(code) not in self._entries:
            near = suggestion(code, [entries[0].code for entries in self._entries.values()])
            raise InputError(f"The mapping has no code {quoted(code)}. {near}", "code")
        for_model = [each for each in self._entries[plain(code)] if each.model in (None, model)]
        fitting = [e for e in for_model if e.exhibit is None or plain(e.exhibit) == exhibit]
        if fitting:
            return max(fitting, key=lambda each: (each.exhibit is not None, bool(each.model)))
        problem = (
            f"is mapped only for the exhibits {listed(each.exhibit for each in for_model)}"
            if for_model
            else f"is not mapped for the model {quoted(model)}"
        )
        raise InputError(f"Code {quoted(code)} {problem}.", "code")


def translate(
    codes: Codes | None, model: str, outline: Outline, sent: FindingRecorded
) -> Resolution:
    """The `node`, and any `state` or `likelihood`, that a coded result stands for.

    A sender with no mapping uses the model's own names. One with a mapping never falls back on
    them: a code that happens to spell a node's id may mean something else.
    """
    code = str(sent.code)
    entry = (
        codes.entry(model, sent)
        if codes
        else MappedTest(code=code, node=_node_named(outline, code))
    )
    with within("code"):
        node = outline.node(entry.node)
    meaning = Resolution(node=node.id, mapping=codes.digest if codes else None)
    if sent.likelihood_ratio is not None:
        with within("likelihood_ratio"):
            favoured = entry.ratio_of if codes else node.positive
            return meaning.replace(likelihood=_ratio_weights(node, favoured, sent.likelihood_ratio))
    if sent.result is None:
        return meaning
    with within("result"):
        result = _result(entry, sent.result)
    if result is None or not _is_confident(entry, sent.confidence):
        return meaning.replace(inconclusive=True)
    return meaning.replace(**{"state" if isinstance(result, str) else "likelihood": result})


def check_mapping(tests: Sequence[MappedTest], outline_of: Callable[[str], Outline]) -> None:
    """An entry that names its model is checked now; any other, when a result uses it."""
    seen: dict[tuple[str | None, ...], int] = {}
    for index, entry in enumerate(tests):
        with within("tests", index):
            key = (plain(entry.code), entry.model, plain(entry.exhibit or ""))
            if seen.setdefault(key, index) != index:
                raise InputError(f"Entry {seen[key]} has the same code, model and exhibit.", "code")
            words = entry.results or {}
            if len(set(map(plain, words))) < len(words):
                raise InputError("Two words differ only in letter case or spacing.", "results")
            if entry.model:
                _check_against_model(outline_of(entry.model), entry)


def _check_against_model(outline: Outline, entry: MappedTest) -> None:
    with within("node"):
        node = outline.node(entry.node)
    for word, result in (entry.results or {}).items():
        with within("results", word):
            read_finding(outline, node.id, result)
    if entry.ratio_of:
        with within("ratio_of"):
            _ratio_weights(node, entry.ratio_of, 1)


def _ratio_weights(node: Node, favoured: str | None, ratio: float) -> dict[str, float]:
    if favoured is None or len(node.states) != 2:
        raise InputError(
            f"A likelihood ratio needs a node with two states, and `ratio_of` in the mapping to "
            f"say which of them it is for. That is not so for {quoted(node.id)}."
        )
    return {state: ratio if state == node.state(favoured) else 1.0 for state in node.states}


def _node_named(outline: Outline, code: str) -> str:
    alike = [] if code in outline.nodes else [n for n in outline.nodes if plain(n) == plain(code)]
    return alike[0] if len(alike) == 1 else code


def _result(entry: MappedTest, word: str) -> Result | None:
    if entry.results is None:
        return word
    for known, result in entry.results.items():
        if plain(known) == plain(word):
            return result
    problem = f"The mapping has no result {quoted(word)} for code {quoted(entry.code)}."
    raise InputError(f"{problem} {suggestion(word, entry.results)}")


def _is_confident(entry: MappedTest, confidence: float | None) -> bool:
    """A classifier's confidence is never a weight. It only decides whether the word counts."""
    if entry.min_confidence is not None:
        if confidence is None:
            raise InputError("The mapping has `min_confidence`, so it is needed.", "confidence")
        return confidence >= entry.min_confidence
    if confidence is not None and confidence <= 0.5:
        raise InputError(
            f"At {confidence}, the classifier does not itself favour this result. Set "
            "`min_confidence` in the mapping to say when a result counts.",
            "confidence",
        )
    return True
