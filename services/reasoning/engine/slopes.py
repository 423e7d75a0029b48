"""One differentiation pass: how every table entry bears on the chance of the findings."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from services.reasoning.engine.network import Factor, Floats, Network, prune
from services.reasoning.engine.numbers import BASE
from services.reasoning.engine.program import Program, lay_out
from services.reasoning.engine.propagator import Runner
from services.reasoning.engine.search import best_tree


@lru_cache(maxsize=2)
def _plan(first_slot: tuple[int, ...], shape: tuple[tuple[int, Factor], ...]) -> Program:
    """An explanation makes several passes over each of two sets of nodes."""
    factors = dict(shape)
    return lay_out(first_slot, factors, best_tree(factors, None, (), to_tables=True), ())


def log_slopes(
    network: Network, nodes: Iterable[int], states: Sequence[int], likelihoods: Sequence[float]
) -> dict[int, Floats]:
    """For `nodes` and their ancestors, the natural logarithm of dP(findings) / d(entry).

    Each has its table's axes. It is the message that comes down to the table: the product of
    everything else. No state is pruned, and the findings may be impossible, since an entry of 0
    has a slope too.
    """
    factors, constants = prune(network, nodes, range(len(network.tables)))
    program = _plan(tuple(network.first_slot), tuple(factors.items()))
    runner = Runner(program, constants, 0)
    runner.run(states, likelihoods)
    values, tables = runner.last_workspace()

    found = {}
    for node, (number, strides) in program.table_messages.items():
        family = (*network.parents[node], node)
        places = np.indices(network.tables[node].shape, sparse=True)
        at = sum(places[axis] * strides.get(v, 0) for axis, v in enumerate(family))
        message = values[tables["start"][number] + at]
        with np.errstate(divide="ignore"):
            found[node] = (
                np.log(message.real)
                + message.imag * np.log(BASE)
                + tables["exponent"][number] * np.log(2)
            )
    return found
