"""Writes a network for other programs. Numbers keep every digit."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import count, product
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from weighbridge.authoring.modules import expand
from weighbridge.domain.documents import ModelFile
from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError
from weighbridge.formats.foreign.hugin import upside_down
from weighbridge.formats.text import NOT_IN_XML
from weighbridge.wording import listed, quoted

_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_BIF_WORD = re.compile(r'(?:[^\s,;|(){}\[\]"/]|/(?![/*]))+')
_TRIMMED = re.compile(r"\S(.*\S)?")
_ANY = re.compile(".+")
_OURS = ("hypothesis", "propositions", "tests", "exclusive", "samples", "setups", "sources")


class Dialect(NamedTuple):
    ids: re.Pattern[str]
    states: re.Pattern[str]
    write: Callable[[Document, Sequence[str]], bytes]
    keeps: Sequence[str] = ()


class Names(NamedTuple):
    """What each node, and each node's states, are called in a dialect."""

    nodes: Mapping[str, str]
    states: Mapping[str, Mapping[str, str]]

    @classmethod
    def of(cls, document: ModelFile, dialect: Dialect, notes: list[str]) -> "Names":
        nodes = {node["id"]: node["states"] for node in document["nodes"]}
        return cls(
            _renamed(list(nodes), dialect.ids, "Node", notes),
            {
                name: _renamed(states, dialect.states, f"In {quoted(name)}, state", notes)
                for name, states in nodes.items()
            },
        )


def write(document: ModelFile, file_format: str) -> tuple[bytes, list[str]]:
    """Return the file, and what was renamed or left out. The file's first comments repeat that."""
    if document["kind"] != "network":
        raise InputError(
            f"Only a network can be written as {file_format}, not a {document['kind']}. "
            f"Write a framework as a network."
        )
    dialect, document, notes = DIALECTS[file_format], expand(document), list[str]()
    ids, states_of = Names.of(document, dialect, notes)
    nodes = []
    for node in document["nodes"]:
        states = states_of[node["id"]]
        renamed = {
            "id": ids[node["id"]],
            "states": list(states.values()),
            "parents": [ids[name] for name in node["parents"]],
        }
        label = {"label": node["id"]} if renamed["id"] != node["id"] else {}
        positive = [
            new
            for old, new in states.items()
            if old.casefold() == node.get("positive", "").casefold()
        ]
        nodes.append(
            {**label, **node, **renamed, "positive": positive if len(positive) == 1 else []}
        )

    lost = {name for name in _OURS if name in document}
    lost |= {
        name for each in document["nodes"] for name in ("positive", "negative") if name in each
    }
    lost |= {name for each in document.get("tests", ()) for name in each if name != "id"}
    if lost := lost - set(dialect.keeps):
        notes.append(f"This format has no place for {listed(sorted(lost))}.")
    hypothesis = document.get("hypothesis", ())
    network = {
        **{
            "name": document["name"],
            "description": document.get("description", ""),
            "nodes": nodes,
        },
        "hypotheses": [
            ids[name] for name in ([hypothesis] if isinstance(hypothesis, str) else hypothesis)
        ],
        "tests": {ids[test["id"]]: test.get("cost") for test in document.get("tests", ())},
    }
    base = [f"Based on {document['based_on']}."] if "based_on" in document else []
    return dialect.write(network, [*base, *(json.dumps(note)[1:-1] for note in notes)]), notes


def _identifier(name: str) -> str:
    plain = "".join(
        each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each)
    )
    word = re.sub(r"[^A-Za-z0-9_]+", "_", plain).strip("_")
    return word if word[:1].isalpha() else f"x{word}"


def _renamed(
    names: Sequence[str], allowed: re.Pattern[str], what: str, notes: list[str]
) -> dict[str, str]:
    taken, renamed = set(names), dict(zip(names, names, strict=True))
    for name in names:
        if not allowed.fullmatch(name) or NOT_IN_XML.search(name):
            stem = _identifier(name)[:240]
            options = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            renamed[name] = next(option for option in options if option not in taken)
            taken.add(renamed[name])
            notes.append(f"{what} {quoted(name)} is written as {quoted(renamed[name])}.")
    return renamed


def _row(numbers: Iterable[float], separator: str = " ") -> str:
    return separator.join(map(repr, numbers))


def _properties(node: Document) -> Iterator[str]:
    yield from (f"{name} = {node[name]}" for name in ("label", "description") if node.get(name))
    if "position" in node:
        yield f"position = ({_row(map(round, node['position']), ', ')})"


def _bif(network: Document, notes: Sequence[str]) -> bytes:
    states = {node["id"]: node["states"] for node in network["nodes"]}
    lines = [*(f"// {note}" for note in notes), f"network {_identifier(network['name'])} {{", "}"]
    for node in network["nodes"]:
        lines += [
            f"variable {node['id']} {{",
            f"  type discrete [ {len(node['states'])} ] {{ {', '.join(node['states'])} }};",
        ]
        # BIF has no escapes.
        lines += [
            '  property "{}";'.format(" ".join(text.replace('"', "'").split()))
            for text in _properties(node)
        ]
        lines.append("}")
    for node in network["nodes"]:
        given = f" | {', '.join(node['parents'])}" * bool(node["parents"])
        lines.append(f"probability ( {node['id']}{given} ) {{")
        for key, row in zip(
            product(*map(states.__getitem__, node["parents"])), node["table"], strict=True
        ):
            lines.append(
                "  {} {};".format(f"({', '.join(key)})" if key else "table", _row(row, ", "))
            )
        lines.append("}")
    return "\n".join([*lines, ""]).encode()


def _hugin(network: Document, notes: Sequence[str]) -> bytes:
    def string(text: str) -> str:
        return '"{}"'.format(
            text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")
        )

    def described(entry: Document, **names: str) -> list[str]:
        return [
            f"  {theirs} = {string(entry[ours])};"
            for ours, theirs in names.items()
            if entry.get(ours)
        ]

    sizes = {node["id"]: len(node["states"]) for node in network["nodes"]}
    lines = [
        *(f"% {note}" for note in notes),
        "net",
        "{",
        *described(network, name="name", description="HR_Desc"),
        "}",
    ]
    for node in upside_down(network["nodes"]):
        lines += [f"node {node['id']}", "{", *described(node, label="label", description="HR_Desc")]
        lines += (
            [f"  position = ({_row(map(round, node['position']))});"] if "position" in node else []
        )
        lines += [f"  states = ({' '.join(map(string, node['states']))});", "}"]
    for node in network["nodes"]:
        groups = [f"( {_row(row)} )" for row in node["table"]]
        for size in (sizes[name] for name in reversed(node["parents"])):
            groups = [
                "({})".format("\n    ".join(groups[at : at + size]))
                for at in range(0, len(groups), size)
            ]
        given = f" | {' '.join(node['parents'])}" * bool(node["parents"])
        lines += [f"potential ({node['id']}{given})", "{", f"  data = {groups[0]};", "}"]
    return "\n".join([*lines, ""]).encode()


def _add(parent: Element, tag: str, *texts: str) -> None:
    for text in filter(None, texts):
        SubElement(parent, tag).text = NOT_IN_XML.sub(" ", text)


def _xml(root: Element, notes: Sequence[str]) -> bytes:
    ElementTree.indent(root)
    comments = "".join(f"<!-- {re.sub('-(?=-)', '- ', note)} -->\n" for note in notes)
    body = ElementTree.tostring(root, "unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{comments}{body}\n'.encode()


def _xmlbif(network: Document, notes: Sequence[str]) -> bytes:
    body = SubElement(root := Element("BIF", VERSION="0.3"), "NETWORK")
    _add(body, "NAME", network["name"])
    _add(body, "PROPERTY", *_properties(network))
    for node in network["nodes"]:
        variable = SubElement(body, "VARIABLE", TYPE="nature")
        _add(variable, "NAME", node["id"])
        _add(variable, "OUTCOME", *node["states"])
        _add(variable, "PROPERTY", *_properties(node))
    for node in network["nodes"]:
        definition = SubElement(body, "DEFINITION")
        _add(definition, "FOR", node["id"])
        _add(definition, "GIVEN", *node["parents"])
        _add(definition, "TABLE", " ".join(map(_row, node["table"])))
    return _xml(root, notes)


def _genie(network: Document, notes: Sequence[str]) -> bytes:
    root = Element("smile", version="1.0", id=_identifier(network["name"]), numsamples="10000")
    tables, nodes = SubElement(root, "nodes"), {node["id"]: node for node in network["nodes"]}
    if priced := {name: cost for name, cost in network["tests"].items() if cost is not None}:
        costs = SubElement(root, "observationcost")
        for name, cost in priced.items():
            _add(SubElement(costs, "node", id=name), "cost", repr(cost))
    layout = SubElement(
        SubElement(root, "extensions"),
        "genie",
        version="1.0",
        app="Weighbridge",
        name=NOT_IN_XML.sub(" ", network["name"]),
    )
    _add(layout, "comment", network["description"])
    # GeNIe needs each node after its parents.
    for number, name in enumerate(
        TopologicalSorter({name: node["parents"] for name, node in nodes.items()}).static_order()
    ):
        node, table = nodes[name], SubElement(tables, "cpt", id=name)
        if name in network["hypotheses"] or name in network["tests"]:
            table.attrib |= {
                "diagtype": "target" if name in network["hypotheses"] else "observation",
                "ranked": "true",
            }
        for state in node["states"]:
            is_fault = name in network["hypotheses"] and state in node["positive"]
            SubElement(table, "state", {"id": state, **({"fault": "true"} if is_fault else {})})
        _add(table, "parents", " ".join(node["parents"]))
        _add(table, "probabilities", " ".join(map(_row, node["table"])))

        shown = SubElement(layout, "node", id=name)
        _add(shown, "name", node.get("label") or name)
        SubElement(shown, "interior", color="e5f6f7")
        SubElement(shown, "outline", color="000080")
        SubElement(shown, "font", color="000000", name="Arial", size="8")
        x, y = map(round, node.get("position", (80 + 140 * (number % 8), 40 + 90 * (number // 8))))
        _add(shown, "position", _row((x - 40, y - 20, x + 40, y + 20)))
        _add(shown, "comment", node.get("description", ""))
    return _xml(root, notes)


DIALECTS = {
    "bif": Dialect(_BIF_WORD, _BIF_WORD, _bif),
    "net": Dialect(_IDENTIFIER, _ANY, _hugin),
    "xmlbif": Dialect(_TRIMMED, _TRIMMED, _xmlbif),
    "xdsl": Dialect(_IDENTIFIER, _IDENTIFIER, _genie, ("hypothesis", "tests", "cost")),
}
