from itertools import permutations

import pytest

from tests.support import child, example, network, p_true, scores

TWO_TO_ONE = {"true": 2, "false": 1}


@pytest.fixture
def exact(service):
    """A case in which the test E shows the hypothesis exactly."""
    client = service.client()
    client.put_model(network(child("E", 1, 0), child("F", 1, 0), child("G", 0.6, 0.4)))
    client.open()
    return client


def test_a_finding_closes_its_test_and_a_retraction_reopens_it(admin):
    admin.record("E1", "true", "a")
    after = admin.assessment()
    assert (after["version"], p_true(after), list(scores(after))) == (
        2,
        pytest.approx(10 / 11),
        ["E2"],
    )
    admin.retract("a")
    assert (p_true(admin.assessment()), list(scores(admin.assessment()))) == (0.5, ["E1", "E2"])


def test_retraction_may_arrive_first(admin):
    admin.retract("a")
    assert admin.assessment()["unmatched"] == ["a"]
    admin.record("E1", "true", "a")
    assert (admin.assessment()["unmatched"], p_true(admin.assessment())) == ([], 0.5)


def test_a_superseded_finding_stays_out_in_any_order_even_if_its_successor_is_retracted(admin):
    events = [
        ("finding.recorded", {"node": "E1", "state": "true"}, "a"),
        ("finding.recorded", {"node": "E1", "state": "false", "supersedes": "a"}, "b"),
        ("finding.retracted", {"event": "b"}, "c"),
    ]
    for number, order in enumerate(permutations(events)):
        admin.open(f"p{number}")
        for event in order:
            admin.send(*event, case=f"p{number}")
        assert p_true(admin.assessment(f"p{number}")) == 0.5


def test_withdrawing_a_retraction_restores_nothing_and_says_so(admin):
    admin.record("E1", "true", "a")
    admin.retract("a", "b")
    admin.retract("b")
    assessment = admin.assessment()
    assert p_true(assessment) == 0.5
    assert "'b' is not a finding" in assessment["notes"][0]


def test_a_reference_means_the_same_sender_unless_it_names_another(admin, service):
    service.client("reporter", principal="lab").record("E1", "true", "a")
    admin.retract("a")
    assert (admin.assessment()["unmatched"], p_true(admin.assessment())) == (
        ["a"],
        pytest.approx(10 / 11),
    )
    admin.record("E1", "false", supersedes={"event": "a", "sender": "lab"})
    assert p_true(admin.assessment()) == pytest.approx(10 / 21)


def test_two_states_for_one_node_conflict_until_one_is_retracted(admin):
    admin.record("E2", "true", "other")
    admin.record("E1", "true", "a")
    admin.record("E1", "false", "b")
    found = admin.assessment()
    assert (found["status"], found["posteriors"], found["ranking"]) == ("conflict", None, None)
    assert (found["conflict"]["nodes"], found["conflict"]["events"]) == (["E1"], ["a", "b"])
    admin.retract("b")
    assert p_true(admin.assessment()) == pytest.approx(14 / 15)


def test_findings_that_the_model_rules_out_name_their_events(exact):
    for name, state in (("E", "true"), ("G", "true"), ("F", "false")):
        exact.record(name, state, name.lower())
    assert exact.assessment()["conflict"]["events"] == ["e", "f"]


def test_one_state_reported_twice_counts_once(admin):
    admin.record("E1", "true")
    admin.record("E1", "True")
    assert p_true(admin.assessment()) == pytest.approx(10 / 11)


def test_likelihoods_multiply_only_when_their_runs_differ(exact):
    exact.record("E", TWO_TO_ONE, run="1")
    exact.record("E", {"TRUE": 0.2, "false": 0.1}, run="1")
    assert p_true(exact.assessment()) == pytest.approx(2 / 3)
    exact.record("E", TWO_TO_ONE, run="2")
    assert p_true(exact.assessment()) == pytest.approx(4 / 5)
    exact.record("E", {"true": 3, "false": 1}, run="2")
    assert exact.assessment()["conflict"]["nodes"] == ["E"]


def test_only_a_likelihood_can_keep_its_test_open(exact):
    exact.record("E", TWO_TO_ONE, keep_open=True)
    exact.record("F", TWO_TO_ONE)
    exact.record("G", "true", keep_open=True)
    assert list(scores(exact.assessment())) == ["E"]


def test_an_inconclusive_test_is_closed_without_becoming_a_state(admin):
    admin.send("test.updated", {"test": "E1", "status": "Done"})
    assert (p_true(admin.assessment()), list(scores(admin.assessment()))) == (0.5, ["E2"])


def test_advice_is_to_wait_once_only_ordered_tests_are_left(admin):
    admin.send("test.updated", {"test": "E1", "status": "ordered"})
    assert admin.assessment()["advice"]["test"] == "E2"
    admin.send("test.updated", {"test": "E2", "status": "unavailable"})
    assert admin.assessment()["advice"]["action"] == "wait"
    admin.record("E1", "true")
    assert admin.assessment()["advice"]["action"] == "stop"


def test_starting_a_test_excludes_its_rivals_but_their_real_results_still_count(admin):
    admin.put_model(example("two-tests") | {"exclusive": [["E1", "E2"]]})
    admin.update(revision=2)
    admin.send("test.updated", {"test": "E1", "status": "ordered"})
    assert admin.assessment()["ranking"] == []
    assert [test["status"] for test in admin.get("/v1/cases/c1").json["tests"]] == [
        "ordered",
        "excluded",
    ]
    admin.record("E2", "true")
    assert p_true(admin.assessment()) == pytest.approx(7 / 12)


def test_a_closed_case_still_takes_a_late_result(admin):
    admin.update(status="closed")
    admin.record("E1", "true")
    assert p_true(admin.assessment()) == pytest.approx(10 / 11)
