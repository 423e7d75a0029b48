"""Reads a network from its document, refusing anything that is not a Bayesian network."""

from collections import Counter
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from math import prod
from typing import Any

import numpy as np

from services.errors import InputError, TooLargeError, suggestion, within
from services.messages import say
from services.reasoning.engine.network import Floats
from services.reasoning.model import Part
from services.reasoning.outline import Node, Outline
from services.reasoning.probabilities import rescale_rows
from services.wording import quoted

MOST_NODES = 100_000
MOST_PARENTS = 32
POSITIVE_WORDS = frozenset({"true", "yes", "positive", "present", "1"})
NEGATIVE_WORDS = frozenset({"false", "no", "negative", "absent", "0"})


def compile_network(document: Mapping[str, Any]) -> tuple[Outline, list[Part], list[str]]:
    entries = document.get("nodes", ())
    if not entries:
        raise InputError("A network needs at least one node.", "nodes")
    if len(entries) > MOST_NODES:
        raise TooLargeError(
            f"There are {len(entries):,} nodes; the limit is {MOST_NODES:,}.", "nodes"
        )
    nodes: dict[str, Node] = {}
    for index, entry in enumerate(entries):
        with within("nodes", index):
            if entry["id"] in nodes:
                raise InputError(f"Node {quoted(entry['id'])} is defined twice.", "id")
            nodes[entry["id"]] = read_node(entry)
    check_arcs(nodes, "nodes")

    tables, notes = [], []
    for index, (node, entry) in enumerate(zip(nodes.values(), entries, strict=True)):
        with within("nodes", index, "table"):
            table, note = _build_table(node, [nodes[name] for name in node.parents], entry["table"])
        tables.append(table)
        notes += [note] if note else []

    return Outline(nodes), [Part.of(nodes, tables)], notes


def _refuse_repeats(node: str, names: Iterable[str], field: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"Node {quoted(node)} lists {quoted(name)} twice.", field)


def read_node(entry: Mapping[str, Any]) -> Node:
    node = Node(
        entry["id"], tuple(entry["states"]), tuple(entry.get("parents", ())), entry.get("label")
    )
    _refuse_repeats(node.id, node.states, "states")
    _refuse_repeats(node.id, node.parents, "parents")
    if len(node.parents) > MOST_PARENTS:
        raise TooLargeError(
            f"Node {quoted(node.id)} has {len(node.parents)} parents; the limit is {MOST_PARENTS}.",
            "parents",
        )

    named = {}
    for sign in ("positive", "negative"):
        if sign in entry:
            with within(sign):
                named[sign] = node.state(entry[sign])
    unnamed = [state for state in node.states if state not in named.values()]
    if len(unnamed) + len(named) > len(node.states):
        raise InputError(f"Node {quoted(node.id)} has one state as both positive and negative.")

    def recognise(words: frozenset[str]) -> str | None:
        is_the_other_of_two = len(named) == len(unnamed) == 1
        found = [state for state in unnamed if is_the_other_of_two or state.casefold() in words]
        return found[0] if len(found) == 1 else None

    return node._replace(
        positive=named.get("positive") or recognise(POSITIVE_WORDS),
        negative=named.get("negative") or recognise(NEGATIVE_WORDS),
    )


def check_arcs(nodes: Mapping[str, Node], section: str) -> None:
    for index, node in enumerate(nodes.values()):
        for parent in node.parents:
            if parent not in nodes:
                raise InputError(
                    f"Node {quoted(node.id)} has a parent {quoted(parent)} that is not defined. "
                    + suggestion(parent, (name for name in nodes if name != node.id)),
                    *("nodes", index, "parents"),
                )
    try:
        TopologicalSorter({node.id: node.parents for node in nodes.values()}).prepare()
    except CycleError as error:
        cycle = " -> ".join(map(quoted, error.args[1][:30]))
        raise InputError(f"The arcs form a cycle: {cycle}.", section) from None


def _build_table(node: Node, parents: list[Node], rows: Any) -> tuple[Floats, str | None]:
    shape = [len(parent.states) for parent in parents]

    def describe(row: int) -> str:
        if not parents:
            return say("root-row", node=node.id)
        places = map(int, np.unravel_index(row, shape))
        given = [[parent.id, parent.states[at]] for parent, at in zip(parents, places, strict=True)]
        return say("table-row", row=row + 1, given=given, node=node.id)

    if len(rows) != prod(shape):
        raise InputError(
            f"The table of node {quoted(node.id)} has {len(rows):,} rows but needs "
            f"{prod(shape):,}: one for each combination of its parents' states."
        )
    for index, row in enumerate(rows):
        if len(row) != len(node.states):
            raise InputError(
                f"{describe(index)} has {len(row)} numbers but needs {len(node.states)}: "
                "one for each state.",
                index,
            )
    table, note = rescale_rows(np.asarray(rows, np.float64), describe)
    return table.reshape(*shape, -1), note
