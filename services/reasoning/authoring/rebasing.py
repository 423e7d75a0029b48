"""Carrying one expert's changes over to a revision that another has stored meanwhile."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

import orjson

from services.errors import ClashError, InputError, Path
from services.messages import say
from services.reasoning.authoring import mentions
from services.reasoning.authoring.keyed import (
    NODE_SECTIONS,
    SECTIONS,
    Keyed,
    address,
    has_parts,
    row_heading,
)
from services.reasoning.authoring.merging import agree, as_numbers, listing_its_tests
from services.reasoning.authoring.propositions import subject
from services.reasoning.network_model import read_node
from services.reasoning.typed import distribution, read_scale

_SHAPE, _NUMBERS = ("states", "parents"), ("links", "prior", "table")


class Choices(NamedTuple):
    """The ids of the conflicts that are settled each way."""

    keep_yours: Collection[str] = ()
    keep_current: Collection[str] = ()


class _Side:
    def __init__(self, document: Keyed) -> None:
        self.document, self._scale = document, read_scale(document.get("scale", {}))

    def meaning(self, path: Path, value: Any) -> Any:
        """So that `70%`, `0.7` and `[0.7, 0.3]` are the same."""
        match path:
            case ("hypotheses", name, "prior") | ("indicators", name, "links", _, _):
                with suppress(InputError, KeyError):
                    entry = self.document[str(path[0])][name]
                    node = read_node({"id": name, "states": ("true", "false"), **entry})
                    return distribution(node, value, self._scale, [], str)
        if has_parts(path, value):
            return {key: self.meaning((*path, key), each) for key, each in value.items()}
        return as_numbers(value, self._scale, path)


def rebase(base: Keyed, ours: Keyed, current: Keyed, choices: Choices | None = None) -> Keyed:
    """Where both changed the same thing, and no choice settles it, the conflicts are raised."""
    if current == base:
        return ours
    documents = [base, ours, current]
    # If one expert gives the first cost, the other's new indicator must still be a test.
    if "tests" not in base and ("tests" in ours or "tests" in current):
        documents = list(map(listing_its_tests, documents))
    return _Rebase(deepcopy(documents), choices or Choices()).run()


class _Rebase:
    def __init__(self, documents: list[Keyed], choices: Choices) -> None:
        self._sides = self._base, self._ours, self._current = tuple(map(_Side, documents))
        self._choices, self._conflicts = choices, list[dict[str, Any]]()

    def run(self) -> Keyed:
        base, ours, current = (side.document for side in self._sides)
        self._settle_removals()
        merged: Keyed = self._merge((), base, ours, current)
        # One expert's propositions must not be put to another's new hypothesis.
        if "propositions" in merged and not self._conflicts:
            stating = [
                d for d in (ours, current) if d.get("propositions") == merged["propositions"]
            ]
            if subject(merged) not in map(subject, stating):
                field = "hypothesis" if stating[0] is ours else "propositions"
                chosen = self._choose((field,), *(d.get(field) for d in (base, ours, current)))
                follows = ours if chosen == ours.get(field) else current
                merged["hypothesis"] = follows.get("hypothesis")
                fits = subject(merged) == subject(follows)
                merged["propositions"] = follows.get("propositions") if fits else None
        if self._conflicts:
            places = "; ".join(each["text"] for each in self._conflicts[:5])
            raise ClashError(say("edits-clash", places=places), conflicts=self._conflicts)
        return {field: value for field, value in merged.items() if value is not None}

    def _choose(self, path: Path, was: Any, mine: Any, now: Any, **more: Any) -> Any:
        """A conflict's id covers both values, so a choice holds only for what was shown."""
        shown = {"path": path, "yours": mine, "current": now, **more}
        name = hashlib.sha256(orjson.dumps(shown, option=orjson.OPT_SORT_KEYS)).hexdigest()[:10]
        if name in self._choices.keep_yours:
            return mine
        if name not in self._choices.keep_current:
            self._conflicts.append({"id": name, "text": address(path), "base": was, **shown})
        return now

    def _settle_removals(self) -> None:
        """Something that one expert removed stays or goes whole, with all that names it."""
        documents = [side.document for side in self._sides]
        removals = list(self._removals())
        if not removals:
            return
        disputed = {str(path[1]) for path, _, changes in removals if changes}
        # A group that went for want of a disputed member shares that member's fate.
        groups = self._base.document.get("exclusions", {})
        dropped = {str(path[1]) for path, _, _ in removals} - disputed
        waiting = {g for g in dropped & groups.keys() if disputed & set(groups[g]["hypotheses"])}
        mentions.remove(documents, dropped - waiting)
        original = mentions.by_name(self._base.document)
        for path, remover, changes in (each for each in removals if each[2]):
            section, name = map(str, path)
            entries = [each.get(section, {}).get(name) for each in documents]
            also = [{"path": at, "value": changes[at]} for at in changes if at != path]
            unsettled = len(self._conflicts)
            is_kept = self._choose(path, *entries, also=also) is not None
            if is_kept or unsettled < len(self._conflicts):
                own = {g for g in waiting & groups.keys() if name in groups[g]["hypotheses"]}
                for each in (*own, name):
                    mentions.restore(remover.document, original[each])
                waiting -= own
            else:
                waiting.add(name)
        mentions.remove(documents, waiting)

    def _removals(self) -> Iterator[tuple[Path, _Side, Mapping[Path, Any]]]:
        """What one side alone removed, that side, and what the other has since said of it."""
        base = self._base
        before = mentions.by_name(base.document)
        for remover, keeper in ((self._ours, self._current), (self._current, self._ours)):
            kept = mentions.by_name(keeper.document)
            for section in NODE_SECTIONS:
                had, has, left = (s.document.get(section, {}) for s in (base, keeper, remover))
                for name in (name for name in had if name in has and name not in left):
                    changes = {
                        path: value
                        for path, value in kept[name].items()
                        if not _alike(path, (keeper, value), (base, before[name].get(path)))
                    }
                    yield (section, name), remover, changes

    def _merge(self, path: Path, was: Any, mine: Any, now: Any) -> Any:
        if mine in (was, now):
            return now
        if now == was:
            return mine
        if _is_collection(path):
            was, mine, now = was or {}, mine or {}, now or {}
        elif was is None and (len(path) == 1 or path[:-1] == ("exclusions",)):
            was = {}  # Two experts may each add the first word to a scale, or the same exclusion.
        if has_parts(path, was, mine, now) and not _reshaped(path, was, mine, now):
            merged = {
                key: self._merge((*path, key), was.get(key), mine.get(key), now.get(key))
                for key in now | mine
            }
            return {key: value for key, value in merged.items() if value is not None}

        base, ours, current = zip(self._sides, (was, mine, now), strict=True)
        if _alike(path, ours, base) or _alike(path, ours, current):
            return now
        if _alike(path, current, base):
            return mine
        match path:
            case ("exclusions", _, "hypotheses") if mine and now:
                gone = set(was or ()) - (set(mine) & set(now))
                return [name for name in dict.fromkeys([*now, *mine]) if name not in gone]
            case ("nodes", str(name), "table"):
                self._check_parents(name)
                if len(was) == len(mine) == len(now):
                    rows = enumerate(zip(was, mine, now, strict=True))
                    return [self._merge((*path, str(at)), *each) for at, each in rows]
        return self._choose(path, was, mine, now, **row_heading(self._ours.document, path))

    def _check_parents(self, name: str) -> None:
        """A row means nothing without the order of its parents' states."""
        ours, current = (side.document["nodes"] for side in (self._ours, self._current))
        for parent in ours[name]["parents"]:
            if ours.get(parent, {}).get("states") != current.get(parent, {}).get("states"):
                raise ClashError(say("states-changed", node=name, parent=parent))


def _alike(path: Path, one: tuple[_Side, Any], other: tuple[_Side, Any]) -> bool:
    return one[1] == other[1] or agree(*(side.meaning(path, value) for side, value in (one, other)))


def _is_collection(path: Path) -> bool:
    """Where to have none is to have an empty one. To list no `tests` means all of them."""
    is_section = len(path) == 1 and path[0] in SECTIONS and path[0] != "tests"
    return is_section or path[2:] == ("links",)


def _reshaped(path: Path, was: Keyed, mine: Keyed, now: Keyed) -> bool:
    """One changed an entry's states or parents, and the other gave numbers for the old ones."""

    def changes(entry: Keyed, fields: Collection[str]) -> bool:
        return any(entry.get(field) != was.get(field) for field in fields)

    return (
        len(path) == 2
        and path[0] in NODE_SECTIONS
        and any(
            changes(one, _SHAPE) and changes(other, (*_SHAPE, *_NUMBERS))
            for one, other in ((mine, now), (now, mine))
        )
    )
