"""What a ratio compares, and the ratio of a proposition with several states."""

from math import log10
from random import Random

import pytest

from tests import generated
from tests.answers import explain, pose
from tests.reasoning.test_planning import set_up
from tests.reasoning.test_random_networks import joint, random_model
from tests.support import ROOT, child, model_from, network, node
from weighbridge.domain.outline import Outline
from weighbridge.errors import InputError

SUSPECTS = ROOT / "tests/reasoning/three-suspects.yaml"
CLEARING = {"Glass_A": "none", "Phone_A": "no", "Fibres_A": "none", "DNA_A": "no match"}


def suspects(more=""):
    return model_from(SUSPECTS.read_text() + more, "yaml")


def explained(model, findings=(), **settings):
    return explain(set_up(model, findings, **settings), entries=0)


def three_states(prior, **more):
    table = [[0.9, 0.1], [0.3, 0.7], [0.1, 0.9]]
    nodes = [node("H", [prior], states="abc", **more), node("E", table, ["H"])]
    return model_from({"hypothesis": "H", "nodes": nodes})


def test_findings_that_clear_a_suspect_say_so():
    found = explained(suspects(), CLEARING)
    ratio = found["likelihood_ratio"]
    assert ratio["propositions"] == ["A", ["B", "unknown"]]
    assert ratio["favours"] == ["B", "unknown"]
    assert ratio["text"] == (
        "The findings are 106 times as likely if Offender=B or Offender=unknown as if Offender=A: "
        "moderately strong support for Offender=B or Offender=unknown."
    )
    assert found["ratios"]["A"]["log10"] == pytest.approx(ratio["log10"])
    assert [each["favours"] for each in found["ratios"].values()] == ["others", None, None]


@pytest.mark.parametrize("findings", [{}, {"IDparade": "A"}, {"IDparade": "B"}, CLEARING])
def test_the_default_never_depends_on_the_findings(findings):
    found = explained(suspects(), findings)
    assert found["likelihood_ratio"]["propositions"] == ["A", ["B", "unknown"]]


def test_the_default_is_the_positive_state_against_the_negative():
    model = three_states([0.2, 0.3, 0.5], positive="c", negative="a")
    assert explained(model)["likelihood_ratio"]["propositions"] == ["c", "a"]


@pytest.mark.parametrize("seed", range(40))
def test_ratios_agree_with_enumeration(seed):
    random = Random(seed)
    model = random_model(random, zeros=0)
    hypothesis = max(model.outline.nodes.values(), key=lambda each: len(each.states))
    world = generated.sample(model, random)
    findings = {name: state for name, state in world.items() if name != hypothesis.id}
    states = random.sample(hypothesis.states, len(hypothesis.states))
    cut = random.randrange(1, len(states))
    sides = [states[:cut], states[cut : random.randint(cut + 1, len(states))]]
    found = explained(model, findings, hypothesis=hypothesis.id, propositions=sides)
    after, before = (joint(model, known, hypothesis.id) for known in (findings.items(), []))

    def ratio(*sides):
        first, second = ([hypothesis.states.index(state) for state in side] for side in sides)
        return log10(
            after[first].sum() / before[first].sum() * before[second].sum() / after[second].sum()
        )

    assert found["likelihood_ratio"]["log10"] == pytest.approx(ratio(*sides), abs=1e-11)
    assert {state: each["log10"] for state, each in found["ratios"].items()} == pytest.approx(
        {state: ratio([state], set(states) - {state}) for state in states}, abs=1e-11
    )


@pytest.mark.parametrize(
    ("prior", "propositions", "ratio", "uses_prior"),
    [
        ([0.2, 0.4, 0.4], ["a", ["b", "c"]], 4.5, True),
        ([0.2, 0.8, 0], ["a", ["b", "c"]], 3, True),
        ([0, 0.5, 0.5], ["a", ["b", "c"]], 4.5, True),
        ([1, 0, 0], ["a", ["C"]], 9, False),
    ],
)
def test_the_prior_counts_only_within_a_proposition(prior, propositions, ratio, uses_prior):
    found = explained(three_states(prior), {"E": "true"}, propositions=propositions)
    assert found["likelihood_ratio"]["log10"] == pytest.approx(log10(ratio))
    assert found["likelihood_ratio"]["uses_prior"] == uses_prior


def test_several_states_with_no_prior_have_no_ratio_and_are_not_called_excluded():
    found = explain(set_up(three_states([1, 0, 0]), {"E": "true"}))
    for ratio in (found["likelihood_ratio"], found["ratios"]["a"]):
        assert (ratio["log10"], bool(ratio["excluded"])) == (None, False)
        assert "before any finding" in ratio["text"]
    assert not found["weights"][0]["excludes"]
    assert found["ratios"]["b"]["log10"] == pytest.approx(log10(1 / 3))


def test_each_state_names_the_side_that_is_ruled_out():
    found = explained(model_from(network(child("A", 0, 0.5))), {"A": "true"})["ratios"]
    assert [each["excluded"] for each in found.values()] == [["state"], ["others"]]


@pytest.mark.parametrize(
    ("propositions", "cause"),
    [
        (["A", ["a", "B"]], "'A' is in both"),
        (["A", ["B", "b"]], "'B' is listed twice"),
        (["A", ["B", "unknwn"]], "Did you mean 'unknown'"),
    ],
)
def test_bad_propositions_are_refused(propositions, cause):
    with pytest.raises(InputError, match=cause):
        pose(suspects().outline, {"propositions": propositions})
    with pytest.raises(InputError, match=cause):
        suspects(f"propositions: {propositions}")


def test_a_models_propositions_are_only_for_its_own_hypothesis():
    outline = model_from(network(child("A", 0.9, 0.1), propositions=[False, True])).outline
    assert pose(outline, {}).propositions == ("false", "true")
    assert pose(outline, {"hypothesis": "A"}).propositions == ("true", "false")
    with pytest.raises(InputError, match="needs a `hypothesis`"):
        model_from(network(hypothesis=None, propositions=[False, True]))


def test_an_outline_stored_without_propositions_opens():
    stored = suspects().outline.to_document()
    del stored["propositions"]
    assert pose(Outline.from_document(stored), {}).propositions == ("A", ("B", "unknown"))
