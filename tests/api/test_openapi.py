import re

import jsonschema
from openapi_spec_validator import validate


def test_the_document_is_valid_and_describes_what_is_served(admin, service):
    admin.update(thresholds=[{"node": "H", "state": "true", "probability": 0.9}], title="T")
    admin.record("E1", {"true": 1, "false": 0}, "a", note="n", supersedes={"event": "x"})
    admin.record("E1", "false")
    document = service.app.test_client().get("/openapi.json").json
    validate(document)

    values = {"case": "c1", "name": "m", "version": 3, "revision": 1}
    paths = [
        path for path, item in document["paths"].items() if "get" in item and "{token}" not in path
    ]
    checked = 0
    for path in paths:
        answer = document["paths"][path]["get"]["responses"]["200"]
        if "content" in answer:
            schema = answer["content"]["application/json"]["schema"]
            jsonschema.validate(admin.get(path.format(**values)).json, {**document, **schema})
            checked += 1
    assert checked >= 10


def test_the_docs_page_and_the_probes_need_no_key_and_nothing_from_elsewhere(service):
    client = service.app.test_client()
    page = client.get("/", follow_redirects=True).text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(assets) > 3
    assert '"validatorUrl": null' in page
    for path in (*assets, "/healthz", "/readyz"):
        with client.get(path) as response:
            assert (path[:2] != "//", path[0], response.status_code) == (True, "/", 200)
