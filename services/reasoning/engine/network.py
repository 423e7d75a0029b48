"""A discrete Bayesian network as numbers, and the part of it that a question needs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import TopologicalSorter
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Scope = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Network:
    """Each table has an axis for each parent, in order, and then one for the node."""

    parents: tuple[Scope, ...]
    tables: tuple[Floats, ...]

    @cached_property
    def first_slot(self) -> list[int]:
        """Every state of every node has a slot: node v's run from entry v up to entry v + 1."""
        return [0, *accumulate(table.shape[-1] for table in self.tables)]

    def with_ancestors(self, nodes: Iterable[int]) -> set[int]:
        found = set(nodes)
        pending = list(found)
        while pending:
            for parent in self.parents[pending.pop()]:
                if parent not in found:
                    found.add(parent)
                    pending.append(parent)
        return found

    def with_flat_roots(self, roots: Iterable[int]) -> "Network":
        """The network with no prior on `roots`, so that any prior can enter as a likelihood."""
        tables = list(self.tables)
        for root in roots:
            tables[root] = np.ones_like(tables[root])
        return replace(self, tables=tuple(tables))


@dataclass(frozen=True)
class Factor:
    """A node's table over only the states that can occur. A certain node has no axis."""

    states: NDArray[np.intp]
    scope: Scope
    table: Floats


def prune(network: Network, needed: Iterable[int], whole: int | None) -> dict[int, Factor]:
    """Drop barren nodes, and impossible states of every node but `whole`."""
    kept = sorted(network.with_ancestors(needed))
    factors: dict[int, Factor] = {}
    for node in TopologicalSorter({node: network.parents[node] for node in kept}).static_order():
        table = network.tables[node]
        for axis, parent in enumerate(network.parents[node]):
            if len(factors[parent].states) < table.shape[axis]:
                table = table.take(factors[parent].states, axis)
        states = np.flatnonzero(table.reshape(-1, table.shape[-1]).any(axis=0) | (node == whole))
        if len(states) < table.shape[-1]:
            table = table.take(states, -1)
        family = (*network.parents[node], node)
        scope = tuple(v for v, size in zip(family, table.shape, strict=True) if size > 1)
        factors[node] = Factor(states, scope, table.ravel())
    return factors
