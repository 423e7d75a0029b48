"""One busy agency must not starve another."""

import json
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from tests.service import Service
from tests.support import eventually, example, p_true
from weighbridge.api.events import BATCH
from weighbridge.service import jobs, quotas
from weighbridge.service.runtime import Task
from weighbridge.storage import cases, uploads
from weighbridge.storage.jobs import job_by_id

NOW = {"Prefer": "wait=0"}


@pytest.fixture
def south(service):
    client = service.client(agency="south")
    client.put_model()
    client.open()
    return client


def refused(response, status):
    assert (response.status_code, response.mimetype) == (status, "application/problem+json")
    return int(response.headers["Retry-After"])


def test_past_its_rate_an_agency_is_told_when_to_return_and_others_go_on(
    database, settings, monkeypatch
):
    service, now = Service(database, replace(settings, rate_limit=5)), [1_000.0]
    monkeypatch.setattr(quotas, "monotonic", lambda: now[0])
    north, south = service.client(), service.client(agency="south")
    statuses = [north.get("/v1/cases", None).status_code for _ in range(30)]
    assert statuses.count(200) in (20, 21)
    south.get("/v1/cases")
    north.get("/healthz")
    now[0] += refused(north.get("/v1/cases", None), 429)
    north.call("POST", "/v1/events", [{}] * 50, 207, {"Content-Type": BATCH})
    now[0] += (seconds := refused(north.get("/v1/cases", None), 429))
    assert seconds in (9, 10)
    north.get("/v1/cases")


def test_streams_and_held_requests_are_limited_and_given_back(admin, south, monkeypatch):
    monkeypatch.setattr(quotas, "MOST_WAITING", 1)
    held = ("/v1/cases/c1/assessment", None)
    with closing(admin.get("/v1/cases/c1/stream", buffered=False)):
        refused(admin.get("/v1/cases/c1/stream", None), 429)
        refused(admin.get(*held, headers={"Prefer": "wait=1"}), 429)
        admin.assessment()
        assert south.get(*held, headers={"Prefer": "wait=1"}).status_code == 200
    admin.call("HEAD", "/v1/cases/c1/stream", expect=200).close()
    assert admin.get(*held, headers={"Prefer": "wait=1"}).status_code == 200


def test_when_writes_pile_up_more_are_refused_at_once(admin, service, monkeypatch):
    monkeypatch.setattr(quotas, "MOST_WRITING", 1)
    waiting = threading.Thread(target=admin.record, args=("E1", "true"))
    with service.database.write():
        waiting.start()
        eventually(lambda: service.app.extensions["quotas"]._under_way["north", "writing"])
        event = {"id": "x", "type": "finding.recorded", "data": {"node": "E2", "state": "true"}}
        refused(admin.call("POST", "/v1/cases/c1/events", event), 503)
    waiting.join()
    assert admin.call("POST", "/v1/cases/c1/events", event, 202).json["version"] == 3


def test_an_agency_with_a_backlog_queues_behind_the_others(admin, south, service):
    service.paused = True
    for number in range(cases.MANY + 5):
        admin.open(f"flood-{number}")
    south.record("E1", "true")
    assert [task for task, _ in service.queue][-3:] == [Task.ASSESS_LAST] * 2 + [Task.ASSESS]


def test_an_agency_runs_few_jobs_at_once_and_the_rest_follow_unasked(
    admin, south, service, monkeypatch
):
    def ask(client, prior):
        question = {"prior": {"true": prior, "false": 1 - prior}}
        return client.call("POST", "/v1/cases/c1/what-if", question, headers=NOW)

    monkeypatch.setattr(jobs, "MOST_WAITING", 3)
    service.paused, priors = True, (0.1, 0.2, 0.3, 0.4, 0.5)
    places = [ask(admin, prior).location for prior in priors]
    refused(ask(admin, 0.6), 429)
    ask(south, 0.5)
    with service.database.read() as connection:
        woken = [job_by_id(connection, job_id) for _, job_id, _ in service.queue]
    assert [job.agency for job in woken] == ["north", "north", "south"]
    service.work()
    assert [p_true(admin.get(place).json) for place in places] == pytest.approx(priors)


def test_an_agency_may_have_only_so_many_files_waiting(admin, south, service, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_WAITING", 2)
    service.paused, model = True, json.dumps(example("two-tests"))
    for name in "ab":
        admin.call("PUT", f"/v1/models/{name}", model, 202, NOW)
    refused(admin.call("PUT", "/v1/models/c", model, headers=NOW), 429)
    south.call("PUT", "/v1/models/c", model, 202, NOW)
    service.work()
    assert len(admin.get("/v1/models").json["items"]) == 3
