"""To and from pgmpy's networks. It is imported only when needed, since that takes seconds."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from weighbridge.domain.model import Part
from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError
from weighbridge.wording import listed, quoted


def pgmpy_network(part: Part, priors: Mapping[str, Mapping[str, float]] | None = None) -> Any:
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

    nodes, network = part.outline.nodes, DiscreteBayesianNetwork()
    network.add_nodes_from(nodes)
    network.add_edges_from((parent, node.id) for node in nodes.values() for parent in node.parents)
    for node in nodes.values():
        table = (
            np.array(list(priors[node.id].values()))
            if priors and node.id in priors
            else part.table(node.id)
        )
        states = {name: list(nodes[name].states) for name in (node.id, *node.parents)}
        shape = list(table.shape[:-1]) or None
        network.cpds.append(
            TabularCPD(
                node.id,
                len(node.states),
                table.reshape(-1, len(node.states)).T,
                list(node.parents) or None,
                shape,
                states,
            )
        )
    return network


def document_from_pgmpy(network: Any) -> Document:
    """pgmpy lets anything name a node or a state. Here each becomes its text."""
    if not callable(getattr(network, "get_cpds", None)):
        raise InputError(f"Give a pgmpy DiscreteBayesianNetwork, not a {type(network).__name__}.")
    tables, nodes = {table.variable: table for table in network.get_cpds()}, []
    for name in network.nodes:
        if not hasattr(tables.get(name), "state_names"):
            raise InputError(f"Node {quoted(name)} has no table of discrete states.")
    for name in network.nodes:
        table = tables[name]
        parents, values = table.variables[1:], np.asarray(table.values, np.float64)
        if set(parents) != set(network.predecessors(name)):
            raise InputError(f"The table of node {quoted(name)} is not for its parents.")
        for axis, parent in enumerate(parents, 1):
            # Each table names its parents' states for itself, perhaps in another order.
            own, theirs = table.state_names[parent], tables[parent].state_names[parent]
            if sorted(map(str, own)) != sorted(map(str, theirs)):
                raise InputError(
                    f"The table of node {quoted(name)} gives {quoted(parent)} the states "
                    f"{listed(own)}, but that has {listed(theirs)}."
                )
            values = values.take([*map([*map(str, own)].index, map(str, theirs))], axis)
        nodes.append(
            {
                "id": str(name),
                "states": list(map(str, table.state_names[name])),
                "parents": list(map(str, parents)),
                "table": values.reshape(len(values), -1).T.tolist(),
            }
        )
    return {"name": str(network.name or "network"), "nodes": nodes}
