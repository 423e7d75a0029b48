"""To anyone who is not on its list, erasing a restricted case changes nothing."""

import pytest
from sqlalchemy import update

from weighbridge.domain.events import timestamp
from weighbridge.service import erasure
from weighbridge.storage import retention, tables
from weighbridge.workers.tasks import tidy

WHY = {"reason": "Order 12"}
LATER = {"Prefer": "respond-async"}
BAD_ROW = "case,report,test,result\n{},R,no-such-test,true"


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(erasure, "SETTLING", 0)
    monkeypatch.setattr(retention, "NOTICE", -retention.NOTICE)


@pytest.fixture
def outsider(service):
    return service.client(principal="outsider")


def begin(service, client, path, body):
    """Where the answer will be, once the queue is run."""
    service.paused = True
    location = client.call("POST", path, body, 202, LATER).headers["Location"]
    service.paused = False
    service.work()
    return location


def answers(client, calls):
    found = [client.call(*call) for call in calls]
    return [(each.status_code, {**each.json, "request_id": None, "next": None}) for each in found]


@pytest.mark.parametrize("way", ["by an admin", "by the retention period"])
def test_an_outsider_sees_what_they_saw_before(admin, outsider, service, way):
    hooks = [each.subscribe("http://127.0.0.1:9/")["id"] for each in (admin, outsider)]
    admin.open("secret", restricted_to=["office", "colleague"], status="closed")
    hooks.append(admin.subscribe("http://127.0.0.1:9/", case="secret")["id"])
    admin.assessment("secret")
    with service.database.write() as connection:
        connection.execute(update(tables.cases).values(updated_at=timestamp(0)))
    outsider.call("PUT", "/v1/retention", {"closed_days": 1}, 200)
    paths = [
        begin(service, outsider, "/v1/imports", BAD_ROW.format("c1")),
        begin(service, outsider, "/v1/triage", {"capacity": 1}),
        *(f"/v1/cases/secret{part}" for part in ("", "/assessment", "/stream", "/holds")),
        *(f"/v1/subscriptions/{hook}{part}" for hook in hooks for part in ("", "/deliveries")),
        *("/v1/erasures", "/v1/retention", "/v1/subscriptions", "/v1/cases"),
        "/v1/reads?case=secret",
    ]
    event = {"id": "a", "type": "case.updated", "data": {"title": "?"}}
    calls = [
        *(("GET", path) for path in paths),
        *(("POST", "/v1/cases", {"id": "secret", "model": model}) for model in ("m", "unknown")),
        ("POST", "/v1/cases/secret/events", event),
        ("POST", "/v1/cases/secret/erasure", WHY),
        ("POST", "/v1/imports", BAD_ROW.format("secret")),
        ("POST", "/v1/subscriptions", {"url": "http://127.0.0.1:9/", "case": "secret"}),
        ("POST", f"/v1/subscriptions/{hooks[1]}/replay", {"since": timestamp()}),
    ]
    before, feed = answers(outsider, calls), outsider.changes()
    assert [status for status, _ in before[:3]] == [422, 200, 404]

    if way == "by an admin":
        admin.call("POST", "/v1/cases/secret/erasure", WHY, 200)
    else:
        tidy(service.runtime)
    service.paused = True  # Or the triage would simply be worked out again.
    assert answers(outsider, calls[:2]) == before[:2]
    service.paused = False
    service.sweep_later()
    assert answers(outsider, calls) == before
    assert outsider.changes() == feed

    colleague = service.client(principal="colleague")
    colleague.get("/v1/cases/secret", 410)
    assert "was erased" in colleague.open("secret", expect=409)["detail"]
    [tombstone] = colleague.get("/v1/erasures").json["items"]
    assert (tombstone["case"], tombstone["complete"]) == ("secret", True)
    assert colleague.get("/v1/reads?case=secret").json["items"]
    assert colleague.changes()[-1]["type"] == "case.erased"


@pytest.mark.parametrize("at_first", [None, ["office", "outsider"]])
def test_what_was_worked_out_for_someone_since_taken_off_the_list_is_cleared(
    admin, outsider, service, at_first
):
    admin.update(restricted_to=at_first)
    refusal = begin(service, outsider, "/v1/imports", BAD_ROW.format("c1"))
    triage = begin(service, outsider, "/v1/triage", {"capacity": 1})
    assert '"c1"' in outsider.get(triage).text
    admin.update(restricted_to=["office"])
    later = begin(service, outsider, "/v1/imports", BAD_ROW.format("other"))
    admin.call("POST", "/v1/cases/c1/erasure", WHY, 200)
    assert [outsider.get(path, None).status_code for path in (refusal, triage, later)] == [
        *(404, 404, 422)
    ]
