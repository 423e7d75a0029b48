"""Running out of memory is said in a sentence, and never looks like a bundle that fails."""

import json
import subprocess
import sys

import pytest

from tests.support import child, network
from weighbridge.disclosure import verification


@pytest.fixture
def bundle(service, saved):
    client = service.client()
    client.put_model(network(child("A", 0.9, 0.1)))
    client.open()
    return saved(client.get("/v1/cases/c1/bundle").text)


def limited(size, code, *arguments):
    start = f"import resource; resource.setrlimit(resource.RLIMIT_AS, ({size}, {size}))"
    command = [sys.executable, "-c", f"{start}\n{code}", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_verify_works_under_a_lower_limit_than_its_own(bundle):
    code = "from weighbridge.cli.main import main; main()"
    done = limited(verification.MEMORY - 2**20, code, "verify", bundle, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["checks"][-1]["outcome"] == "ok"


def failing(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("weighbridge.disclosure.verification._query", ImportError("failed to map segment")),
        ("os.fork", OSError("Cannot allocate memory")),
    ],
)
def test_a_pgmpy_that_cannot_start_is_not_checked(bundle, run, monkeypatch, name, error):
    monkeypatch.setattr(name, failing(error))
    done = run("verify", bundle, "--json")
    assert (done.status, done.err) == (0, "")
    assert done.json["checks"][-1]["outcome"] == "not checked"


def test_a_command_that_runs_out_of_memory_says_so(bundle, run, monkeypatch):
    monkeypatch.setattr(verification, "verify", failing(MemoryError()))
    done = run("verify", bundle)
    assert (done.status, done.out) == (2, "")
    assert "enough memory" in done.err


def test_a_library_that_cannot_load_under_a_limit_names_the_limit():
    code = "import sys; sys.modules['numba'] = None; from weighbridge.cli.main import main; main()"
    done = limited(4 * 2**30, code, "verify", "bundle.json")
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert "limited to 4,096 MB" in done.stderr
