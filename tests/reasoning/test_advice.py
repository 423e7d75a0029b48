import pytest

from tests.support import assess, child, example, network, node


def advice(document, findings=None, **settings):
    found = assess(document, findings, **settings)["advice"]
    return found["action"], found["test"]


def threshold(probability, node="H", state="true"):
    return {"node": node, "state": state, "probability": probability}


@pytest.mark.parametrize("prior", [1 / 20_000, 0.99995, 1e-30])
def test_a_decisive_test_is_advised_however_lopsided_the_prior(prior):
    assert advice(network(child("DNA", 1, 0), prior=prior)) == ("test", "DNA")


@pytest.mark.parametrize("prior", [0.5, 1e-18, 1e-40, 1e-310])
@pytest.mark.parametrize("min_gain", [0.001, 0])
def test_rounding_never_makes_a_useless_test_look_worth_doing(prior, min_gain):
    assert advice(network(child("E", 0.3, 0.3), prior=prior), min_gain=min_gain) == ("stop", None)


def test_min_gain_is_a_share_of_the_remaining_uncertainty():
    document = example("two-tests")
    assert advice(document, min_gain=0.032, tests=[{"id": "E1"}]) == ("test", "E1")
    assert advice(document, min_gain=0.033, tests=[{"id": "E1"}]) == ("stop", None)


def test_the_stopping_rule_is_the_same_for_every_method():
    document = network(child("Rare", 1e-7, 1e-12), child("Useful", 0.7, 0.3))
    assert assess(document, method="tornado")["ranking"][0]["test"] == "Rare"
    assert advice(document, method="tornado") == ("test", "Useful")


def test_a_weak_test_is_advised_if_it_could_cross_a_threshold():
    document = network(child("Weak", 0.51, 0.49))
    assert advice(document) == ("stop", None)
    assert advice(document, thresholds=[threshold(0.505)]) == ("test", "Weak")
    assert advice(document, thresholds=[threshold(0.52)]) == ("drop", None)


def test_a_threshold_may_be_on_another_node_or_on_a_test():
    document = network(node("K", [[0.5, 0.5]]), child("A", 0.9, 0.1, "K"))
    assert advice(document, thresholds=[threshold(0.8, "K")]) == ("test", "A")
    assert advice(document, thresholds=[threshold(0.95, "K")]) == ("stop", None)
    assert advice(document, thresholds=[threshold(0.95, "A")]) == ("test", "A")


def test_certainty_stops_a_case_only_past_its_own_threshold_for_good():
    document = network(child("E", 0.8, 0.2), prior=0.999)
    assert advice(document) == ("test", "E")
    assert advice(document, thresholds=[threshold(0.998)]) == ("test", "E")
    assert advice(document, thresholds=[threshold(0.99)]) == ("stop", None)


def test_certainty_about_a_side_issue_stops_nothing():
    document = network(child("E", 0.8, 0.2), node("K", [[0.999, 0.001]]), tests=["E"])
    assert advice(document, thresholds=[threshold(0.9, "K")]) == ("test", "E")


def test_a_test_beyond_the_budget_is_passed_over_and_named():
    tests = [{"id": "E1", "cost": 120}, {"id": "E2", "cost": 20}]
    found = assess(example("two-tests"), tests=tests, budget=100)["advice"]
    assert (found["test"], "'E1'" in found["reason"]) == ("E2", True)
    assert advice(example("two-tests"), {"E2": "true"}, tests=tests, budget=139) == ("stop", None)
    assert advice(example("two-tests"), {"E2": "true"}, tests=tests, budget=140) == ("test", "E1")


def test_a_case_with_no_open_test_stops():
    found = assess(example("two-tests"), {"E1": "true", "E2": "true"})
    assert (found["ranking"], found["advice"]["reason"]) == ([], "No test is open.")
