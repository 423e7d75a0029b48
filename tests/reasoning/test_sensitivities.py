"""Entries are ranked by what they can do to the ratio."""

import tracemalloc
from math import log10
from random import Random

import numpy as np
import pytest

from tests import generated
from tests.answers import explain
from tests.reasoning.test_planning import set_up
from tests.reasoning.test_propositions import suspects, three_states
from tests.reasoning.test_random_networks import random_model
from tests.support import child, model_from, network, node


def entries(model, findings, most=5, **settings):
    return explain(set_up(model, findings, **settings), entries=most)["sensitivities"]


def test_a_nuisance_prior_outranks_a_tiny_entry_that_hardly_matters():
    found = entries(suspects(), {"DNA_A": "match"})
    assert found[0]["node"] == "Visit"
    assert found[0]["range"] == pytest.approx([1 / 11, 10 / 11])
    assert all(each["value"] != 1e-9 for each in found)


def test_a_tiny_entry_leads_when_the_ratio_rests_on_it():
    model = model_from(network(child("A", 0.9, 1e-9)))
    first, second, prior = entries(model, {"A": "true"})
    assert (first["value"], first["range"]) == (1e-9, pytest.approx([1e-10, 1e-8], rel=1e-6))
    assert first["log10_ratio_range"] == pytest.approx([log10(9e7), log10(9e9)])
    assert second["log10_ratio_change"] == pytest.approx(log10(9 / 19 / 0.9))
    assert (prior["node"], prior["log10_ratio_change"]) == ("H", 0)
    assert prior["slope"] > 0


def test_the_zero_behind_an_exclusion_leads():
    model = model_from(network(child("A", 0, 0.5), child("B", 0.9, 0.1)))
    first = entries(model, {"A": "true", "B": "true"})[0]
    assert (first["node"], first["value"], first["range"]) == ("A", 0, pytest.approx([0, 0.001]))
    assert first["log10_ratio_range"] == [None, pytest.approx(log10(0.001 / 0.5 * 9))]
    assert first["log10_ratio_change"] is None


def test_a_proposition_with_no_prior_still_has_sensitivities():
    found = entries(three_states([0, 0.5, 0.5]), {"E": "true"}, propositions=["a", "b"])
    assert [each["given"] for each in found[:2]] == [{"H": "b"}, {"H": "a"}]
    assert found[1]["log10_ratio_change"] == pytest.approx(log10(9 / 19 / 0.9))


def test_a_ratio_too_large_for_a_float_has_sensitivities():
    names = [f"T{index}" for index in range(60)]
    model = model_from(network(*(child(name, 0.5, 0.5e-9) for name in names)))
    [first] = entries(model, dict.fromkeys(names, "true"), 1)
    assert first["log10_ratio_range"] == pytest.approx([539, 541])


def ratios_by_brute_force(model, hypothesis, sides, findings, name, row, column):
    """The log10 ratio on a grid over the entry's plausible range, from the whole joint table."""
    position, table = model.outline.position, model.parts[0].table(name)
    rest = table[row].copy()
    value, rest[column] = rest[column], 0
    if value and rest.any():
        ends = [value * by / (value * by + rest.sum()) for by in (0.1, 10)]
    else:
        ends = [0.999, 1] if value else [0, 0.001]
    own, grid = np.arange(len(rest)) == column, np.linspace(*ends, 401)[:, None]
    rest = rest if rest.any() else 1.0 * ~own
    tables = np.repeat(table[None], len(grid), axis=0)
    tables[:, *row] = grid * own + (1 - grid) * rest / rest.sum()

    def chances(known):
        operands = []
        for at, each in enumerate(model.network.tables):
            axes = [*model.network.parents[at], at]
            operands += [tables, [30, *axes]] if at == position[name] else [each, axes]
        for found, state in known.items():
            seen = np.array(model.outline.nodes[found].states) == state
            operands += [1.0 * seen, [position[found]]]
        whole = np.einsum(*operands, [30, position[hypothesis.id]], optimize="greedy")
        return [whole[:, [hypothesis.states.index(s) for s in side]].sum(axis=1) for side in sides]

    (first, second), (first_before, second_before) = chances(findings), chances({})
    return np.log10(first / first_before * second_before / second)


@pytest.mark.parametrize("seed", range(40))
def test_the_ranking_agrees_with_brute_force(seed):
    random = Random(seed)
    while True:
        model = random_model(random, zeros=random.choice((0, 0.3)))
        hypothesis, *others = model.outline.nodes.values()
        world = generated.sample(model, random)
        findings = {each.id: world[each.id] for each in others[: 1 + len(others) // 2]}
        states = random.sample(hypothesis.states, len(hypothesis.states))
        sides = [states[:1], states[1 : random.randint(2, len(states))]]
        settings = {"hypothesis": hypothesis.id, "propositions": sides, "tests": []}
        found = explain(set_up(model, findings, **settings), entries=4)
        now = found["likelihood_ratio"]["log10"]
        if len(others) < 6 and now and all(found["prior"].values()):
            break

    def tried(name, row, column):
        return ratios_by_brute_force(model, hypothesis, sides, findings, name, row, column)

    greatest = [
        max(np.abs(tried(name, row, column) - now).max() for column in range(table.shape[-1]))
        for name, table in zip(model.outline.nodes, model.network.tables, strict=True)
        for row in np.ndindex(table.shape[:-1])
    ]
    changes = [abs(each["log10_ratio_change"]) for each in found["sensitivities"]]
    assert [*changes, 0, 0, 0, 0][:4] == pytest.approx(
        [*sorted(greatest, reverse=True), 0][:4], abs=1e-5
    )
    for entry in found["sensitivities"]:
        nodes = model.outline.nodes
        row = tuple(nodes[name].states.index(state) for name, state in entry["given"].items())
        ratios = tried(entry["node"], row, nodes[entry["node"]].states.index(entry["state"]))
        assert entry["log10_ratio_range"] == pytest.approx([ratios.min(), ratios.max()], abs=1e-5)


def test_the_ratio_may_peak_inside_the_range():
    """R tells most about H, and so E does, when R is most in doubt."""
    nodes = [node("R", [[0.4, 0.6]]), child("H", 0.9, 0.1, "R"), child("E", 1, 0.5, "R")]
    model = model_from({"hypothesis": "H", "nodes": nodes})
    [entry] = [each for each in entries(model, {"E": "true"}) if each["node"] == "R"]
    ratios = ratios_by_brute_force(
        model, model.outline.nodes["H"], [["true"], ["false"]], {"E": "true"}, "R", (), 0
    )
    assert ratios.max() > max(ratios[0], ratios[-1]) + 0.05
    assert entry["log10_ratio_range"][1] == pytest.approx(ratios.max(), abs=1e-6)


@pytest.mark.parametrize("wide", ["H", "E"])
def test_memory_grows_only_with_the_number_of_states(wide):
    random, count = np.random.default_rng(0), 3_000
    states = {name: range(count if name == wide else 2) for name in "HE"}

    def drawn(name, rows, parents):
        table = random.dirichlet(np.ones(len(states[name])), rows).tolist()
        return node(name, table, parents, map(str, states[name]))

    nodes = [drawn("H", 1, []), drawn("E", len(states["H"]), ["H"])]
    setting = set_up(model_from({"hypothesis": "H", "nodes": nodes}), {"E": "1"})
    entries(suspects(), {}, 1)  # The compiled loops are loaded now, and not counted.
    tracemalloc.start()
    try:
        found = explain(setting, entries=2)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(found["sensitivities"]) == 2
    assert peak < 3_000 * count  # One square table of floats would be 24,000 times the count.
