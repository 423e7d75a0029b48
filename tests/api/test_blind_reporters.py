"""A reporter may send only the case's tests and mapped codes, and learns nothing by trying."""

import pytest

from tests.support import child, network, node

SECRETS = ("Smith", "Jones", "Hidden", "informant")


@pytest.fixture
def office(service):
    client = service.client(principal="office")
    suspect = node("Smith_did_it", [[0.5, 0.5]], states=("Smith", "Jones"))
    source = {"id": "informant", "true_positive": 0.8, "false_positive": 0.1}
    nodes = [suspect, *(child(n, 0.9, 0.1, "Smith_did_it") for n in ("DNA", "Hidden"))]
    client.put_model(network(*nodes, hypothesis="Smith_did_it", tests=["DNA"], sources=[source]))
    client.open()
    return client


@pytest.fixture
def lab(service, office):
    return service.client("reporter", principal="lab")


def imported(client, test, result, query=""):
    content = f"case,report,test,result\nc1,R-1,{test},{result}"
    return client.call("POST", f"/v1/imports?{query}", content)


def ways_to_name(lab, name):
    for kind, data in [
        ("finding.recorded", {"node": name, "state": "true"}),
        ("finding.recorded", {"node": name, "state": "Smith"}),
        ("finding.recorded", {"code": name.lower(), "result": "true"}),
        ("finding.recorded", {"code": name, "likelihood_ratio": 5}),
        ("test.updated", {"test": name, "status": "ordered"}),
        ("test.updated", {"code": name, "status": "ordered"}),
        ("source.reported", {"source": "informant", "indicator": name, "state": "true"}),
    ]:
        yield lab.send(kind, data, expect=422)["detail"]
    yield imported(lab, name, "true").json["detail"]


@pytest.mark.parametrize("name", ["Smith_did_it", "Hidden"])
def test_a_node_that_is_no_test_is_refused_just_as_one_that_does_not_exist(lab, office, name):
    def without(name):
        return [text.lower().replace(name.lower(), "") for text in ways_to_name(lab, name)]

    assert without(name) == without("zzzz")
    assert office.assessment()["version"] == 1


def test_a_slip_is_shown_only_the_cases_tests(lab):
    shown = " ".join([*ways_to_name(lab, "Smit"), *ways_to_name(lab, "Hid")])
    report = {"source": "inform", "indicator": "DNA", "state": "true"}
    shown += lab.send("source.reported", report, expect=422)["detail"]
    assert "'DNA'" in shown
    assert not [secret for secret in SECRETS if secret in shown]


def test_a_mapped_code_may_reach_any_node_without_showing_it(lab, office):
    tests = [
        {"code": "X", "node": "Hidden"},
        {"code": "Y", "node": "Smith_did_it"},
        {"code": "Z", "node": "Smith_did_i"},
    ]
    office.call("PUT", "/v1/mappings/lab", {"tests": tests}, 201)
    answers = [imported(lab, code, "true") for code in "XYZ"]
    assert [each.status_code for each in answers] == [200, 422, 422]
    assert not [secret for secret in SECRETS for each in answers if secret in each.text]
    assert office.get("/v1/cases/c1").json["findings"][0]["node"] == "Hidden"


@pytest.mark.parametrize("query", ["source=other&dry_run=true", "source=other", "dry_run=true"])
@pytest.mark.parametrize("is_retracted", [False, True])
def test_an_import_does_not_confirm_a_guess(lab, office, service, query, is_retracted):
    other = service.client("reporter", principal="other")
    event = imported(other, "DNA", "true").json["rows"][0]["event"]
    if is_retracted:
        other.retract(event)
    right, wrong = (imported(lab, "DNA", guess, query) for guess in ("true", "false"))
    assert right.text.replace('"true"', '"false"') == wrong.text


def test_a_replay_does_not_confirm_a_guess(lab, service):
    def sent(client, state):
        data = {"node": "DNA", "state": state}
        event = {"specversion": "1.0", "id": "r", "source": "other", "type": "finding.recorded"}
        return client.call("POST", "/v1/events", {**event, "subject": "c1", "data": data})

    assert sent(service.client("reporter"), "true").status_code == 202
    right, wrong = sent(lab, "true"), sent(lab, "false")
    assert (right.status_code, right.text) == (409, wrong.text)


def test_a_retraction_does_not_say_whether_another_found_the_same(lab, office):
    office.record("DNA", "true")
    for guess in ("true", "false"):
        lab.record("DNA", guess, guess)
        assert lab.retract(guess).keys() == {"version", "head"}


@pytest.mark.parametrize("guess", ["true", "false"])
def test_reopening_a_test_does_not_confirm_a_guess_at_a_retracted_row(lab, office, guess):
    office.retract(imported(office, "DNA", "true").json["rows"][0]["event"])
    imported(lab, "DNA", guess)
    assert "no_effect" in lab.send("test.updated", {"test": "DNA", "status": "open"})


def test_a_triage_answer_is_worked_out_again_once_one_of_its_cases_is_restricted(office, service):
    viewer, service.paused = service.client("viewer"), True
    job = viewer.call("POST", "/v1/triage", {"capacity": 9}, 202, {"Prefer": "wait=0"}).location
    service.paused = False
    service.work()
    assert [item["case"] for item in viewer.get(job).json["items"]] == ["c1"]
    office.update(restricted_to=["office"])
    assert viewer.get(job, headers={"Prefer": "wait=5"}).json["items"] == []
