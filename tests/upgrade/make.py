"""How `cases.db` and `bundles.json` were made: cases that version 0.1.0 got wrong.

Run this file with a checkout of 0.1.0 first on PYTHONPATH.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import yaml

from tests.service import Service
from tests.support import child, example, network
from weighbridge import __version__
from weighbridge.configuration import Configuration
from weighbridge.storage.backup import upgrade
from weighbridge.storage.database import Database, database_url

HERE = Path(__file__).parent
TRUSTED = {"true_positive": 0.8, "false_positive": 0.05}
RARE = {"true": 0.2, "false": 0.8}


def fill(office, lab):
    def case(name, *events, model="m"):
        office.open(name, model=model, reference=f"Ref {name}")
        for client, kind, data, *rest in events:
            event_id, when = (*rest, None, None)[:2]
            client.send(kind, data, event_id, case=name, occurred_at=when)

    def imported(name, result, date="2026-12-01", note="", query=""):
        content = f"case,report,test,result,date,note\n{name},R-1,E1,{result},{date},{note}"
        return office.call("POST", f"/v1/imports?{query}", content, 200).json["rows"][0]["event"]

    office.put_model(example("two-tests"))
    office.put_model(yaml.safe_load((HERE.parent / "inputs/new-rival.yaml").read_text()), "rivals")
    for name, seen, test in (("old", "Seen", "Lab"), ("new", "Sighting", "DNA")):
        nodes = (child(seen, 0.99, 0.01), child(test, 0.9, 0.1))
        office.put_model(network(*nodes, prior=0.1, sources=[{"id": "w", **TRUSTED}]), name)

    found, record, update = {"node": "E1", "state": "true"}, "finding.recorded", "case.updated"
    noted = [
        (lab, record, found, "rep-1"),
        (office, record, {**found, "supersedes": {"event": "rep-1", "sender": "lab"}}),
        (lab, "finding.retracted", {"event": "rep-1"}),
    ]
    case("sound", (lab, record, found))
    case("noted", *noted)
    case("closed", *noted, (office, update, {"status": "closed"}))
    weights = {"node": "E1", "likelihood": {"true": 3, "false": 1}}
    case("runs", *((lab, record, {**weights, "run": run}) for run in ("Run 1", "run 1")))
    report = {"indicator": "Seen", "state": "true"}
    case(
        "sources",
        (office, "source.updated", {"source": "W", **TRUSTED}),
        *((lab, "source.reported", {"source": source, **report}) for source in "wW"),
        model="old",
    )
    case("exhibits", *((lab, record, {**found, "exhibit": each}) for each in ("Jacket", "Seat")))
    for name, note, query in (("revived", "Resent", ""), ("restored", "", "restore=true")):
        case(name)
        office.send("finding.retracted", {"event": imported(name, "true")}, case=name)
        imported(name, "true", note=note, query=query)
    case("misordered")
    imported("misordered", "false", "2026-12-20")
    imported("misordered", "true")
    useless = {"true_positive": 0.5, "false_positive": 0.5}
    case(
        "witness",
        (office, "source.reported", {"source": "w", **report}, "w"),
        (office, "source.updated", {"source": "w", "indicator": "Seen", **useless}),
        (office, update, {"model": "new", "map": [{"event": "w", "node": "Sighting"}]}),
        model="old",
    )
    ordered = (office, "test.updated", {"test": "Lab", "status": "ordered"})
    case("order", ordered, (office, update, {"model": "new"}), model="old")
    mistyped = {"restricted_to": ["office", "viewer"], "prior": RARE, "model": "m", "title": "Old"}
    case(
        "future",
        (office, update, mistyped, "typo", "2072-01-02T09:30:00Z"),
        (office, update, {"restricted_to": ["office"], "prior": None, "title": "New"}),
        (office, update, {"model": "old"}),
        (office, record, found),
    )
    case(
        "misfit",
        (office, update, {"watch": None}, "typo", "2072-01-02T09:30:00Z"),
        (office, update, {"watch": ["Lab"]}),
        (office, update, {"model": "new"}),
        model="old",
    )
    results = {"glass-A": "true", "glass-B": "false", "cctv-tall": "true"}
    events = ((lab, record, {"node": name, "state": state}) for name, state in results.items())
    case("rival", *events, model="rivals")


if __name__ == "__main__":
    assert __version__ == "0.1.0"
    with tempfile.TemporaryDirectory() as scratch:
        settings = Configuration(Path(scratch))
        upgrade(database := Database(database_url(settings)))
        service = Service(database, settings)
        office = service.client(principal="office")
        fill(office, service.client("reporter", principal="lab"))
        bundles = {
            case["id"]: office.get(f"/v1/cases/{case['id']}/bundle?withhold=note,exhibit").json
            for case in office.get("/v1/cases").json["items"]
        }
        with closing(sqlite3.connect(Path(scratch) / "weighbridge.db")) as stored:
            stored.execute("VACUUM INTO ?", [str(HERE / "cases.db")])
    (HERE / "bundles.json").write_text(json.dumps(bundles))
