from math import log10
from random import Random

import pytest

from tests import generated
from tests.answers import explain
from tests.reasoning.test_planning import set_up
from tests.reasoning.test_random_networks import joint, random_model
from tests.support import assess, child, model_from, network, node
from weighbridge.errors import InputError


def with_entry(model, entry, value):
    """The rest of the entry's row is rescaled."""
    nodes = []
    for each in model.outline.nodes.values():
        table = model.parts[0].table(each.id).copy()
        if each.id == entry["node"]:
            row = table[
                tuple(model.outline.nodes[p].states.index(entry["given"][p]) for p in each.parents)
            ]
            row *= (1 - value) / (1 - entry["value"])
            row[each.states.index(entry["state"])] = value
        nodes.append(
            node(each.id, table.reshape(-1, len(each.states)).tolist(), each.parents, each.states)
        )
    return model_from({"nodes": nodes})


@pytest.mark.parametrize("seed", range(30))
def test_every_number_agrees_with_enumeration_and_finite_differences(seed):
    random = Random(seed)
    model = random_model(random, zeros=0)
    hypothesis, *others = model.outline.nodes
    world = generated.sample(model, random)
    findings = {name: world[name] for name in others[: len(others) // 2]}
    settings = {"hypothesis": hypothesis, "tests": [{"id": n} for n in others if n not in findings]}
    found = explain(set_up(model, findings, **settings), ["yes", "no"], 3)

    def ratio(known):
        likelihoods = joint(model, known.items(), hypothesis) / joint(model, [], hypothesis)
        return log10(likelihoods[0] / likelihoods[1])

    assert found["likelihood_ratio"]["log10"] == pytest.approx(ratio(findings), abs=1e-11)
    assert {each["node"]: each["log10_ratio_change"] for each in found["weights"]} == pytest.approx(
        {
            name: ratio(findings) - ratio({n: s for n, s in findings.items() if n != name})
            for name in findings
        },
        abs=1e-11,
    )
    apart = sum(log10(joint(model, [each])) for each in findings.items())
    assert found["conflict_score"] == pytest.approx(
        apart - log10(joint(model, findings.items())), abs=1e-11
    )

    def assessed(entry, value):
        return assess(with_entry(model, entry, value), findings, **settings)

    advised = assess(model, findings, **settings)["advice"]["test"]
    assert found["sensitivities"]
    for entry in found["sensitivities"]:
        low, high = (
            assessed(entry, entry["value"] + step)["posteriors"][hypothesis]["yes"]
            for step in (-1e-6, 1e-6)
        )
        assert entry["slope"] == pytest.approx((high - low) / 2e-6, rel=1e-5, abs=1e-8)
        for edge, way in zip(entry["advice_holds"], (-1, 1), strict=True):
            if 0.001 < edge < 0.999:
                assert assessed(entry, edge - way * 1e-9)["advice"]["test"] == advised
                assert assessed(entry, edge + way * 5e-4)["advice"]["test"] != advised


@pytest.mark.parametrize(
    ("ratio", "verbal"),
    [
        (1.5, "no"),
        (2, "weak"),
        (10, "moderate"),
        (500, "moderately strong"),
        (1e3, "strong"),
        (1e5, "very strong"),
        (1e7, "extremely strong"),
    ],
)
def test_the_verbal_scale_in_both_directions_whatever_the_prior(ratio, verbal):
    for pair, favoured in (((0.5, 0.5 / ratio), "true"), ((0.5 / ratio, 0.5), "false")):
        for prior in (0.5, 0.001):
            model = model_from(network(child("A", *pair), prior=prior))
            found = explain(set_up(model, {"A": "true"}), entries=0)["likelihood_ratio"]
            assert found["text"].endswith("either." if verbal == "no" else f"for H={favoured}.")
            assert abs(found["log10"]) == pytest.approx(log10(ratio))
            assert (found["verbal"], found["favours"]) == (
                f"{verbal} support",
                None if verbal == "no" else favoured,
            )


def test_an_exclusion_has_no_ratio():
    found = explain(set_up(model_from(network(child("A", 0, 0.5))), {"A": "true"}))
    assert (found["likelihood_ratio"]["log10"], found["likelihood_ratio"]["excluded"]) == (
        None,
        ["true"],
    )
    assert found["weights"][0]["excludes"]


def test_a_ratio_too_large_for_a_float_is_still_a_number():
    names = [f"T{index}" for index in range(60)]
    model = model_from(network(*(child(name, 0.5, 0.5e-9) for name in names)))
    found = explain(set_up(model, dict.fromkeys(names, "true")), entries=1)
    assert found["likelihood_ratio"]["log10"] == pytest.approx(540)


def test_propositions_must_differ():
    with pytest.raises(InputError, match="two different states"):
        explain(set_up(model_from(network(child("A", 0.9, 0.1)))), ["true", "true"])
