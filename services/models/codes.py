"""Translates a sender's own test codes and result words into a model's nodes and states."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from services.errors import InputError, suggestion, within
from services.reasoning.outline import Node, Outline
from services.vocabulary import plain
from services.wording import listed, quoted

Entry = Mapping[str, Any]


class Codes(NamedTuple):
    """One sender's mapping, with its entries under their plain codes."""

    digest: str
    entries: Mapping[str, Sequence[Entry]]


def translate(
    codes: Codes | None, model: str, outline: Outline, data: Mapping[str, Any]
) -> dict[str, Any]:
    """The `node`, and any `state` or `likelihood`, that coded data stands for.

    A sender with no mapping uses the model's own names. One with a mapping never falls back on
    them: a code that happens to spell a node's id may mean something else.
    """
    with within("code"):
        entry = (
            _entry(codes, model, data) if codes else {"node": _node_named(outline, data["code"])}
        )
        node = outline.node(entry["node"])
    meaning = {"node": node.id, **({"mapping": codes.digest} if codes else {})}
    if "likelihood_ratio" in data:
        with within("likelihood_ratio"):
            favoured = entry.get("ratio_of") if codes else node.positive
            return meaning | {"likelihood": ratio_weights(node, favoured, data["likelihood_ratio"])}
    if "result" not in data:
        return meaning

    with within("result"):
        result = _result(entry, data["result"])
    if result is None or not _is_confident(entry, data.get("confidence")):
        return meaning | {"inconclusive": True}
    return meaning | {"state" if isinstance(result, str) else "likelihood": result}


def mapped_node(codes: Codes, model: str, data: Mapping[str, Any]) -> str:
    with within("code"):
        return str(_entry(codes, model, data)["node"])


def ratio_weights(node: Node, favoured: str | None, ratio: float) -> dict[str, float]:
    if favoured is None or len(node.states) != 2:
        raise InputError(
            f"A likelihood ratio needs a node with two states, and `ratio_of` in the mapping to "
            f"say which of them it is for. That is not so for {quoted(node.id)}."
        )
    return {state: ratio if state == node.state(favoured) else 1.0 for state in node.states}


def _node_named(outline: Outline, code: str) -> str:
    alike = [] if code in outline.nodes else [n for n in outline.nodes if plain(n) == plain(code)]
    return alike[0] if len(alike) == 1 else code


def _entry(codes: Codes, model: str, data: Mapping[str, Any]) -> Entry:
    """The most specific entry that fits: one for this exhibit first, then one for this model."""
    code, exhibit = data["code"], plain(data.get("exhibit", ""))
    if plain(code) not in codes.entries:
        known = [entries[0]["code"] for entries in codes.entries.values()]
        raise InputError(f"The mapping has no code {quoted(code)}. {suggestion(code, known)}")
    for_model = [each for each in codes.entries[plain(code)] if each.get("model", model) == model]
    fitting = [each for each in for_model if plain(each.get("exhibit", exhibit)) == exhibit]
    if fitting:
        return max(fitting, key=lambda each: ("exhibit" in each, "model" in each))
    if for_model:
        exhibits = listed(each["exhibit"] for each in for_model)
        raise InputError(f"Code {quoted(code)} is mapped only for the exhibits {exhibits}.")
    raise InputError(f"Code {quoted(code)} is not mapped for the model {quoted(model)}.")


def _result(entry: Entry, word: str) -> Any:
    if "results" not in entry:
        return word
    for known, result in entry["results"].items():
        if plain(known) == plain(word):
            return result
    problem = f"The mapping has no result {quoted(word)} for code {quoted(entry['code'])}."
    raise InputError(f"{problem} {suggestion(word, entry['results'])}")


def _is_confident(entry: Entry, confidence: float | None) -> bool:
    """A classifier's confidence is never a weight. It only decides whether the word counts."""
    if "min_confidence" in entry:
        if confidence is None:
            raise InputError("The mapping has `min_confidence`, so it is needed.", "confidence")
        return bool(confidence >= entry["min_confidence"])
    if confidence is not None and confidence <= 0.5:
        raise InputError(
            f"At {confidence}, the classifier does not itself favour this result. Set "
            "`min_confidence` in the mapping to say when a result counts.",
            "confidence",
        )
    return True
