import pytest

from tests.support import child, example, network, node, p_true, scores

EARLY, LATE = "2020-01-01T00:00:00Z", "2020-01-01T00:00:01Z"
RARE = {"true": 0.2, "false": 0.8}
RENAMED = network(
    node("DNA", [[0.1, 0.9], [0.01, 0.99]], ["H"], ["match", "none"]), child("E2", 0.7, 0.5)
)


def test_each_case_has_its_own_prior_and_tests(admin):
    admin.open("c2", prior=RARE, tests=[{"id": "E2", "cost": 9}], watch=["E1"])
    own = admin.assessment("c2")
    assert (own["prior"], list(scores(own)), own["ranking"][0]["cost"]) == (RARE, ["E2"], 9)
    assert own["posteriors"]["E1"]["true"] == pytest.approx(0.028)
    assert p_true(admin.assessment()) == 0.5


def test_the_latest_occurred_at_wins_for_each_field_then_the_higher_version(admin):
    admin.update(occurred_at=LATE, title="late", method="tornado")
    admin.update(occurred_at=EARLY, title="early", min_gain=0.5)
    admin.update(occurred_at="2020-01-01T02:00:01+02:00", method="missing-item")
    case = admin.get("/v1/cases/c1").json
    assert (case["title"], case["min_gain"], case["method"]) == ("late", 0.5, "missing-item")


def test_an_update_dated_before_the_case_was_opened_still_applies(admin):
    admin.open("c2", title="opened")
    admin.send("case.updated", {"title": "updated"}, case="c2", occurred_at=EARLY)
    assert admin.get("/v1/cases/c2").json["title"] == "updated"


def test_a_tests_status_and_cost_are_separate_fields(admin):
    admin.send("test.updated", {"test": "E1", "status": "open"}, occurred_at=LATE)
    admin.send("test.updated", {"test": "E1", "status": "ordered", "cost": 5}, occurred_at=EARLY)
    test = admin.get("/v1/cases/c1").json["tests"][0]
    assert (test["id"], test["cost"], test["status"]) == ("E1", 5, "open")
    admin.update(tests=[{"id": "E1", "cost": 7}])
    assert admin.assessment()["ranking"][0]["cost"] == 7
    admin.send("test.updated", {"test": "E1", "cost": 8})
    assert admin.assessment()["ranking"][0]["cost"] == 8


def test_a_prior_stays_with_its_node_when_the_hypothesis_changes(admin):
    admin.put_model(example("telling-pair"))
    admin.update(revision=2, prior=RARE)
    admin.update(hypothesis="K", watch=["H"])
    found = admin.assessment()
    assert (found["prior"]["true"], p_true(found)) == (0.5, pytest.approx(0.2))
    assert "prior for 'H'" in found["notes"][0]
    admin.update(prior=None)
    assert p_true(admin.assessment()) == 0.5


def test_a_case_stays_on_its_revision_until_it_is_moved(admin):
    admin.put_model(network(child("E1", 0.9, 0.1)))
    admin.record("E1", "true")
    assert (admin.assessment()["model"]["revision"], p_true(admin.assessment())) == (
        1,
        pytest.approx(10 / 11),
    )
    admin.update(model="m")
    assert (admin.assessment()["model"]["revision"], p_true(admin.assessment())) == (
        2,
        pytest.approx(0.9),
    )


def test_a_move_is_refused_with_the_findings_that_would_not_fit(admin):
    first = admin.record("E1", "true", "a")
    admin.record("E2", "true", "b")
    admin.put_model(RENAMED, "other")
    refusal = admin.update(model="other", expect=409)
    assert [(each["event"], each["node"]) for each in refusal["findings"]] == [("a", "E1")]
    admin.update(model="other", map=[{"event": "a", "node": "DNA"}], expect=409)
    assert admin.assessment()["version"] == 3

    admin.update(model="other", map=[{"event": "a", "node": "DNA", "state": "match"}])
    assert p_true(admin.assessment()) == pytest.approx(14 / 15)
    assert admin.record("E1", "true", "a") == first
    admin.retract("a")
    assert p_true(admin.assessment()) == pytest.approx(7 / 12)


def test_a_move_may_retract_what_would_not_fit(admin, service):
    service.client("reporter", principal="lab").record("E1", "true", "a")
    admin.put_model(RENAMED)
    admin.update(revision=2, retract=["a"], expect=422)
    admin.update(revision=2, retract=[{"event": "a", "sender": "lab"}])
    assert (p_true(admin.assessment()), list(scores(admin.assessment()))) == (0.5, ["DNA", "E2"])


def test_a_move_never_drops_the_cases_own_settings_silently(admin):
    admin.update(prior=RARE)
    admin.put_model({"hypothesis": "G", "nodes": [node("G", [[0.5, 0.5]])]})
    assert "`prior`" in admin.update(revision=2, expect=409)["detail"]
    admin.update(revision=2, prior=RARE)
    assert admin.assessment()["prior"] == RARE


def test_a_move_that_a_later_one_overrides_touches_no_finding(admin):
    admin.record("E1", "true", "a")
    admin.put_model(RENAMED)
    admin.update(occurred_at=LATE, revision=1)
    admin.update(occurred_at=EARLY, revision=2, retract=["a"], expect=409)
    admin.update(occurred_at=EARLY, revision=2)
    assert (admin.assessment()["model"]["revision"], p_true(admin.assessment())) == (
        1,
        pytest.approx(10 / 11),
    )
