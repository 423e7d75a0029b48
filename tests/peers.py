"""pyAgrum and pgmpy, each doing one assessment as quickly as it can.

Both are built from our float64 tables, because pyAgrum reads files in single precision.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from weighbridge.domain.model import CompiledModel, Part
from weighbridge.formats.pgmpy_networks import pgmpy_network

# Both warn as they load, and pyAgrum crashes if its warning is turned into an error.
with warnings.catch_warnings(action="ignore"):
    import pyagrum as gum
    from pgmpy.inference import VariableElimination

# The hypothesis's posterior, and the information gain of each open test.
Answer = tuple[Any, Mapping[str, float]]
Assess = Callable[[Mapping[str, str]], Answer]


def gains(joints: Mapping[str, Any]) -> dict[str, float]:
    """Mutual information, from each test's table P(hypothesis, test), in one vectorised pass."""
    if not joints:
        return {}
    joint = np.concatenate(list(joints.values()), axis=1)
    starts = np.cumsum([0, *(table.shape[1] for table in joints.values())])
    apart = joint[:, : starts[1]].sum(axis=1, keepdims=True) * joint.sum(axis=0)
    terms = joint * np.log(
        np.divide(joint, apart, out=np.ones_like(joint), where=joint * apart > 0)
    )
    totals = np.add.reduceat(terms.sum(axis=0), starts[:-1]) / np.log(len(joint))
    return dict(zip(joints, totals.tolist(), strict=True))


def pgmpy(model: CompiledModel, hypothesis: str, tests: Sequence[str]) -> Assess:
    """One query for each open test; VariableElimination prunes the network for each."""
    engine = VariableElimination(pgmpy_network(model.parts[0]))

    def assess(findings: Mapping[str, str]) -> Answer:
        joints = {}
        for test in tests:
            if test not in findings:
                factor = engine.query([hypothesis, test], dict(findings), show_progress=False)
                joints[test] = (
                    factor.values if factor.variables[0] == hypothesis else factor.values.T
                )
        return next(iter(joints.values())).sum(axis=1), gains(joints)

    return assess


def to_pyagrum(part: Part) -> Any:
    network = gum.BayesNet()
    for index, table in enumerate(part.network.tables):
        network.add(gum.RangeVariable(f"n{index}", "", 0, table.shape[-1] - 1))
    for index, (parents, table) in enumerate(
        zip(part.network.parents, part.network.tables, strict=True)
    ):
        for parent in reversed(parents):  # pyAgrum's first axis changes fastest.
            network.addArc(parent, index)
        network.cpt(index).fillWith(table.ravel().tolist())
    return network


def pyagrum(
    kind: Any, by_weight: bool, model: CompiledModel, hypothesis: str, tests: Sequence[str]
) -> Assess:
    """A reused engine, pruned to the open tests, with one propagation for each hypothesis state.

    The posterior comes from one more propagation or, `by_weight`, from each one's P(evidence).
    """
    position, nodes = model.outline.position, model.outline.nodes
    network, focus = to_pyagrum(model.parts[0]), position[hypothesis]
    engine = kind(network)
    engine.setNumberOfThreads(1)
    states = np.flatnonzero(model.network.tables[focus]) if not nodes[hypothesis].parents else None

    def assess(findings: Mapping[str, str]) -> Answer:
        open_tests = {test: position[test] for test in tests if test not in findings}
        engine.eraseAllEvidence()
        for name, state in findings.items():
            engine.addEvidence(position[name], nodes[name].states.index(state))
        if by_weight:
            weights, possible = np.zeros(len(nodes[hypothesis].states)), states
        else:
            engine.setTargets({focus})
            weights = engine.posterior(focus).toarray()
            possible = np.flatnonzero(weights)

        engine.setTargets(set(open_tests.values()))
        given = {test: np.zeros((len(weights), len(nodes[test].states))) for test in open_tests}
        for state in possible.tolist():
            enter = engine.chgEvidence if engine.hasEvidence(focus) else engine.addEvidence
            enter(focus, state)
            try:
                engine.makeInference()
                if by_weight:
                    weights[state] = engine.evidenceProbability()
                for test, node in open_tests.items():
                    given[test][state] = engine.posterior(node).toarray()
            except gum.GumException:  # The findings rule this state out.
                weights[state] = 0
        posterior = weights / weights.sum()
        return posterior, gains({test: posterior[:, None] * table for test, table in given.items()})

    return assess


PYAGRUM = {
    "Shafer-Shenoy": partial(pyagrum, gum.ShaferShenoyInference, False),
    "Shafer-Shenoy, by weight": partial(pyagrum, gum.ShaferShenoyInference, True),
    "Lazy": partial(pyagrum, gum.LazyPropagation, False),
    "Lazy, by weight": partial(pyagrum, gum.LazyPropagation, True),
}
