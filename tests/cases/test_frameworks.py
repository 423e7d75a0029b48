import pytest

from tests.framework.frameworks import chance, framework, indicator, link
from tests.support import p_true, scores

MODEL = framework(
    ["H", {"id": "G", "alternative_to": "H"}],
    indicator("E", H=link(1, 0), G=link(0.6, 0.4)),
    indicator("F", H=link(0.7, 0.5)),
    sources=[{"id": "guest", "indicators": {"E": {"true_positive": 0.8, "false_positive": 0.2}}}],
    tests=["E", "F"],
    hypothesis="H",
)


@pytest.fixture
def expert(service):
    client = service.client(principal="first")
    client.put_model(MODEL)
    client.open()
    return client


def report(client, state="true", source="guest", id=None, expect=202, **more):
    return client.send(
        "source.reported", {"source": source, "indicator": "E", "state": state, **more}, id, expect
    )


def edit(client, changes, base=1, expect=201, **more):
    return client.call(
        "PATCH", "/v1/models/m", {"base_revision": base, "changes": changes, **more}, expect
    ).json


def set_link(name, hypothesis, **rows):
    return {"indicators": {name: {"links": {hypothesis: rows}}}}


def current(client):
    return {
        each["id"]: each["links"]
        for each in client.get("/v1/models/m").json["document"]["indicators"]
    }


def test_a_framework_case_is_assessed_announced_and_audited(expert):
    expert.record("E", "true")
    found = expert.assessment()
    assert (p_true(found), chance(found, "G"), found["forecasts"]) == (
        1,
        pytest.approx(0.6),
        {"F": pytest.approx({"true": 0.7, "false": 0.3})},
    )
    assert expert.changes()[-1]["data"]["posteriors"] == found["posteriors"]
    audit = expert.get("/v1/cases/c1/audit").json
    assert (audit["version"], audit["favoured"]["hypothesis"]) == (2, "H")


def test_two_reports_of_one_thing_by_one_source_count_once(expert):
    report(expert)
    report(expert, "TRUE")
    assert (p_true(expert.assessment()), "E" in scores(expert.assessment())) == (
        pytest.approx(0.8),
        True,
    )
    assert "source.updated" in report(expert, source="neighbour", expect=422)["detail"]
    expert.send(
        "source.updated",
        {"source": "neighbour", "true_positive": "60%", "false_positive": "1 in 5"},
    )
    report(expert, source="neighbour")
    assert p_true(expert.assessment()) == pytest.approx(12 / 13)


def test_a_source_that_contradicts_itself_is_a_conflict_until_one_report_is_withdrawn(expert):
    report(expert, id="a")
    report(expert, "false", id="b")
    assert expert.assessment()["conflict"]["events"] == ["a", "b"]
    report(expert, "false", supersedes="a")
    assert p_true(expert.assessment()) == pytest.approx(0.2)


def test_revising_a_sources_reliability_reweighs_what_it_has_said(expert, service):
    report(expert)
    discredited = {
        "source": "guest",
        "true_positive": 0.5,
        "false_positive": 0.5,
        "reason": "Was asleep",
    }
    service.client("reporter").send("source.updated", discredited, expect=403)
    expert.send("source.updated", discredited)
    assert p_true(expert.assessment()) == pytest.approx(0.5)
    expert.send(
        "source.updated",
        {"source": "guest", "indicator": "E", "true_positive": 0.9, "false_positive": 0.1},
    )
    assert p_true(expert.assessment()) == pytest.approx(0.9)
    expert.send("source.updated", discredited | {"true_positive": 2}, expect=422)


def test_an_edit_is_a_revision_with_an_author_and_a_readable_diff(expert):
    changes = set_link("F", "H", if_true="likely") | {"hypotheses": {"K": {"prior": 0.1}}}
    revision = edit(expert, changes, message="After the second opinion")
    assert (revision["revision"], revision["created_by"], revision["message"]) == (
        2,
        "first",
        "After the second opinion",
    )
    assert [each["text"] for each in expert.get("/v1/models/m/revisions/2/diff").json["items"]] == [
        "Added hypothesis 'K'.",
        "Changed P(F | H=true) from 0.7 to 'likely'.",
    ]
    edit(expert, changes, expect=200)


def test_removing_something_takes_its_links_and_no_other_number(expert):
    edit(expert, {"hypotheses": {"G": None}})
    assert current(expert) == {"E": {"H": link(1, 0)}, "F": {"H": link(0.7, 0.5)}}
    edit(expert, {"indicators": {"E": None}}, base=2)
    assert current(expert) == {"F": {"H": link(0.7, 0.5)}}
    assert (
        "Did you mean 'F'"
        in edit(expert, {"indicators": {"FF": None}}, base=3, expect=422)["detail"]
    )
    edit(expert, set_link("F", "H", if_true=float("nan")), base=3, expect=422)


def test_two_experts_editing_different_parts_both_succeed(expert, service):
    other = service.client("modeller", principal="second")
    edit(expert, set_link("F", "H", if_true=0.8))
    edit(other, set_link("F", "H", if_false=0.1))
    edit(other, set_link("F", "G", if_true=0.3, if_false=0.2))
    assert current(expert)["F"] == {"H": link(0.8, 0.1), "G": link(0.3, 0.2)}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (set_link("F", "H", if_true=0.8), set_link("F", "H", if_true=0.9)),
        (set_link("F", "H", if_true=0.8), {"indicators": {"F": None}}),
        ({"indicators": {"F": None}}, set_link("F", "H", if_true=0.8)),
        ({"hypotheses": {"G": None}}, set_link("F", "G", if_true=0.3, if_false=0.2)),
    ],
)
def test_edits_that_meet_give_a_conflict_never_a_lost_update(expert, first, second):
    edit(expert, first)
    edit(expert, second, expect=409)
    assert expert.get("/v1/models/m").json["revision"] == 2


def test_a_matrix_edited_offline_is_merged_with_what_changed_meanwhile(expert):
    exported = expert.get("/v1/models/m/export?format=csv")
    assert exported.headers["Content-Disposition"] == "attachment; filename=m-1.csv"
    edit(expert, set_link("E", "G", if_true=0.65))
    path = "/v1/models/m?format=csv&base_revision=1"
    expert.call("PUT", path, exported.data.replace(b"0.7,", b"0.75,"), 201)
    assert (current(expert)["E"]["G"]["if_true"], current(expert)["F"]["H"]["if_true"]) == (
        0.65,
        0.75,
    )
    [conflict] = expert.call("PUT", path, exported.data.replace(b"0.6,", b"0.61,"), 409).json[
        "conflicts"
    ]
    assert (conflict["text"], conflict["base"], conflict["yours"], conflict["current"]) == (
        "P(E | G=true)",
        0.6,
        0.61,
        0.65,
    )


def test_a_live_case_moves_with_its_findings_and_reports(expert):
    report(expert, id="a")
    expert.record("F", "true", "b")
    edit(expert, set_link("F", "H", if_true=1))
    expert.update(revision=2)
    assert p_true(expert.assessment()) == pytest.approx(8 / 9)
    edit(expert, {"sources": {"guest": None}}, base=2)
    assert [each["event"] for each in expert.update(revision=3, expect=409)["findings"]] == ["a"]


def test_stored_modules_are_merged_and_disagreements_listed(expert):
    module = {
        "kind": "module",
        "indicators": [
            indicator("DNA {exhibit}", H=link(0.9, 0.1)),
            indicator("F", H=link(0.6, 0.5)),
        ],
    }
    expert.put_model(module, "dna")
    assert "only a module" in expert.open("c2", 422, model="dna")["detail"]
    request = {"modules": [{"model": "m"}, {"model": "dna", "for_each": [{"exhibit": "knife"}]}]}
    [disagreement] = expert.call("POST", "/v1/models/whole/merge", request, 409).json[
        "disagreements"
    ]
    assert [each["value"] for each in disagreement["values"]] == [0.7, 0.6]
    assert (
        "The first was kept"
        in expert.call(
            "POST", "/v1/models/whole/merge", request | {"prefer_first": True}, 201
        ).json["notes"][1]
    )
    expert.open("c2", model="whole")
    assert set(scores(expert.assessment("c2"))) == {"E", "F", "DNA knife"}


def test_a_framework_is_exported_derived_and_compared_through_the_api(expert):
    expert.put_model(expert.get("/v1/models/m/export?format=json&as_network=true").json, "flat")
    expert.put_model("two-tests", "causal")
    expert.put_model(expert.call("POST", "/v1/models/causal/derivation", {}, 200).json, "derived")
    found = expert.call("POST", "/v1/models/causal/comparison", {"framework": "derived"}, 200).json
    assert (found["scenarios"], found["hypotheses"]["H"]["max_difference"]) == (
        9,
        pytest.approx(0, abs=1e-12),
    )
    assert (
        "Only a framework" in expert.get("/v1/models/causal/export?format=xlsx", 422).json["detail"]
    )
