"""Edits, and differences between revisions."""

from collections.abc import Iterator, Mapping
from typing import Any

from services.errors import ClashError, InputError, Path, quoted, suggestion
from services.reasoning.authoring.keyed import SECTIONS, Keyed, address, has_parts
from services.reasoning.authoring.merging import keep_default_tests
from services.reasoning.authoring.propositions import subject


def apply_edit(base: Keyed, edit: Mapping[str, Any]) -> Keyed:
    """Apply a JSON Merge Patch. Removing something also removes its links, test and rates."""
    if "tests" in edit and "tests" not in base:  # Giving one test a cost must not hide the others.
        base = {**base, "tests": {}}
        keep_default_tests(base, [base])
    edited: Keyed = _patch(base, edit, ())
    if "propositions" not in edit and subject(edited) != subject(base):
        edited.pop("propositions", None)
    gone = {
        name
        for section in ("hypotheses", "exclusions", "indicators", "nodes")
        for name in _removed(base, edited, section)
    }
    if not gone:
        return edited
    for section, field in (("indicators", "links"), ("sources", "indicators")):
        if isinstance(edited.get(section), dict):
            edited[section] = {
                name: _without(entry, field, gone) for name, entry in edited[section].items()
            }
    return dict(_without(edited, "tests", gone))


def _removed(base: Keyed, edited: Keyed, section: str) -> set[str]:
    left = edited.get(section)
    return set(base.get(section, ())) - set(left if isinstance(left, dict) else ())


def _without(entry: Any, field: str, gone: set[str]) -> Any:
    if not isinstance(entry, dict) or not isinstance(entry.get(field), dict):
        return entry
    return {**entry, field: {key: value for key, value in entry[field].items() if key not in gone}}


def _patch(value: Any, edit: Any, path: Path) -> Any:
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


def rebase(base: Keyed, ours: Keyed, current: Keyed) -> Keyed:
    """Carry our changes since `base` over to `current`, unless someone has changed the same."""
    clashes: list[dict[str, Any]] = []

    def clash(was: Any, mine: Any, now: Any, path: Path) -> None:
        clashes.append(
            {"path": path, "text": address(path), "base": was, "yours": mine, "current": now}
        )

    def merge(was: Any, mine: Any, now: Any, path: Path) -> Any:
        if mine in (was, now):
            return now
        if now == was:
            return mine
        # Two experts may each add the first entry of a section, or the first link of an indicator.
        if was is None and (len(path) == 1 or path[-1] == "links"):
            was = {}
        if has_parts(path, was, mine, now):
            merged = {
                key: merge(was.get(key), mine.get(key), now.get(key), (*path, key))
                for key in now | mine
            }
            return {key: value for key, value in merged.items() if value is not None}
        clash(was, mine, now, path)
        return now

    merged: Keyed = merge(base, ours, current, ())
    # One expert's propositions must not be put to another's new hypothesis.
    if "propositions" in merged and not clashes:
        stating = [d for d in (ours, current) if d.get("propositions") == merged["propositions"]]
        if subject(merged) not in map(subject, stating):
            field = "hypothesis" if stating[0] is ours else "propositions"
            clash(base.get(field), ours.get(field), current.get(field), (field,))
    if clashes:
        raise ClashError(
            f"Someone else has since changed {'; '.join(c['text'] for c in clashes[:5])}. "
            "Look at the current revision, and edit from that.",
            conflicts=clashes,
        )
    return merged


def differences(before: Any, after: Any, path: Path = ()) -> Iterator[dict[str, Any]]:
    if before == after:
        return
    if path and (path[-1] == "links" or (len(path) == 1 and path[0] in SECTIONS)):
        before, after = before or {}, after or {}
    if has_parts(path, before, after):
        for key in before | after:
            yield from differences(before.get(key), after.get(key), (*path, key))
        return
    if before is None or after is None:
        value = (
            ""
            if isinstance(before or after, dict) and len(path) == 2
            else f": {quoted(after if before is None else before)}"
        )
        text = f"{'Added' if before is None else 'Removed'} {address(path)}{value}."
    else:
        text = f"Changed {address(path)} from {quoted(before)} to {quoted(after)}."
    yield {"path": path, "before": before, "after": after, "text": text}
