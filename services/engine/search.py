"""Greedy triangulation: the order in which variables are summed out."""

import heapq
from bisect import insort
from collections.abc import Iterable, Mapping, Sequence
from math import inf, prod
from operator import attrgetter
from random import Random

from weighbridge.engine.network import Factor, Scope
from weighbridge.engine.tree import Tree
from weighbridge.errors import TooLargeError

# A clique of more variables has over 2**40 entries. Not scoring such nodes keeps a hub with
# thousands of children from making the search quadratic.
WIDEST = 40


def elimination_order(
    scopes: Iterable[Scope], sizes: Mapping[int, int], keep: int | None, attempt: int
) -> list[int] | None:
    """Order every variable but `keep`, or return None if a clique would be wider than `WIDEST`.

    Attempts alternate between fewest fill-in edges and lightest fill-in edges. From the third on
    they add seeded noise, so an attempt always gives the same order.
    """
    neighbours: dict[int, set[int]] = {}
    for scope in scopes:
        for variable in scope:
            neighbours.setdefault(variable, set()).update(scope)
    for variable, around in neighbours.items():
        around.discard(variable)

    weighted = attempt % 2 == 1
    noise = Random(attempt).random if attempt >= 2 else float
    size_of = sizes.__getitem__

    def score(variable: int) -> tuple[float, float, int]:
        around = neighbours[variable]
        if len(around) > WIDEST:
            return inf, inf, variable
        if weighted:
            fill = sum(
                sizes[other] * (sum(map(size_of, around - neighbours[other])) - sizes[other])
                for other in around
            )
        else:
            fill = sum(len(around - neighbours[other]) - 1 for other in around)
        return fill * (2 + noise()), prod(map(size_of, around)) * (2 + noise()), variable

    current = {variable: score(variable) for variable in neighbours if variable != keep}
    heap = sorted(current.values())
    order = []
    while heap:
        best = heapq.heappop(heap)
        fill, _, variable = best
        if current.get(variable) != best:
            continue
        if fill == inf:
            return None
        del current[variable]
        order.append(variable)
        for other in _eliminate(neighbours, variable):
            if other in current:
                current[other] = score(other)
                heapq.heappush(heap, current[other])
    return order


def _eliminate(neighbours: dict[int, set[int]], variable: int) -> list[int]:
    """Join the variable's neighbours to each other. Return those whose score may have changed."""
    around = neighbours.pop(variable)
    touched = set(around)
    for one in around:
        neighbours[one].discard(variable)
    for one in around:
        for other in around - neighbours[one] - {one}:
            touched |= neighbours[one] & neighbours[other]
            neighbours[one].add(other)
            neighbours[other].add(one)
    return sorted(touched)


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
