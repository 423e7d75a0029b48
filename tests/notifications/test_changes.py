import threading

import pytest

from tests.support import eventually
from weighbridge.service import publication
from weighbridge.storage.leases import MOST_ATTEMPTS

HIGH = {"node": "H", "state": "true", "probability": 0.9}


def summary(changes):
    return [
        (each["type"], each["data"]["version"], each["data"].get("previous_version"))
        for each in changes
    ]


def test_every_published_assessment_is_a_change(admin):
    receipt = admin.record("E1", "true", note="private")
    first, second = admin.changes("types=assessment.updated")
    assessment = admin.assessment()
    assert (first["data"]["version"], second["subject"], second["data"]["head"]) == (
        1,
        "c1",
        receipt["head"],
    )
    assert all(
        second["data"][field] == assessment[field]
        for field in ("case", "status", "posteriors", "advice")
    )


def test_advice_changes_only_when_its_action_or_test_does(admin):
    admin.update(prior={"true": 0.6, "false": 0.4}, tests=["E1"])
    admin.record("E1", "true")
    [change] = admin.changes("types=advice.changed")
    assert summary([change]) == [("advice.changed", 3, 2)]
    assert (change["data"]["previous_advice"]["test"], change["data"]["advice"]["action"]) == (
        "E1",
        "stop",
    )


def test_a_threshold_is_crossed_both_ways_and_across_a_conflict(admin):
    admin.update(thresholds=[HIGH])
    admin.record("E1", "true", "a")
    admin.record("E1", "false", "b", note="private")
    admin.update(title="Still in conflict")
    admin.retract("a")
    changes = admin.changes("types=threshold.crossed,conflict.detected")
    assert summary(changes) == [
        ("threshold.crossed", 3, 2),
        ("conflict.detected", 4, 3),
        ("threshold.crossed", 6, 3),
    ]
    up, conflict, down = (each["data"] for each in changes)
    assert (up["threshold"], up["direction"], up["previous_probability"]) == (HIGH, "up", 0.5)
    assert (down["direction"], down["probability"]) == ("down", pytest.approx(10 / 21))
    assert conflict["conflict"] == {"nodes": ["E1"], "events": ["a", "b"]}
    assert "private" not in admin.get("/v1/changes").text


def test_nothing_is_missed_when_the_first_version_is_skipped(admin, service):
    service.paused = True
    admin.open("c2", thresholds=[HIGH])
    admin.send("finding.recorded", {"node": "E1", "state": "true"}, case="c2")
    service.work()
    assert summary(admin.changes("types=threshold.crossed")) == [("threshold.crossed", 2, None)]


def test_only_a_final_failure_is_announced_and_only_once(admin, service, monkeypatch):
    monkeypatch.setattr(publication, "compute", lambda *_: 1 / 0)
    admin.record("E1", "true")
    assert len(admin.changes()) == 1
    for _ in range(MOST_ATTEMPTS + 2):
        service.sweep_later()
    assert [each["data"]["status"] for each in admin.changes()] == ["ok", "failed"]


def test_an_assessment_is_not_published_without_its_deliveries(admin, service, monkeypatch):
    subscription = admin.subscribe("http://127.0.0.1:9/", types=["assessment.updated"])
    with monkeypatch.context() as patch:
        patch.setattr("weighbridge.storage.feed.afresh", lambda: 1 / 0)
        service.paused = True
        admin.record("E1", "true")
        with pytest.raises(ZeroDivisionError):
            service.work()
    admin.get("/v1/cases/c1/assessment", 202)
    assert len(admin.changes()) == 1
    service.sweep_later()
    [delivery] = admin.get(f"/v1/subscriptions/{subscription['id']}/deliveries").json["items"]
    assert (delivery["version"], delivery["status"]) == (2, "pending")


def test_the_feed_pages_waits_and_can_start_from_now(admin):
    admin.record("E1", "true")
    first = admin.get("/v1/changes?limit=1").json
    assert (
        first["items"] + admin.get(first["next"].replace("limit=1", "limit=9")).json["items"]
        == admin.changes()
    )
    now = admin.get("/v1/changes?after=latest").json
    assert now["items"] == []
    later = threading.Timer(0.1, admin.update, kwargs={"title": "T"})
    later.start()
    assert summary(admin.get(now["next"], headers={"Prefer": "wait=30"}).json["items"]) == [
        ("assessment.updated", 3, None)
    ]
    later.join()
    admin.get("/v1/changes?after=999", 409)


def test_the_cursor_does_not_pass_a_change_that_commits_late(admin, service, monkeypatch):
    service.paused = True
    admin.open("slow")
    admin.open("quick")
    start = admin.get("/v1/changes?after=latest").json["next"]
    record, written, may_commit = publication.record_changes, threading.Event(), threading.Event()

    def record_then_linger(connection, agency, found):
        news = record(connection, agency, found)
        if found[0][0].name == "slow":
            written.set()
            may_commit.wait(30)
        return news

    monkeypatch.setattr(publication, "record_changes", record_then_linger)
    slow, quick = (
        threading.Thread(target=publication.assess, args=(service.runtime, case_id))
        for _, case_id in service.queue
    )
    slow.start()
    eventually(written.is_set)
    quick.start()
    quick.join(0.5)
    during = admin.get(start).json
    may_commit.set()
    slow.join()
    quick.join()
    seen = during["items"] + admin.get(during["next"]).json["items"]
    assert sorted(each["subject"] for each in seen) == ["quick", "slow"]
