"""Explanations as the command and the report show them."""

import re

import pytest

from tests.reasoning.test_propositions import SUSPECTS
from tests.support import child, network, node


@pytest.fixture
def page(run, tmp_path):
    def text(*arguments):
        done = run("report", *arguments, "-o", tmp_path / "report.html")
        assert (done.status, done.err) == (0, "")
        body = (tmp_path / "report.html").read_text().partition("<body>")[2]
        return " ".join(re.sub("<[^>]+>", " ", body).split())

    return text


def test_a_proposition_of_several_states_is_shown_as_one(run, page):
    options = (SUSPECTS, "--finding", "IDparade=A", "--propositions", "a, B", "unknown")
    printed, written = " ".join(run("explain", *options).out.split()), page(*options)
    assert "4.5 times as likely if Offender=A or Offender=B as if Offender=unknown" in printed
    assert "if “Who broke in: A” or “Who broke in: B” as if “Who broke in: unknown”" in written
    for text in (printed, written):
        assert "The prior has a part" in text
        assert "A 9.09 weak support for this state B 1/4.25 weak support for the others" in text
        assert "+35.00" in text
    assert "from a prior of 40.0%, P(Offender=A or Offender=B) is now 75.0%" in printed
    assert "the prior has no part" not in written
    assert "the prior has no part" in page(SUSPECTS, "--propositions", "A", "B")


def test_single_states_stay_strings_even_with_commas_in_their_names(run, saved):
    states = ["Smith, J", "Smith", "Jones, K"]
    model = saved({"hypothesis": "H", "nodes": [node("H", [[0.2, 0.3, 0.5]], states=states)]})

    def named(*texts):
        found = run("explain", model, "--json", "--propositions", *texts).json
        return found["likelihood_ratio"]["propositions"]

    assert named("Smith, J", "Smith") == ["Smith, J", "Smith"]
    assert named("Smith,jones, k", "Smith, J") == [["Smith", "Jones, K"], "Smith, J"]


def test_many_states_are_not_all_spelled_out(run, saved):
    wide = node("H", [[0.01] * 100], states=map(str, range(2, 102)))
    text = run("explain", saved({"hypothesis": "H", "nodes": [wide]}), "--entries", 0).out
    assert "if H=3 or H=4 or H=5 or any of 96 more states" in text
    assert "the 20 most probable of 100 states" in text


def test_a_reports_costs_include_set_ups_and_tests_needed_first(page, saved):
    tests = [
        {"id": "A", "cost": 10, "setup": "bench"},
        {"id": "B", "cost": 1_234_567, "requires": ["A"]},
    ]
    nodes = child("A", 0.9, 0.1), child("B", 0.8, 0.3)
    text = page(saved(network(*nodes, tests=tests, setups={"bench": 500})))
    assert " A 510 " in text
    assert " B needs A first 1,235,077 " in text


def test_a_line_of_a_triage_file_may_have_propositions(run, saved):
    line = f'{{"id": "c", "model": "{SUSPECTS}", "propositions": ["A", ["B", "STATE"]]}}'
    for state, status in (("unknown", 0), ("A", 2)):
        file = saved(line.replace("STATE", state), "cases.jsonl")
        assert run("triage", file, "--capacity", 150).status == status
