"""A framework as one ordinary network, for other tools."""

from math import prod
from typing import cast

import numpy as np

from weighbridge.authoring.addresses import with_propositions
from weighbridge.domain.documents import ModelFile, NodeEntry, TestEntry
from weighbridge.domain.model import CompiledModel, Part
from weighbridge.domain.outline import Node
from weighbridge.wording import listed

# A combining table doubles with each hypothesis. Past these sizes it is left out.
MOST_COMBINING_ENTRIES = 2**16
MOST_IN_ALL = 2**21
WARNING = (
    "Exported from a framework. Enter a finding on ALL of an indicator's intermediate variables "
    "(INDICATOR__HYPOTHESIS), never on its combining variable, which only shows their mean."
)


def as_network(model: CompiledModel) -> ModelFile:
    outline, taken = model.outline, set(model.outline.nodes)
    hypotheses = set(outline.hypotheses)
    intermediates: dict[str, list[str]] = {
        name: [] for name in outline.indicators if name not in hypotheses
    }
    nodes, tests = list[NodeEntry](), list[TestEntry]()
    asked = outline.choose_hypotheses(None)[0]
    costs = {test.id: test.cost for test in outline.choose_tests(None, [asked])}
    for part in model.parts:
        names = {name: name for name in part.outline.nodes}
        for node in part.outline.nodes.values():
            if node.id in intermediates:
                name = "__".join(
                    [node.id, *(parent for parent in node.parents if parent in hypotheses)]
                )
                while name in taken:
                    name += "_"
                taken.add(name)
                names[node.id] = name
                intermediates[node.id].append(name)
        nodes += [_entry(node, names, part) for node in part.outline.nodes.values()]
        if asked in names:
            tests = [
                {"id": names[test], "cost": cost} for test, cost in costs.items() if test in names
            ]

    room, left_out = MOST_IN_ALL, []
    for name, parents in intermediates.items():
        node = outline.nodes[name]
        size = prod([len(node.states)] * (len(parents) + 1))
        if size > min(MOST_COMBINING_ENTRIES, room):
            left_out.append(name)
        else:
            room -= size
            nodes.append(_combining(node, parents))
    omitted = (
        f" Too large to write: the combining variables of {listed(left_out)}." if left_out else ""
    )
    network = ModelFile(
        kind="network",
        name=model.name,
        description=WARNING + omitted,
        illustrative=model.illustrative,
        hypothesis=asked,
        tests=tests,
        nodes=nodes,
    )
    return with_propositions(outline, network)


def _entry(node: Node, names: dict[str, str], part: Part) -> NodeEntry:
    renamed = node.replace(id=names[node.id], parents=[names[name] for name in node.parents])
    return cast(NodeEntry, renamed.entry() | {"table": part.rows(node.id).tolist()})


def _combining(node: Node, parents: list[str]) -> NodeEntry:
    """Each state's probability is the share of the intermediates that are in it."""
    count = len(node.states)
    combinations = np.indices([count] * len(parents)).reshape(len(parents), -1)
    return {
        "id": node.id,
        "description": f"A forecast only. Enter a finding on all of: {', '.join(parents)}.",
        "states": list(node.states),
        "parents": parents,
        "table": np.eye(count)[combinations].mean(axis=0).tolist(),
    }
