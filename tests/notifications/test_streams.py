import json
import threading
from contextlib import contextmanager

import pytest

from weighbridge.api import assessments
from weighbridge.service import publication

STREAM = "/v1/cases/c1/stream"


@contextmanager
def following(client, **headers):
    """The stream's events, as (id, assessment)."""
    with client.get(STREAM, None, headers=headers) as response:
        assert (response.status_code, response.mimetype) == (200, "text/event-stream")
        blocks = (
            dict(line.split(": ", 1) for line in chunk.decode().strip().split("\n"))
            for chunk in response.response
        )
        yield ((block.get("id"), json.loads(block["data"])) for block in blocks if "data" in block)


def test_a_stream_starts_with_the_current_assessment_and_then_follows(admin):
    admin.record("E1", "true")
    current = admin.assessment()
    with following(admin) as events:
        assert next(events) == ("2", current)
        later = threading.Timer(0.1, admin.record, ("E2", "true"))
        later.start()
        assert next(events)[1]["posteriors"]["H"]["true"] == pytest.approx(14 / 15)
        later.join()


def test_a_stream_resumes_after_the_last_event_id(admin):
    for title in "abc":
        admin.update(title=title)
    with following(admin, **{"Last-Event-ID": "2"}) as events:
        assert [next(events)[0], next(events)[0]] == ["3", "4"]
    admin.get(STREAM, 422, headers={"Last-Event-ID": "soon"})
    admin.get(STREAM, 409, headers={"Last-Event-ID": "5"})


def test_a_failure_is_streamed_and_so_is_its_recovery(admin, service, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(publication, "compute", lambda *_: 1 / 0)
        admin.record("E1", "true")
    with following(admin) as events:
        event_id, failed = next(events)
        assert (event_id, failed["status"]) == (None, "failed")
        service.sweep_later()
        assert next(events)[0] == "2"


@pytest.mark.parametrize("loss", ["key revoked", "case restricted"])
def test_a_stream_ends_at_once_when_its_reader_loses_the_right(admin, service, loss, monkeypatch):
    monkeypatch.setattr(assessments, "HEARTBEAT", 3600)
    viewer = service.client("viewer")

    def withdraw():
        if loss == "key revoked":
            admin.call("DELETE", f"/v1/keys/{viewer.key['id']}", expect=204)
        else:
            admin.update(restricted_to=["office"])

    with following(viewer) as events:
        next(events)
        later = threading.Timer(0.2, withdraw)
        later.start()
        rescue = threading.Timer(
            20, service.app.extensions["runtime"].announcements.tell, (["case:north:c1"],)
        )
        rescue.start()
        assert list(events) == []
        assert rescue.is_alive()
        rescue.cancel()
        later.join()


def test_a_quiet_stream_sends_a_heartbeat(admin, monkeypatch):
    monkeypatch.setattr(assessments, "HEARTBEAT", 0.01)
    with admin.get(STREAM, None, headers={"Last-Event-ID": "1"}) as response:
        assert [next(response.response)[:1] for _ in range(3)] == [b"r", b":", b":"]
