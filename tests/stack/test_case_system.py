"""The manual's example, the import command and a live stream, against the real stack."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx2
import pytest

from tests.stack.running import WAIT, serving
from tests.support import ROOT, WEIGHBRIDGE, eventually

EXAMPLE = (sys.executable, ROOT / "docs/examples/case_system.py")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with serving(
        tmp_path_factory.mktemp("stack"), WEIGHBRIDGE_WEBHOOK_ALLOW="127.0.0.1/32"
    ) as stack:
        yield stack


@pytest.fixture
def place(stack, tmp_path):
    return {
        "cwd": tmp_path,
        "env": os.environ | {"WEIGHBRIDGE_URL": stack.address, "WEIGHBRIDGE_KEY": stack.key},
    }


def test_the_example_case_system_goes_down_comes_back_and_ends_up_to_date(stack, place, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    record = tmp_path / "2027-0142.json"

    def run(*arguments):
        subprocess.run([*EXAMPLE, *arguments], check=True, **place)

    def holds(version):
        return record.exists() and json.loads(record.read_text())["version"] == version

    @contextmanager
    def listening():
        with subprocess.Popen([*EXAMPLE, "listen", port], **place) as receiver:
            try:
                yield
            finally:
                receiver.kill()

    run("set-up", port)
    with listening():
        run("report", "R-1", "NET-CONN", "Found")
        eventually(lambda: holds(2))
        forged = {"type": "assessment.updated", "data": {"case": "2027-0142", "version": 99}}
        assert httpx2.post(f"http://127.0.0.1:{port}/", json=forged).status_code == 401

    for result in (
        ("R-2", "MTIME", "not found"),
        ("R-2", "CLIENT", "Unreadable"),
        ("R-1", "NET-CONN", "Found"),
    ):
        run("report", *result)
    latest = stack.http.get("/v1/cases/2027-0142/assessment", headers=WAIT).json()
    eventually(lambda: stack.http.get("/v1/subscriptions").json()["items"][0]["failing_since"])
    stack.child("weighbridge.workers.courier").kill()
    assert holds(2)

    with listening():
        eventually(lambda: holds(4))
    kept = json.loads(record.read_text())
    assert kept == {field: latest[field] for field in kept}
    assert {"head", "posteriors", "advice"} < kept.keys()


def test_the_import_command(stack, place, tmp_path):
    def run(content, *options):
        (tmp_path / "results.csv").write_text(f"Week 1\nCase;Report;Test;Result;Bench\n{content}")
        return subprocess.run(
            [WEIGHBRIDGE, "import", "results.csv", *options],
            capture_output=True,
            text=True,
            **place,
        )

    stack.http.post("/v1/cases", json={"id": "lab", "model": "file-sharing"})
    dry = run("lab;R-1;E13;Yes;4", "--dry-run").stdout
    assert all(part in dry for part in ("1 added", "Ignored: 'Bench'", "nothing was recorded"))
    bad = run("lab;R-1;E13;Yes\nlab;R-1;E1;Yse\nlab;R-1;E99;No")
    assert (bad.returncode, "Row 4" in bad.stderr, "Row 5" in bad.stderr) == (2, True, True)
    assert json.loads(run("lab;R-1;E13;Yes", "--json").stdout)["counts"]["added"] == 1
    assessment = stack.http.get("/v1/cases/lab/assessment", headers=WAIT).json()
    assert (assessment["version"], assessment["posteriors"]["H"]["yes"]) == (
        2,
        pytest.approx(0.60192837),
    )


def test_a_live_stream_follows_the_case_and_ends_with_its_key(stack):
    viewer = stack.http.post("/v1/keys", json={"role": "viewer"}).json()
    headers = {"Authorization": f"Bearer {viewer['key']}"}
    with stack.http.stream("GET", "/v1/cases/demo/stream", headers=headers) as response:
        versions = (
            json.loads(line[6:])["version"]
            for line in response.iter_lines()
            if line.startswith("data: ")
        )
        assert next(versions) == 1
        stack.send("demo", "a", "finding.recorded", node="E1", state="yes")
        assert next(versions) == 2
        stack.http.delete(f"/v1/keys/{viewer['id']}")
        stack.send("demo", "b", "finding.recorded", node="E2", state="yes")
        assert list(versions) == []


def test_a_case_is_planned_exported_and_verified(stack, place):
    def run(*arguments):
        return subprocess.run([WEIGHBRIDGE, *arguments], capture_output=True, text=True, **place)

    stack.http.post("/v1/cases", json={"id": "out", "model": "file-sharing", "title": "Harbour"})
    plan = stack.http.post("/v1/cases/out/plan", json={"budget": 2}, headers=WAIT).json()
    assert (plan["optimal"], plan["expected_cost"]) == (True, pytest.approx(2))
    assert plan["head"] in run("export", "out", "-o", "out.json", "--withhold", "title").stdout
    assert "Harbour" not in (place["cwd"] / "out.json").read_text()
    assert run("verify", "out.json", "--head", plan["head"]).stdout.count(" ok ") == 4
    assert run("verify", "out.json", "--head", "0" * 64).returncode == 1
