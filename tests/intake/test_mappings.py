import pytest

from tests.support import p_true, scores

WORDS = {"Match": "true", "No match": "false", "Weak": {"true": 2, "false": 1}, "Failed": None}
DNA = {"code": "DNA-STR", "node": "E1", "results": WORDS}


@pytest.fixture
def put(admin):
    def put(*tests, expect=None, name="office", **more):
        response = admin.call("PUT", f"/v1/mappings/{name}", {"tests": tests, **more}, expect)
        assert expect or response.status_code in (200, 201), response.text
        return response.json

    return put


def coded(client, code, result=None, id=None, expect=202, **more):
    return client.send("finding.recorded", {"code": code, "result": result, **more}, id, expect)


@pytest.mark.parametrize(
    ("word", "expected"),
    [("MATCH", 10 / 11), ("no  match", 10 / 21), ("Weak", 1.1 / 2.11), ("Failed", 0.5)],
)
def test_a_senders_words_become_a_state_a_likelihood_or_a_closed_test(admin, put, word, expected):
    put(DNA)
    coded(admin, "dna-str", word, "a")
    assert (p_true(admin.assessment()), list(scores(admin.assessment()))) == (
        pytest.approx(expected),
        ["E2"],
    )
    admin.retract("a")
    assert list(scores(admin.assessment())) == ["E1", "E2"]


def test_a_replay_is_compared_as_received_and_keeps_its_first_meaning(admin, put):
    digest = put(DNA, expect=201)["digest"]
    first = coded(admin, "DNA-STR", "Match", "a")
    put({"code": "OTHER", "node": "E2"}, expect=200)
    assert coded(admin, "DNA-STR", "Match", "a") == first
    coded(admin, "DNA-STR", "No match", "a", 409)
    admin.update(title="Assess it again")
    assert p_true(admin.assessment()) == pytest.approx(10 / 11)
    event = admin.events()[1]
    assert (event["data"], event["resolved"]) == (
        {"code": "DNA-STR", "result": "Match"},
        {"node": "E1", "state": "true", "mapping": digest},
    )


def test_the_most_specific_entry_wins(admin, put):
    admin.put_model(name="other")
    put(
        DNA | {"exhibit": "AB/1"}, DNA | {"exhibit": "AB/2", "node": "E2"}, DNA | {"model": "other"}
    )
    coded(admin, "DNA-STR", "Match", exhibit="ab/2")
    assert list(scores(admin.assessment())) == ["E1"]
    assert (
        "only for the exhibits 'AB/1', 'AB/2'"
        in coded(admin, "DNA-STR", "Match", expect=422)["detail"]
    )


def test_nothing_is_guessed_for_an_unknown_code_or_word(admin, put):
    put(DNA)
    assert "Did you mean 'DNA-STR'" in coded(admin, "DNA-SRT", "Match", expect=422)["detail"]
    assert "Did you mean 'Match'" in coded(admin, "DNA-STR", "Mach", expect=422)["detail"]
    coded(admin, "E1", "true", expect=422)
    coded(admin, "DNA-STR", "true", expect=422)


def test_a_mapping_is_only_for_its_sender(admin, put, service):
    put(DNA, name="lab", sender="urn:lab")
    coded(admin, "DNA-STR", "Match", expect=422)
    coded(admin, "e1", "TRUE")
    put(DNA, name="second", sender="urn:lab", expect=409)
    assert admin.get("/v1/mappings/lab").json["tests"] == [DNA]
    admin.call("DELETE", "/v1/mappings/lab", expect=204)
    assert admin.get("/v1/mappings").json["items"] == []


def test_a_test_can_be_ordered_by_its_code(admin, put):
    put(DNA)
    admin.send("test.updated", {"code": "DNA-STR", "status": "ordered"})
    assert list(scores(admin.assessment())) == ["E2"]


def test_a_likelihood_ratio_needs_the_state_that_it_is_for(admin, put):
    put(DNA, {"code": "LR", "node": "H", "ratio_of": "false"})
    assert "ratio_of" in coded(admin, "DNA-STR", likelihood_ratio=9, expect=422)["detail"]
    coded(admin, "LR", likelihood_ratio=9)
    assert p_true(admin.assessment()) == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("confidence", "expected"), [(0.8, 10 / 11), (0.999999, 10 / 11), (0.79, 0.5)]
)
def test_a_confidence_decides_whether_a_word_counts_and_is_never_a_weight(
    admin, put, confidence, expected
):
    put(DNA | {"min_confidence": 0.8}, {"code": "PLAIN", "node": "E2"})
    coded(admin, "DNA-STR", "Match", confidence=confidence)
    assert p_true(admin.assessment()) == pytest.approx(expected)
    coded(admin, "DNA-STR", "Match", expect=422)
    assert "min_confidence" in coded(admin, "PLAIN", "true", confidence=0.02, expect=422)["detail"]


@pytest.mark.parametrize(
    ("tests", "pointer"),
    [
        ([DNA, DNA | {"code": "dna-str"}], "#/tests/1/code"),
        ([DNA | {"results": {"Match": "true", "MATCH": "false"}}], "#/tests/0/results"),
        ([DNA | {"model": "absent"}], "#/tests/0/model"),
        ([DNA | {"model": "m", "node": "E9"}], "#/tests/0/node"),
        ([DNA | {"model": "m", "results": {"Match": "ture"}}], "#/tests/0/results/Match"),
    ],
)
def test_a_bad_mapping_is_refused_with_its_entry(put, tests, pointer):
    assert put(*tests, expect=422)["errors"][0]["pointer"] == pointer
