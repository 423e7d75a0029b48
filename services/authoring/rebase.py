"""Carrying one expert's changes over to a revision that another has stored meanwhile."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cache
from typing import Any, NamedTuple

import msgspec

from weighbridge.authoring import mentions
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
from weighbridge.authoring.mentions import Places
from weighbridge.authoring.modules import agree, as_numbers, listing_its_tests
from weighbridge.domain.outline import read_node
from weighbridge.domain.probabilities import distribution, read_scale
from weighbridge.domain.shapes import Document
from weighbridge.errors import ClashError, FieldPath, InputError
from weighbridge.messages import say
from weighbridge.vocabulary import plain

_SHAPE, _NUMBERS = ("states", "parents"), ("links", "prior", "table")


class Choices(NamedTuple):
    """The ids of the conflicts that are settled each way."""

    keep_yours: Collection[str] = ()
    keep_current: Collection[str] = ()


class _Side:
    def __init__(self, document: KeyedDocument) -> None:
        self.document, self._scale = document, read_scale(document.get("scale", {}))

    def meaning(self, path: FieldPath, value: Any) -> Any:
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


def rebase(
    base: KeyedDocument, ours: KeyedDocument, current: KeyedDocument, choices: Choices | None = None
) -> KeyedDocument:
    """Where both changed the same thing, and no choice settles it, the conflicts are raised."""
    if current == base:
        return ours
    documents = [base, ours, current]
    # If one expert gives the first cost, the other's new indicator must still be a test.
    if "tests" not in base and ("tests" in ours or "tests" in current):
        documents = list(map(listing_its_tests, documents))
    return _Rebase(documents, choices or Choices()).run()


class _Rebase:
    """Changes that reach beyond one place are settled first, on both sides; then cell by cell."""

    def __init__(self, documents: list[KeyedDocument], choices: Choices) -> None:
        self._documents = deepcopy(documents)
        self._sides = self._base, self._ours, self._current = tuple(map(_Side, self._documents))
        self._as_stored, self._choices = documents[1:], choices
        self._conflicts: list[Document] = []

    def run(self) -> KeyedDocument:
        base, ours, current = self._documents
        self._settle_removals()
        self._settle_twins()
        self._settle_reshapings()
        merged: KeyedDocument = self._merge((), base, ours, current)
        # One expert's propositions must not be put to another's new hypothesis.
        if "propositions" in merged and not self._conflicts:
            stating = [
                d for d in (ours, current) if d.get("propositions") == merged["propositions"]
            ]
            if subject(merged) not in map(subject, stating):
                field = "hypothesis" if stating[0] is ours else "propositions"
                is_ours = self._prefers_ours((field,), *(d.get(field) for d in self._documents))
                follows = ours if is_ours else current
                merged["hypothesis"] = follows.get("hypothesis")
                fits = subject(merged) == subject(follows)
                merged["propositions"] = follows.get("propositions") if fits else None
        if self._conflicts:
            places = "; ".join(each["text"] for each in self._conflicts[:5])
            raise ClashError(say("edits-clash", places=places), conflicts=self._conflicts)
        _check_rows(merged.get("nodes", {}), [each.get("nodes", {}) for each in self._as_stored])
        return {field: value for field, value in merged.items() if value is not None}

    def _prefers_ours(
        self, path: FieldPath, was: Any, mine: Any, now: Any, **more: Any
    ) -> bool | None:
        """None if nobody has chosen. An id covers both values, so it fits only what was shown."""
        shown = {"path": path, "yours": mine, "current": now, **more}
        text = msgspec.json.encode(shown, order="sorted")
        name = hashlib.sha256(text).hexdigest()[:10]
        if name in self._choices.keep_yours or name in self._choices.keep_current:
            return name in self._choices.keep_yours
        self._conflicts.append({"id": name, "text": address(path), "base": was, **deepcopy(shown)})
        return None

    def _entries(self, section: str, name: str) -> list[Any]:
        return [each.get(section, {}).get(name) for each in self._documents]

    def _changed(self, side: _Side, places: Places, before: Places) -> Places:
        return {
            path: value
            for path, value in places.items()
            if not _alike(path, (side, value), (self._base, before.get(path)))
        }

    def _settle_removals(self) -> None:
        """Something that one expert removed stays or goes whole, with all that names it."""
        removals, base = list(self._removals()), self._base.document
        disputed = {name for _, name, _, changes in removals if changes}
        dropped = {name for _, name, _, _ in removals} - disputed
        # A group that went for want of a disputed member shares that member's fate.
        groups = base.get("exclusions", {})
        waiting = {g for g in dropped & groups.keys() if disputed & set(groups[g]["hypotheses"])}
        mentions.remove(self._documents, dropped - waiting)
        original = mentions.by_name(base) if disputed else {}
        for section, name, remover, changes in (each for each in removals if each[1] in disputed):
            is_ours, entries = remover is self._ours, self._entries(section, name)
            changes.pop((section, name), None)
            also = _side_by_side({}, changes) if is_ours else _side_by_side(changes, {})
            if self._prefers_ours((section, name), *entries, also=also) is is_ours:
                waiting.add(name)
                continue
            own = {g for g in waiting & groups.keys() if name in groups[g]["hypotheses"]}
            for each in (*own, name):
                mentions.restore(remover.document, original[each], base)
            waiting -= own
        mentions.remove(self._documents, waiting)

    def _removals(self) -> Iterator[tuple[str, str, _Side, Places]]:
        """What one side alone removed, that side, and what the other has since said of it."""
        index = cache(lambda side: mentions.by_name(side.document))
        for remover, keeper in ((self._ours, self._current), (self._current, self._ours)):
            for section in NODE_SECTIONS:
                had, has, left = (
                    s.document.get(section, {}) for s in (self._base, keeper, remover)
                )
                for name in (name for name in had if name in has and name not in left):
                    changes = self._changed(keeper, index(keeper)[name], index(self._base)[name])
                    yield section, name, remover, changes

    def _settle_twins(self) -> None:
        """Under two ids, the one thing that both added would count twice."""
        for section in ("hypotheses", "indicators"):
            was, mine, now = (each.get(section, {}) for each in self._documents)
            added = now.keys() - was.keys() - mine.keys()
            theirs = {plain(now[name]["label"]): name for name in added if "label" in now[name]}
            for name in [name for name in mine if name not in was and name not in now]:
                if twin := theirs.pop(plain(mine[name].get("label", "")), None):
                    also = _side_by_side(_said_of(self._ours, name), _said_of(self._current, twin))
                    is_ours = self._prefers_ours(
                        (section, name), None, mine[name], now[twin], also=also
                    )
                    mentions.remove(self._documents, {twin if is_ours else name})

    def _settle_reshapings(self) -> None:
        """An entry's states go with every number that was given for them."""
        index = cache(lambda side: deepcopy(mentions.numbers_by_name(side.document)))
        for section in ("hypotheses", "indicators", "nodes"):
            for name in self._base.document.get(section, ()):
                entries = self._entries(section, name)
                shapes = [
                    [entry.get(field) for field in _SHAPE] for entry in entries if entry is not None
                ]
                if len(shapes) < 3 or shapes[1] == shapes[2]:
                    continue
                was, mine, now = (
                    {(section, name, field): entry.get(field) for field in _NUMBERS}
                    | index(side)[name]
                    for side, entry in zip(self._sides, entries, strict=True)
                )
                others = ((self._ours, mine, shapes[2]), (self._current, now, shapes[1]))
                if any(
                    shape != shapes[0] and self._changed(side, own, was)
                    for side, own, shape in others
                ):
                    self._take_whole(
                        (section, name),
                        entries,
                        index(self._ours)[name],
                        index(self._current)[name],
                    )

    def _take_whole(self, path: FieldPath, entries: list[Any], mine: Places, now: Places) -> None:
        is_ours = self._prefers_ours(path, *entries, also=_side_by_side(mine, now))
        chosen = {path: entries[1], **mine} if is_ours else {path: entries[2], **now}
        for document in self._documents[1:]:
            for place in (path, *mine, *now):
                mentions.put(document, place, chosen.get(place))

    def _merge(self, path: FieldPath, was: Any, mine: Any, now: Any) -> Any:
        if mine in (was, now):
            return now
        if now == was:
            return mine
        if _is_collection(path):
            was, mine, now = was or {}, mine or {}, now or {}
        elif was is None and (len(path) == 1 or path[:-1] == ("exclusions",)):
            was = {}  # Two experts may each add the first word to a scale, or the same exclusion.
        if has_parts(path, was, mine, now):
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
            case ("nodes", str(name), "table") if has_same_rows(name, *self._documents):
                rows = enumerate(zip(was, mine, now, strict=True))
                return [self._merge((*path, str(at)), *each) for at, each in rows]
        heading = row_heading(self._ours.document, path)
        return mine if self._prefers_ours(path, was, mine, now, **heading) else now


def _alike(path: FieldPath, one: tuple[_Side, Any], other: tuple[_Side, Any]) -> bool:
    return one[1] == other[1] or agree(*(side.meaning(path, value) for side, value in (one, other)))


def _is_collection(path: FieldPath) -> bool:
    """Where to have none is to have an empty one. To list no `tests` means all of them."""
    is_section = len(path) == 1 and path[0] in SECTIONS and path[0] != "tests"
    is_keyed = path[::2] in (("indicators", "links"), ("sources", "indicators"))
    return is_section or (is_keyed and len(path) == 3)


def _said_of(side: _Side, name: str) -> Places:
    """Outside its own entry, which is the first."""
    _, *others = mentions.by_name(side.document)[name].items()
    return {path: value for path, value in others if value}


def _side_by_side(mine: Places, now: Places) -> list[Document]:
    return [
        {"path": path, "yours": mine.get(path), "current": now.get(path)}
        for path in mine | now
        if mine.get(path) != now.get(path)
    ]


def _check_rows(merged: KeyedDocument, sides: Sequence[KeyedDocument]) -> None:
    """A row means nothing without the order of its parents' states, whatever was chosen."""

    def states(nodes: KeyedDocument, parents: Sequence[str]) -> list[Any]:
        return [nodes.get(parent, {}).get("states") for parent in parents]

    for name, node in merged.items():
        parents = node["parents"]
        fitting = [each for each in sides if states(each, parents) == states(merged, parents)]
        tables = (each.get(name, {}).get("table") for each in fitting)
        if len(fitting) < len(sides) and node["table"] not in tables:
            raise ClashError(say("states-changed", node=name))
