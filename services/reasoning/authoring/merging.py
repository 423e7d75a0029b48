"""Joins several experts' modules into one model, and lists where they disagree."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import isclose
from typing import Any

from services.errors import InputError, Path
from services.reasoning.authoring.keyed import address, from_keyed, has_parts, to_keyed
from services.reasoning.authoring.propositions import subject
from services.reasoning.typed import Scale, probability, read_scale
from services.vocabulary import FRAMEWORK_SECTIONS
from services.wording import quoted

Module = tuple[str, Mapping[str, Any]]
# These are the first module's to say; they are not claims about the world.
_HEADING = ("name", "description", "hypothesis")
_NUMBERS = ("prior", "table", "true_positive", "false_positive", "says", "links")


def merge(modules: Sequence[Module]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return the merged document, in which the earlier module wins, and the disagreements."""
    scales = [read_scale(document.get("scale", {})) for _, document in modules]
    keyed = [(name, to_keyed(document)) for name, document in modules]
    if any(scale != scales[0] for scale in scales):
        # One expert's word must not take on another's meaning.
        keyed = [
            (name, as_numbers({**k, "scale": None}, scale, ()))
            for (name, k), scale in zip(keyed, scales, strict=True)
        ]
    disagreements: list[dict[str, Any]] = []

    def join(given: list[tuple[str, Any]], path: Path) -> Any:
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
            found = [{"module": name, "value": value} for name, value in given]
            disagreements.append(
                {"path": path, "values": found, "text": f"{address(path)} is {views}."}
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


def listing_its_tests(keyed: dict[str, Any]) -> dict[str, Any]:
    """The same model, with its default tests written out."""
    if "tests" in keyed:
        return keyed
    _keep_default_tests(listed := {**keyed, "tests": {}}, [keyed])
    return listed


def _keep_default_tests(merged: dict[str, Any], unlisted: Sequence[Mapping[str, Any]]) -> None:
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
    leaves: dict[str, Any] = {
        name: {} for each in unlisted for name in each.get(section, ()) if name not in above
    }
    merged["tests"] = leaves | merged["tests"]


def as_numbers(value: Any, scale: Scale, path: Path) -> Any:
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
