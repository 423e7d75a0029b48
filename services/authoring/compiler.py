"""From a model's document, of either kind, to a checked model."""

from dataclasses import replace
from math import prod

import numpy as np

from weighbridge.authoring.addresses import by_id
from weighbridge.authoring.framework import compile_framework
from weighbridge.authoring.modules import expand
from weighbridge.domain.documents import ModelFile
from weighbridge.domain.findings import check_source
from weighbridge.domain.model import CompiledModel, Part
from weighbridge.domain.outline import Node, Outline, check_arcs, in_working_order, read_node
from weighbridge.domain.probabilities import rescale_rows
from weighbridge.domain.settings import read_propositions
from weighbridge.engine.network import Floats
from weighbridge.errors import InputError, TooLargeError, within
from weighbridge.messages import say
from weighbridge.wording import quoted

MOST_NODES = 100_000


def compile_network(document: ModelFile) -> tuple[Outline, list[Part], list[str]]:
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


def _build_table(
    node: Node, parents: list[Node], rows: list[list[float]]
) -> tuple[Floats, str | None]:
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


def build_model(document: ModelFile) -> CompiledModel:
    kind = document.get("kind", "network")
    if kind == "module":
        raise InputError("A module is only part of a model. Merge it into one first.", "kind")
    document = expand(document)
    outline, parts, notes = (compile_framework if kind == "framework" else compile_network)(
        document
    )
    outline = _with_choices(outline, document)
    notes = [*document.get("notes", ()), *notes]
    return CompiledModel(
        document["name"], document.get("illustrative", True), outline, parts, notes
    )


def _with_choices(outline: Outline, document: ModelFile) -> Outline:
    """Add what both kinds of model may say of their hypothesis, tests and sources."""
    outline = replace(
        outline,
        hypothesis=document.get("hypothesis", outline.hypothesis),
        exclusive=document.get("exclusive", []),
        sources=by_id(document.get("sources", ()), "sources"),
        scale=document.get("scale", {}),
        samples=document.get("samples", {}),
        setups=document.get("setups", {}),
    )
    with within("hypothesis"):
        hypotheses = () if outline.hypothesis is None else outline.choose_hypotheses(None)
    if "propositions" in document:
        if not hypotheses:
            raise InputError("A model with propositions needs a `hypothesis`.", "propositions")
        named = read_propositions(outline.nodes[hypotheses[0]], document["propositions"])
        outline = replace(outline, propositions=named)
    for index, rivals in enumerate(outline.exclusive):
        with within("exclusive", index):
            outline.choose_tests([{"id": name} for name in rivals], hypotheses)
    for index, source in enumerate(outline.sources.values()):
        with within("sources", index):
            check_source(outline, source)
    if "tests" not in document:
        return outline
    with within("tests"):
        tests = outline.choose_tests(document["tests"], hypotheses)
        in_working_order(tests, outline.samples, outline.setups)
    return replace(outline, tests=tests)
