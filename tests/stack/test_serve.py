import json
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from zipfile import ZipFile

import httpx2
import psutil
import pytest
from packaging.requirements import Requirement

from tests import generated
from tests.stack.running import WAIT, serving
from tests.support import ROOT, WEIGHBRIDGE, eventually, require
from weighbridge.cli.serve import listen


def check_the_demo(stack):
    before, receipt, after = map(json.loads, stack.paste_the_demo_commands())
    assert (before["advice"]["test"], receipt["version"], after["version"]) == ("E13", 2, 2)
    assert after["posteriors"]["H"]["yes"] == pytest.approx(0.6019283746556474)


def test_each_child_is_restarted_and_no_event_is_lost(tmp_path):
    require(shutil.which("redis-server"), "redis-server")
    with serving(tmp_path, FORK_WORKERS="") as stack:
        check_the_demo(stack)
        family = [
            psutil.Process(stack.process.pid),
            *psutil.Process(stack.process.pid).children(True),
        ]
        listening = {
            c.laddr.ip for each in family for c in each.net_connections() if c.status == "LISTEN"
        }
        assert listening == {"127.0.0.1"}
        assert all(path.stat().st_mode & 0o077 == 0 for path in (tmp_path / "data").glob("**/*"))

        for number, word in enumerate(
            ("weighbridge.assessments", "weighbridge.workers.application", "redis-server"), 1
        ):
            victim = stack.child(word)
            victim.kill()
            sent = stack.send("demo", word, "finding.recorded", node=f"E{number}", state="yes")
            assert stack.assessed(sent)["version"] == 2 + number
            eventually(lambda word=word, victim=victim: stack.child(word) not in (None, victim))
        stack.child("gunicorn").kill()
        eventually(lambda: "The API ended" in stack.log)

        def answer():
            with suppress(httpx2.TransportError):  # A connection to the killed API is cut.
                return stack.http.get("/v1/cases/demo/assessment").json()

        assert eventually(answer)["version"] == 5

        second = subprocess.run(
            [WEIGHBRIDGE, "serve", "--port", "0", "--data-dir", tmp_path / "data"],
            capture_output=True,
            text=True,
        )
        assert (second.returncode, "Another `weighbridge serve`" in second.stderr) == (2, True)

    with serving(tmp_path, stop=signal.SIGKILL) as again:
        assert again.http.get("/v1/cases/demo/assessment").json()["version"] == 5


def test_without_redis_it_says_so_and_still_does_the_job(tmp_path):
    awkward = tmp_path / ("a folder with spaces, % and a name too long for a socket " * 2)
    with serving(awkward, PATH=str(tmp_path)) as stack:
        assert "fakeredis stands in" in stack.log
        check_the_demo(stack)
        stack.http.put("/v1/models/large", json=generated.layered(100, 2000), headers=WAIT)
        stack.http.post("/v1/cases", json={"id": "large", "model": "large"})
        answer = stack.http.post("/v1/cases/large/what-if", json={}, headers=WAIT)
        assert len(answer.json()["ranking"]) == 2000


def test_small_answers_are_not_held_back_for_an_acknowledgement():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_port_in_use_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [
            WEIGHBRIDGE,
            "serve",
            "--port",
            str(taken.getsockname()[1]),
            "--data-dir",
            tmp_path,
        ]
        done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "already in use" in done.stderr) == (
        2,
        1,
        True,
    )


def link_what_it_declares(site):
    """This environment's copies, so that nothing else can be imported, and nothing is fetched."""
    [own] = metadata.distributions(path=[str(site)])
    pending, seen = [(own, "")], set()
    for package, extra in pending:
        for needed in map(Requirement, package.requires or ()):
            if not needed.marker or needed.marker.evaluate({"extra": extra}):
                new = {(needed.name, each) for each in ("", *needed.extras)} - seen
                pending += [(metadata.distribution(name), each) for name, each in new]
                seen |= new
    for package, _ in pending[1:]:
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            with suppress(FileExistsError):
                (site / top).symlink_to(package.locate_file(top))


def test_installed_outside_the_checkout_it_does_the_same_job(tmp_path):
    """From a git URL. A wheel holds the very same files, so it need not be run too."""

    def run(*command, cwd=tmp_path):
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    require(shutil.which("git") and (ROOT / ".git").exists(), "A git checkout")
    copy = tmp_path / "copy"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".venv", ".git", ".*_cache", "__py*"))
    pip = (sys.executable, "-m", "pip")
    run(*pip, "wheel", "--no-deps", copy)
    for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *step, cwd=copy)
    target = f"git+file://{copy}"

    run(sys.executable, "-m", "venv", "--without-pip", "environment")
    [installed] = tmp_path.glob("environment/lib/*/site-packages")
    run(*pip, "--python", "environment/bin/python", "install", "--no-compile", "--no-deps", target)
    shutil.rmtree(copy)
    link_what_it_declares(installed)
    packages = [installed / "weighbridge"]
    files = [path for package in packages for path in package.rglob("*") if path.is_file()]
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name: wheel.read(name) for name in wheel.namelist() if ".dist-info" not in name}
    assert packed == {str(path.relative_to(installed)): path.read_bytes() for path in files}
    with serving(
        tmp_path / "elsewhere",
        tmp_path / "environment/bin/weighbridge",
        PYTHONPATH="",
        PYTHONDONTWRITEBYTECODE="",
    ) as stack:
        check_the_demo(stack)
