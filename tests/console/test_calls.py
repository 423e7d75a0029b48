"""The calls that the console's pages are drawn from."""

import pytest

from tests.support import EXAMPLES, child, network
from weighbridge.storage import cases

CAR_ACCIDENT = (EXAMPLES / "car-accident.yaml").read_text()


def standings(client, query=""):
    found, path = {}, f"/v1/cases?{query}"
    while path:
        page = client.get(path).json
        assert found.keys().isdisjoint(item["id"] for item in page["items"])
        found |= {item["id"]: item["standing"] for item in page["items"]}
        path = page["next"]
    return found


class TestListing:
    @pytest.fixture
    def store(self, each_store):
        return each_store

    def test_it_gives_only_what_is_true_of_the_current_version(self, admin, service):
        assert standings(admin)["c1"]["leading"]["tied"]
        admin.record("E1", "false")
        standing = standings(admin)["c1"]
        assert standing["leading"]["posterior"] == admin.assessment()["posteriors"]["H"]
        assert (standing["leading"]["state"], standing["leading"]["tied"]) == ("false", False)
        assert standing["advice"] == {"action": "test", "test": "E2", "label": "E2"}

        service.paused = True
        admin.record("E1", "true")
        nothing = dict.fromkeys(("leading", "advice", "conflict"))
        assert standings(admin, "assessment=pending") == {"c1": {"status": "pending", **nothing}}
        assert standings(admin, "assessment=ok") == standings(admin, "advice=test") == {}
        versions = admin.get("/v1/cases/c1/version").json
        assert versions == {"version": 3, "assessed_version": 2, "failed_version": 0}
        service.work()
        assert standings(admin)["c1"]["conflict"] == [{"node": "E1", "label": "E1"}]

    def test_a_failure_is_not_shown_as_pending(self, admin, monkeypatch):
        monkeypatch.setattr("weighbridge.service.publication.compute", lambda *_: 1 / 0)
        admin.record("E1", "true")
        assert standings(admin, "assessment=failed")["c1"]["status"] == "failed"
        assert standings(admin, "assessment=pending") == {}

    def test_a_filter_misses_no_case_however_few_a_page_examines(self, admin, monkeypatch):
        monkeypatch.setattr(cases, "MOST_EXAMINED", 3)
        for number in range(2, 10):
            admin.open(f"c{number}")
        for case in ("c1", "c2", "c3", "c7"):
            for state in ("true", "false"):
                admin.send("finding.recorded", {"node": "E1", "state": state}, case=case)
        assert len(admin.get("/v1/cases?assessment=conflict").json["items"]) == 1
        for query in ("assessment=conflict", "advice=resolve&limit=1"):
            assert list(standings(admin, query)) == ["c7", "c3", "c2", "c1"]
        assert list(standings(admin, "ids=c2,c9,c4&limit=1")) == ["c9", "c4", "c2"]


def test_a_frameworks_leader_is_the_one_that_its_audit_favours(admin):
    hypotheses = [{"id": "A", "prior": 0.1}, {"id": "B", "prior": 0.2, "label": "The lodger"}]
    exclusions = [{"id": "culprit", "hypotheses": ["A", "B"]}]
    admin.put_model({"hypotheses": hypotheses, "exclusions": exclusions}, "f")
    admin.update(model="f")
    leading = standings(admin)["c1"]["leading"]
    assert (leading["label"], leading["state"]) == ("The lodger", "true")
    assert admin.get("/v1/cases/c1/audit").json["favoured"]["hypothesis"] == "B"


def test_beliefs_cover_every_node_and_follow_the_cases_prior_and_a_what_if(admin):
    admin.put_model(network(child("M", 0.9, 0.2), child("E", 0.8, 0.1, parent="M")), "chain")
    admin.update(model="chain", prior={"true": 0.25, "false": 0.75})

    def beliefs(**findings):
        return admin.call("POST", "/v1/cases/c1/beliefs", {"findings": findings}, 200).json[
            "beliefs"
        ]

    assert beliefs()["M"]["true"] == pytest.approx(0.375)
    found = beliefs(E="true")
    assert found["M"]["true"] == pytest.approx(0.3 / (0.3 + 0.0625))
    assert found["E"] == {"true": 1, "false": 0}
    admin.record("E", "true")
    admin.record("E", "false")
    assert beliefs() is None


def test_a_report_is_listed_with_the_reliability_that_now_applies(admin):
    admin.call("PUT", "/v1/models/f?format=yaml", CAR_ACCIDENT, 201)
    admin.update(model="f")
    about = {"source": "party-guest", "indicator": "passenger-drunk"}
    admin.send("source.reported", {**about, "state": "false"})
    admin.record("handbrake", "true")
    admin.send("source.updated", {**about, "true_positive": "75%", "false_positive": 0.5})
    [report] = admin.get("/v1/cases/c1/sources").json["items"]
    assert report["likelihood"] == {"true": 0.25, "false": 0.5}


def test_categories_include_those_of_repeated_indicators(admin):
    indicator = {"id": "DNA on {item}", "category": "DNA/{item}"}
    repeat = [{"id": "dna", "for_each": [{"item": "door"}], "indicators": [indicator]}]
    admin.put_model({"hypotheses": [{"id": "A"}], "repeat": repeat}, "f")
    found = admin.get("/v1/models/f/revisions/1/categories").json
    assert found == {"categories": {"DNA on door": "DNA/door"}}


def test_the_check_finds_zeros_and_a_module_has_none_to_check(admin):
    admin.put_model(network(child("E", 0.5, 0)), "zero")
    zeros = admin.get("/v1/models/zero/revisions/1/check").json["zeros"]
    assert zeros == [{"test": "E", "result": "true", "rules_out": ["false"]}]
    admin.put_model({"kind": "module", "hypotheses": [{"id": "A"}]}, "part")
    for part in ("check", "outline", "categories"):
        assert "only a module" in admin.get(f"/v1/models/part/revisions/1/{part}", 422).text


@pytest.mark.parametrize("query", ["withhold=note,exhibit", "withhold=note&withhold=exhibit"])
def test_every_field_that_is_named_is_withheld(admin, query):
    admin.record("E1", "true", note="first secret", exhibit="second secret")
    for file in ("report", "bundle"):
        assert " secret" in admin.get(f"/v1/cases/c1/{file}").text
        assert " secret" not in admin.get(f"/v1/cases/c1/{file}?{query}").text
