"""gunicorn, Celery workers and Redis, all real, on SQLite and on PostgreSQL."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests import peers
from tests.stack.running import WAIT, serving
from tests.stack.servers import redis_server
from tests.subjects import load
from tests.support import assess, example, require, scores, shared


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def stack(request, tmp_path_factory):
    require(shutil.which("redis-server"), "redis-server")
    with ExitStack() as resources:
        settings = {}
        if request.param == "postgresql":
            postgres = request.getfixturevalue("postgres")
            settings = {
                "WEIGHBRIDGE_DATABASE_URL": resources.enter_context(postgres.new_database()),
                "WEIGHBRIDGE_REDIS_URL": resources.enter_context(redis_server()).url,
            }
        yield resources.enter_context(serving(tmp_path_factory.mktemp("stack"), **settings))


def test_a_published_forensic_network_from_upload_to_retraction(stack):
    path, tests = shared("networks/bnrep/disputed2.bif"), ["DNAfind", "FiberFind"]
    put = stack.http.put("/v1/models/disputed?format=bif", content=path.read_bytes(), headers=WAIT)
    case = {"id": "2027-0142", "model": "disputed", "hypothesis": "Prop", "tests": tests}
    assert (put.status_code, stack.http.post("/v1/cases", json=case).status_code) == (201, 201)
    independent = peers.pgmpy(load(path).model, "Prop", [*tests, "BGU"])

    def check(assessment, version, findings):
        posterior, gains = independent(findings)
        del gains["BGU"]
        assert (assessment["version"], assessment["status"]) == (version, "ok")
        assert list(assessment["posteriors"]["Prop"].values()) == pytest.approx(posterior, abs=1e-9)
        assert scores(assessment) == pytest.approx(gains, abs=1e-9)

    first = stack.http.get("/v1/cases/2027-0142/assessment", headers=WAIT).json()
    check(first, 1, {})
    assert first["advice"]["test"] == "DNAfind"
    dna = stack.send("2027-0142", "dna", "finding.recorded", node="DNAfind", state="DNA_X")
    check(stack.assessed(dna), 2, {"DNAfind": "DNA_X"})
    fibres = stack.send("2027-0142", "fibres", "finding.recorded", node="FiberFind", state="true")
    check(stack.assessed(fibres), 3, {"DNAfind": "DNA_X", "FiberFind": "true"})
    retraction = stack.send("2027-0142", "wrong-swab", "finding.retracted", event="dna")
    check(stack.assessed(retraction), 4, {"FiberFind": "true"})

    what_if = stack.http.post(
        "/v1/cases/2027-0142/what-if", json={"findings": {"DNAfind": "DNA_U"}}, headers=WAIT
    )
    check(what_if.json(), 4, {"DNAfind": "DNA_U", "FiberFind": "true"})


def test_a_burst_ends_at_the_last_version_and_no_client_sees_it_go_back(stack):
    stack.http.post("/v1/cases", json={"id": "burst", "model": "file-sharing"})
    findings = {f"E{number}": "yes" if number % 3 else "no" for number in range(1, 13)}
    events = [
        (f"{node}-{copy}", node, state) for copy in range(10) for node, state in findings.items()
    ]
    last = 1 + len(events)

    def watch():
        seen = [0]
        while seen[-1] < last and len(seen) < 20_000:
            answer = stack.http.get("/v1/cases/burst/assessment?min_version=1", headers=WAIT)
            seen.append(answer.json()["version"])
        return seen

    def send(event):
        id, node, state = event
        return stack.send("burst", id, "finding.recorded", node=node, state=state).json()["version"]

    with ThreadPoolExecutor(12) as pool:
        watchers = [pool.submit(watch) for _ in range(2)]
        assert sorted(pool.map(send, events)) == list(range(2, last + 1))
        for seen in (watcher.result() for watcher in watchers):
            assert (seen, seen[-1]) == (sorted(seen), last)

    final = stack.http.get("/v1/cases/burst/assessment").json()
    expected = assess(example("file-sharing"), findings)
    assert (final["posteriors"], final["ranking"]) == (expected["posteriors"], expected["ranking"])
