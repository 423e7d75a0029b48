"""Repeats a group of entries for each exhibit or suspect, filling in its `{placeholders}`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from services.errors import InputError, TooLargeError, suggestion, within
from services.reasoning.authoring.merging import Module, merge
from services.wording import quoted

MOST_REPEATED_VALUES = 5_000_000
_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
Bindings = Sequence[Mapping[str, str]]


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
    modules: Sequence[tuple[str, Mapping[str, Any], Bindings | None]],
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Merge named documents. One of the kind `module` is repeated for each set of values given."""
    written: list[Module] = []
    for name, document, for_each in modules:
        is_module = document["kind"] == "module"
        written += (
            instances(name, document, for_each or [{}]) if is_module else [(name, expand(document))]
        )
    return merge(written)


def expand(document: Mapping[str, Any]) -> Mapping[str, Any]:
    """Write out the document's `repeat` groups. An entry with no placeholder is shared by all."""
    groups = document.get("repeat", ())
    if not groups:
        return document
    if sum(_count(group) * len(group["for_each"]) for group in groups) > MOST_REPEATED_VALUES:
        raise TooLargeError(
            f"The groups would give over {MOST_REPEATED_VALUES:,} values.", "repeat"
        )
    modules: list[Module] = [("the model", {k: v for k, v in document.items() if k != "repeat"})]
    shared = {field: document[field] for field in ("scale", "illustrative") if field in document}
    for index, group in enumerate(groups):
        with within("repeat", index):
            body = {
                field: value for field, value in group.items() if field not in ("id", "for_each")
            }
            modules += instances(group["id"], body | shared, group["for_each"])
    merged, disagreements = merge(modules)
    if disagreements:
        raise InputError(disagreements[0]["text"], "repeat")
    # They are about the whole model's hypothesis, which a group may have brought.
    return merged | {field: document[field] for field in document.keys() & {"propositions"}}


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
