import time
from contextlib import closing

import pytest
from sqlalchemy import delete, select, update

from tests.service import Client
from weighbridge.cli import serve
from weighbridge.domain.events import timestamp
from weighbridge.service import erasure
from weighbridge.storage import assessments, outbox, retention, tables
from weighbridge.workers.tasks import tidy

SECRET = "Zq-a-name-that-must-go"
WHY = {"reason": "Order 12"}


def erase(client, case="c1", expect=200):
    return client.call("POST", f"/v1/cases/{case}/erasure", WHY, expect).json


def hold(client, case="c1"):
    return client.call("POST", f"/v1/cases/{case}/holds", WHY, 201).json["id"]


def everything_stored(service):
    with service.database.read() as connection:
        rows = [connection.execute(select(t)).all() for t in tables.metadata.sorted_tables]
    redis = service.runtime.cache.redis
    cached = [redis.get(key) for key in redis.scan_iter() if redis.type(key) == b"string"]
    return repr([[tuple(row) for row in table] for table in rows] + cached)


@pytest.fixture
def scattered(admin, monkeypatch):
    """SECRET is in the case's events, assessments, changes, import report and cached answers."""
    monkeypatch.setattr(assessments, "CACHED_AFTER", 0)
    monkeypatch.setattr(erasure, "SETTLING", 0)
    admin.open("c2")
    hook = admin.subscribe("http://127.0.0.1:9/")["id"]
    admin.subscribe("http://127.0.0.1:9/", case="c1")
    admin.update(title=SECRET, restricted_to=["office"])
    admin.record("E1", "true", id=SECRET, note=SECRET * 400)
    admin.record("E1", "false")
    results = f"case,report,test,result\nc1,{SECRET},E2,true\nc2,R2,E2,true"
    admin.call("POST", "/v1/imports", results, 200)
    admin.call("POST", "/v1/imports", f"case,report,test,result\nc1,R,{SECRET},true", 422)
    for part in ("assessment", "bundle", "report"):
        assert SECRET in admin.get(f"/v1/cases/c1/{part}").text
    return hook


def test_nothing_of_an_erased_case_is_left_but_its_tombstone(admin, service, scattered, tmp_path):
    head, other = admin.assessment()["head"], admin.assessment("c2")
    tombstone = erase(admin)
    assert (tombstone["case"], tombstone["version"], tombstone["head"]) == ("c1", 5, head)
    assert SECRET.lower() not in everything_stored(service).lower()
    for file in tmp_path.glob("weighbridge.db*"):
        assert SECRET.lower().encode() not in file.read_bytes().lower(), file

    assert admin.get("/v1/erasures").json["items"] == [tombstone | {"complete": True}]
    assert erase(admin) == tombstone | {"complete": True}
    assert admin.assessment("c2") == other
    assert [each["type"] for each in admin.changes() if each["subject"] != "c2"] == ["case.erased"]
    deliveries = admin.get(f"/v1/subscriptions/{scattered}/deliveries").json["items"]
    assert [each["type"] for each in deliveries if each["case"] != "c2"] == ["case.erased"]
    assert admin.get("/v1/reads?case=c1").json["items"]


def test_an_erased_case_is_gone_and_cannot_be_brought_back_by_a_replay(admin, service):
    erase(admin)
    assert "was erased" in admin.get("/v1/cases/c1/assessment", 410).json["detail"]
    admin.record("E1", "true", expect=410)
    assert "was erased" in admin.open(expect=409)["detail"]
    assert service.rows()["cases"] == 0
    service.client(agency="south").get("/v1/cases/c1", 404)


def test_with_redis_down_the_cache_is_cleared_once_it_is_back(admin, service, scattered):
    service.redis.connected = False
    erase(admin)
    assert not admin.get("/v1/erasures").json["items"][0]["complete"]
    service.redis.connected = True
    assert SECRET in everything_stored(service)
    service.sweep_later()
    assert admin.get("/v1/erasures").json["items"][0]["complete"]
    assert SECRET not in everything_stored(service)


def test_what_is_cached_just_after_an_erasure_is_cleared_too(admin, service, monkeypatch):
    key = assessments.cache_key(admin.get("/v1/cases/c1/assessment").get_etag()[0])
    erase(admin)
    service.runtime.cache.set(key, b"late", 60)
    monkeypatch.setattr(erasure, "SETTLING", 0)
    service.sweep_later()
    assert service.runtime.cache.get(key) is None


def test_an_answer_that_outlasts_its_question_is_cleared_too(admin, service, scattered):
    with service.database.write() as connection:
        assert connection.execute(delete(tables.jobs)).rowcount
    erase(admin)
    assert SECRET not in everything_stored(service)


def test_the_demo_starts_again_after_its_case_is_erased(service, settings):
    def start():
        return serve.load_demo(service.database, service.runtime.cache, settings)

    key, case = start()
    erase(Client(service.app, {"key": key}), case)
    assert (case, start()[1], start()[1]) == ("demo", "demo-2", "demo-2")


def test_a_delivery_that_is_out_when_its_case_is_erased_does_not_stop_the_courier(admin, service):
    admin.subscribe("http://127.0.0.1:9/", types=["assessment.updated"])
    admin.record("E1", "true")
    [delivery] = outbox.claim(service.database, [], 10)
    erase(admin)
    outbox.record(service.database, [outbox.Attempt(delivery, time.time(), 0.1, 204)])
    assert service.rows()["attempts"] == 0


def test_an_open_stream_is_told_and_ends_when_its_case_is_erased(admin):
    with closing(admin.get("/v1/cases/c1/stream", buffered=False)) as stream:
        chunks = iter(stream.response)
        assert b'"version":1' in next(chunks) + next(chunks)
        erase(admin)
        assert list(chunks) == [b'event: case.erased\ndata: {"case":"c1"}\n\n']


def test_a_case_is_safe_until_its_last_hold_is_released(admin):
    for held in [hold(admin), hold(admin)]:
        assert "legal hold" in erase(admin, expect=409)["detail"]
        admin.call("DELETE", f"/v1/cases/c1/holds/{held}", expect=204)
    holds = admin.get("/v1/cases/c1/holds").json["items"]
    assert [each["released_by"] for each in holds] == ["office", "office"]
    admin.call("POST", "/v1/cases/c1/erasure", {"reason": " "}, 422)
    erase(admin)


def test_retention_erases_only_old_closed_unheld_cases_and_only_after_notice(
    admin, service, monkeypatch
):
    def age(table, **columns):
        with service.database.write() as connection:
            connection.execute(update(table).values(**columns))

    def left():
        tidy(service.runtime)
        return {case["id"] for case in admin.get("/v1/cases").json["items"]}

    south = service.client(agency="south")
    south.put_model()
    south.open(status="closed")
    for name in ("old", "held"):
        admin.open(name, status="closed")
    hold(admin, "held")
    age(tables.cases, updated_at=timestamp(time.time() - 31 * 86_400))
    admin.open("recent", status="closed")
    assert len(left()) == 4

    policy = admin.call("PUT", "/v1/retention", {"closed_days": 30}, 200).json
    assert (policy["cases_due"], len(left())) == (1, 4)
    assert admin.call("PUT", "/v1/retention", {"closed_days": 30}, 200).json == policy
    age(tables.retention_policies, starts_at=timestamp(time.time() - 1))
    assert left() == {"c1", "held", "recent"}
    assert "30 days" in admin.get("/v1/erasures").json["items"][0]["reason"]
    south.assessment()
    assert admin.call("PUT", "/v1/retention", {"closed_days": None}, 200).json["starts_at"] is None


def test_a_hold_placed_while_retention_is_at_work_is_respected(admin, service, monkeypatch):
    monkeypatch.setattr(retention, "NOTICE", -retention.NOTICE)
    for name in ("first", "second"):
        admin.open(name, status="closed")
    with service.database.write() as connection:
        connection.execute(update(tables.cases).values(updated_at=timestamp(0)))
    admin.call("PUT", "/v1/retention", {"closed_days": 1}, 200)

    def hold_what_is_left(_):
        monkeypatch.undo()
        hold(admin, admin.get("/v1/cases?status=closed").json["items"][0]["id"])

    monkeypatch.setattr(erasure.time, "sleep", hold_what_is_left)
    tidy(service.runtime)
    assert service.rows()["tombstones"] == 1
