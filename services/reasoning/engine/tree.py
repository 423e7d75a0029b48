"""A binary junction tree, as the list of messages that answers one question.

Every message is the product of two earlier tables, summed over the variables that nothing else
needs. Messages go up to a root that holds the hypothesis, and come down towards each target with
the hypothesis as an extra axis. One round trip so gives every target's joint table with the
hypothesis, and nothing is ever divided, so zeros need no special care.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

from services.errors import TooLargeError
from services.reasoning.engine.elimination import WIDEST, elimination_order
from services.reasoning.engine.network import Factor

UNIT = 0  # The table that holds the single number 1.
MOST_ATTEMPTS = 32
# Past this many unlike tables in one bucket, only the smallest are compared pair by pair.
PAIRING_WINDOW = 12


class Message(NamedTuple):
    left: int
    right: int
    result: int
    products: int


class Tree:
    """Tables are numbered: the unit, each node's own table and findings, then the messages."""

    def __init__(
        self,
        factors: Mapping[int, Factor],
        hypothesis: int | None,
        targets: Sequence[int],
        order: Iterable[int],
    ) -> None:
        self.sizes = {node: len(factor.states) for node, factor in factors.items()}
        self.kept = frozenset(() if hypothesis is None else (hypothesis,))
        self.scopes: list[frozenset[int]] = []
        self.entries: list[int] = []
        self.messages: list[Message] = []
        self._holders: dict[int, set[int]] = {node: set() for node in factors}

        self._add_table(frozenset())
        self.table_of = {node: self._add_input(factor.scope) for node, factor in factors.items()}
        self.findings_of = {
            node: self._add_input((node,) if size > 1 else ()) for node, size in self.sizes.items()
        }
        for node in factors:
            self._hold(self.table_of[node])
            self._hold(self.findings_of[node])
        for variable in (*order, *self.kept):
            self._empty_bucket(variable)

        upward = list(self.messages)
        used = {table for message in upward for table in (message.left, message.right)}
        roots = [table for table in range(UNIT + 1, len(self.scopes)) if table not in used]
        self.joint_of = self._send_down(upward, roots, targets)
        # An impossible finding in a part that is not joined to the hypothesis must still show.
        self.root = self._join_alike(sorted(roots, key=self.entries.__getitem__))

    @property
    def cost(self) -> int:
        """Rough running time: moving an entry costs several times what a product does."""
        entries = self.entries
        return sum(
            products + 4 * (entries[left] + entries[right] + entries[result])
            for left, right, result, products in self.messages
        )

    def size(self, scope: Iterable[int]) -> int:
        return prod(map(self.sizes.__getitem__, scope))

    def _add_table(self, scope: frozenset[int]) -> int:
        self.scopes.append(scope)
        self.entries.append(self.size(scope))
        return len(self.scopes) - 1

    def _add_input(self, scope: Iterable[int]) -> int:
        return self._add_table(frozenset(scope))

    def _add_message(self, left: int, right: int, scope: frozenset[int]) -> int:
        result = self._add_table(scope)
        products = self.size(self.scopes[left] | self.scopes[right])
        self.messages.append(Message(left, right, result, products))
        return result

    def _hold(self, table: int) -> None:
        for variable in self.scopes[table]:
            self._holders[variable].add(table)

    def _join(self, left: int, right: int) -> int:
        both = self.scopes[left] | self.scopes[right]
        for variable in both:
            self._holders[variable].difference_update((left, right))
        scope = frozenset(v for v in both if self._holders[v] or v in self.kept)
        result = self._add_message(left, right, scope)
        self._hold(result)
        return result

    def _join_alike(self, tables: list[int]) -> int:
        """Join as a balanced tree, so that one new finding changes few messages."""
        for index in range(0, 2 * len(tables) - 2, 2):
            tables.append(self._join(tables[index], tables[index + 1]))
        return tables[-1]

    def _empty_bucket(self, variable: int) -> None:
        alike: dict[frozenset[int], list[int]] = {}
        for table in sorted(self._holders[variable]):
            alike.setdefault(self.scopes[table], []).append(table)
        bucket = [self._join_alike(tables) for tables in alike.values()]
        while len(bucket) > 1:
            bucket.sort(key=self.entries.__getitem__)
            left, right = min(
                combinations(bucket[:PAIRING_WINDOW], 2),
                key=lambda pair: self.size(self.scopes[pair[0]] | self.scopes[pair[1]]),
            )
            bucket.remove(left)
            bucket.remove(right)
            bucket.append(self._join(left, right))

    def _send_down(
        self, upward: list[Message], roots: list[int], targets: Sequence[int]
    ) -> dict[int, int]:
        """For each target, the product of everything but its own findings."""
        leads_to_target = {self.findings_of[target] for target in targets}
        for left, right, result, _ in upward:
            if left in leads_to_target or right in leads_to_target:
                leads_to_target.add(result)

        outside = dict.fromkeys(roots, UNIT)
        for left, right, result, _ in reversed(upward):
            for child, sibling in ((left, right), (right, left)):
                if child in leads_to_target:
                    above = outside[result]
                    scope = (self.scopes[above] | self.scopes[sibling]) & (
                        self.scopes[child] | self.kept
                    )
                    outside[child] = self._add_message(above, sibling, scope)
        return {target: outside[self.findings_of[target]] for target in targets}


def best_tree(
    factors: Mapping[int, Factor], hypothesis: int | None, targets: Sequence[int]
) -> Tree:
    """The cheapest of several triangulations. The dearer the tree, the more are tried."""
    scopes = [factor.scope for factor in factors.values()]
    sizes = {node: len(factor.states) for node, factor in factors.items()}
    best, least = None, 0
    # The count of attempts follows from sizes, never from a clock, so results are repeatable.
    for attempt in range(max(2, min(MOST_ATTEMPTS, 20_000 // len(factors)))):
        order = elimination_order(scopes, sizes, hypothesis, attempt)
        if order is None:
            break
        tree = Tree(factors, hypothesis, targets, order)
        if best is None or tree.cost < least:
            best, least = tree, tree.cost
        if least < 2_000 * len(factors) * (attempt + 1):
            break
    if best is None:
        raise TooLargeError(
            f"Exact inference on this model needs a table over more than {WIDEST} nodes at once, "
            "which is more than 8,000 GB. Name fewer tests, or give nodes fewer parents."
        )
    return best
