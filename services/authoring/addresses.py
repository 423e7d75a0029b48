"""A model's document with its lists keyed by id, so that each number has a lasting address."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, cast

from weighbridge.domain.documents import ModelFile
from weighbridge.domain.outline import Outline
from weighbridge.domain.shapes import Document
from weighbridge.errors import FieldPath, InputError
from weighbridge.wording import quoted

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
KeyedDocument = Document


Identified = TypeVar("Identified", bound=Mapping[str, Any])


def by_id(listed: Iterable[Identified], section: str) -> dict[str, Identified]:
    entries: dict[str, Identified] = {}
    for index, entry in enumerate(listed):
        if entries.setdefault(entry["id"], entry) is not entry:
            what = "Node " * (section == "nodes")
            raise InputError(f"{what}{quoted(entry['id'])} is defined twice.", section, index, "id")
    return entries


def to_keyed(document: Mapping[str, Any]) -> KeyedDocument:
    keyed = dict(document)
    for section in document.keys() & SECTIONS:
        entries = by_id(document[section], section).items()
        keyed[section] = {
            name: {k: v for k, v in entry.items() if k != "id"} for name, entry in entries
        }
    return keyed


def from_keyed(keyed: KeyedDocument) -> ModelFile:
    """It is only as well formed as `keyed` was."""
    document = dict(keyed)
    for section in keyed.keys() & SECTIONS:
        entries = keyed[section]
        if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
            raise InputError("Give an object with an object for each id.", section)
        document[section] = [{**entry, "id": name} for name, entry in entries.items()]
    return cast(ModelFile, document)


def has_parts(path: FieldPath, *values: Any) -> bool:
    """Whether these may be changed piece by piece. Numbers that must sum to 1 change together."""
    is_row = len(path) > 2 and (
        path[-1] in ("prior", "says") or (len(path) == 5 and path[2] == "links")
    )
    return not is_row and all(isinstance(value, dict) for value in values)


def has_same_rows(name: str, first: KeyedDocument, *others: KeyedDocument) -> bool:
    """Whether each row of a node's table is about the same thing in all these documents."""

    def shape(nodes: KeyedDocument) -> list[Any]:
        own = nodes[name]
        states = [nodes.get(parent, {}).get("states") for parent in own["parents"]]
        return [own["states"], own["parents"], states, len(own["table"])]

    return all(shape(each["nodes"]) == shape(first["nodes"]) for each in others)


def row_heading(keyed: KeyedDocument, path: FieldPath) -> Document:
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


def address(path: FieldPath) -> str:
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


def subject(keyed: Mapping[str, Any]) -> Any:
    """The first hypothesis of a document, which its propositions are about; or None."""
    if named := keyed.get("hypothesis"):
        return named[0] if isinstance(named, list | tuple) else named
    hypotheses = _entries(keyed, "hypotheses")
    main = [name for name, entry in hypotheses.items() if "alternative_to" not in entry]
    first = next(iter(main or hypotheses), None)
    for name, group in _entries(keyed, "exclusions").items():
        if isinstance(group.get("hypotheses"), list) and first in group["hypotheses"]:
            return name
    return first


def _entries(keyed: Mapping[str, Any], section: str) -> dict[str, Document]:
    """An edited document is checked only later, so it may have any shape."""
    entries = keyed[section].items() if isinstance(keyed.get(section), dict) else ()
    return {name: entry for name, entry in entries if isinstance(entry, dict)}


def with_propositions(outline: Outline, made: ModelFile) -> ModelFile:
    """Give a model's propositions to a document made from it, if that asks the same question.

    They name states, not a node, so they must not outlast their hypothesis.
    """
    if outline.propositions and subject(to_keyed(made)) == outline.choose_hypotheses(None)[0]:
        return {**made, "propositions": outline.propositions}
    return made
