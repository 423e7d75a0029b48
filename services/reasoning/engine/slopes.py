"""One differentiation pass: how every table entry bears on the hypothesis and the findings."""

from collections.abc import Iterable, Sequence

import numpy as np

from services.reasoning.engine.network import Floats, Network, prune
from services.reasoning.engine.numbers import BASE
from services.reasoning.engine.program import lay_out
from services.reasoning.engine.propagator import Runner
from services.reasoning.engine.search import best_tree


def slopes(
    network: Network,
    hypothesis: int,
    nodes: Iterable[int],
    states: Sequence[int],
    likelihoods: Sequence[float],
) -> dict[int, Floats]:
    """For `nodes` and their ancestors, dP(hypothesis, findings) / d(entry), over P(findings).

    Each has its table's axes and then the hypothesis's. It is the message that comes down to the
    table: the product of everything else. No state is pruned, since an entry of 0 has a slope too.
    """
    factors, constants = prune(network, nodes, range(len(network.tables)))
    tree = best_tree(factors, hypothesis, (), to_tables=True)
    program = lay_out(network.first_slot, factors, tree, ())
    runner = Runner(program, constants, 0)
    beliefs = runner.run(states, likelihoods)
    assert beliefs is not None
    values, tables = runner.last_workspace()
    log_chance, count = np.logaddexp.reduce(beliefs.log_joints), len(beliefs.posterior)

    found = {}
    for node, (number, strides) in program.table_messages.items():
        family = (*network.parents[node], node)
        places = np.indices((*network.tables[node].shape, count), sparse=True)
        at = sum(
            (places[axis] * strides.get(v, 0) for axis, v in enumerate(family)),
            np.zeros(count, np.intp),
        )
        if hypothesis not in family:
            at = at + places[-1] * strides.get(hypothesis, 0)
        message = values[tables["start"][number] + at]
        with np.errstate(divide="ignore"):
            logs = (
                np.log(message.real)
                + message.imag * np.log(BASE)
                + tables["exponent"][number] * np.log(2)
            )
        slope = np.exp(np.minimum(logs - log_chance, 700))
        if hypothesis in family:
            slope = slope * (places[family.index(hypothesis)] == places[-1])
        found[node] = np.broadcast_to(slope, (*network.tables[node].shape, count))
    return found
