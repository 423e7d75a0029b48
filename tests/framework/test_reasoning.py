import json
from random import Random

import pytest

from tests import generated, peers
from tests.answers import Assessor, pose
from tests.framework.frameworks import RICH, chance, framework, indicator, link
from tests.support import assess, example, model_from, scores, shared
from weighbridge.authoring.flat_network import as_network
from weighbridge.domain.assessment import SEPARATE
from weighbridge.domain.findings import read_report
from weighbridge.domain.probabilities import DEFAULT_SCALE, probability
from weighbridge.errors import InputError
from weighbridge.formats.pgmpy_networks import pgmpy_network

TWO_SUSPECTS = [{"id": "culprit", "hypotheses": ["A", "B"], "exhaustive": True}]


def test_the_asia_framework_matches_the_reference():
    for case in json.loads(shared("expected/framework.json").read_text()):
        found = assess(
            json.loads(shared(case["model"]).read_text()),
            case["findings"],
            hypothesis=case["hypothesis"],
        )
        for field in ("posteriors", "forecasts"):
            assert {name: each["true"] for name, each in found[field].items()} == pytest.approx(
                case[field], abs=1e-9
            )
        assert scores(found) == pytest.approx(case["scores"], abs=1e-9)


def test_separate_hypotheses_do_not_explain_each_other_away_and_it_says_so():
    found = assess(example("asia-framework"), {"tub": "true", "xray": "true"})
    assert (chance(found, "lung"), found["notes"]) == (pytest.approx(0.489, abs=5e-4), [SEPARATE])


def test_an_indicator_with_no_link_to_the_hypothesis_scores_0_and_follows_its_forecast():
    found = assess(example("asia-framework"), method="tornado")
    entry = found["ranking"][-1]
    assert (entry["test"], entry["score"]) == ("asia", 0)
    assert entry["outcomes"]["true"] == {
        "probability": found["forecasts"]["asia"]["true"],
        "posterior": found["posteriors"]["lung"],
    }


@pytest.mark.parametrize("method", ["information-gain", "tornado", "missing-item"])
def test_for_several_hypotheses_the_score_is_the_sum(method):
    document, names = example("asia-framework"), ["lung", "tub", "bronc"]
    each = [
        scores(assess(document, {"smoke": "true"}, hypothesis=name, method=method))
        for name in names
    ]
    together = assess(document, {"smoke": "true"}, hypothesis=names, method=method)
    assert scores(together) == pytest.approx(
        {test: sum(one[test] for one in each) for test in each[0]}
    )
    assert (together["hypothesis"], together["hypotheses"]) == ("lung", names)


def test_with_no_hypothesis_named_the_alternatives_are_weighed_too():
    document = {key: value for key, value in RICH.items() if key != "hypothesis"}
    assert assess(document)["hypotheses"] == ["culprit", "place", "innocent"]


@pytest.mark.parametrize(
    "links",
    [
        {"A": link(0.9, 0.1), "B": link(0.1, 0.9)},
        {"A": link(0.9, 0.1)},
        {"culprit": {"if_A": 0.9, "if_B": 0.1}},
    ],
)
def test_two_suspects_give_a_ratio_of_9_not_81(links):
    found = assess(framework("AB", indicator("E", **links), exclusions=TWO_SUSPECTS), {"E": "true"})
    assert chance(found, "A") / chance(found, "B") == pytest.approx(9)
    assert found["posteriors"]["culprit"] == pytest.approx({"A": 0.9, "B": 0.1})


def test_a_group_need_not_be_exhaustive():
    assert assess(RICH)["posteriors"]["culprit"] == pytest.approx({"A": 0.2, "B": 0.3, "none": 0.5})
    assert chance(assess(RICH, {"seen": "true"}), "A") == pytest.approx(0.18 / (0.18 + 0.09 + 0.05))


def test_a_sub_hypothesis_passes_its_indicators_on_and_is_not_a_test():
    document = framework("H", indicator("S", H=link(0.8, 0.2)), indicator("E", S=link(0.9, 0.1)))
    found = assess(document, {"E": "true"})
    assert (chance(found, "S"), chance(found, "H"), list(scores(assess(document)))) == (
        pytest.approx(0.9),
        pytest.approx(0.74),
        ["E"],
    )


def test_a_joint_table_counts_one_fact_once():
    copies = {
        "id": "j",
        "indicators": ["E", "F"],
        "hypotheses": ["H"],
        "table": [[0.9, 0, 0, 0.1], [0.1, 0, 0, 0.9]],
    }
    document = framework("H", {"id": "E"}, {"id": "F"}, joints=[copies])
    assert chance(assess(document, {"E": "true", "F": "true"}), "H") == pytest.approx(0.9)
    assert scores(assess(document, {"F": "true"})) == {"E": pytest.approx(0, abs=1e-20)}
    assert assess(document, {"E": "true", "F": "false"})["conflict"]["nodes"] == ["E", "F"]


def test_an_indicator_of_two_hypotheses_of_one_tree_needs_a_joint_table():
    sub = indicator("S", H=link(0.8, 0.2))
    with pytest.raises(InputError, match=r"'E' would count twice.*joint table"):
        model_from(framework("H", sub, indicator("E", H=link(0.9, 0.1), S=link(0.9, 0.1))))
    joint = {
        "id": "j",
        "indicators": ["E"],
        "hypotheses": ["H", "S"],
        "table": [0.9, 0.5, 0.5, 0.1],
    }
    assert chance(
        assess(framework("H", sub, {"id": "E"}, joints=[joint]), {"E": "true"}), "H"
    ) == pytest.approx(0.82)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (framework("H", indicator("E", G=link(1, 0))), r"links.G: 'G' is not defined"),
        (framework("H", indicator("E", H={"if_true": 0.9})), "there is none for 'false'"),
        (
            framework("H", indicator("E", H={"if_ture": 1, "if_false": 0})),
            "from 'H' to 'E'.*Did you mean 'true'",
        ),
        (framework("H", indicator("E", H=link(90, 10))), "if_true.*90.0 is not a probability"),
        (framework("H", indicator("E", H=link("likley", 0))), "Did you mean 'likely'"),
        (framework("H", indicator("E", H=link(float("nan"), 0))), "not NaN"),
        (framework("H", indicator("E", H=link(None, 0))), "indicator 'E'.*Give a probability"),
        (framework("H", indicator("E", H=0.9)), "A link is like"),
        (
            framework("H", indicator("E", H=link(1, 0)) | {"states": list("abc")}),
            "for each of its states",
        ),
        (framework("H", indicator("H")), "'H' is defined twice"),
        (framework("H", indicator("E", F=link(1, 0)), indicator("F", E=link(1, 0))), "cycle"),
        (framework([{"id": "H", "alternative_to": "G"}]), "alternative_to"),
        (
            framework(
                "AB", indicator("S", A=link(1, 0), B=link(1, 0)), indicator("E", S=link(1, 0))
            ),
            "one joint table over its parents",
        ),
        (
            framework(
                [{"id": "A", "prior": 0.7}, {"id": "B", "prior": 0.7}], exclusions=TWO_SUSPECTS
            ),
            "sums to 1.4",
        ),
        (
            framework(
                "AB",
                indicator("E", A=link(0.9, 0.1), B=link(0.5, 0.2)),
                exclusions=[{"id": "c", "hypotheses": ["A", "B"]}],
            ),
            "`if_none`",
        ),
        (framework("H", indicator("E", H=link(1, 0)), hypothesis="E"), "is an indicator"),
        (framework("H", sources=[{"id": "s", "true_positive": 0.9}]), "and `false_positive`"),
        (
            framework("H", sources=[{"id": "s", "true_positive": 1, "false_positive": 1}]),
            "only ever say one thing",
        ),
        (framework("H", nodes=[]), "A framework cannot have these"),
    ],
    ids=range(19),
)
def test_a_bad_framework_is_refused_with_its_cause(document, message):
    with pytest.raises(InputError, match=message):
        model_from(document)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *[
            (text, 0.005)
            for text in (
                "0.005",
                "0,005",
                "5e-3",
                "0.5%",
                "0,5 %",
                "1 in 200",
                "1/200",
                "5 OUT OF 1,000",
            )
        ],
        *[
            ("1 in 1.000", 0.001),
            ("1 in a million", 1e-6),
            ("1 in 2.5 billion", 4e-10),
            ("Very  Likely", 0.95),
        ],
    ],
)
def test_a_probability_may_be_typed_in_many_ways(typed, value):
    assert probability(typed, DEFAULT_SCALE) == pytest.approx(value, rel=1e-15)


def test_a_model_may_give_words_its_own_meaning():
    document = framework(
        "H",
        indicator("E", H=link("likely", "once in a blue moon")),
        scale={"Likely": "60%", "once in a blue moon": "1 in 5"},
    )
    assert chance(assess(document, {"E": "true"}), "H") == pytest.approx(0.75)


def reported(document, *reports):
    model = model_from(document)
    return Assessor(model, pose(model.outline, {})).assess(
        [read_report(model.outline, *each) for each in reports]
    )


def test_a_perfect_source_equals_a_finding_and_leaves_its_indicator_open():
    document = example("asia-framework") | {
        "sources": [{"id": "s", "true_positive": 1, "false_positive": 0}]
    }
    found = reported(document, ("s", "xray", "true"))
    assert found["posteriors"] == assess(document, {"xray": "true"})["posteriors"]
    assert "xray" in scores(found)


def test_a_report_is_a_likelihood_by_its_sources_rates():
    says = {"n": [0.8, 0.1, 0.1], "s": [0.2, 0.7, 0.1], "e": [0, 0, 1]}
    document = RICH | {"sources": [RICH["sources"][0] | {"indicators": {"mast": {"says": says}}}]}
    found = reported(document, ("witness", "seen", "false"), ("witness", "mast", "N"))
    expected = assess(
        document, {"seen": {"true": 0.1, "false": 0.8}, "mast": {"n": 0.8, "s": 0.2, "e": 0}}
    )
    for name, posterior in expected["posteriors"].items():
        assert found["posteriors"][name] == pytest.approx(posterior)
    with pytest.raises(InputError, match="For 'mast', give `says`"):
        reported(RICH, ("witness", "mast", "n"))


@pytest.mark.parametrize(
    "document", [RICH, example("asia-framework"), generated.matrix(4, 8, 0.6)], ids=range(3)
)
def test_the_exported_network_gives_the_same_posteriors_and_forecasts_in_pgmpy(document):
    model, random = model_from(document), Random(0)
    exported = model_from(as_network(model))
    engine = peers.VariableElimination(pgmpy_network(exported.parts[0]))
    assert "ALL of an indicator's intermediate" in as_network(model)["description"]
    for _ in range(5):
        chosen = random.sample([test.id for test in model.outline.tests], 2)
        findings = {name: random.choice(model.outline.nodes[name].states) for name in chosen}
        evidence = {
            each: state
            for name, state in findings.items()
            for each in exported.outline.nodes[name].parents
        }
        found = assess(model, findings)
        for name, ours in (found["posteriors"] | found["forecasts"]).items():
            assert list(ours.values()) == pytest.approx(
                engine.query([name], evidence, show_progress=False).values, abs=1e-12
            )


def test_a_combining_table_that_is_too_large_is_left_out_and_named():
    exported = as_network(model_from(generated.matrix(20, 2)))
    assert (
        len(exported["nodes"]),
        "combining variables of 'I0', 'I1'" in exported["description"],
    ) == (60, True)
