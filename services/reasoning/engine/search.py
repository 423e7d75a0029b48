"""The search for a cheap tree: the best of several triangulations, then improved by rotations.

The dearer the tree, the longer the search. Its length follows from sizes, never from a clock, and
its choices are seeded, so the same question always gets the same tree and the same rounding.
"""

from bisect import insort
from collections.abc import Mapping, Sequence
from operator import attrgetter
from random import Random

from services.errors import TooLargeError
from services.reasoning.engine.elimination import WIDEST, elimination_order
from services.reasoning.engine.network import Factor
from services.reasoning.engine.tree import Tree

MOST_ATTEMPTS = 24
MOST_ANNEALINGS = 4
MOST_ROTATIONS = 150_000
# No search brings a tree this dear within the size limit, so the refusal need not wait for one.
HOPELESS = 10**11
# At first a rotation that doubles its two joins' cost is taken one time in thirty.
FIRST_TEMPERATURE = 0.2

_cost = attrgetter("cost")


def best_tree(
    factors: Mapping[int, Factor],
    hypothesis: int | None,
    targets: Sequence[int],
    *,
    to_tables: bool = False,
) -> Tree:
    scopes = [factor.scope for factor in factors.values()]
    sizes = {node: len(factor.states) for node, factor in factors.items()}
    trees: list[Tree] = []
    for attempt in range(max(2, min(MOST_ATTEMPTS, 4_000 // len(factors)))):
        order = elimination_order(scopes, sizes, hypothesis, attempt)
        if order is None:
            break
        insort(trees, Tree(factors, hypothesis, targets, order, to_tables), key=_cost)
        least = trees[0].cost
        if least < 20_000 * len(factors) * len(trees) or (len(trees) > 2 and least > HOPELESS):
            break
    if not trees:
        raise TooLargeError(
            f"Exact inference on this model needs a table over more than {WIDEST} nodes at once, "
            "which is more than 8,000 GB. Name fewer tests, or give nodes fewer parents."
        )

    best = trees[0]
    for attempt, start in enumerate(trees[:MOST_ANNEALINGS]):
        if not 500_000_000 * attempt <= best.cost <= HOPELESS:
            break
        best = min(best, _anneal(start, min(MOST_ROTATIONS, best.cost // 1_000)), key=_cost)
    return best


def _anneal(start: Tree, rotations: int) -> Tree:
    """Try turning ((a, b), c) into ((a, c), b) at the dear joins. Only (a, b) changes its scope."""
    tree = start.copy()
    scopes, children, has_target, costs = tree.scopes, tree.children, tree.has_target, tree.costs
    tried, chance = 0, Random(0).random
    while tried < rotations and (dear := [table for table in costs if costs[table] > 1_000]):
        # The last fifth of the search only goes downhill.
        temperature = FIRST_TEMPERATURE * max(0, 1 - 1.25 * tried / rotations)
        tried += len(dear) + len(costs) // 50
        for top in dear:
            middle, c = children[top] if chance() < 0.5 else children[top][::-1]
            if middle not in children:
                middle, c = c, middle
            if middle not in children:
                continue
            a, b = children[middle] if chance() < 0.5 else children[middle][::-1]
            scope = (scopes[a] | scopes[c]) & (scopes[b] | scopes[top])
            below = has_target[a] or has_target[c]
            lower = tree.join_cost(scopes[a], scopes[c], scope, (has_target[a], has_target[c]))
            upper = tree.join_cost(scope, scopes[b], scopes[top], (below, has_target[b]))
            if chance() ** temperature * (lower + upper) <= costs[middle] + costs[top]:
                children[middle], children[top] = (a, c), (middle, b)
                scopes[middle], has_target[middle] = scope, below
                costs[middle], costs[top] = lower, upper
    return tree
