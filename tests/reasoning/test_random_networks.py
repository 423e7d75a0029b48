"""Seeded random networks, with zeros and separate parts, against two independent computations."""

from math import prod
from random import Random

import numpy as np
import pytest

from tests import generated, peers
from tests.support import assess, model_from, node, scores

STATES = ("yes", "no", "maybe", "other")


def random_model(random, zeros, dense=False):
    """A dense one has tables large enough for the tree search and the vectorised loops."""
    nodes = []
    for index in range(22 if dense else random.randint(3, 9)):
        arcs = 3 if dense else random.choice((0, 1, 1, 2, 2, 3))
        parents = random.sample(nodes, min(len(nodes), arcs))
        states, table = STATES[: random.choice((2, 2, 3, 4))], []
        for _ in range(prod(len(parent["states"]) for parent in parents)):
            row = [0 if random.random() < zeros else random.random() for _ in states]
            row[random.randrange(len(row))] += 0.1
            table.append([weight / sum(row) for weight in row])
        nodes.append(node(f"N{index}", table, [parent["id"] for parent in parents], states))
    random.shuffle(nodes)
    return model_from({"nodes": nodes})


def random_findings(random, model):
    findings = {}
    for each in random.sample(list(model.outline.nodes.values()), random.randint(0, 3)):
        weights = {state: random.choice((0, 1, 0.3, 70)) for state in each.states}
        likelihood = weights | {random.choice(each.states): 2}
        findings[each.id] = random.choice((random.choice(each.states), likelihood))
    return findings


def joint(model, findings, *names):
    """P(names, findings), by summing the whole joint distribution."""
    position, operands = model.outline.position, []
    for index, table in enumerate(model.network.tables):
        operands += [table, [*model.network.parents[index], index]]
    for name, result in findings:
        states = model.outline.nodes[name].states
        weights = result if isinstance(result, dict) else {result: 1}
        operands += [np.array([weights.get(state, 0.0) for state in states]), [position[name]]]
    return np.einsum(*operands, [position[name] for name in names], optimize="greedy")


def difference(table):
    """P(yes | yes) - P(yes | no) from P(hypothesis, test), or None if either is undefined."""
    totals = table.sum(axis=0)
    return table[0, 0] / totals[0] - table[0, 1] / totals[1] if totals[:2].all() else None


@pytest.mark.parametrize("seed", range(120))
def test_every_number_agrees_with_enumeration(seed):
    random = Random(seed)
    model = random_model(random, zeros=random.choice((0, 0.3, 0.6)))
    hypothesis, *others = random.sample(list(model.outline.nodes), len(model.outline.nodes))
    tests, watch = others[: random.randint(1, len(others))], others[-1:]
    settings = {"hypothesis": hypothesis, "tests": [{"id": t} for t in tests], "watch": watch}

    for _ in range(5):  # One compiled tree answers all five, reusing what it can.
        findings = random_findings(random, model)
        given = list(findings.items())
        assessment = assess(model, findings, **settings)
        if joint(model, given) == 0:
            clash = assessment["conflict"]["nodes"]
            assert joint(model, [(name, findings[name]) for name in clash]) == 0
            for spared in clash:
                assert joint(model, [(n, findings[n]) for n in clash if n != spared]) > 0
            continue

        evidence = joint(model, given)
        for name in (hypothesis, *watch):
            expected = joint(model, given, name) / evidence
            assert list(assessment["posteriors"][name].values()) == pytest.approx(
                expected, abs=1e-12
            )
        assert list(assessment["prior"].values()) == pytest.approx(joint(model, [], hypothesis))

        open_tests = [test for test in tests if not isinstance(findings.get(test), str)]
        tables = {test: joint(model, given, hypothesis, test) / evidence for test in open_tests}
        assert scores(assessment) == pytest.approx(peers.gains(tables), abs=1e-12)
        for entry in assessment["ranking"]:
            for outcome, column in zip(
                entry["outcomes"].values(), tables[entry["test"]].T, strict=True
            ):
                assert outcome["probability"] == pytest.approx(column.sum(), abs=1e-12)
                posterior = outcome["posterior"] and list(outcome["posterior"].values())
                assert posterior == (pytest.approx(column / column.sum()) if column.any() else None)

        tornado = {test: difference(table) for test, table in tables.items()}
        assert scores(assess(model, findings, method="tornado", **settings)) == pytest.approx(
            tornado
        )
        missing = {
            test: difference(
                joint(
                    model, given + [(t, "yes") for t in open_tests if t != test], hypothesis, test
                )
            )
            for test in open_tests
        }
        found = scores(assess(model, findings, method="missing-item", **settings))
        assert found == pytest.approx(missing, abs=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_posterior_and_gains_agree_with_pgmpy(seed):
    random = Random(seed)
    model = (
        model_from(generated.layered(12, 14, seed))
        if seed % 3 == 0
        else random_model(random, 0.3, dense=seed % 3 == 1)
    )
    hypothesis, *tests = random.sample(list(model.outline.nodes), len(model.outline.nodes))
    world = generated.sample(model, random)
    findings = {name: world[name] for name in tests[: len(tests) // 3]}

    posterior, gains = peers.pgmpy(model, hypothesis, tests)(findings)
    assessment = assess(model, findings, hypothesis=hypothesis, tests=[{"id": t} for t in tests])
    assert list(assessment["posteriors"][hypothesis].values()) == pytest.approx(
        posterior, abs=1e-10
    )
    assert scores(assessment) == pytest.approx(gains, abs=1e-10)


@pytest.mark.parametrize("seed", range(30))
def test_wide_numbers_give_what_floats_give(seed):
    random = Random(seed)
    model = random_model(random, zeros=0.2, dense=seed % 3 == 0)
    hypothesis, other = random.sample(list(model.outline.nodes), 2)
    weights = {state: random.random() for state in model.outline.nodes[other].states}
    tiny = {state: weight * 1e-250 for state, weight in weights.items()}

    plain, wide = (assess(model, {other: w}, hypothesis=hypothesis) for w in (weights, tiny))
    assert wide["posteriors"][hypothesis] == pytest.approx(
        plain["posteriors"][hypothesis], abs=1e-13
    )
    assert scores(wide) == pytest.approx(scores(plain), abs=1e-13)


def test_an_answer_does_not_depend_on_what_was_asked_before():
    document, random = generated.layered(30, 40), Random(1)
    used = model_from(document)
    for _ in range(10):
        world = generated.sample(used, random)
        findings = {name: world[name] for name in random.sample(used.outline.leaves, 10)}
        assess(used, findings, method="missing-item")
        assert assess(used, findings) == assess(document, findings)
