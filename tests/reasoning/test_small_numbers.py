"""Very small is not zero."""

from fractions import Fraction

import pytest

from tests.support import assess, child, network, node, p_true, scores


def all_true(document):
    return {each["id"]: "true" for each in document["nodes"] if each["id"].startswith("E")}


def test_400_findings_at_one_in_a_billion_compute():
    document = network(*(child(f"E{i}", 1.001e-9, 1e-9) for i in range(400)), child("T", 0.9, 0.1))
    odds = Fraction(1001, 1000) ** 400
    assert p_true(assess(document, all_true(document))) == pytest.approx(
        odds / (1 + odds), abs=1e-12
    )


def test_overwhelming_findings_on_both_sides_cancel():
    document = network(
        *(child(f"E{i}", 0.5, 1e-9) for i in range(400)),
        *(child(f"E{i}", 1e-9, 0.5) for i in range(400, 800)),
        child("T", 0.1, 0.01),
    )
    assessment = assess(document, all_true(document))
    assert p_true(assessment) == pytest.approx(0.5, abs=1e-12)
    assert scores(assessment) == {"T": pytest.approx(0.03237399511816334, abs=1e-12)}


def test_a_state_below_the_smallest_float_can_still_be_proved():
    document = network(*(child(f"E{i}", 0.5, 1e-9) for i in range(400)), child("Alibi", 0, 0.5))
    before = assess(document, all_true(document))
    assert 0 < before["posteriors"]["H"]["false"] < 1e-300
    outcome = before["ranking"][0]["outcomes"]["true"]
    assert outcome["probability"] > 0
    assert outcome["posterior"] == {"true": 0, "false": 1}
    assert p_true(assess(document, all_true(document) | {"Alibi": "true"})) == 0


@pytest.mark.parametrize("scale", [5e-324, 1e-310, 1e-150, 1, 1e150, 5e307])
def test_a_likelihood_may_be_on_any_scale(scale):
    assessment = assess(network(child("E", 1, 0)), {"E": {"true": 3 * scale, "false": scale}})
    assert p_true(assessment) == pytest.approx(0.75)


def test_a_table_may_span_the_whole_range_of_floats():
    document = network(child("E1", 1e-320, 0.5), child("E2", 0.5, 2e-320))
    assert p_true(assess(document, all_true(document))) == pytest.approx(1 / 3)


def test_a_long_chain_of_rare_findings_computes():
    names = ["H", *(f"E{i}" for i in range(3000))]
    links = [
        node(name, [[1e-5, 1 - 1e-5], [2e-5, 1 - 2e-5]], [names[i]])
        for i, name in enumerate(names[1:])
    ]
    document = network(*links)
    assert p_true(assess(document, all_true(document))) == pytest.approx(1 / 3)
