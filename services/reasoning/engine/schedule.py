"""A tree's messages, in an order in which they can be sent.

Messages go up to the root, and come down towards each target with the hypothesis as an extra
axis. One round trip so gives every target's joint table with the hypothesis. Nothing is ever
divided, so zeros need no special care.
"""

from collections.abc import Sequence
from typing import NamedTuple

from services.reasoning.engine.tree import UNIT, Tree, Variables, join_all


class Message(NamedTuple):
    left: int
    right: int
    result: int


class Schedule:
    def __init__(self, tree: Tree, targets: Sequence[int]) -> None:
        self.scopes = scopes = list(tree.scopes)
        # Depth first, so that a message is still in the processor's cache when it is next used.
        joins, pending = [], list(tree.roots)
        while pending:
            if (table := pending.pop()) in tree.children:
                joins.append(Message(*tree.children[table], table))
                pending += tree.children[table]
        self.messages = joins[::-1]

        # An impossible finding in a part that is not joined to the hypothesis must still show.
        self.root = join_all(tree.roots, lambda a, b: self._add(a, b, scopes[a] | scopes[b]))
        # A target's own part is enough, since its answer is normalised. A table's slope is not.
        if tree.to_tables:
            joins = self.messages[::-1]
        leads_down = [*tree.has_target, *[True] * (len(scopes) - len(tree.has_target))]

        # For each table above a target, the product of everything that is not below it.
        outside = dict.fromkeys([self.root] if tree.to_tables else tree.roots, UNIT)
        for left, right, result in joins:
            for child, sibling in ((left, right), (right, left)):
                if leads_down[child]:
                    above = outside[result]
                    scope = (scopes[above] | scopes[sibling]) & (scopes[child] | tree.kept)
                    outside[child] = self._add(above, sibling, scope)
        self.joint_of = {target: outside[tree.findings_of[target]] for target in targets}
        self.outside = outside
        self.entries: list[int] = [tree.size(scope) for scope in scopes]

    def _add(self, left: int, right: int, scope: Variables) -> int:
        self.scopes.append(scope)
        self.messages.append(Message(left, right, len(self.scopes) - 1))
        return len(self.scopes) - 1
