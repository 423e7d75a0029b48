"""The places in a document that exist only because of a hypothesis, an indicator or a node."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from services.errors import Path
from services.reasoning.authoring.keyed import NODE_SECTIONS, Keyed


def by_name(document: Keyed) -> dict[str, dict[Path, Any]]:
    """Each entry's own place comes before the others. A member of a list has the value True."""
    found: dict[str, dict[Path, Any]] = defaultdict(dict)
    for name, path, value in _all(document):
        found[name][path] = value
    return found


def _all(document: Keyed) -> Iterator[tuple[str, Path, Any]]:
    for section in (*NODE_SECTIONS, "tests"):
        for name, entry in document.get(section, {}).items():
            yield name, (section, name), entry
    for section, field in (("indicators", "links"), ("sources", "indicators")):
        for owner, entry in document.get(section, {}).items():
            for name, value in entry.get(field, {}).items():
                yield name, (section, owner, field, name), value
    for owner, entry in document.get("hypotheses", {}).items():
        if name := entry.get("alternative_to"):
            yield name, ("hypotheses", owner, "alternative_to"), name
    for owner, entry in document.get("exclusions", {}).items():
        for name in entry["hypotheses"]:
            yield name, ("exclusions", owner, "hypotheses", name), True
    if isinstance(weighed := document.get("hypothesis"), list):
        yield from ((name, ("hypothesis", name), True) for name in weighed)


def remove(documents: Iterable[Keyed], names: Collection[object]) -> None:
    """This changes the documents."""
    for document in documents if names else ():
        # Inner places first, while the entries that hold them are still there.
        places = [path for name, path, _ in _all(document) if name in names]
        for *parents, last in sorted(places, key=len, reverse=True):
            holder: Any = document
            for step in parents:
                holder = holder[step]
            if isinstance(holder, list):
                holder.remove(last)
            else:
                del holder[last]


def restore(document: Keyed, places: Mapping[Path, Any]) -> None:
    """Put back what stood at these places, unless what held it has gone too."""
    for path, value in places.items():
        match path:
            case ("hypothesis", name):
                _include(document.get("hypothesis"), name)
            case (str(section), name) if section != "tests" or section in document:
                document.setdefault(section, {})[name] = deepcopy(value)
            case ("exclusions", owner, field, name):
                _include(document.get("exclusions", {}).get(owner, {}).get(field), name)
            case (str(section), owner, field) if owner in document.get(section, ()):
                document[section][owner].setdefault(field, value)
            case (str(section), owner, field, name) if owner in document.get(section, ()):
                document[section][owner].setdefault(field, {})[name] = deepcopy(value)


def _include(members: Any, name: object) -> None:
    if isinstance(members, list) and name not in members:
        members.append(name)
