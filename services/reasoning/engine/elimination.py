"""Greedy triangulation: the order in which variables are summed out."""

import heapq
from collections.abc import Iterable, Mapping
from math import inf, prod
from random import Random

from services.reasoning.engine.network import Scope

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
