"""A binary junction tree: each inner table is the product of two others, summed over the
variables that nothing else needs. The hypothesis is never summed over, so it ends at a root.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import cache
from itertools import combinations
from math import prod

from weighbridge.engine.network import Factor

Variables = frozenset[int]
UNIT = 0  # The table that holds the single number 1.
# Past this many unlike tables in one bucket, only the smallest are compared pair by pair.
PAIRING_WINDOW = 12
# Reading or writing an entry takes about as long as this many products.
ENTRY_COST = 8


class Tree:
    """Tables are numbered: the unit, each node's own table, each node's findings, then the rest."""

    def __init__(
        self,
        factors: Mapping[int, Factor],
        hypothesis: int | None,
        targets: Sequence[int],
        order: Iterable[int],
        to_tables: bool = False,
    ) -> None:
        """With `to_tables`, a message also comes down to each node's own table."""
        self.to_tables = to_tables
        sizes = self.sizes = {node: len(factor.states) for node, factor in factors.items()}
        self.size = cache(lambda scope: prod(map(sizes.__getitem__, scope)))
        self.kept = frozenset(() if hypothesis is None else (hypothesis,))
        self.scopes: list[Variables] = [frozenset()]
        self.has_target = [False]
        self.children: dict[int, tuple[int, int]] = {}
        self.costs: dict[int, int] = {}
        self._holders: dict[int, set[int]] = {node: set() for node in factors}

        self.table_of = {node: self._add(frozenset(f.scope)) for node, f in factors.items()}
        self.findings_of = {
            node: self._add(frozenset([node] if size > 1 else [])) for node, size in sizes.items()
        }
        for target in targets:
            self.has_target[self.findings_of[target]] = True
        for table in self.table_of.values() if to_tables else ():
            self.has_target[table] = True
        for variable in (*order, *self.kept):
            self._empty_bucket(variable)
        used = {child for pair in self.children.values() for child in pair}
        self.roots = [table for table in range(UNIT + 1, len(self.scopes)) if table not in used]

    def join_cost(
        self, left: Variables, right: Variables, result: Variables, targets: tuple[bool, bool]
    ) -> int:
        """Rough time for a join's message up, and one down each side that has a target below."""
        size, kept = self.size, self.kept
        cost: int = size(left | right) + ENTRY_COST * (size(left) + size(right) + size(result))
        for child, sibling, has_target in ((left, right, targets[0]), (right, left, targets[1])):
            if has_target:
                entries = size(result | kept) + size(sibling) + size(child | kept)
                cost += size(left | right | kept) + ENTRY_COST * entries
        return cost

    @property
    def cost(self) -> int:
        return sum(self.costs.values())

    def copy(self) -> "Tree":
        """A tree whose joins can be rearranged without changing this one's."""
        twin = copy(self)
        twin.scopes, twin.has_target = list(self.scopes), list(self.has_target)
        twin.children, twin.costs = dict(self.children), dict(self.costs)
        return twin

    def _add(self, scope: Variables) -> int:
        table = len(self.scopes)
        self.scopes.append(scope)
        self.has_target.append(False)
        for variable in scope:
            self._holders[variable].add(table)
        return table

    def _join(self, left: int, right: int) -> int:
        both = self.scopes[left] | self.scopes[right]
        for variable in both:
            self._holders[variable].difference_update((left, right))
        result = self._add(frozenset([v for v in both if self._holders[v] or v in self.kept]))
        self.children[result] = left, right
        scopes, targets = self.scopes, (self.has_target[left], self.has_target[right])
        self.has_target[result] = any(targets)
        self.costs[result] = self.join_cost(scopes[left], scopes[right], scopes[result], targets)
        return result

    def _empty_bucket(self, variable: int) -> None:
        alike: dict[Variables, list[int]] = {}
        for table in sorted(self._holders[variable]):
            alike.setdefault(self.scopes[table], []).append(table)
        bucket = [join_all(tables, self._join) for tables in alike.values()]
        while len(bucket) > 1:
            bucket.sort(key=lambda table: self.size(self.scopes[table]))
            left, right = min(
                combinations(bucket[:PAIRING_WINDOW], 2),
                key=lambda pair: self.size(self.scopes[pair[0]] | self.scopes[pair[1]]),
            )
            bucket.remove(left)
            bucket.remove(right)
            bucket.append(self._join(left, right))


def join_all(tables: Iterable[int], join: Callable[[int, int], int]) -> int:
    """Join as a balanced tree, so that one new finding changes few messages."""
    queue = list(tables)
    for index in range(0, 2 * len(queue) - 2, 2):
        queue.append(join(queue[index], queue[index + 1]))
    return queue[-1]
