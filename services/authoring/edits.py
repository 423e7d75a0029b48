"""Edits, and differences between revisions."""

from collections.abc import Iterator, Mapping
from typing import Any

from weighbridge.authoring.addresses import (
    NODE_SECTIONS,
    SECTIONS,
    KeyedDocument,
    address,
    has_parts,
    has_same_rows,
    row_heading,
    subject,
)
from weighbridge.authoring.modules import listing_its_tests
from weighbridge.domain.documents import Difference
from weighbridge.domain.probabilities import DEFAULT_SCALE, probability
from weighbridge.domain.shapes import Document
from weighbridge.errors import FieldPath, InputError, suggestion, within
from weighbridge.wording import quoted


def apply_edit(base: KeyedDocument, edit: Document) -> KeyedDocument:
    """Apply a JSON Merge Patch. Removing something also removes its links, test and rates."""
    if "tests" in edit:  # Giving one test a cost must not hide the others.
        base = listing_its_tests(base)
    edited: KeyedDocument = _patch(base, edit, ())
    if "propositions" not in edit and subject(edited) != subject(base):
        edited.pop("propositions", None)
    gone = {name for section in NODE_SECTIONS for name in _removed(base, edited, section)}
    if not gone:
        return edited
    for section, field in (("indicators", "links"), ("sources", "indicators")):
        if isinstance(edited.get(section), dict):
            edited[section] = {
                name: _without(entry, field, gone) for name, entry in edited[section].items()
            }
    return dict(_without(edited, "tests", gone))


def _removed(base: KeyedDocument, edited: KeyedDocument, section: str) -> set[str]:
    left = edited.get(section)
    return set(base.get(section, ())) - set(left if isinstance(left, dict) else ())


def _without(entry: Any, field: str, gone: set[str]) -> Any:
    if not isinstance(entry, dict) or not isinstance(entry.get(field), dict):
        return entry
    return {**entry, field: {key: value for key, value in entry[field].items() if key not in gone}}


def _patch(value: Any, edit: Any, path: FieldPath) -> Any:
    if path[::2] == ("nodes", "table") and isinstance(value, list) and isinstance(edit, dict):
        return _with_rows(value, edit, path)
    if not has_parts(path, edit):
        return edit
    patched = dict(value) if isinstance(value, dict) else {}
    for key, change in edit.items():
        if change is not None:
            patched[key] = _patch(patched.get(key), change, (*path, key))
        elif patched.pop(key, None) is None:
            raise InputError(
                f"There is nothing here to remove. {suggestion(key, patched)}", *path, key
            )
    return patched


def _with_rows(table: list[Any], rows: Mapping[str, Any], path: FieldPath) -> list[Any]:
    """A table may be too large to send whole. Its rows count from 0, and may be typed as text."""
    changed, places = list(table), {str(at): at for at in range(len(table))}
    for key, row in rows.items():
        with within(*path, key):
            if key not in places or not isinstance(row, list):
                raise InputError(f"Give a list of numbers for a row from 0 to {len(table) - 1}.")
            changed[places[key]] = [probability(each, DEFAULT_SCALE) for each in row]
    return changed


def differences(before: KeyedDocument, after: KeyedDocument) -> Iterator[Difference]:
    def compare(was: Any, now: Any, path: FieldPath) -> Iterator[Difference]:
        if was == now:
            return
        if path and (path[-1] == "links" or (len(path) == 1 and path[0] in SECTIONS)):
            was, now = was or {}, now or {}
        if has_parts(path, was, now):
            for key in was | now:
                yield from compare(was.get(key), now.get(key), (*path, key))
        elif path[::2] == ("nodes", "table") and has_same_rows(str(path[1]), before, after):
            for row, (old, new) in enumerate(zip(was, now, strict=True)):
                if old != new:
                    at = (*path, str(row))
                    yield _difference(old, new, at, **row_heading(after, at))
        else:
            yield _difference(was, now, path)

    return compare(before, after, ())


def _difference(before: Any, after: Any, path: FieldPath, **heading: Any) -> Difference:
    given = ", ".join(map("=".join, heading.get("given", ())))
    place = address(path) + f" ({given})" * bool(given)
    if before is None or after is None:
        is_entry = isinstance(before or after, dict) and len(path) == 2
        value = "" if is_entry else f": {quoted(after if before is None else before)}"
        text = f"{'Added' if before is None else 'Removed'} {place}{value}."
    else:
        text = f"Changed {place} from {quoted(before)} to {quoted(after)}."
    return Difference(list(map(str, path)), before, after, text, **heading)
