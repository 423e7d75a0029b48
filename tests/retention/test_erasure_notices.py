"""Whoever may hold a copy of an erased case is told."""

import time

import pytest

from tests.receivers import Receiver, running_courier
from tests.support import eventually
from weighbridge.storage import outbox
from weighbridge.workers import courier

NOWHERE, ERASED = "http://127.0.0.1:9/", "case.erased"


def erase(client):
    client.call("POST", "/v1/cases/c1/erasure", {"reason": "Order 12"}, 200)


def send_what_is_due(service, status=204):
    """Stand in for the courier's requests. Return the path and the type of each."""
    claimed = outbox.claim(service.database, [], 100)
    error = None if status == 204 else "Refused."
    outbox.record(
        service.database,
        [
            outbox.Attempt(each, time.time(), 0, status, error)
            if each.visible
            else outbox.Attempt(each, time.time(), 0, error="Not sent: it is restricted.")
            for each in claimed
        ],
    )
    return sorted((each.url.removeprefix(NOWHERE), each.type) for each in claimed if each.visible)


def test_every_kind_of_subscription_and_the_feed_get_one_notice_with_only_the_id(
    admin, service, monkeypatch
):
    monkeypatch.setattr(courier, "_LOOK_AGAIN", 0.03)
    with Receiver() as receiver, running_courier(service.runtime):
        kinds = [{}, {"case": "c1"}, {"payload": "ids"}, {"types": ["advice.changed"]}]
        for fields in kinds:
            admin.subscribe(receiver.url, **fields)
        erase(admin)
        eventually(lambda: len(receiver.events) == 4 and service.rows()["subscriptions"] == 3, 20)
    [notice] = admin.changes()
    assert (notice["type"], notice["subject"], notice["data"]) == (ERASED, "c1", {"case": "c1"})
    assert receiver.events == [notice] * 4
    assert admin.changes("types=advice.changed") == [notice]


def test_a_subscription_to_the_case_lasts_until_it_is_told_and_follows_no_other(
    admin, service, monkeypatch
):
    monkeypatch.setattr(outbox, "PAUSES", [0])
    hook = admin.subscribe(NOWHERE, case="c1", description="About Smith")["id"]
    erase(admin)
    admin.open("c2")
    assert send_what_is_due(service, 503) == [("", ERASED)]
    shown = admin.get(f"/v1/subscriptions/{hook}").json
    assert (shown["case"], shown["description"]) == ("c1", None)
    period = {"since": "2000-01-01T00:00:00Z"}
    assert admin.call("POST", f"/v1/subscriptions/{hook}/replay", period).json == {"queued": 1}
    assert send_what_is_due(service) == [("", ERASED)]
    admin.get(f"/v1/subscriptions/{hook}", 404)


@pytest.mark.parametrize("scope", [{}, {"case": "c1"}])
def test_a_disabled_subscription_is_told_once_it_is_active_again(admin, service, scope):
    path = f"/v1/subscriptions/{admin.subscribe(NOWHERE, **scope)['id']}"
    admin.call("PATCH", path, {"status": "disabled"}, 200)
    erase(admin)
    assert send_what_is_due(service) == []
    admin.call("PATCH", path, {"status": "active"}, 200)
    assert send_what_is_due(service) == [("", ERASED)]


def test_a_replay_has_the_notice_whatever_the_types(admin, service):
    erase(admin)
    hook = admin.subscribe(NOWHERE, types=["advice.changed"])["id"]
    admin.call("POST", f"/v1/subscriptions/{hook}/replay", {"since": "2000-01-01T00:00:00Z"}, 202)
    assert send_what_is_due(service) == [("", ERASED)]


def test_those_taken_off_the_list_get_the_notice_alone_and_only_if_they_had_a_copy(admin, service):
    names = ("sent", "read", "withheld", "unaware")
    clients = {name: service.client(principal=name) for name in names}
    clients["sent"].subscribe(NOWHERE + "sent", case="c1")
    admin.update(title="Sent")
    send_what_is_due(service)
    clients["read"].assessment()
    clients["withheld"].subscribe(NOWHERE + "withheld")
    admin.update(title="Never sent")
    clients["read"].subscribe(NOWHERE + "read")
    clients["unaware"].subscribe(NOWHERE + "unaware", case="c1")
    admin.update(restricted_to=["office"])
    assert send_what_is_due(service) == []

    erase(admin)
    assert send_what_is_due(service) == [("read", ERASED), ("sent", ERASED)]
    assert service.rows()["subscriptions"] == 2
    for name, client in clients.items():
        assert [each["type"] for each in client.changes()] == [ERASED] * (name in names[:2])
        client.get("/v1/cases/c1", 404)
        for listing in ("erasures", "reads?case=c1"):
            assert client.get(f"/v1/{listing}").json["items"] == []
