import json
import os
import re
import subprocess
import sys
import threading
from importlib import import_module

import jsonschema
import pytest
from openapi_spec_validator import validate
from werkzeug.serving import make_server

from tests.service import served
from weighbridge.vocabulary import CHANGE_TYPES


def test_the_document_is_valid_and_describes_what_is_served(admin, service):
    admin.update(thresholds=[{"node": "H", "state": "true", "probability": 0.9}], title="T")
    admin.record("E1", {"true": 1, "false": 0}, "a", note="n", supersedes={"event": "x"})
    admin.record("E1", "false")
    document = service.app.test_client().get("/openapi.json").json
    validate(document)

    assert document["webhooks"].keys() == {*CHANGE_TYPES, "ping"}

    for name, path in {
        "Assessment": "/v1/cases/c1/assessment",
        "CaseDetails": "/v1/cases/c1",
        "Feed": "/v1/changes",
        "ListedCasePage": "/v1/cases",
        "Me": "/v1/me",
        "ModelOutline": "/v1/models/m/revisions/1/outline",
        "ModelCheck": "/v1/models/m/revisions/1/check",
    }.items():
        schema = {**document, "$ref": f"#/components/schemas/{name}"}
        jsonschema.validate(admin.get(path).json, schema)


def test_every_route_is_in_the_document_with_its_own_name_and_all_its_parameters(service):
    document = service.app.test_client().get("/openapi.json").json
    operations = [each for path in document["paths"].values() for each in path.values()]
    by_name = {each["operationId"]: each for each in operations}
    rules = (rule for rule in service.app.url_map.iter_rules() if rule.rule.startswith("/v1"))
    assert by_name.keys() >= {rule.endpoint.split(".")[1] for rule in rules}
    assert len(by_name) == len(operations)
    for name, parameters in {
        "get_assessment": {"case", "min_version", "Prefer", "If-None-Match"},
        "export_model": {"name", "format", "revision", "as_network", "Prefer"},
        "get_report": {"case", "version", "withhold", "propositions", "Prefer"},
        "get_changes": {"after", "limit", "types", "Prefer"},
    }.items():
        assert {each["name"] for each in by_name[name]["parameters"]} == parameters


def test_a_generated_client_works_a_case(admin, service, tmp_path, monkeypatch):
    (tmp_path / "openapi.json").write_bytes(service.app.test_client().get("/openapi.json").data)
    (tmp_path / "config.json").write_text(json.dumps({"post_hooks": []}))
    options = ["--path=openapi.json", "--config=config.json", "--meta=none", "--output-path=made"]
    command = [sys.executable, "-m", "openapi_python_client", "generate", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "warning" not in (done.stdout + done.stderr).lower()
    monkeypatch.syspath_prepend(tmp_path)
    models = import_module("made.models")
    with (
        served(service.app) as url,
        import_module("made").AuthenticatedClient(url, admin.key["key"]) as client,
    ):

        def call(name, *path, **more):
            return import_module(f"made.api.{name}").sync(*path, client=client, **more)

        assert (
            call("cases.open_case", body=models.NewCase(id="c2", model="m", budget=3)).version == 1
        )
        data = models.FindingRecorded(node="E1", state="true")
        event = models.NewEvent(id="a", type_=models.NewEventType.FINDING_RECORDED, data=data)
        assert call("events.post_event", "c2", body=event).version == 2
        assessment = call("assessments.get_assessment", "c2", min_version=2)
        assert assessment.posteriors["H"]["true"] == pytest.approx(10 / 11)
        assert call("questions.plan_tree", "c2", body=models.PlanQuery(budget=1)).tree.test == "E2"
        assert [
            each.id
            for each in call("cases.list_cases", status=models.ListCasesStatus.OPEN, limit=1).items
        ] == ["c2"]
        assert call("cases.get_case", "c2").findings[0].node == "E1"
        order = {"id": "b", "type": "test.updated", "data": {"test": "E2", "status": "ordered"}}
        assert call("events.post_event", "c2", body=models.NewEvent.from_dict(order)).version == 3
        assert len(call("cases.list_cases", ids=["c1", "c2", "c3"]).items) == 2
        service.paused = True
        job = admin.get("/v1/cases/c2/report", 202, headers={"Prefer": "wait=0"}).location
        service.work()
        assert b"<h1>" in call("questions.get_job", job.rpartition("/")[2]).payload.read()
        assert call("cases.get_case", "absent").status == 404


def test_schemathesis_finds_no_server_error_and_no_breach_of_the_document(
    admin, service, tmp_path, caplog
):
    """No courier runs here, so none of the URLs that it makes up is ever called."""
    admin.call("PUT", "/v1/mappings/lab", {"tests": [{"code": "DNA", "node": "E1"}]}, 201)
    subscription = admin.subscribe("http://127.0.0.1:9/")["id"]
    admin.record("E1", "true")
    real = {"case": "c1", "name": "m", "version": "1", "revision": "1", "mapping": "lab"}
    real |= {"subscription": subscription, "delivery": admin.changes()[-1]["id"]}
    settings = "[parameters]\n" + "".join(
        f'"path.{name}" = "{value}"\n' for name, value in real.items()
    )
    settings += '"path.key_id" = "absent"\n"header.Prefer" = "wait=0"\n'
    # Deleting these first would leave the other operations nothing to work on.
    settings += '[[operations]]\ninclude-method = "DELETE"\n'
    settings += 'parameters = {"path.subscription" = "absent", "path.mapping" = "absent"}\n'
    settings += '[[operations]]\ninclude-path-regex = "erasure$"\n'
    settings += 'parameters = {"path.case" = "absent"}\n'
    # It puts the real values above over its own bad ones, then expects a refusal all the same.
    settings += '[[operations]]\ninclude-path-regex = "(version|revision)[}]"\n'
    settings += "checks.negative_data_rejection.enabled = false\n"
    if "SCHEMATHESIS_EXAMPLES" not in os.environ:
        # Every boundary of a model file takes as long as all the rest. It is still fuzzed.
        settings += '[[operations]]\ninclude-name = "PUT /v1/models/{name}"\n'
        settings += "phases.coverage.enabled = false\n"
    (tmp_path / "schemathesis.toml").write_text(settings)

    # Its thousands of requests come one at a time, and need neither a thread nor a log line each.
    caplog.set_level("WARNING", "werkzeug")
    server = make_server("127.0.0.1", 0, service.app)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    command = [
        *(
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"http://127.0.0.1:{server.port}/openapi.json",
        ),
        *("--header", f"Authorization: Bearer {admin.key['key']}", "--seed", "1", "--no-shrink"),
        *("--max-examples", os.environ.get("SCHEMATHESIS_EXAMPLES", "5")),
        *("--phases", "coverage,fuzzing", "--suppress-health-check", "all"),
        # A stream never ends; and a body that fits its schema may still name an unknown node.
        *("--exclude-path-regex", "stream$", "--exclude-checks", "positive_data_acceptance"),
    ]
    try:
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    finally:
        server.shutdown()
        server.server_close()
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"(\d+) generated", done.stdout)[1]) > 1000


def test_the_docs_page_and_the_probes_need_no_key_and_nothing_from_elsewhere(service):
    client = service.app.test_client()
    page = client.get("/docs", follow_redirects=True).text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(assets) > 3
    assert '"validatorUrl": null' in page
    for path in (*assets, "/healthz", "/readyz"):
        with client.get(path) as response:
            assert (path[:2] != "//", path[0], response.status_code) == (True, "/", 200)
