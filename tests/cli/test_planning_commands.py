import json

import pytest

from tests.support import EXAMPLES, child, network

SAMPLE = EXAMPLES / "dna-or-y.yaml"


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (("plan", "--assume", "positive"), "With every test positive"),
        (("plan", "--budget", 500), "if low (59.0%): do Y"),
        (("plan", "--deadline", 7), "do Y\n"),
        (("batch", "--budget", 300), "Send together: Quantity, Y."),
        (("explain", "--finding", "Y=match"), "moderate support"),
        (("explain", "--finding", "Y=match", "--verbal-scale", "some:5,much:50"), "some support"),
        (("rank", "--per-cost", "--ordered", "Quantity"), "rules out"),
        (("rank", "--finding", "Y=excluded", "--threshold", "Source=yes:0.9"), "cannot reach"),
    ],
)
def test_each_answer_as_text_and_as_json(run, arguments, shown):
    done = run(arguments[0], SAMPLE, *arguments[1:])
    assert (done.status, done.err) == (0, "")
    assert shown in done.out
    assert run(arguments[0], SAMPLE, *arguments[1:], "--json").json["hypothesis"] == "Source"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("plan",), "--assume"),
        (("plan", "--budget", "nan"), "finite"),
        (("batch", "--budget", "-1"), "0 or more"),
        (("rank", "--ordered", "Profil"), "Profile"),
        (("rank", "--threshold", "Source=yes"), "NODE=STATE:P"),
        (("explain", "--propositions", "yes", "perhaps"), "perhaps"),
    ],
)
def test_bad_options_name_their_cause(run, arguments, cause):
    done = run(arguments[0], SAMPLE, *arguments[1:])
    assert done.status == 2
    assert cause in done.err


def test_conflicting_findings_give_no_plan(run, saved):
    model = saved(network(child("A", 1, 0), child("B", 1, 0)))
    assert (
        run("plan", model, "--budget", 1, "--finding", "A=true", "--finding", "B=false").status == 1
    )


def test_triage_favours_priority_and_names_what_it_left_out(run, saved):
    saved(network(child("A", 1, 0), child("B", 1, 0)))
    cases = [
        {"id": "low"},
        {"id": "high", "priority": 3},
        {"id": "odd", "findings": {"A": "true", "B": "false"}},
    ]
    file = saved(
        "\n".join(json.dumps({"model": "model.json", **case}) for case in cases), "cases.jsonl"
    )
    found = run("triage", file, "--capacity", 1, "--json").json
    assert [(item["case"], item["tests"]) for item in found["items"]] == [("high", ["A"])]
    assert "Left out: odd" in run("triage", file, "--capacity", 1).out


def test_a_report_needs_no_service(run, tmp_path):
    assert run("report", SAMPLE, "--finding", "Y=match", "-o", tmp_path / "r.html").status == 0
    assert "aid to investigation" in (tmp_path / "r.html").read_text()
