"""A withdrawn result stays withdrawn, one fact counts once, and an answer says what it did."""

from datetime import UTC, datetime, timedelta
from itertools import permutations

import msgspec
import pytest

from tests.support import example, p_true
from weighbridge.disclosure.verification import FAILED, verify
from weighbridge.domain.bundles import Bundle

REPORT = {"event": "rep-1", "sender": "lab"}
COUNTED = pytest.approx(10 / 11)
RATES = {"true_positive": 0.8, "false_positive": 0.2}


@pytest.fixture
def lab(service):
    return service.client("reporter", principal="lab")


def attention(client, case="c1"):
    return [(each["code"], each["events"]) for each in client.assessment(case)["attention"]]


def idle(receipt):
    return [each["field"] for each in receipt.get("no_effect", ())]


def in_every_order(admin, events):
    for number, order in enumerate(permutations(events)):
        admin.open(case := f"p{number}")
        for client, *event in order:
            client.send(*event, case=case)
        yield case


def test_a_retraction_takes_others_repeats_with_it_in_any_order(admin, lab):
    finding = {"node": "E1", "state": "true"}
    events = [
        (lab, "finding.recorded", finding, "rep-1"),
        (admin, "finding.recorded", {**finding, "note": "Seen", "supersedes": REPORT}, "a"),
        (admin, "finding.recorded", {**finding, "note": "Checked", "supersedes": "a"}, "b"),
        (lab, "finding.retracted", {"event": "rep-1"}, "r"),
    ]
    for case in in_every_order(admin, events):
        assert (p_true(admin.assessment(case)), attention(admin, case)) == (0.5, [])


def test_a_correction_that_changed_a_retracted_result_stays_until_it_is_settled(admin, lab):
    events = [
        (lab, "finding.recorded", {"node": "E1", "state": "false"}, "rep-1"),
        (admin, "finding.recorded", {"node": "E1", "state": "true", "supersedes": REPORT}, "a"),
        (lab, "finding.retracted", {"event": "rep-1"}, "r"),
    ]
    for case in in_every_order(admin, events):
        found = admin.assessment(case)
        assert (p_true(found), found["advice"]["action"]) == (COUNTED, "resolve")
        assert attention(admin, case) == [("original-retracted", ["a", "rep-1"])]

    plan = admin.call("POST", f"/v1/cases/{case}/plan", {"budget": 1}, 200).json
    assert (plan["attention"], plan["advice"]) == (found["attention"], found["advice"])
    triage = admin.call("POST", "/v1/triage", {"capacity": 99}, 200).json
    assert [item["case"] for item in triage["items"]] == ["c1"]
    report = admin.get(f"/v1/cases/{case}/report").text
    assert report.index("Events: a; rep-1.") < report.index("Propositions")

    confirmed = {"node": "E1", "state": "true", "supersedes": "a", "restore": True}
    admin.send("finding.recorded", confirmed, case=case)
    assert (p_true(admin.assessment(case)), attention(admin, case)) == (COUNTED, [])


def test_a_lab_may_retract_a_report_that_it_has_itself_reissued(admin, lab):
    lab.record("E1", "true", "rep-1")
    lab.record("E1", "true", "rep-2", supersedes="rep-1")
    receipt = lab.retract("rep-1")
    assert (p_true(admin.assessment()), attention(admin)) == (COUNTED, [])
    assert "'rep-2'" in receipt["no_effect"][0]["reason"]


def test_retracting_a_reissued_report_takes_others_repeats_of_the_first(admin, lab):
    finding = {"node": "E1", "state": "true"}
    events = [
        (lab, "finding.recorded", finding, "rep-1"),
        (admin, "finding.recorded", {**finding, "supersedes": REPORT}, "a"),
        (lab, "finding.recorded", {**finding, "supersedes": "rep-1"}, "rep-2"),
        (lab, "finding.retracted", {"event": "rep-2"}, "r"),
    ]
    for case in in_every_order(admin, events):
        assert p_true(admin.assessment(case)) == 0.5


def test_a_labs_correction_also_takes_others_repeats_of_the_old_result(admin, lab):
    lab.record("E1", "true", "rep-1")
    admin.record("E1", "true", supersedes=REPORT, note="Seen")
    lab.record("E2", "true", "rep-2", supersedes="rep-1")
    assert (p_true(admin.assessment()), attention(admin)) == (pytest.approx(7 / 12), [])


def test_a_repeat_of_a_retracted_result_says_that_it_does_not_count(admin, lab):
    lab.record("E1", {"true": 4, "false": 2}, "rep-1")
    assert idle(lab.retract("rep-1")) == []
    assert idle(admin.record("E1", {"true": 2, "false": 1}, supersedes=REPORT)) == ["supersedes"]
    assert p_true(admin.assessment()) == 0.5


def test_a_retraction_follows_a_repeat_through_a_move(admin, lab):
    lab.record("E1", "true", "rep-1")
    admin.record("E1", "true", "a", supersedes=REPORT)
    admin.update(revision=1, map=[{"event": "a", "node": "E2"}])
    lab.retract("rep-1")
    assert p_true(admin.assessment()) == 0.5


def test_runs_and_sources_match_in_any_letter_case_and_spacing(admin):
    admin.put_model(example("two-tests") | {"sources": [{"id": "Neighbour", **RATES}]})
    admin.update(revision=2)
    for run, source in (("Run 1", "Neighbour"), ("run1", "neighbour")):
        admin.record("E1", {"true": 3, "false": 1}, run=run)
        admin.send("source.reported", {"source": source, "indicator": "E2", "state": "true"})
        found = admin.call("POST", "/v1/cases/c1/explanation", {}, 200).json
        assert len(found["weights"]) == 2
        odds = 1.2 / 1.02 * (0.62 / 0.5)
        assert p_true(admin.assessment()) == pytest.approx(odds / (1 + odds))
    admin.send("source.updated", {"source": "NEIGHBOUR", **RATES, "false_positive": 0.8})
    assert p_true(admin.assessment()) == pytest.approx(1.2 / 2.22)


@pytest.mark.parametrize("first", [9, 4])
def test_two_corrections_of_one_likelihood_under_different_runs_need_attention(admin, lab, first):
    weights = {"true": 9, "false": 1}
    lab.record("E1", {"true": first, "false": 1}, "rep-1")
    admin.record("E1", weights, "a", supersedes=REPORT, run="plate 4")
    lab.record("E1", weights, "rep-2", supersedes="rep-1")
    assert attention(admin) == [("counted-twice", ["rep-2", "a"])]


def test_each_run_of_a_test_that_is_kept_open_is_paid_for_and_fulfils_its_order(admin):
    def state():
        return admin.get("/v1/cases/c1").json["tests"][0]["status"], admin.assessment()["advice"]

    admin.update(budget=2)
    for run, after in (("1", "test"), ("2", "stop")):
        admin.send("test.updated", {"test": "E1", "status": "ordered"})
        assert (state()[0], state()[1]["action"]) == ("ordered", after.replace("stop", "wait"))
        admin.record("E1", {"true": 3, "false": 1}, run, run=run, keep_open=True)
        assert (state()[0], state()[1]["action"]) == ("open", after)


def test_a_late_result_leaves_a_later_order_standing_and_a_failed_repeat_stays_paid_for(admin):
    admin.update(budget=2)
    order = {"test": "E1", "status": "ordered"}
    admin.send("test.updated", order, occurred_at="2026-12-10T00:00:00Z")
    result = {"node": "E1", "likelihood": {"true": 3, "false": 1}, "keep_open": True}
    admin.send("finding.recorded", result, occurred_at="2026-12-01T00:00:00Z")
    assert admin.assessment()["advice"]["action"] == "wait"
    admin.send("test.updated", {"test": "E1", "status": "done"})
    assert admin.assessment()["advice"]["action"] == "stop"


def test_withholding_a_text_that_a_version_lacks_is_refused(admin):
    admin.record("E1", "true", "7", note="A name")
    assert "not its id" in admin.get("/v1/cases/c1/bundle?withhold=7:note", 422).json["detail"]
    assert "A name" not in admin.get("/v1/cases/c1/bundle?withhold=2:note").text


def test_two_exhibits_on_one_node_need_attention_and_are_named_nowhere(admin):
    admin.record("E1", "true", "a", exhibit="Jacket")
    admin.record("E1", "true", "b", exhibit="jacket ")
    admin.record("E2", "true", "other", exhibit="Glove")

    def verified():
        bundle = admin.get("/v1/cases/c1/bundle?withhold=exhibit").json
        assert "acket" not in str(bundle)
        return FAILED not in [
            check.outcome for check in verify(msgspec.convert(bundle, Bundle), None)
        ]

    assert (attention(admin), verified()) == ([], True)
    admin.record("E1", "true", "c", exhibit="car seat")
    assert (attention(admin), verified()) == ([("several-exhibits", ["a", "b", "c"])], True)
    assert admin.changes()[-1]["data"]["attention"] == admin.assessment()["attention"]
    assert "seat" not in str(admin.changes())
    supposed = admin.call("POST", "/v1/cases/c1/what-if", {"findings": {"E1": "false"}}, 200)
    assert supposed.json["attention"] == []
    admin.retract("c")
    assert attention(admin) == []


@pytest.mark.parametrize("other", ["false", {"true": 0, "false": 1}])
def test_results_that_disagree_are_not_called_impossible(admin, other):
    admin.record("E1", "true")
    admin.record("E1", other)
    assert admin.assessment()["advice"]["reason"].startswith("The results for 'E1' disagree.")


def test_access_follows_the_ledger_whatever_the_senders_clock(admin, service):
    viewer, now = service.client("viewer", principal="v"), datetime.now(UTC)
    admin.update(restricted_to=["office", "v"], title="Before")
    slow = (now - timedelta(seconds=30)).isoformat()
    receipt = admin.update(occurred_at=slow, restricted_to=["office"], title="After")
    viewer.get("/v1/cases/c1", 404)
    assert (idle(receipt), admin.get("/v1/cases/c1").json["title"]) == (["title"], "Before")


def test_a_time_far_ahead_is_refused_and_a_near_one_counts_as_of_its_arrival(admin):
    refusal = admin.update(occurred_at="2072-01-02T09:30:00Z", title="Typo", expect=422)
    assert refusal["errors"][0]["pointer"] == "#/occurred_at"
    admin.update(occurred_at=(datetime.now(UTC) + timedelta(hours=9)).isoformat(), title="Fast")
    assert idle(admin.update(title="Next")) == []
    assert admin.get("/v1/cases/c1").json["title"] == "Next"


def test_an_update_with_no_effect_says_so_each_time_that_it_is_sent(admin):
    admin.put_model(example("two-tests") | {"exclusive": [["E1", "E2"]]})
    admin.update(revision=2, tests=["E1", {"id": "E2", "cost": 3}])
    admin.send("source.updated", {"source": "tip", **RATES})
    admin.record("E1", "true", "a")
    early = "2020-01-01T00:00:00Z"
    for number, (kind, data, when, field) in enumerate(
        [
            ("test.updated", {"test": "E1", "status": "open"}, None, "status"),
            ("test.updated", {"test": "E2", "status": "open"}, None, "status"),
            ("test.updated", {"test": "E2", "cost": 9}, early, "cost"),
            ("source.updated", {"source": "tip", "indicator": "E1", **RATES}, early, "source"),
            ("case.updated", {"revision": 1}, early, "revision"),
            ("finding.retracted", {"event": "typo"}, None, "event"),
            ("finding.retracted", {"event": "idle-0"}, None, "event"),
        ]
    ):
        first, again = (admin.send(kind, data, f"idle-{number}", occurred_at=when) for _ in "12")
        assert (idle(first), again) == ([field], first)
    assert (idle(admin.retract("a")), idle(admin.retract("a"))) == ([], ["event"])
