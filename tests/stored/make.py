"""`python -m tests.stored.make` keeps a data directory and a bundle made by this version."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from services import __version__
from tests.receivers import Receiver
from tests.stack.running import WAIT, serving
from tests.support import eventually, example

CASES = ("network", "framework", "conflict")


def fill(stack, receiver):
    """Put every kind of event and record in. Return the paths that show them."""

    def call(method, path, body=None, **options):
        response = stack.http.request(method, f"/v1{path}", json=body, headers=WAIT, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def send(case, name, kind, **data):
        stack.assessed(stack.send(case, name, kind, **data))

    hook = call("POST", "/subscriptions", {"url": receiver.url, "description": "Records"})["id"]
    call("PUT", "/models/tests", example("two-tests"))
    call("PUT", "/models/asia", example("asia-framework") | {"sources": [{"id": "tip", **RATES}]})
    call("PUT", "/mappings/lab", {"tests": [{"code": "DNA", "node": "E2"}]})
    for case, model in zip((*CASES, "erased"), ("tests", "asia", "tests", "tests"), strict=True):
        call("POST", "/cases", {"id": case, "model": model, "title": "Ünïcode", "reference": case})

    send("network", "a", "finding.recorded", node="E1", state="false", note="Swab", exhibit="AB/1")
    weights = {"true": 0.9, "false": 1e-3}
    send("network", "b", "finding.recorded", node="E1", likelihood=weights, supersedes="a")
    send("network", "c", "finding.retracted", event="not-yet-here", reason="Mislabelled")
    send("network", "d", "test.updated", test="E2", status="ordered", cost=120)
    call("PUT", "/models/tests", example("two-tests") | {"description": "Illustrative; revised."})
    threshold = {"node": "H", "state": "true", "probability": 0.8}
    send("network", "e", "case.updated", revision=2, map=[{"event": "b", "node": "E1"}])
    send("network", "f", "case.updated", thresholds=[threshold], restricted_to=["demo"])
    call("POST", "/imports?source=lab", content="case,report,test,result\nnetwork,R-1,DNA,true")
    indicator = example("asia-framework")["indicators"][0]["id"]
    send("framework", "a", "source.reported", source="tip", indicator=indicator, state="true")
    send("framework", "b", "source.updated", source="tip", **RATES | {"true_positive": 0.7})
    for state in ("true", "false"):
        send("conflict", state, "finding.recorded", node="E1", state=state)

    call("POST", "/cases/network/holds", {"reason": "Appeal"})
    call("POST", "/cases/erased/erasure", {"reason": "Order 12"})
    call("PUT", "/retention", {"closed_days": 36_500})
    call("DELETE", f"/keys/{call('POST', '/keys', {'role': 'viewer'})['id']}")
    call("GET", "/cases/network/assessment")
    deliveries = f"/subscriptions/{hook}/deliveries"
    eventually(lambda: call("GET", "/erasures")["items"][0]["complete"])
    eventually(lambda: not call("GET", f"{deliveries}?status=pending")["items"])
    parts = ("", "/events", "/assessment", "/assessments", "/assessments/2", "/holds")
    return [
        *("/reads", "/cases", "/changes", "/erasures", "/retention", "/keys", "/mappings/lab"),
        *("/models", "/models/asia/revisions/1", "/models/tests/revisions/1"),
        *("/models/tests/revisions/2", "/subscriptions", deliveries),
        f"{deliveries}/{call('GET', deliveries)['items'][0]['id']}/attempts",
        *(f"/cases/{case}{part}" for case in CASES for part in parts),
    ]


RATES = {"true_positive": 0.8, "false_positive": 0.1}

if __name__ == "__main__":
    target = Path(__file__).parent / __version__
    (target / "data").mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, Receiver() as receiver:
        with serving(Path(scratch), WEIGHBRIDGE_WEBHOOK_ALLOW="127.0.0.1/32") as stack:
            answers = {path: stack.http.get(f"/v1{path}").json() for path in fill(stack, receiver)}
            bundle = stack.http.get("/v1/cases/network/bundle?withhold=note", headers=WAIT)
        with closing(sqlite3.connect(Path(scratch) / "data/weighbridge.db")) as database:
            database.execute("VACUUM INTO ?", [str(target / "data/weighbridge.db")])
    (target / "case.bundle.json").write_bytes(bundle.content)
    (target / "answers.json").write_text(json.dumps({"key": stack.key, "answers": answers}))
