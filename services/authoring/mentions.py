"""The places in a document that exist only because of a hypothesis, an indicator or a node."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from weighbridge.authoring.addresses import NODE_SECTIONS, KeyedDocument
from weighbridge.errors import FieldPath

Mention = tuple[str, FieldPath, Any]
Places = dict[FieldPath, Any]


def by_name(document: KeyedDocument) -> dict[str, Places]:
    """Each entry's own place comes before the others. A member of a list has the value True."""
    return _grouped(_all(document))


def numbers_by_name(document: KeyedDocument) -> dict[str, Places]:
    """The numbers outside each entry that were given for its states."""
    children = (
        (parent, ("nodes", name), entry)
        for name, entry in document.get("nodes", {}).items()
        for parent in entry["parents"]
    )
    return _grouped([*_links_and_rates(document), *children])


def _grouped(mentions: Iterable[Mention]) -> dict[str, Places]:
    found: dict[str, Places] = defaultdict(dict)
    for name, path, value in mentions:
        found[name][path] = value
    return found


def _links_and_rates(document: KeyedDocument) -> Iterator[Mention]:
    for section, field in (("indicators", "links"), ("sources", "indicators")):
        for owner, entry in document.get(section, {}).items():
            for name, value in entry.get(field, {}).items():
                yield name, (section, owner, field, name), value


def _all(document: KeyedDocument) -> Iterator[Mention]:
    groups = document.get("exclusions", {})
    for section in (*NODE_SECTIONS, "tests"):
        for name, entry in document.get(section, {}).items():
            yield name, (section, name), entry
    for name, path, value in _links_and_rates(document):
        yield name, path, value
        if name in groups and isinstance(value, dict):
            rows = (key for key in value if key[3:] in groups[name]["hypotheses"])
            yield from ((key[3:], (*path, key), value[key]) for key in rows)
    for owner, entry in document.get("hypotheses", {}).items():
        if name := entry.get("alternative_to"):
            yield name, ("hypotheses", owner, "alternative_to"), name
    for owner, entry in groups.items():
        for name in entry["hypotheses"]:
            yield name, ("exclusions", owner, "hypotheses", name), True
    if isinstance(weighed := document.get("hypothesis"), list):
        yield from ((name, ("hypothesis", name), True) for name in weighed)


def _holder(document: KeyedDocument, path: FieldPath) -> Any:
    """What holds the place, or None if the entry or the list that it was in has gone."""
    holder: Any = document
    for depth, step in enumerate(path[:-1]):
        is_needed = depth == 1 or step in ("tests", "hypothesis")
        if step not in holder and is_needed:
            return None
        holder = holder.setdefault(step, {})
    return None if isinstance(holder, str) else holder


def remove(documents: Iterable[KeyedDocument], names: Collection[object]) -> None:
    """This changes the documents, as do `put` and `restore`."""
    for document in documents if names else ():
        # Inner places first, while the entries that hold them are still there.
        places = [path for name, path, _ in _all(document) if name in names]
        for path in sorted(places, key=len, reverse=True):
            put(document, path, None)


def put(document: KeyedDocument, path: FieldPath, value: Any) -> None:
    """None removes."""
    holder, key = _holder(document, path), path[-1]
    if isinstance(holder, list):
        holder[:] = [each for each in holder if each != key] + [key] * bool(value)
    elif holder is not None and value is None:
        holder.pop(key, None)
    elif holder is not None:
        holder[key] = deepcopy(value)


def restore(document: KeyedDocument, places: Mapping[FieldPath, Any], base: KeyedDocument) -> None:
    """Put back what `base` had at these places, in its old order: the first hypothesis matters."""
    for path, value in places.items():
        holder, key = _holder(document, path), path[-1]
        if holder is None or key in holder or _has_other_states(path, document, base):
            continue
        put(document, path, value)
        order = list(_holder(base, path))
        for later in [each for each in order[order.index(key) + 1 :] if each in holder]:
            put(document, (*path[:-1], later), isinstance(holder, list) or holder.pop(later))


def _has_other_states(path: FieldPath, document: KeyedDocument, base: KeyedDocument) -> bool:
    """A link's numbers were for the states that its indicator had then."""
    if path[0] != "indicators" or len(path) < 3:
        return False
    now, then = (each["indicators"][path[1]].get("states") for each in (document, base))
    return bool(now != then)
