"""A move carries all that a case holds, or is refused."""

import pytest

from tests.support import child, network, p_true

TRUSTED = {"true_positive": 0.8, "false_positive": 0.05}
USELESS = {"true_positive": 0.5, "false_positive": 0.5}


def model(seen="Seen", lab="Lab", source="witness", swab="swab"):
    return network(
        child(seen, 0.99, 0.01),
        child(lab, 0.9, 0.1),
        child("Other", 0.8, 0.2),
        prior=0.1,
        tests=[seen, *({"id": t, "cost": 5, "samples": {swab: 1}} for t in (lab, "Other"))],
        samples={swab: 1},
        sources=[{"id": source, **TRUSTED}],
    )


@pytest.fixture
def office(service):
    client = service.client()
    client.put_model(model())
    client.open()
    return client


def discredit(office, **only):
    office.send("source.reported", {"source": "witness", "indicator": "Seen", "state": "true"}, "w")
    office.send("source.updated", {"source": "witness", **only, **USELESS})
    assert p_true(office.assessment()) == pytest.approx(0.1)


def statuses(office):
    return {t["id"]: (t["status"], t["cost"]) for t in office.get("/v1/cases/c1").json["tests"]}


@pytest.mark.parametrize(
    "how", [{"map": [{"event": "w", "node": "Sighting"}]}, {"rename": {"Seen": "Sighting"}}]
)
def test_a_discredited_witness_stays_discredited(office, how):
    discredit(office, indicator="Seen")
    office.put_model(model(seen="Sighting"))
    office.update(revision=2, **how)
    assert p_true(office.assessment()) == pytest.approx(0.1)
    assert office.get("/v1/cases/c1/sources").json["items"][0]["indicator"] == "Sighting"


def test_a_report_that_goes_to_another_node_of_the_same_model_keeps_its_weight(office):
    discredit(office, indicator="Seen")
    office.update(revision=1, map=[{"event": "w", "node": "Other"}])
    assert p_true(office.assessment()) == pytest.approx(0.1)


def test_a_mapping_that_would_change_a_reports_weight_is_refused(office):
    discredit(office)
    office.send("source.updated", {"source": "witness", "indicator": "Seen", **TRUSTED})
    refusal = office.update(revision=1, map=[{"event": "w", "state": "false"}], expect=409)
    assert "another weight" in refusal["findings"][0]["detail"]
    mapping = {"event": "w", "likelihood": {"true": 2, "false": 1}}
    refusal = office.update(revision=1, map=[mapping], expect=422)
    assert refusal["errors"][0]["pointer"] == "#/data/map/0/likelihood"


def test_a_renamed_source_keeps_its_rates(office):
    discredit(office)
    office.put_model(model(source="bystander"))
    assert office.update(revision=2, expect=409)["sources"] == ["witness"]
    office.update(revision=2, rename_sources={"witness": "bystander"})
    office.send("source.reported", {"source": "bystander", "indicator": "Seen", "state": "true"})
    assert p_true(office.assessment()) == pytest.approx(0.1)


def test_an_order_is_carried_with_its_cost_and_sample_or_let_go_by_name(office):
    office.send("test.updated", {"test": "Lab", "status": "ordered", "cost": 7})
    office.put_model(model(lab="DNA"))
    assert office.update(revision=2, expect=409)["nodes"] == ["Lab"]
    office.update(revision=2, rename={"Lab": "DNAA"}, expect=422)
    office.update(revision=2, rename={"Lab": "DNA"})
    assert statuses(office) == {
        "Seen": ("open", 1),
        "DNA": ("ordered", 7),
        "Other": ("excluded", 5),
    }
    office.update(revision=1, rename={"DNA": None})
    assert statuses(office) == {"Seen": ("open", 1), "Lab": ("open", 5), "Other": ("open", 5)}


def test_a_rename_carries_the_cases_settings_and_can_swap_two_nodes(office):
    threshold = {"node": "Lab", "state": "true", "probability": 0.9}
    tests = [{"id": "Seen", "requires": ["Lab"]}, {"id": "Lab", "cost": 2}]
    office.update(watch=["Lab"], thresholds=[threshold], tests=tests)
    office.send("test.updated", {"test": "Lab", "status": "ordered"})
    office.put_model(model(seen="Lab", lab="Seen"))
    office.update(revision=2, rename={"Lab": "Seen", "Seen": "Lab"})
    case = office.get("/v1/cases/c1").json
    assert (case["watch"], case["thresholds"][0]["node"]) == (["Seen"], "Seen")
    assert statuses(office) == {"Lab": ("open", 1), "Seen": ("ordered", 2)}


def test_a_cases_own_amount_of_a_renamed_sample_is_not_lost(office):
    office.update(samples={"swab": 0.5})
    office.put_model(model(swab="swab-1"))
    assert "`samples`" in office.update(revision=2, expect=409)["detail"]
    office.update(revision=2, samples={"swab-1": 0.5})


def test_leaving_a_begun_test_out_does_not_refund_it(office):
    office.record("Lab", "true")
    assert office.update(tests=["Seen", "Other"], expect=409)["nodes"] == ["Lab"]
    office.put_model(model() | {"tests": ["Seen"]})
    assert office.update(revision=2, expect=409)["nodes"] == ["Lab"]
    office.update(tests=["Lab", "Other"])
    assert statuses(office)["Other"][0] == "excluded"
