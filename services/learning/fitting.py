"""Expectation-maximisation, with the experts' tables as a Dirichlet prior.

pgmpy's own EM handles nodes that are never observed, but not single blanks. So our engine shares
each case among the states that it might have had, and pgmpy estimates from those counts.
"""

import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from services.errors import TooLargeError
from services.reasoning.engine.network import Floats
from services.reasoning.findings import Evidence
from services.reasoning.inference import Inference
from services.reasoning.model import Part
from services.reasoning.outline import Node
from services.reasoning.progress import Progress
from services.wording import quoted

Case = Mapping[str, str]
MOST_ROUNDS, SETTLED = 100, 1e-5
LARGEST_TABLE_WITH_BLANKS = 2_048


def fit(
    part: Part, cases: Sequence[Case], strength: float, kept: Collection[str], progress: Progress
) -> tuple[Part, bool]:
    """Each expert's row counts as `strength` cases. Also return whether the tables settled."""
    nodes, experts = part.outline.nodes, part
    distinct = [
        (dict(states), n)
        for states, n in Counter(frozenset(case.items()) for case in cases).items()
    ]
    seen = part.network.with_ancestors(
        part.outline.position[name] for name in set[str]().union(*cases)
    )
    families = {
        name: (*node.parents, name)
        for name, node in nodes.items()
        if name not in kept and part.outline.position[name] in seen
    }
    gappy = [
        name
        for name, family in families.items()
        if any(each not in case for case, _ in distinct for each in family)
    ]
    tables = {name: part.table(name) for name in nodes}
    for name in families.keys() - gappy:
        counts = np.zeros_like(tables[name])
        for case, repeats in distinct:
            counts[tuple(nodes[each].states.index(case[each]) for each in families[name])] += (
                repeats
            )
        tables[name] = _estimate(counts, strength * tables[name])

    for done in range(MOST_ROUNDS):
        progress(done / MOST_ROUNDS)
        expected, change = (
            _expected_counts(Part.of(nodes, list(tables.values())), gappy, distinct),
            0.0,
        )
        for name, counts in expected.items():
            before, tables[name] = tables[name], _estimate(counts, strength * experts.table(name))
            change = max(change, np.abs(tables[name] - before).max())
        if change < SETTLED:
            break
    return Part.of(nodes, list(tables.values())), bool(change < SETTLED)


def _expected_counts(
    part: Part, names: Sequence[str], cases: Sequence[tuple[dict[str, str], int]]
) -> dict[str, Floats]:
    """A helper node below each family has a state for each entry of the family's table."""
    if not names:
        return {}
    nodes, tables = dict(part.outline.nodes), list(part.network.tables)
    for name in names:
        table = part.table(name)
        if table.size > LARGEST_TABLE_WITH_BLANKS:
            raise TooLargeError(
                f"The table of {quoted(name)} has over {LARGEST_TABLE_WITH_BLANKS:,} entries, "
                f"too many to "
                "learn with blanks. Fill in its column and its parents', or give --keep."
            )
        nodes[f"\n{name}"] = Node(
            f"\n{name}", tuple(map(str, range(table.size))), (*nodes[name].parents, name)
        )
        tables.append(np.eye(table.size).reshape(*table.shape, -1))
    inference = Inference(
        Part.of(nodes, tables), None, [f"\n{name}" for name in names], {}, part.outline.nodes
    )
    totals = np.zeros(sum(part.table(name).size for name in names))
    for case, repeats in cases:
        beliefs = inference.beliefs(Evidence(case))
        assert beliefs is not None  # Learning makes no new zeros.
        totals += repeats * beliefs.outcomes[:, 0]
    return {
        name: totals[inference.rows[f"\n{name}"]].reshape(part.table(name).shape) for name in names
    }


def _estimate(counts: Floats, prior: Floats) -> Floats:
    """To pgmpy, a table is a `state` whose one parent is its `row`."""
    with warnings.catch_warnings(action="ignore"):
        from pandas import DataFrame
        from pgmpy.models import DiscreteBayesianNetwork
        from pgmpy.parameter_estimator import DiscreteBayesianEstimator

        width = counts.shape[-1]
        rows, states = np.divmod(np.arange(counts.size), width)
        priors = {"state": prior.reshape(-1, width).T, "row": 1}
        estimator: Any = DiscreteBayesianEstimator(prior_type="dirichlet", pseudo_counts=priors)
        estimator.fit(
            DiscreteBayesianNetwork([("row", "state")]),
            DataFrame({"row": rows, "state": states}),
            counts.ravel(),
        )
    [learned] = [each for each in estimator.parameters_ if each.variable == "state"]
    table: Floats = np.ascontiguousarray(learned.values.T).reshape(counts.shape)
    return table
