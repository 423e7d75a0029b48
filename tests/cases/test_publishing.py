import threading

import pytest

from tests.support import p_true, scores
from weighbridge.service import publication
from weighbridge.service.runtime import Task
from weighbridge.storage import assessments
from weighbridge.storage.leases import MOST_ATTEMPTS

POLL = "/v1/cases/c1/assessment"


class Killed(BaseException):
    """Stands for the death of a worker: nothing catches it."""


def test_a_stale_assessment_is_never_passed_off_as_current(admin, service):
    service.paused = True
    admin.record("E1", "true")
    pending = admin.get(POLL, 202)
    assert (pending.headers["Retry-After"], pending.location) == ("1", f"{POLL}?min_version=2")
    assert admin.get(f"{POLL}?min_version=1").json["version"] == 1
    service.work()
    assert admin.get(pending.location).json["version"] == 2
    admin.get(f"{POLL}?min_version=3", 202)


def test_one_computation_serves_a_burst(admin, service):
    service.paused = True
    for _ in range(5):
        admin.record("E1", "true")
    assert len(service.queue) == 1
    service.work()
    assert [each["version"] for each in admin.get(f"{POLL}s").json["items"]] == [1, 6]


def test_a_slow_worker_cannot_take_a_case_backwards(admin, service, monkeypatch):
    compute = publication.compute

    def overtaken(*arguments):
        monkeypatch.undo()
        admin.record("E2", "true")
        publication.assess(service.runtime, 1)
        return compute(*arguments)

    monkeypatch.setattr(publication, "compute", overtaken)
    admin.record("E1", "true")
    assert admin.get(f"{POLL}?min_version=1").json["version"] == 3
    assert [each["version"] for each in admin.get(f"{POLL}s").json["items"]] == [1, 3]


@pytest.mark.parametrize("message_is_lost", [False, True])
def test_an_event_during_a_computation_is_still_owed_its_assessment(
    admin, service, monkeypatch, message_is_lost
):
    compute = publication.compute

    def interrupted(*arguments):
        monkeypatch.undo()
        admin.record("E2", "true")
        assert service.queue == []
        return compute(*arguments)

    monkeypatch.setattr(publication, "compute", interrupted)
    service.paused = True
    admin.record("E1", "true")
    publication.assess(service.runtime, service.queue.pop()[1])
    admin.get(POLL, 202)
    if message_is_lost:
        service.queue.clear()
        service.sweep_later()
    service.work()
    assert p_true(admin.assessment()) == pytest.approx(14 / 15)


def test_an_etag_holds_until_the_next_event(admin):
    etag = admin.get(POLL).headers["ETag"]
    assert admin.assessment()["head"] in etag
    assert admin.get(POLL, 304, headers={"If-None-Match": etag}).data == b""
    admin.record("E1", "true")
    assert admin.get(POLL, headers={"If-None-Match": etag}).headers["ETag"] != etag


def test_a_long_poll_is_held_until_the_assessment_is_ready(admin, service):
    service.paused = True
    admin.record("E1", "true")
    admin.get(POLL, 202, headers={"Prefer": "wait=0.05"})
    worker = threading.Timer(0.1, service.work)
    worker.start()
    assert admin.get(POLL, headers={"Prefer": "respond-async, wait=30"}).json["version"] == 2
    worker.join()


def test_polls_are_served_from_redis_but_nothing_depends_on_it(admin, service, monkeypatch):
    monkeypatch.setattr(assessments, "CACHED_AFTER", 0)
    redis, before = service.runtime.cache.redis, admin.get(POLL).data
    [key] = redis.keys("weighbridge:assessment:*")
    redis.set(key, b'"from the cache"')
    assert admin.assessment() == "from the cache"
    redis.flushall()
    assert admin.get(POLL).data == before == redis.get(key)

    service.redis.connected = False
    admin.record("E1", "true")
    assert p_true(admin.assessment()) == pytest.approx(10 / 11)
    admin.call("POST", "/v1/cases/c1/what-if", {}, 503)
    assert admin.get("/readyz").json == {"status": "degraded"}


def test_a_failure_is_shown_never_cached_and_retried_a_bounded_number_of_times(
    admin, service, monkeypatch
):
    calls = []
    monkeypatch.setattr(publication, "compute", lambda *_: calls.append(1) or 1 / 0)
    admin.record("E1", "true")
    failed = admin.get(f"{POLL}?min_version=1")
    assert (failed.json["status"], failed.json["version"], failed.json["posteriors"]) == (
        "failed",
        2,
        None,
    )
    assert "ZeroDivisionError" in failed.json["error"]
    assert "ETag" not in failed.headers
    for _ in range(MOST_ATTEMPTS + 3):
        service.sweep_later()
    assert len(calls) == 1 + MOST_ATTEMPTS

    monkeypatch.undo()
    admin.record("E2", "true")
    assert p_true(admin.assessment()) == pytest.approx(14 / 15)


def test_a_passing_failure_heals_by_itself(admin, service, monkeypatch):
    monkeypatch.setattr(publication, "compute", lambda *_: 1 / 0)
    admin.record("E1", "true")
    monkeypatch.undo()
    service.sweep_later()
    assert p_true(admin.assessment()) == pytest.approx(10 / 11)


def test_a_case_that_kills_its_worker_ends_as_failed(admin, service, monkeypatch):
    def die(*_):
        raise Killed

    service.paused = True
    admin.record("E1", "true")
    monkeypatch.setattr(publication, "compute", die)
    service.queue.clear()
    for _ in range(MOST_ATTEMPTS):
        with pytest.raises(Killed):
            service.sweep_later()
        service.queue.append((Task.RETRY, 1, 0))  # A late copy of a message uses up no attempt.
        service.work()
    service.sweep_later()
    assert "died" in admin.assessment()["error"]


def test_an_earlier_version_is_marked_as_published_or_recomputed(admin, service):
    shown = admin.get(POLL).data
    service.paused = True
    admin.record("E1", "true")
    admin.update(prior={"true": 0.2, "false": 0.8})
    service.work()
    assert admin.get(f"{POLL}s/1").data == shown
    assert admin.get(f"{POLL}s/3").json["origin"] == "published"

    pending = admin.get(f"{POLL}s/2", 202, headers={"Prefer": "wait=0"})
    service.work()
    skipped = admin.get(pending.location).json
    assert (skipped["origin"], skipped["version"], p_true(skipped)) == (
        "recomputed",
        2,
        pytest.approx(10 / 11),
    )
    admin.get(f"{POLL}s/4", 404)


def test_a_what_if_stores_nothing(admin, service):
    admin.record("E1", "true")
    rows, shown = service.rows(), admin.assessment()

    def what_if(expect=200, **question):
        return admin.call("POST", "/v1/cases/c1/what-if", question, expect).json

    assert p_true(what_if(findings={"E2": "true"})) == pytest.approx(14 / 15)
    assert p_true(what_if(findings={"E1": "false"})) == pytest.approx(10 / 21)
    assert p_true(what_if(prior={"true": 0.2, "false": 0.8})) == pytest.approx(5 / 7)
    without = what_if(findings={"E1": None}, method="tornado")
    assert (without["origin"], scores(without)["E1"]) == ("what-if", pytest.approx(0.4329004))
    assert p_true(what_if(version=1)) == 0.5
    assert what_if(422, findings={"E2": "ture"})["errors"][0]["pointer"] == "#/findings/E2"
    assert (service.rows(), admin.assessment()) == (rows, shown)


def test_a_slow_what_if_gives_a_location_that_only_its_asker_can_use(admin, service):
    service.paused = True
    question = {"findings": {"E1": "true"}}
    location = admin.call(
        "POST", "/v1/cases/c1/what-if", question, 202, {"Prefer": "wait=0"}
    ).location
    admin.get(location, 202)
    service.work()
    assert p_true(admin.get(location).json) == pytest.approx(10 / 11)
    service.client().get(location, 404)


def test_a_sender_can_have_the_assessment_with_its_receipt_unless_it_must_stay_blind(
    admin, service
):
    def post(client, name, prefer="return=representation"):
        event = {"id": name, "type": "finding.recorded", "data": {"node": "E1", "state": "true"}}
        return client.call("POST", "/v1/cases/c1/events", event, 202, {"Prefer": prefer}).json

    assert post(admin, "a")["assessment"] == admin.assessment()
    assert post(service.client("reporter"), "b").keys() == {"version", "head"}
    service.paused = True
    assert post(admin, "c", "return=representation, wait=0.05").keys() == {"version", "head"}
