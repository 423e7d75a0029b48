"""Seeded networks with illustrative numbers, and findings drawn from a network."""

from graphlib import TopologicalSorter
from random import Random
from typing import Any

from weighbridge.domain.model import CompiledModel


def _node(
    random: Random, name: str, states: list[str], parents: list[dict[str, Any]]
) -> dict[str, Any]:
    rows = 1
    for parent in parents:
        rows *= len(parent["states"])
    weights = [[random.uniform(0.05, 1) for _ in states] for _ in range(rows)]
    return {
        "id": name,
        "states": states,
        "parents": [parent["id"] for parent in parents],
        "table": [[weight / sum(row) for weight in row] for row in weights],
    }


def layered(hidden: int, tests: int, seed: int = 0) -> dict[str, Any]:
    """A hypothesis, unobserved causes below it, and tests below those. Its tree width is at most 3.

    Each node hangs from one cause and from some of that cause's own parents.
    """
    random = Random(f"{hidden}-{tests}-{seed}")
    causes = {"H": _node(random, "H", ["yes", "no"], [])}

    def child_of(name: str, parent: dict[str, Any]) -> dict[str, Any]:
        more = [causes[other] for other in parent["parents"][:2] if random.random() < 0.4]
        states = ["yes", "no", "uncertain"][: random.choice((2, 2, 3))]
        return _node(random, name, states, [parent, *more])

    for index in range(hidden):
        causes[f"C{index}"] = child_of(f"C{index}", random.choice(list(causes.values())))
    # Every cause has a test below it, so that none can be pruned.
    above = list(causes.values())
    leaves = [child_of(f"T{index}", above[-1 - index % len(above)]) for index in range(tests)]
    return {"name": f"generated-{1 + hidden + tests}", "hypothesis": "H", "nodes": above + leaves}


def matrix(hypotheses: int, indicators: int, linked: float = 1.0) -> dict[str, Any]:
    """A Boolean framework, in which that share of the possible links is given."""
    random, names = (
        Random(f"{hypotheses}-{indicators}"),
        [f"H{index}" for index in range(hypotheses)],
    )

    def link() -> dict[str, float]:
        middle = random.uniform(0.2, 0.8)
        return {
            "if_true": round(middle + random.uniform(-0.1, 0.1), 4),
            "if_false": round(middle, 4),
        }

    return {
        **{"kind": "framework", "name": f"matrix-{hypotheses}-{indicators}", "hypothesis": "H0"},
        "hypotheses": [{"id": name, "prior": round(random.uniform(0.1, 0.9), 4)} for name in names],
        "indicators": [
            {
                "id": f"I{index}",
                "links": {name: link() for name in names if random.random() < linked},
            }
            for index in range(indicators)
        ],
    }


def sample(model: CompiledModel, random: Random) -> dict[str, str]:
    """One world, drawn from the network; any part of it is therefore possible."""
    network, nodes = model.network, list(model.outline.nodes.values())
    drawn: dict[int, int] = {}
    for node in TopologicalSorter(dict(enumerate(network.parents))).static_order():
        row = network.tables[node][tuple(drawn[parent] for parent in network.parents[node])]
        [drawn[node]] = random.choices(range(len(row)), row.tolist())
    return {nodes[node].id: nodes[node].states[state] for node, state in drawn.items()}
