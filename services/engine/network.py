"""A discrete Bayesian network as numbers, and the part of it that a question needs."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import TopologicalSorter
from itertools import accumulate
from typing import NamedTuple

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


class Factor(NamedTuple):
    """The states of a node that can occur, and its table's axes. A certain node has no axis."""

    states: tuple[int, ...]
    scope: Scope


def prune(
    network: Network, needed: Iterable[int], whole: Container[int | None]
) -> tuple[dict[int, Factor], Floats]:
    """Drop barren nodes, and impossible states of the nodes not in `whole`.

    Return the shape of what is left, and its numbers: a 1, and then each table in turn.
    """
    kept = sorted(network.with_ancestors(needed))
    factors: dict[int, Factor] = {}
    numbers = [np.ones(1)]
    for node in TopologicalSorter({node: network.parents[node] for node in kept}).static_order():
        table = network.tables[node]
        for axis, parent in enumerate(network.parents[node]):
            if len(factors[parent].states) < table.shape[axis]:
                table = table.take(factors[parent].states, axis)
        states = tuple(range(table.shape[-1]))
        if node not in whole and np.count_nonzero(table) < table.size:
            states = tuple(np.flatnonzero(table.reshape(-1, len(states)).any(axis=0)).tolist())
            table = table.take(states, -1)
        family = (*network.parents[node], node)
        scope = tuple([v for v, size in zip(family, table.shape, strict=True) if size > 1])
        factors[node] = Factor(states, scope)
        numbers.append(table.ravel())
    return factors, np.concatenate(numbers)
