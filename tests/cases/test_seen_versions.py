"""An event with `seen_version` applies only to what its sender saw."""

import pytest


@pytest.fixture
def store(each_store):
    return each_store


RECORD = ("finding.recorded", {"node": "E1", "state": "false"})
CORRECT = ("finding.recorded", {"node": "E1", "state": "false", "supersedes": "a"})
RETRACT = ("finding.retracted", {"event": "a"})
OTHER_TEST = ("finding.recorded", {"node": "E2", "state": "true"})
ORDER = ("test.updated", {"test": "E2", "status": "ordered"})
MOVE = ("case.updated", {"revision": 1})
BUDGET, TITLE = ("case.updated", {"budget": 5}), ("case.updated", {"title": "T"})
PRIOR = ("case.updated", {"prior": {"true": 0.1, "false": 0.9}})
PRIORS = ("case.updated", {"priors": {}})


@pytest.mark.parametrize(
    ("meanwhile", "mine", "is_refused"),
    [
        (RETRACT, CORRECT, True),
        (CORRECT, RETRACT, True),
        (RECORD, RECORD, True),
        (OTHER_TEST, ORDER, True),
        (MOVE, OTHER_TEST, True),
        (OTHER_TEST, MOVE, True),
        (BUDGET, BUDGET, True),
        (PRIOR, PRIORS, True),
        (OTHER_TEST, CORRECT, False),
        (TITLE, BUDGET, False),
        (MOVE, TITLE, False),
        (BUDGET, MOVE, False),
    ],
)
def test_it_is_refused_only_if_what_it_acts_on_has_changed(admin, meanwhile, mine, is_refused):
    admin.record("E1", "true", "a")
    admin.send(*meanwhile)
    answer = admin.send(*mine, expect=409 if is_refused else 202, seen_version=2)
    assert answer.get("versions") == ([3] if is_refused else None)
    assert len(admin.events()) == 4 - is_refused


def test_sending_it_again_gives_the_first_answer_and_a_version_to_come_is_refused(admin):
    first = admin.send(*RECORD, id="x", seen_version=1)
    assert admin.send(*RECORD, id="x", seen_version=1) == first
    admin.send(*OTHER_TEST, expect=422, seen_version=3)


def test_a_reporter_learns_nothing_of_others_results(admin, service):
    reporter = service.client("reporter", principal="lab")
    reporter.record("E1", "true", "a", exhibit="X/1")
    before = reporter.get("/v1/cases/c1/worksheet").json
    admin.record("E2", "true")
    admin.record("E1", "false", supersedes={"event": "a", "sender": "lab"})
    after = reporter.get("/v1/cases/c1/worksheet").json
    assert after == before | {"version": 4}
    assert [test["id"] for test in after["tests"]] == ["E1", "E2"]
    assert [(each["state"], each["exhibit"]) for each in after["sent"]] == [("true", "X/1")]
    reporter.send(*OTHER_TEST, seen_version=2)
    reporter.send(*RETRACT, seen_version=2)


def test_an_inconclusive_result_closes_its_test_and_moves_nothing(admin):
    admin.send("finding.recorded", {"node": "E1", "inconclusive": True}, "a")
    found = admin.assessment()
    assert (found["posteriors"]["H"], len(found["ranking"])) == (found["prior"], 1)
    for wrong in ({"inconclusive": False}, {"inconclusive": True, "state": "true"}):
        admin.send("finding.recorded", {"node": "E2", **wrong}, expect=422)
    admin.retract("a")
    assert len(admin.assessment()["ranking"]) == 2


def test_an_order_is_refused_if_a_colleagues_has_taken_the_budget(admin):
    admin.update(budget=1)
    admin.send("test.updated", {"test": "E1", "status": "ordered"})
    assert admin.send(*ORDER, expect=409, seen_version=2)["versions"] == [3]
    admin.send(*ORDER, seen_version=3)


def test_a_reporter_is_told_when_a_correction_of_its_result_is_retracted(admin, service):
    reporter = service.client("reporter", principal="lab")
    reporter.record("E1", "true", "a")
    admin.record("E1", "true", "b", note="Checked", supersedes={"event": "a", "sender": "lab"})
    admin.retract("b")
    assert reporter.get("/v1/cases/c1/worksheet").json["sent"][0]["retracted"]
    reporter.send(*CORRECT, expect=409, seen_version=2)


def test_a_coded_result_is_about_the_node_that_it_is_mapped_to(admin):
    admin.call("PUT", "/v1/mappings/office", {"tests": [{"code": "DNA", "node": "E1"}]}, 201)
    admin.send(*RECORD)
    admin.send("finding.recorded", {"code": "DNA", "result": "true"}, expect=409, seen_version=1)
