"""A case's propositions stay with the hypothesis that they were for."""

import pytest

from tests.support import child, network, node

WHO = node("Who", [[0.2, 0.3, 0.5]], states="abc")
SEEN = node("Seen", [[0.9, 0.1], [0.3, 0.7], [0.1, 0.9]], ["Who"])
MODEL = network(child("A", 0.9, 0.1), WHO, SEEN, hypothesis="Who", propositions=["b", "c"])


@pytest.fixture
def client(service):
    client = service.client()
    client.put_model(MODEL)
    return client


def of_case(client):
    return client.get("/v1/cases/c1").json["propositions"]


def explained(client, expect=200, **what_if):
    found = client.call("POST", "/v1/cases/c1/explanation", {"entries": 0, **what_if}, expect).json
    return found["likelihood_ratio"]["propositions"] if expect == 200 else found


def test_a_what_if_outranks_the_case_and_the_case_its_model(client):
    client.open(propositions=[["A", "b"], ["c"]])
    assert of_case(client) == explained(client) == [["a", "b"], "c"]
    assert explained(client, propositions=["c", "a"]) == ["c", "a"]
    assert explained(client, propositions=None) == ["b", "c"]
    client.update(propositions=None)
    assert of_case(client) == explained(client) == ["b", "c"]


@pytest.mark.parametrize("bad", [["a"], ["a", []], ["a", ["a", "b"]], ["a", "x"], "ab", {"H": 1}])
def test_bad_propositions_are_refused_everywhere(client, bad):
    client.open(expect=422, propositions=bad)
    client.open()
    client.update(expect=422, propositions=bad)
    explained(client, 422, propositions=bad)


def test_they_are_never_put_to_another_hypothesis_with_the_same_states(client):
    client.open(hypothesis="H", propositions=[False, True])
    assert explained(client, hypothesis="A") == ["true", "false"]
    assert explained(client, hypothesis="Who") == ["b", "c"]
    client.update(hypothesis="A")
    assert of_case(client) == ["true", "false"]
    assert "propositions are about 'H'" in client.assessment()["notes"][0]
    client.update(hypothesis="H")
    assert of_case(client) == ["false", "true"]


def test_a_move_that_they_would_not_fit_must_set_them(client):
    client.open(propositions=["a", "b"])
    client.update(hypothesis="H")
    client.put_model(network(child("A", 0.9, 0.1)), name="other")
    assert "`propositions`" in client.update(expect=409, model="other")["detail"]
    client.update(model="other", propositions=None)
    assert of_case(client) == ["true", "false"]


def test_a_report_takes_the_cases_or_says_that_it_has_others(client):
    client.open(propositions=["a", ["b", "c"]])

    def report(query, expect=200):
        return client.get(f"/v1/cases/c1/report{query}", expect).text

    assert "second is <strong>b or c</strong>.</p>" in report("")
    assert "Propositions: a, against b or c, for “Who”" in report("")
    assert "second is <strong>a</strong>. They were chosen for" in report("?propositions=c,a")
    assert "is <strong>a or b</strong>, and" in report("?propositions=a,b&propositions=c")
    for bad in ("a", "a,b,c", "a,a", "a&propositions=b&propositions=c"):
        report(f"?propositions={bad}", 422)
