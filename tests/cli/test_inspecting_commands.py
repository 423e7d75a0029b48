import json
from random import Random

import numpy as np
import pytest
from defusedxml import ElementTree

from tests import generated
from tests.support import EXAMPLES, child, model_from, network, node

EXPERTS = network(child("A", 0.6, 0.4), child("B", 0.6, 0.4))


@pytest.fixture
def learn(run, saved, tmp_path):
    def learn(text, *options, model=EXPERTS):
        done = run(
            "learn",
            saved(model),
            saved(text, "cases.csv"),
            "-o",
            tmp_path / "out.json",
            "--json",
            *options,
        )
        if done.status:
            return done.err, None
        return done.json, {
            each["id"]: np.array(each["table"])
            for each in json.loads((tmp_path / "out.json").read_text())["nodes"]
        }

    return learn


def test_check_finds_useless_tests_and_fatal_zeros(run, saved):
    model = saved(
        network(child("DNA", 1, 0.01), child("Coin", 0.5, 0.5), node("Apart", [[0.5, 0.5]]))
    )
    found = run("check", model, "--json").json
    assert (found["uninformative"], found["only_with_others"]) == (["Apart"], ["Coin"])
    assert found["zeros"] == [{"test": "DNA", "result": "false", "rules_out": ["true"]}]
    assert "DNA=false rules out H=true for good" in run("check", model).out
    assert "Give --hypothesis" in run("check", saved({"nodes": EXPERTS["nodes"]})).out
    assert run("check", saved(network(child("A", 2, 0)))).status == 2


def test_draw_shows_every_node_and_arc_and_keeps_text_as_text(run, saved):
    picture = ElementTree.fromstring(run("draw", saved(network(child("<script>", 0.9, 0.1)))).out)
    assert [each.text for each in picture.iterfind(".//{*}text")] == ["H", "<script>"]
    assert len(picture.findall("{*}line")) == 1
    assert ElementTree.fromstring(run("draw", EXAMPLES / "asia-framework.json").out).findall(
        "{*}line"
    )


def test_convert_reports_what_it_renames_or_leaves_out(run, saved, tmp_path):
    done = run("convert", saved(network(child("DNA test", 0.9, 0.1))), tmp_path / "m.net")
    assert "'DNA test' is written as 'DNA_test'" in done.err
    assert "no place for 'hypothesis'" in done.err
    assert "Its roots: 'H'" in run("rank", tmp_path / "m.net").err


def test_the_api_reads_and_writes_other_formats(admin):
    written = admin.get("/v1/models/m/export?format=xdsl").data
    admin.call("PUT", "/v1/models/again?format=xdsl", written, 201)
    admin.open("c2", model="again")
    assert admin.assessment("c2")["ranking"] == admin.assessment()["ranking"]


def test_complete_cases_add_to_the_experts_counts(learn):
    _, tables = learn("H,A,B\n" + "true,true,false\n" * 10, "--keep", "B")
    assert tables["H"] == pytest.approx(np.array([[0.75, 0.25]]))
    assert tables["A"] == pytest.approx(np.array([[0.8, 0.2], [0.4, 0.6]]))
    assert tables["B"] == pytest.approx(np.array([[0.6, 0.4], [0.4, 0.6]]))


def test_blanks_are_unobserved_and_calibration_improves(learn):
    truth, random = (
        model_from(network(child("A", 0.9, 0.1), child("B", 0.8, 0.3), prior=0.3)),
        Random(0),
    )
    worlds = [generated.sample(truth, random) for _ in range(4_000)]
    # The outcome is mostly unknown when A is false, so dropping those rows would mislead.
    rows = [
        f"{w['H'] * (w['A'] == 'true' or random.random() < 0.2)},"
        f"{w['A']},{w['B'] * (random.random() < 0.7)}"
        for w in worlds
    ]
    report, tables = learn("\n".join(["H,A,B", *rows]))
    for name, table in tables.items():
        assert table == pytest.approx(truth.parts[0].table(name).reshape(table.shape), abs=0.04)
    assert report["settled"]
    assert report["after"]["brier"] < report["before"]["brier"]


def test_a_file_as_people_save_it_gives_the_same_tables(learn):
    clean = learn("H,A,B\ntrue,true,\nfalse,,true\n")[1]
    saved = learn(
        "\ufeffClosed cases\r\n\r\nCase;h; a ;B\r\n1;TRUE;True;n/a\r\n;;;\r\n2;false;;true\r\n",
        "--ignore",
        "case",
    )[1]
    assert all(np.array_equal(clean[name], saved[name]) for name in clean)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("H,A,Bb\ntrue,true,true", "'Bb' is not a node"),
        ("H,A\ntrue,ture", "Row 2"),
        ("H,A\ntrue,false", "impossible"),
        ("H,A\n", "no cases"),
    ],
)
def test_bad_cases_name_their_cause(learn, text, cause):
    assert cause in learn(text, model=network(child("A", 1, 0.4), child("B", 0.6, 0.4)))[0]
