"""The most that an indicator could ever do, whatever else is found, from its tables alone."""

from math import sqrt
from typing import Any

import numpy as np

from services.reasoning.engine.network import Floats
from services.reasoning.model import Model, Part


def greatest_impacts(model: Model) -> list[dict[str, Any]]:
    """For each indicator and each part that it is in, the greatest likelihood ratio and shift.

    Under any findings, the chance of a result is a weighted mean of its column of the table, so
    no likelihood ratio exceeds the column's largest entry over its smallest. A ratio r moves a
    probability furthest from the odds 1/sqrt(r). With one link to the hypothesis itself, that is
    reached; through a sub-hypothesis or a joint table it is an upper bound for those further off.
    """
    hypotheses, impacts = set(model.outline.hypotheses), []
    for part in model.parts:
        last_of_joint = {}
        for node in part.outline.nodes.values():
            last_of_joint.update(
                {name: node.id for name in (*node.parents, node.id) if name not in hypotheses}
            )
        for name, last in last_of_joint.items():
            parents = part.outline.nodes[last].parents
            if not parents:
                continue
            ratio = _greatest_ratio(_given_the_rest(part, name, last, hypotheses))
            impacts.append(
                {
                    "indicator": name,
                    "hypotheses": [parent for parent in parents if parent in hypotheses],
                    "likelihood_ratio": ratio,
                    "shift": 1.0 if ratio is None else (sqrt(ratio) - 1) / (sqrt(ratio) + 1),
                    "exact": len(parents) == 1,
                }
            )
    return sorted(impacts, key=lambda impact: -impact["shift"])


def _given_the_rest(part: Part, name: str, last: str, hypotheses: set[str]) -> Floats:
    """The indicator's possible rows, given its hypotheses and the rest of its joint table."""
    axes = [*part.outline.nodes[last].parents, last]
    joint = part.table(last)
    for member in axes[:-1]:
        if member not in hypotheses:
            table = part.table(member)
            joint = joint * table.reshape(table.shape + (1,) * (joint.ndim - table.ndim))
    rows = np.moveaxis(joint, axes.index(name), -1).reshape(-1, joint.shape[axes.index(name)])
    totals = rows.sum(axis=1, keepdims=True)
    possible: Floats = rows[totals[:, 0] > 0] / totals[totals[:, 0] > 0]
    return possible


def _greatest_ratio(rows: Floats) -> float | None:
    """None if a result could rule a state out."""
    columns = [(max(column), min(column)) for column in rows.T.tolist() if any(column)]
    if any(high > low * 1e308 for high, low in columns):
        return None
    return float(max(high / low for high, low in columns))
