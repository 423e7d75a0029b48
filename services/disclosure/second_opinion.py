"""The same sums again, by pgmpy, which shares no inference code with our engine."""

import multiprocessing
import os
import resource
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from weighbridge.domain.findings import Evidence
from weighbridge.domain.model import Part
from weighbridge.formats.pgmpy_networks import pgmpy_network

MEMORY = 8 * 2**30
SECONDS = 120


def joint_tables(
    part: Part,
    priors: Mapping[str, Mapping[str, float]],
    evidence: Evidence,
    queries: Sequence[Sequence[str]],
) -> list[Any] | None:
    """Each query's table, or None if pgmpy runs out of time or memory."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def compute() -> None:
        # Short of memory, pgmpy and its libraries fail in many ways, and some print as they do.
        # The pipe then closes with nothing in it, which is all that the parent needs to know.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            _limit_memory()
            sender.send(_query(part, priors, evidence, queries))

    child = context.Process(target=compute)
    with warnings.catch_warnings(action="ignore"), receiver:  # Forking is safe in a command.
        try:
            with sender:
                child.start()
            tables: list[Any] | None = receiver.recv() if receiver.poll(SECONDS) else None
        except (EOFError, OSError):
            tables = None
    if child.pid:
        child.kill()
        child.join()
    return tables


def _limit_memory() -> None:
    """A lower limit that the user has set stays."""
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY or soft > MEMORY:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, hard))


def _query(
    part: Part,
    priors: Mapping[str, Mapping[str, float]],
    evidence: Evidence,
    queries: Sequence[Sequence[str]],
) -> list[Any]:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination

    network, nodes, observed = pgmpy_network(part, priors), part.outline.nodes, {}
    # Each finding becomes an observed child, so that its own node can still be asked about.
    hard = [
        (name, [float(each == state) for each in nodes[name].states])
        for name, state in evidence.states.items()
    ]
    for number, (name, weights) in enumerate(
        [*hard, *((n, run) for n, runs in evidence.likelihoods.items() for run in runs)]
    ):
        child, seen = f"\nfinding {number}", np.array(weights) / max(weights)
        network.add_edge(name, child)
        states = {child: ["seen", "unseen"], name: list(nodes[name].states)}
        network.cpds.append(TabularCPD(child, 2, [seen, 1 - seen], [name], [len(seen)], states))
        observed[child] = "seen"
    engine = VariableElimination(network)
    factors = [engine.query(list(names), observed, show_progress=False) for names in queries]
    return [
        factor.values.transpose([factor.variables.index(name) for name in names])
        for factor, names in zip(factors, queries, strict=True)
    ]
