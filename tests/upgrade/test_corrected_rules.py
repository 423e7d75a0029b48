"""Cases that 0.1.0 got wrong are put right by the upgrade, and what it published stays."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from tests.service import Service
from tests.support import p_true
from weighbridge import __version__
from weighbridge.configuration import Configuration
from weighbridge.disclosure import verification
from weighbridge.disclosure.verification import ADVICE_CHANGED, FAILED, OK, RULE_CHANGED, verify
from weighbridge.domain.bundles import Bundle
from weighbridge.storage import backup
from weighbridge.storage.backup import upgrade
from weighbridge.storage.database import Database, database_url
from weighbridge.storage.events import broken_cases
from weighbridge.storage.leases import MOST_ATTEMPTS

HERE = Path(__file__).parent
BUNDLES = json.loads((HERE / "bundles.json").read_text())
SAID_ONCE = 0.1 * 0.7925 / (0.1 * 0.7925 + 0.9 * 0.0575)
# For each case: its posterior now, what needs attention, and what `verify` says of its old bundle.
NOW = {
    "sound": (10 / 11, [], OK),
    "noted": (0.5, [], RULE_CHANGED),
    "runs": (1.2 / 2.22, [], RULE_CHANGED),
    "sources": (SAID_ONCE, [], RULE_CHANGED),
    "exhibits": (10 / 11, ["several-exhibits"], OK),
    "revived": (0.5, [], RULE_CHANGED),
    "restored": (10 / 11, ["original-retracted"], ADVICE_CHANGED),
    "misordered": (10 / 11, ["older-report"], ADVICE_CHANGED),
    "witness": (0.1, [], RULE_CHANGED),
    "order": (0.1, ["left-behind"], ADVICE_CHANGED),
    "future": (10 / 11, [], RULE_CHANGED),
}


@pytest.fixture(params=["in place", "restored into PostgreSQL"])
def upgraded(request, tmp_path):
    stored = shutil.copy(HERE / "cases.db", tmp_path / "weighbridge.db")
    url = None if request.param == "in place" else request.getfixturevalue("postgres_url")
    settings = Configuration(tmp_path, url)
    with closing(Database(database_url(settings))) as database:
        upgrade(database)
        if url:
            backup.restore(Path(stored), database)
        service = Service(database, settings)
        yield service
        service.app.extensions["runtime"].announcements.close()


@pytest.fixture
def outcome(monkeypatch):
    """Of the assessment's check. pgmpy takes seconds, and has a test of its own."""
    monkeypatch.setattr(verification, "joint_tables", lambda *_: None)
    return lambda bundle: {
        c.name: c.outcome for c in verify(msgspec.convert(bundle, Bundle), None)
    }["assessment"]


def test_open_cases_are_assessed_again_and_what_was_published_stays(upgraded, outcome):
    office = upgraded.client(principal="office")
    upgraded.client("viewer", principal="viewer").get("/v1/cases/future", 404)
    assert office.get("/v1/cases/future").json["title"] == "New"
    cursor = office.get("/v1/changes?after=latest").json["cursor"]
    for _ in range(MOST_ATTEMPTS + 2):
        upgraded.sweep_later()
    told = office.changes(f"after={cursor}&types=assessment.updated")
    assert sorted(change["subject"] for change in told) == sorted(BUNDLES.keys() - {"closed"})

    for name, bundle in BUNDLES.items():
        then = office.get(f"/v1/cases/{name}/assessments/{bundle['version']}").json
        assert then == bundle["assessment"]
    assert office.assessment("closed") == BUNDLES["closed"]["assessment"]
    assert "not those published" in office.get("/v1/cases/closed/report").text
    assert "not those published" not in office.get("/v1/cases/noted/report").text
    for name, (posterior, attention, _) in NOW.items():
        found = office.assessment(name)
        assert (found["version"], found["engine"]) == (BUNDLES[name]["version"] + 1, __version__)
        assert p_true(found) == pytest.approx(posterior), name
        assert outcome(office.get(f"/v1/cases/{name}/bundle?withhold=note,exhibit").json) == OK
        assert [each["code"] for each in found["attention"]] == attention, name
    assert office.assessment("rival")["advice"]["test"] == "glass-C"
    assert office.get("/v1/cases/rival").json["hypotheses"] == ["culprit", "C"]
    assert list(broken_cases(upgraded.database)) == []


def test_a_setting_that_now_counts_but_no_longer_fits_is_named_and_can_be_set(upgraded, outcome):
    office = upgraded.client(principal="office")
    upgraded.sweep_later()
    assert office.assessment("misfit")["error"].startswith("watch: There is no node 'Lab'.")
    assert outcome(BUNDLES["misfit"]) == RULE_CHANGED
    assert office.get("/v1/cases/misfit").json["unfit"] == ["watch"]
    office.send("case.updated", {"watch": ["DNA"]}, case="misfit")
    assert office.get("/v1/cases/misfit").json["unfit"] == []
    assert office.assessment("misfit")["status"] == "ok"


def test_what_an_upgrade_flags_can_be_settled(upgraded):
    office = upgraded.client(principal="office")
    office.send("case.updated", {"model": "new", "rename": {"Lab": "DNA"}}, case="order")
    rows = "REF RESTORED,R-1,E1,true,2026-12-01\nref  misordered,R-1,E1,false,2026-12-20"
    office.call("POST", "/v1/imports?restore=true", f"case,report,test,result,date\n{rows}", 200)
    for name, posterior in (("order", 0.1), ("restored", 10 / 11), ("misordered", 0.9 / 1.89)):
        found = office.assessment(name)
        assert (p_true(found), found["attention"]) == (pytest.approx(posterior), [])
    assert office.get("/v1/cases/order").json["tests"][1]["status"] == "ordered"


@pytest.mark.parametrize("name", [*NOW, "rival"])
def test_verify_tells_a_corrected_rule_and_other_advice_from_a_wrong_number(name, outcome):
    bundle = json.loads(json.dumps(BUNDLES[name]))
    assert outcome(bundle) == NOW.get(name, (ADVICE_CHANGED,))[-1]
    posterior = next(iter(bundle["assessment"]["posteriors"].values()))
    posterior[next(iter(posterior))] *= 1.0001
    assert outcome(bundle) == FAILED


def test_a_wrong_score_in_an_old_bundle_fails(outcome):
    bundle = json.loads(json.dumps(BUNDLES["sound"]))
    bundle["assessment"]["ranking"][0]["score"] *= 2
    assert outcome(bundle) == FAILED


def test_pgmpy_checks_an_old_bundle_under_the_rules_that_made_it():
    checks = {
        check.name: check.outcome
        for check in verify(msgspec.convert(BUNDLES["witness"], Bundle), None)
    }
    assert (checks["assessment"], checks["pgmpy"]) == (RULE_CHANGED, OK)
