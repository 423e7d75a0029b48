"""Joins several experts' modules into one model, and lists where they disagree.

A module or a `repeat` group is written out for each exhibit or suspect, with its
`{placeholders}` filled in.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import isclose
from typing import Any

from weighbridge.authoring.addresses import address, from_keyed, has_parts, subject, to_keyed
from weighbridge.domain.documents import Bindings, Disagreement, ModelFile, ModuleValue
from weighbridge.domain.probabilities import Scale, probability, read_scale
from weighbridge.domain.shapes import Document
from weighbridge.errors import ClashError, FieldPath, InputError, TooLargeError, suggestion, within
from weighbridge.vocabulary import FRAMEWORK_SECTIONS
from weighbridge.wording import quoted

Module = tuple[str, Mapping[str, Any]]
# These are the first module's to say; they are not claims about the world.
_HEADING = ("name", "description", "hypothesis")
_NUMBERS = ("prior", "table", "true_positive", "false_positive", "says", "links")


def merge(modules: Sequence[Module]) -> tuple[ModelFile, list[Disagreement]]:
    """Return the merged document, in which the earlier module wins, and the disagreements."""
    scales = [read_scale(document.get("scale", {})) for _, document in modules]
    keyed = [(name, to_keyed(document)) for name, document in modules]
    if any(scale != scales[0] for scale in scales):
        # One expert's word must not take on another's meaning.
        keyed = [
            (name, as_numbers({**k, "scale": None}, scale, ()))
            for (name, k), scale in zip(keyed, scales, strict=True)
        ]
    disagreements: list[Disagreement] = []

    def join(given: list[tuple[str, Any]], path: FieldPath) -> Any:
        values = [value for _, value in given]
        if len(given) == 1 or path in [(field,) for field in _HEADING]:
            return values[0]
        if path == ("exclusive",):
            return [
                list(rivals)
                for rivals in dict.fromkeys(tuple(r) for value in values for r in value)
            ]
        if path[::2] == ("exclusions", "hypotheses"):
            return list(dict.fromkeys(member for members in values for member in members))
        if has_parts(path, *values):
            below: dict[str, list[tuple[str, Any]]] = {}
            for name, value in given:
                for key, each in value.items():
                    below.setdefault(key, []).extend([(name, each)] * (each is not None))
            return {key: join(each, (*path, key)) for key, each in below.items() if each}
        meanings = [as_numbers(value, scales[0], path) for value in values]
        if not all(agree(meaning, meanings[0]) for meaning in meanings):
            views = ", but ".join(f"{quoted(value)} in {name}" for name, value in given)
            found = [ModuleValue(name, value) for name, value in given]
            disagreements.append(
                Disagreement(list(map(str, path)), found, f"{address(path)} is {views}.")
            )
        return values[0]

    apart = {"kind": None, "illustrative": None, "propositions": None}
    merged = join([(name, {**each, **apart}) for name, each in keyed], ())
    merged["illustrative"] = any(document.get("illustrative", True) for _, document in modules)
    if "nodes" in merged and not merged.keys().isdisjoint(FRAMEWORK_SECTIONS):
        raise InputError("A network and a framework cannot be merged.")
    merged["kind"] = "network" if "nodes" in merged else "framework"
    stated = (
        each.get("propositions") for _, each in keyed if subject(each) in (None, subject(merged))
    )
    merged["propositions"] = next(filter(None, stated), None)
    if "tests" in merged:
        _keep_default_tests(merged, [each for _, each in keyed if "tests" not in each])
    return from_keyed(
        {key: value for key, value in merged.items() if value is not None}
    ), disagreements


def listing_its_tests(keyed: Document) -> Document:
    """The same model, with its default tests written out."""
    if "tests" in keyed:
        return keyed
    _keep_default_tests(listed := {**keyed, "tests": {}}, [keyed])
    return listed


def _keep_default_tests(merged: Document, unlisted: Sequence[Mapping[str, Any]]) -> None:
    """A module that lists no tests means all of its leaves, even beside one that does list them."""
    section = "nodes" if "nodes" in merged else "indicators"
    entries = [*merged.get(section, {}).values(), *merged.get("joints", {}).values()]
    above = {
        name
        for each in entries
        for field in ("parents", "links", "hypotheses")
        for name in each.get(field, ())
    }
    hypothesis = merged.get("hypothesis", ())
    above.update([hypothesis] if isinstance(hypothesis, str) else hypothesis)
    leaves: Document = {
        name: {} for each in unlisted for name in each.get(section, ()) if name not in above
    }
    merged["tests"] = leaves | merged["tests"]


def as_numbers(value: Any, scale: Scale, path: FieldPath) -> Any:
    """Replace the typed probabilities in the `value` at `path` by their numbers."""
    if isinstance(value, dict):
        return {key: as_numbers(each, scale, (*path, key)) for key, each in value.items()}
    if isinstance(value, list):
        return [as_numbers(each, scale, (*path, "")) for each in value]
    if isinstance(value, str) and not set(path[2:]).isdisjoint(_NUMBERS):
        with suppress(InputError):  # The merged model's own check will name it.
            return probability(value, scale)
    return value


def agree(one: Any, other: Any) -> bool:
    """But for rounding, by which `1.1%` is not quite 0.011."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(agree(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(agree, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return isclose(one, other, rel_tol=1e-13)
    return bool(one == other)


MOST_REPEATED_VALUES = 5_000_000
_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")


def instances(name: str, group: Mapping[str, Any], for_each: Bindings) -> list[Module]:
    if _count(group) * len(for_each) > MOST_REPEATED_VALUES:
        raise TooLargeError(
            f"Repeating {quoted(name)} would give over {MOST_REPEATED_VALUES:,} values."
        )
    heading = {field: group[field] for field in ("name", "description") if field in group}
    body = {field: value for field, value in group.items() if field not in heading}
    return [
        (
            f"{name}{' for ' * bool(values)}{', '.join(values.values())}",
            heading | _fill(body, values),
        )
        for values in for_each
    ]


def merge_modules(
    modules: Sequence[tuple[str, ModelFile, Bindings | None]], *, prefer_first: bool
) -> tuple[ModelFile, list[Disagreement]]:
    """Merge named documents. One of the kind `module` is repeated for each set of values given."""
    written: list[Module] = []
    for name, document, for_each in modules:
        is_module = document["kind"] == "module"
        written += (
            instances(name, document, for_each or [{}]) if is_module else [(name, expand(document))]
        )
    document, disagreements = merge(written)
    if disagreements and not prefer_first:
        raise ClashError(
            f"The modules disagree, first here: {disagreements[0].text} "
            "Settle these, or set `prefer_first`.",
            disagreements=[each.to_dict() for each in disagreements],
        )
    return document, disagreements


def expand(document: ModelFile) -> ModelFile:
    """Write out the document's `repeat` groups. An entry with no placeholder is shared by all."""
    groups = document.get("repeat", ())
    if not groups:
        return document
    if sum(_count(group) * len(group["for_each"]) for group in groups) > MOST_REPEATED_VALUES:
        raise TooLargeError(
            f"The groups would give over {MOST_REPEATED_VALUES:,} values.", "repeat"
        )
    modules: list[Module] = [("the model", {k: v for k, v in document.items() if k != "repeat"})]
    shared = {name: value for name, value in document.items() if name in ("scale", "illustrative")}
    for index, group in enumerate(groups):
        with within("repeat", index):
            body = {
                field: value for field, value in group.items() if field not in ("id", "for_each")
            }
            modules += instances(group["id"], body | shared, group["for_each"])
    merged, disagreements = merge(modules)
    if disagreements:
        raise InputError(disagreements[0].text, "repeat")
    # They are about the whole model's hypothesis, which a group may have brought.
    if "propositions" in document:
        merged["propositions"] = document["propositions"]
    return merged


def _count(value: Any) -> int:
    if isinstance(value, dict):
        return 1 + sum(_count(each) for key, each in value.items() if key != "for_each")
    return 1 + sum(map(_count, value)) if isinstance(value, list) else 1 + len(str(value)) // 50


def _fill(value: Any, values: Mapping[str, str]) -> Any:
    def look_up(found: re.Match[str]) -> str:
        if found[1] not in values:
            raise InputError(f"No value is given for {found[0]}. {suggestion(found[1], values)}")
        return values[found[1]]

    if isinstance(value, dict):
        filled = {_fill(key, values): _fill(each, values) for key, each in value.items()}
        if len(filled) < len(value):
            raise InputError(
                f"With {quoted(dict(values))}, two names in {quoted(list(value))} become one."
            )
        return filled
    if isinstance(value, list):
        return [_fill(each, values) for each in value]
    return _PLACEHOLDER.sub(look_up, value) if isinstance(value, str) else value
