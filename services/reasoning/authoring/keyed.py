"""A model's document with its lists keyed by id, so that each number has a lasting address."""

from collections.abc import Mapping
from typing import Any

from services.errors import InputError, Path
from services.wording import quoted

SECTIONS = (
    "hypotheses",
    "exclusions",
    "indicators",
    "joints",
    "sources",
    "nodes",
    "tests",
    "repeat",
)
NODE_SECTIONS = ("hypotheses", "exclusions", "indicators", "nodes")
Keyed = dict[str, Any]


def by_id(document: Mapping[str, Any], section: str) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for index, entry in enumerate(document.get(section, ())):
        if entries.setdefault(entry["id"], entry) is not entry:
            what = "Node " * (section == "nodes")
            raise InputError(f"{what}{quoted(entry['id'])} is defined twice.", section, index, "id")
    return entries


def to_keyed(document: Mapping[str, Any]) -> Keyed:
    keyed = dict(document)
    for section in document.keys() & SECTIONS:
        entries = by_id(document, section).items()
        keyed[section] = {
            name: {k: v for k, v in entry.items() if k != "id"} for name, entry in entries
        }
    return keyed


def from_keyed(keyed: Mapping[str, Any]) -> dict[str, Any]:
    document = dict(keyed)
    for section in keyed.keys() & SECTIONS:
        entries = keyed[section]
        if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
            raise InputError("Give an object with an object for each id.", section)
        document[section] = [{**entry, "id": name} for name, entry in entries.items()]
    return document


def has_parts(path: Path, *values: Any) -> bool:
    """Whether these may be changed piece by piece. Numbers that must sum to 1 change together."""
    is_row = len(path) > 2 and (
        path[-1] in ("prior", "says") or (len(path) == 5 and path[2] == "links")
    )
    return not is_row and all(isinstance(value, dict) for value in values)


def has_same_rows(name: str, first: Keyed, *others: Keyed) -> bool:
    """Whether each row of a node's table is about the same thing in all these documents."""

    def shape(nodes: Keyed) -> list[Any]:
        own = nodes[name]
        states = [nodes.get(parent, {}).get("states") for parent in own["parents"]]
        return [own["states"], own["parents"], states, len(own["table"])]

    return all(shape(each["nodes"]) == shape(first["nodes"]) for each in others)


def row_heading(keyed: Keyed, path: Path) -> dict[str, Any]:
    """For a row of a table: the node's `states`, and the parents' states that it is `given`."""
    match path:
        case ("nodes", name, "table", row):
            nodes, rest, given = keyed["nodes"], int(row), list[list[str]]()
            for parent in reversed(nodes[name]["parents"]):
                if parent not in nodes:  # It is in another module, or in a repeated group.
                    return {"states": nodes[name]["states"]}
                rest, place = divmod(rest, len(nodes[parent]["states"]))
                given.insert(0, [parent, nodes[parent]["states"][place]])
            return {"states": nodes[name]["states"], "given": given}
    return {}


def address(path: Path) -> str:
    """A path in words."""
    match path:
        case ("indicators", name, "links", hypothesis, str(row)):
            return f"P({name} | {hypothesis}={row[3:]})"
        case ("indicators", name, "links", hypothesis):
            return f"the link from {quoted(hypothesis)} to {quoted(name)}"
        case ("nodes", name, "table", row):
            return f"row {int(row) + 1} of node {quoted(name)}"
        case (str(section), name, *rest) if section in SECTIONS:
            thing = {"hypotheses": "hypothesis", "repeat": "repeated group"}.get(
                section, section[:-1]
            )
            return f"{'.'.join(map(str, rest))}{' of ' * bool(rest)}{thing} {quoted(name)}"
    return ".".join(map(str, path))
