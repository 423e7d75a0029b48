"""A framework derived from a causal network, and how far the two then differ."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from weighbridge.analysis.inference import Inference, Reasoner
from weighbridge.authoring.addresses import with_propositions
from weighbridge.domain.documents import ModelFile
from weighbridge.domain.findings import Evidence
from weighbridge.domain.model import CompiledModel
from weighbridge.domain.operations import Progress, unwatched
from weighbridge.domain.outline import Node
from weighbridge.domain.reviews import Comparison, Gaps
from weighbridge.engine.network import Floats
from weighbridge.errors import InputError, within
from weighbridge.wording import quoted

MOST_SCENARIOS = 20_000


def derive(
    model: CompiledModel, hypotheses: Sequence[str] | None, indicators: Sequence[str] | None
) -> ModelFile:
    """Each link is P(indicator | hypothesis) in the network. Independent pairs get none."""
    outline = model.outline
    if outline.is_framework:
        raise InputError("A framework is derived from a network, and this is already one.")
    with within("hypotheses"):
        asked = outline.choose_hypotheses(hypotheses)
    with within("indicators"):
        tests = outline.choose_tests(
            None if indicators is None else [{"id": name} for name in indicators], asked
        )

    names = [test.id for test in tests]
    rows = {name: _node_entry(outline.nodes[name]) | {"links": {}} for name in names}
    entries = []
    for name in asked:
        node, inference = outline.nodes[name], Inference(model.parts[0], name, names, {})
        given = {state: inference.beliefs(Evidence({name: state})) for state in node.states}
        prior, tables = inference.beliefs(Evidence()), {}
        for state, beliefs in given.items():
            if prior is None or beliefs is None:
                raise InputError(
                    f"{quoted(name)} cannot be {quoted(state)}, so no link follows for it."
                )
            tables[f"if_{state}"] = beliefs.outcomes[:, 0]
        assert prior is not None
        entries.append(_node_entry(node) | {"prior": _typed(node, prior.posterior)})
        for test in names:
            link = {key: table[inference.rows[test]] for key, table in tables.items()}
            if not np.allclose(list(link.values()), next(iter(link.values())), rtol=1e-12, atol=0):
                rows[test]["links"][name] = {
                    key: _typed(outline.nodes[test], row) for key, row in link.items()
                }
    derived = ModelFile(
        kind="framework",
        name=f"{model.name}-framework",
        illustrative=model.illustrative,
        description=f"Derived from the network {model.name}.",
        hypotheses=entries,
        indicators=list(rows.values()),
        tests=[{"id": test.id, "cost": test.cost} for test in tests],
    )
    return with_propositions(outline, derived)


def _node_entry(node: Node) -> Any:
    return {field: value for field, value in node.entry().items() if field != "parents"}


def _typed(node: Node, row: Floats) -> Any:
    """One number where that loses nothing: 1 - p cannot hold a very small remainder."""
    if len(row) == 2 and (row.min() > 1e-4 or row.min() == 0):
        return float(row[node.states.index(node.positive or node.states[0])])
    return dict(zip(node.states, row.tolist(), strict=True))


def compare(
    network: CompiledModel, framework: CompiledModel, progress: Progress = unwatched
) -> Comparison:
    """Compare posteriors with each indicator in each state or unobserved; by sample if too many."""
    if network.outline.is_framework or not framework.outline.is_framework:
        raise InputError("Give a network and then a framework.")
    hypotheses = [name for name in framework.outline.hypotheses if name in network.outline.nodes]
    tests = [test.id for test in framework.outline.choose_tests(None, hypotheses)]
    if not hypotheses:
        raise InputError("None of the framework's hypotheses is a node of the network.")
    spelling = {name: _shared_states(network, framework, name) for name in (*hypotheses, *tests)}
    surveys = [
        Reasoner(network, (), [*hypotheses, *tests], {}),
        Reasoner(framework, (), [*hypotheses, *tests], {}),
    ]
    total = prod(len(spelling[name]) + 1 for name in tests)

    gaps: dict[str, list[tuple[float, float]]] = {name: [] for name in hypotheses}
    count = impossible = 0
    for count, findings in enumerate(
        _scenarios({name: list(spelling[name]) for name in tests}, total), 1
    ):
        progress(count / min(total, MOST_SCENARIOS))
        causal = surveys[0].beliefs(
            Evidence({name: spelling[name][state] for name, state in findings.items()})
        )
        simple = surveys[1].beliefs(Evidence(findings))
        if causal is None or simple is None:
            impossible += 1
            continue
        one, other = (
            surveys[0].marginals(causal, hypotheses),
            surveys[1].marginals(simple, hypotheses),
        )
        for name in hypotheses:
            pair = np.array(
                [[one[name][spelling[name][s]] for s in other[name]], list(other[name].values())]
            )
            gaps[name].append((np.abs(pair[0] - pair[1]).sum() / 2, _jensen_shannon(pair)))
    if count == impossible:
        raise InputError("Every scenario that was tried is impossible in one of the two models.")
    summaries = {name: _summarise(np.array(found)) for name, found in gaps.items()}
    return Comparison(count, impossible, total <= MOST_SCENARIOS, summaries)


def _shared_states(network: CompiledModel, framework: CompiledModel, name: str) -> dict[str, str]:
    """The network's name for each of the framework's states; `true` may be its `yes`."""
    ours, theirs = framework.outline.nodes[name], network.outline.node(name)
    signs = {ours.positive: theirs.positive, ours.negative: theirs.negative}
    names = {s: s if s in theirs.states else signs.get(s) or theirs.state(s) for s in ours.states}
    if sorted(names.values()) != sorted(theirs.states):
        raise InputError(f"{quoted(name)} does not have the same states in both models.")
    return names


def _scenarios(states: dict[str, list[str]], total: int) -> Iterator[dict[str, str]]:
    options, random = [[None, *each] for each in states.values()], np.random.default_rng(0)
    sizes = np.array([len(each) for each in options])
    draws = (random.integers(sizes).tolist() for _ in range(MOST_SCENARIOS))
    sampled = ([each[at] for each, at in zip(options, draw, strict=True)] for draw in draws)
    for chosen in product(*options) if total <= MOST_SCENARIOS else sampled:
        yield {name: state for name, state in zip(states, chosen, strict=True) if state is not None}


def _jensen_shannon(pair: Floats) -> float:
    ratio = np.divide(2 * pair, pair.sum(axis=0), out=np.ones_like(pair), where=pair > 0)
    return max(0.0, float((pair * np.log2(ratio)).sum() / 2))


def _summarise(gaps: Floats) -> Gaps:
    return Gaps(*gaps.mean(axis=0).tolist(), *gaps.max(axis=0).tolist())
