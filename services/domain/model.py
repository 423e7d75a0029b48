"""A model, ready to reason with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from weighbridge.domain.outline import Node, Outline
from weighbridge.engine.network import Floats, Network


@lru_cache(maxsize=50_000)
def _numbered(states: tuple[str, ...], first: int) -> dict[str, int]:
    """Shared: a framework's parts are alike, and a copy each would not fit the CPU's cache."""
    return {state: slot for slot, state in enumerate(states, first)}


@dataclass(frozen=True, eq=False)
class Part:
    """One Bayesian network, with its names."""

    outline: Outline
    network: Network

    @classmethod
    def of(cls, nodes: Mapping[str, Node], tables: Sequence[Floats]) -> "Part":
        outline = Outline(nodes)
        position = outline.position
        parents = tuple([tuple([position[name] for name in n.parents]) for n in nodes.values()])
        return cls(outline, Network(parents, tuple(tables)))

    def table(self, name: str) -> Floats:
        return self.network.tables[self.outline.position[name]]

    def rows(self, name: str) -> Floats:
        table = self.table(name)
        return table.reshape(-1, table.shape[-1])

    def with_table(self, name: str, table: Floats) -> "Part":
        tables = list(self.network.tables)
        tables[self.outline.position[name]] = table
        return Part(self.outline, replace(self.network, tables=tuple(tables)))

    @cached_property
    def slots(self) -> dict[str, dict[str, int]]:
        """The engine's number for each state of each node."""
        return {
            node.id: _numbered(tuple(node.states), first)
            for node, first in zip(
                self.outline.nodes.values(), self.network.first_slot, strict=False
            )
        }


@dataclass(frozen=True, eq=False)
class CompiledModel:
    """A network is one part. A framework has one for each group of hypotheses that are joined.

    There, an indicator's id names its intermediate variable in every part that it is linked to,
    so a finding enters each of those parts, and none twice.
    """

    name: str
    illustrative: bool
    outline: Outline
    parts: Sequence[Part]
    notes: Sequence[str]
    revision: int | None = None

    def part_of(self, name: str) -> Part:
        return next(part for part in self.parts if name in part.outline.nodes)

    @property
    def network(self) -> Network:
        """Only for a model of one part."""
        [part] = self.parts
        return part.network
