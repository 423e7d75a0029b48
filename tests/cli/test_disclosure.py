"""A case is planned and exported through the API, and its bundle checked by the command."""

import json
from threading import Thread

import fakeredis
import msgspec
import pytest

from tests.support import child, eventually, network
from weighbridge.analysis.answers import WORK
from weighbridge.disclosure import verification
from weighbridge.domain.events import StoredEvent
from weighbridge.service.runtime import Task

SECRET = "<script>informant</script>"


@pytest.fixture
def case(service):
    client = service.client(principal="office")
    client.put_model(network(child("A", 0.9, 0.1), child("B", 0.8, 0.3), child("C", 0.7, 0.4)))
    client.open(title="Harbour Street")
    client.record("A", "false", id="wrong", note=SECRET)
    client.retract("wrong", reason="Mislabelled tube")
    client.record("A", "true")
    client.record("B", {"true": 3, "false": 1})
    return client


@pytest.fixture
def verify(run, saved):
    def verify(bundle, *options):
        done = run("verify", saved(bundle, "bundle.json"), "--json", *options)
        outcomes = {check["name"]: check["outcome"] for check in done.json["checks"]}
        assert done.status == ("failed" in outcomes.values())
        return outcomes

    return verify


def rechained(bundle):
    previous = bundle["events"][0]["previous"]
    for event in bundle["events"]:
        event["previous"] = previous
        previous = event["hash"] = msgspec.convert(event, StoredEvent).true_hash(
            bundle["agency"], bundle["case"]
        )
    return {**bundle, "head": previous, "version": len(bundle["events"])}


def test_a_bundle_verifies_with_or_without_its_free_text(case, verify):
    head = case.assessment()["head"]
    for withheld in ("", "note,title", "2:note"):
        response = case.get(f"/v1/cases/c1/bundle{'?withhold=' * bool(withheld)}{withheld}")
        assert ("informant" in response.text) == (not withheld)
        assert ("Harbour" in response.text) == ("title" not in withheld)
        assert verify(response.json, "--head", head) == dict.fromkeys(
            ("chain", "head", "assessment", "pgmpy"), "ok"
        )
    assert verify(response.json)["head"] == "not checked"


def test_an_altered_truncated_or_rechained_bundle_fails_against_its_head(case, verify):
    text, head = case.get("/v1/cases/c1/bundle").text, case.assessment()["head"]
    for before, after in (
        ("informant", "neighbour"),
        ("0.9,", "0.8,"),
        ('"office"', '"other"'),
        ('"node":"B"', '"node":"C"'),
    ):
        assert before in text
        assert verify(text.replace(before, after), "--head", head)["chain"] == "failed"
    bundle = json.loads(text)
    forged = rechained(json.loads(text.replace("informant", "neighbour")))
    assert verify(forged)["chain"] == "ok"
    for changed in (
        forged,
        {**bundle, "events": bundle["events"][:-1]},
        case.get("/v1/cases/c1/bundle?version=4").json,
    ):
        assert verify(changed, "--head", head) == {"chain": "failed"}


def test_a_wrong_result_fails_both_recomputations(case, verify):
    bundle = case.get("/v1/cases/c1/bundle").json
    bundle["assessment"]["posteriors"]["H"] = {"true": 0.99, "false": 0.01}
    outcomes = verify(bundle, "--head", bundle["head"])
    assert (outcomes["assessment"], outcomes["pgmpy"]) == ("failed", "failed")


def test_what_pgmpy_cannot_compute_is_not_checked(case, verify, monkeypatch):
    monkeypatch.setattr(verification, "SECONDS", 0)
    assert verify(case.get("/v1/cases/c1/bundle").json)["pgmpy"] == "not checked"


def test_the_report_shows_the_whole_record_as_text(case, run, saved, tmp_path):
    page = case.get("/v1/cases/c1/report").text
    for shown in (
        "Harbour Street",
        "Mislabelled tube",
        "office",
        "withdrawn",
        "&lt;script&gt;informant",
        "aid to investigation",
    ):
        assert shown in page
    assert "<script" not in page
    assert "http" not in page.replace("http-equiv", "")
    assert "informant" not in case.get("/v1/cases/c1/report?withhold=note").text
    bundle = saved(case.get("/v1/cases/c1/bundle?withhold=title").text)
    assert run("report", "--bundle", bundle, "-o", tmp_path / "r.html").status == 0
    assert "(withheld)" in (tmp_path / "r.html").read_text()


def test_plans_and_explanations_through_the_api(case, service):
    def ask(path, **body):
        return case.call("POST", f"/v1/{path}", body, 200).json

    case.record("B", "true")
    assert [step["test"] for step in ask("cases/c1/sequence")["steps"]] == ["C"]
    assert ask("cases/c1/plan", budget=1)["tree"]["test"] == "C"
    assert ask("cases/c1/plan", budget=0.5)["tree"] is None
    assert ask("cases/c1/batch", size=2)["tests"] == ["C"]
    assert ask("cases/c1/explanation")["likelihood_ratio"]["verbal"] == "moderate support"
    case.open("c2")
    assert [item["case"] for item in ask("triage", capacity=1)["items"]] == ["c2"]
    case.update(priority=1000)
    assert [item["case"] for item in ask("triage", capacity=1)["items"]] == ["c1"]
    assert (
        service.client(agency="south")
        .call("POST", "/v1/triage", {"capacity": 9}, 200)
        .json["items"]
        == []
    )


def test_a_waiting_job_can_be_cancelled(case, service):
    service.paused = True
    waiting = case.call("POST", "/v1/cases/c1/plan", {"budget": 2}, 202, {"Prefer": "wait=0"})
    assert waiting.json["progress"] == 0
    case.call("DELETE", waiting.headers["Location"], expect=204)
    service.work()
    case.get(waiting.headers["Location"], expect=404)


def test_a_running_plan_shows_progress_and_stops_when_cancelled(service, monkeypatch):
    finished, plan = [], WORK["plan"]
    monkeypatch.setitem(WORK, "plan", lambda *a, **k: finished.append(plan(*a, **k)))
    client = service.client()
    client.put_model(network(*(child(f"T{index}", 0.6, index / 100) for index in range(40))))
    client.open()
    service.paused = True
    job = client.call(
        "POST", "/v1/cases/c1/plan", {"budget": 30}, 202, {"Prefer": "wait=0"}
    ).location
    assert [message[0] for message in service.queue] == [Task.RUN_LONG_JOB]
    worker = Thread(target=service.work)
    worker.start()
    eventually(lambda: client.get(job, expect=202).json["progress"])
    client.call("DELETE", job, expect=204)
    service.paused = False
    client.record("T0", "true")
    assert client.assessment()["version"] == 2
    worker.join()
    assert not finished
    assert not fakeredis.FakeRedis(server=service.redis).keys("*answer:*")
