import pytest

from tests.support import assess, child, example, network, node, scores
from weighbridge.analysis.ranking import best_first
from weighbridge.wording import percent, percents


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("information-gain", {"E1": 0.032374, "E2": 0.030305}),
        ("tornado", {"E1": 0.432900, "E2": 0.208333}),
        ("missing-item", {"E1": 0.373333, "E2": 0.076190}),
    ],
)
def test_the_two_test_example(method, expected):
    assert scores(assess(example("two-tests"), method=method)) == pytest.approx(expected, abs=1e-6)


def test_a_test_that_would_clear_ranks_by_the_size_of_its_score():
    document = network(child("Implicates", 0.6, 0.4), child("Clears", 0.1, 0.9))
    ranked = scores(assess(document, method="tornado"))
    assert list(ranked.items()) == [
        ("Clears", pytest.approx(-0.8)),
        ("Implicates", pytest.approx(0.2)),
    ]


@pytest.mark.parametrize("scale", [1, 1e-40])
def test_ties_keep_model_order_however_small_the_scores(scale):
    sizes = [0.4, 0.4 + 5e-13, 0.0, 0.4 + 1e-8]
    assert best_first([size * scale for size in sizes]) == [3, 0, 1, 2]


@pytest.mark.parametrize("method", ["tornado", "missing-item"])
def test_a_score_that_is_not_defined_is_null_with_its_reason(method):
    colour = node("Colour", [[0.9, 0.1], [0.2, 0.8]], ["H"], ["red", "blue"])
    assessment = assess(network(colour, child("Always", 1, 1), child("E", 0.9, 0.1)), method=method)
    assert [
        (entry["test"], entry["score"], entry.get("reason")) for entry in assessment["ranking"]
    ] == [
        ("E", pytest.approx(0.8), None),
        ("Colour", None, "'Colour' has no positive state."),
        ("Always", None, "'Always' cannot be 'false'."),
    ]


def test_a_model_may_name_its_positive_state():
    table = [[0.9, 0.1], [0.1, 0.9]]
    document = network(node("E", table, ["H"], ["match", "other"], positive="OTHER"))
    assert scores(assess(document, method="tornado")) == {"E": pytest.approx(-0.8)}


def test_an_impossible_outcome_has_no_posterior():
    [entry] = assess(network(child("E", 1, 1)))["ranking"]
    assert entry["outcomes"]["false"] == {"probability": 0, "posterior": None}


def test_a_part_that_is_not_joined_to_the_hypothesis_scores_zero_but_can_conflict():
    document = network(node("K", [[0.3, 0.7]]), child("A", 1, 0, "K"), child("B", 1, 0, "K"))
    assessment = assess(document, {"A": "true"})
    assert scores(assessment) == {"B": 0}
    assert assessment["ranking"][0]["outcomes"]["true"]["probability"] == 1
    assert assess(document, {"A": "true", "B": "false"})["conflict"]["nodes"] == ["A", "B"]


def test_the_few_findings_that_clash_are_picked_out_of_many():
    noise = [child(f"N{i}", 0.6, 0.4) for i in range(200)]
    document = network(*noise[:70], child("A", 1, 0), *noise[70:], child("B", 1, 0))
    assessment = assess(document, {n["id"]: "true" for n in noise} | {"A": "true", "B": "false"})
    assert assessment["conflict"]["nodes"] == ["A", "B"]
    assert (assessment["posteriors"], assessment["ranking"]) == (None, None)
    assert assessment["advice"]["action"] == "resolve"


def test_a_prior_may_allow_what_the_model_rules_out():
    document = network(child("E", 1, 0), prior=0)
    assert assess(document, {"E": "true"})["status"] == "conflict"
    priors = {"H": {"true": 0.1, "false": 0.9}}
    assert assess(document, {"E": "true"}, priors=priors)["posteriors"]["H"]["true"] == 1


def test_only_certainty_is_shown_as_0_or_100_percent():
    shown = [percent(p) for p in (0, 1e-9, 0.5, 0.9996, 1 - 1e-12, 1)]
    assert shown == ["0%", "<0.0001%", "50.0%", "99.96%", ">99.9999%", "100%"]
    assert percents({"a": 1.0, "b": 1e-30})["a"] == ">99.9999%"
