import json
import os
import pty
import shutil
import subprocess
import sys

import msgspec
import pytest

from tests.support import EXAMPLES, ROOT, WEIGHBRIDGE, child, network, node, p_true, scores
from weighbridge.domain.assessment import Assessment

TWO_TESTS = EXAMPLES / "two-tests.json"


def test_rank_prints_an_assessment_without_case_or_version(run):
    done = run("rank", TWO_TESTS, "--finding", "E1=TRUE", "--json")
    assert (done.status, done.err, msgspec.convert(done.json, Assessment).to_dict()) == (
        0,
        "",
        done.json,
    )
    assert p_true(done.json) == pytest.approx(10 / 11)
    assert list(scores(done.json)) == ["E2"]
    assert not done.json.keys() & {"case", "version"}


def test_rank_prints_a_readable_table(run):
    out = run("rank", EXAMPLES / "file-sharing.json", "--finding", "E8=yes").out
    for shown in (
        "67.7%",
        "E1: Copy and source share",
        "0.024112",
        "Advice: test E1",
        "illustrative",
    ):
        assert shown in out


def test_each_likelihood_is_its_own_run_and_leaves_the_test_open(run, saved):
    twice = ["--likelihood", "E=true:2,false:1"] * 2
    found = run("rank", saved(network(child("E", 1, 0))), *twice, "--json").json
    assert (p_true(found), list(scores(found))) == (pytest.approx(0.8), ["E"])


def test_options_choose_the_prior_and_the_tests(run):
    options = ("--prior", "true:0.2, false:0.8", "--test", "E2=30", "--finding", "E1=true")
    found = run("rank", TWO_TESTS, *options, "--json").json
    assert found["prior"] == {"true": 0.2, "false": 0.8}
    assert p_true(found) == pytest.approx(0.02 / 0.028)
    assert [(entry["test"], entry["cost"]) for entry in found["ranking"]] == [("E2", 30)]


def test_names_may_hold_the_characters_that_part_an_option(run, saved):
    model = saved(network(node("a=b", [[1, 0], [0, 1]], ["H"], [">=7.5", "(0,5]"])))
    assert p_true(run("rank", model, "--finding", "a=b=>=7.5", "--json").json) == 1
    likelihood = ("--likelihood", "a=b=>=7.5:3,(0,5]:1")
    assert p_true(run("rank", model, *likelihood, "--json").json) == pytest.approx(0.75)


def test_posteriors_gives_every_node_and_needs_no_hypothesis(run, saved):
    model = saved({"nodes": network(child("E", 0.1, 0.01))["nodes"]})
    assert run("posteriors", model, "--finding", "E=true", "--json").json == {
        "H": {"true": pytest.approx(10 / 11), "false": pytest.approx(1 / 11)},
        "E": {"true": 1, "false": 0},
    }
    assert "5.5%" in run("posteriors", model).out
    assert "Its roots: 'H'" in run("rank", model).err


@pytest.mark.parametrize("command", ["rank", "posteriors"])
def test_a_conflict_is_printed_and_exits_with_1(run, command):
    arguments = (command, TWO_TESTS, "--finding", "E1=true", "--finding", "E1=false")
    done = run(*arguments, "--json")
    assert (done.status, done.json["conflict"]["nodes"]) == (1, ["E1"])
    assert run(*arguments).out.startswith("Conflict.")


def test_a_rescaled_row_is_reported_beside_the_json(run, saved):
    done = run("rank", saved(network(node("E", [[0.333] * 3], states="abc"))), "--json")
    assert (done.status, done.json["status"]) == (0, "ok")
    assert "Row 1 of node 'E' summed to 0.999" in done.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--finding", "E11=true"], "Did you mean 'E1'"),
        (["--finding", "E1=ture"], "Did you mean 'true'"),
        (["--finding", "E1"], "NODE=STATE"),
        (["--likelihood", "E1=true:1"], "there is none for 'false'"),
        (["--likelihood", "E1=true:0,false:0"], "all zero"),
        (["--likelihood", "E1=true:nan,false:1"], "finite"),
        (["--likelihood", "E1=true:-1,false:1"], "not negative"),
        (["--likelihood", "E1=true:0,9,false:0,1"], "STATE:X,STATE:Y"),
        (["--likelihood", "E1=true:1,TRUE:2,false:1"], "given twice"),
        (["--prior", "true:0.99,false:0.001"], "sums to 0.991"),
        (["--hypothesis", "E1", "--prior", "true:0.5,false:0.5"], "has parents"),
        (["--test", "H"], "is the hypothesis"),
        (["--test", "E1=free"], "Not a valid number"),
        (["--method", "best"], "'best' is not one of"),
        (["--scenarios", TWO_TESTS], "needs --json"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(run, options, message):
    done = run("rank", TWO_TESTS, *options)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


def test_an_empty_scenario_file_is_not_a_success(run, saved):
    done = run("rank", TWO_TESTS, "--scenarios", saved("\n", "s"), "--json")
    assert (done.status, "no scenarios" in done.err) == (2, True)


def test_a_missing_file_is_bad_input(run, tmp_path):
    done = run("rank", tmp_path / "absent.json")
    assert (done.status, "absent.json" in done.err) == (2, True)


def test_scenarios_give_an_assessment_a_line(run, saved):
    lines = '\ufeff{"findings": {}}\r\n\n{"id": "b", "findings": {"E1": {"true": 1, "false": 0}}}\n'
    lines += '{"findings": {"E2": false}}'
    scenarios = saved(lines, "s.jsonl")
    done = run("rank", TWO_TESTS, "--finding", "E2=true", "--scenarios", scenarios, "--json")
    first, second, third = map(json.loads, done.out.splitlines())
    assert p_true(first) == pytest.approx(7 / 12)
    assert (second["id"], p_true(second)) == ("b", pytest.approx(14 / 15))
    assert (third["status"], done.status, done.err) == ("conflict", 1, "")


@pytest.mark.parametrize(
    "bad", ['{"findings": {"E1": "maybe"}}', '{"E1": "true"}', "{", '{"findings": {"E1": null}}']
)
def test_a_bad_scenario_stops_the_run_and_names_its_line(run, saved, bad):
    done = run(
        "rank", TWO_TESTS, "--scenarios", saved(f'{{"findings": {{}}}}\n{bad}', "s"), "--json"
    )
    assert (done.status, len(done.out.splitlines())) == (2, 1)
    assert "Line 2 of the scenarios" in done.err


def test_scenarios_are_answered_as_they_arrive_with_progress_on_a_terminal():
    screen, terminal = pty.openpty()
    command = [WEIGHBRIDGE, "rank", TWO_TESTS, "--scenarios", "-", "--json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen(
        command, bufsize=0, env=os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"}, **pipes
    ) as process:
        for state, expected in (("true", 10 / 11), ("false", 10 / 21)):
            process.stdin.write(json.dumps({"findings": {"E1": state}}).encode() + b"\n")
            assert p_true(json.loads(process.stdout.readline())) == pytest.approx(expected)
    os.close(terminal)
    assert b"Scenarios" in os.read(screen, 1000)
    os.close(screen)


def test_keys_can_be_made_listed_and_revoked_before_the_first_serve(run, tmp_path):
    where = ("--agency", "north", "--data-dir", tmp_path / "data")
    [key] = run("keys", "create", "--role", "viewer", "--principal", "lab", *where).out.splitlines()
    _, key_id, secret = key.split("_")
    assert (tmp_path / "data").stat().st_mode & 0o777 == 0o700
    assert all(secret.encode() not in path.read_bytes() for path in (tmp_path / "data").iterdir())
    before = run("keys", "list", *where).out
    assert run("keys", "revoke", key_id, *where).status == 0
    assert key_id in before
    assert run("keys", "list", *where).out.count("Z") == before.count("Z") + 1
    assert run("keys", "revoke", "absent", *where).status == 2


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "numba", "marshmallow"}),
        (["rank", str(TWO_TESTS), "--json"], {"pgmpy", "sqlalchemy", "flask", "celery", "lark"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", WEIGHBRIDGE, *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & unwanted


def test_the_engine_works_where_nothing_can_be_written(tmp_path):
    for folder, package in (("services", "weighbridge"), ("schemas", "weighbridge/schemas")):
        shutil.copytree(ROOT / folder, tmp_path / package, ignore=shutil.ignore_patterns("__py*"))
    # A file where each cache directory would go stops even root from making it.
    blocked = tmp_path / "weighbridge/engine/__pycache__"
    blocked.touch()
    environment = os.environ | dict.fromkeys(
        ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked)
    )
    command = [
        sys.executable,
        "-c",
        "from weighbridge.cli.main import main; main()",
        "rank",
        TWO_TESTS,
    ]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode, "0.032374" in done.stdout) == (0, True), done.stderr
    assert not list(tmp_path.rglob("*.nbi"))
