"""Tables learned from closed cases, and how well they predict cases that were held out.

The method is expectation-maximisation, with the experts' tables as a Dirichlet prior.

pgmpy's own EM handles nodes that are never observed, but not single blanks. So our engine shares
each case among the states that it might have had, and pgmpy estimates from those counts.
"""

import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from random import Random
from typing import Any

import numpy as np

from weighbridge.analysis.inference import Inference, Reasoner, minimal_conflict
from weighbridge.authoring.modules import expand
from weighbridge.domain.documents import ModelFile, NodeEntry
from weighbridge.domain.findings import Evidence
from weighbridge.domain.model import CompiledModel, Part
from weighbridge.domain.operations import Progress
from weighbridge.domain.outline import Node
from weighbridge.domain.reviews import Calibration, CalibrationBin, Learning
from weighbridge.domain.settings import Question
from weighbridge.engine.network import Floats
from weighbridge.errors import InputError, TooLargeError
from weighbridge.wording import listed, quoted

ClosedCase = Mapping[str, str]
MOST_ROUNDS, SETTLED = 100, 1e-5
LARGEST_TABLE_WITH_BLANKS = 2_048


def fit(
    part: Part,
    cases: Sequence[ClosedCase],
    strength: float,
    kept: Collection[str],
    progress: Progress,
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


BINS = 5


def calibration(
    part: Part, hypothesis: str, tests: Collection[str], cases: Sequence[ClosedCase]
) -> Calibration:
    """Each case is predicted from its tests alone: an open case would know no more."""
    inference, states = (
        Inference(part, hypothesis, (), {}, tests),
        part.outline.nodes[hypothesis].states,
    )
    beliefs = [
        inference.beliefs(Evidence({name: state for name, state in case.items() if name in tests}))
        for case in cases
    ]
    said = np.array([each.posterior for each in beliefs if each is not None])
    truth = np.array([[state == case[hypothesis] for state in states] for case in cases])
    # Of two states, one says it all.
    columns = slice(1 if len(states) == 2 else None)
    chances, outcomes = said[:, columns].ravel(), truth[:, columns].ravel()
    places = np.minimum((chances * BINS).astype(int), BINS - 1)
    bins = [
        CalibrationBin(int(each.sum()), float(chances[each].mean()), float(outcomes[each].mean()))
        for each in (places == place for place in range(BINS))
        if each.any()
    ]
    brier, log_loss = ((said - truth) ** 2).sum(axis=1).mean(), -np.log(said[truth]).mean()
    return Calibration(float(brier), float(log_loss), bins)


def learn(
    document: ModelFile,
    model: CompiledModel,
    question: Question,
    cases: Mapping[int, ClosedCase],
    *,
    strength: float,
    kept: Collection[str],
    held_out: float,
    progress: Progress,
) -> tuple[ModelFile, Learning]:
    """The tables returned are learned from every case; the calibration is of a fit without some."""
    [experts], hypothesis = model.parts, question.hypothesis
    reasoner = Reasoner(
        model, [hypothesis], sorted(set[str]().union(*cases.values()) - {hypothesis}), {}
    )
    for number, case in cases.items():
        if reasoner.beliefs(Evidence(dict(case))) is None:
            nodes = minimal_conflict(reasoner, Evidence(dict(case)))
            raise InputError(
                f"Row {number}: the model says that its states of {listed(nodes)} are impossible. "
                f"Correct the row, or the model's zeros."
            )

    decided = [number for number, case in cases.items() if hypothesis in case]
    chosen = set(Random(0).sample(decided, int(len(decided) * held_out)))
    before = after = None
    if chosen:
        trial, _ = fit(
            experts,
            [case for number, case in cases.items() if number not in chosen],
            strength,
            kept,
            lambda done: progress(done / 2),
        )
        tests, unseen = (
            {test.id for test in question.tests},
            [cases[number] for number in sorted(chosen)],
        )
        before, after = (calibration(part, hypothesis, tests, unseen) for part in (experts, trial))
    learned, settled = fit(
        experts, list(cases.values()), strength, kept, lambda done: progress((1 + done) / 2)
    )
    document = expand(document)
    report = Learning(hypothesis, len(cases), len(chosen), before, after, settled)
    updated: list[NodeEntry] = [
        {**node, "table": learned.rows(node["id"]).tolist()} for node in document["nodes"]
    ]
    return {**document, "nodes": updated}, report
