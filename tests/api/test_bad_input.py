import io
import json

import pytest

EVENTS = "/v1/cases/c1/events"


def event(kind="finding.recorded", **data):
    return {"id": "a", "type": kind, "data": data}


def update(**data):
    return event("case.updated", **data)


@pytest.mark.parametrize(
    ("body", "pointer", "message"),
    [
        (event(node="E11", state="true"), "/data/node", "Did you mean 'E1'"),
        (event(node="E1", state="ture"), "/data/state", "Did you mean 'true'"),
        (event(node="E1"), "/data/state", "`test.updated`"),
        (event(node="E1", state="true", likelihood={}), "/data/likelihood", "not both"),
        (event(node="E1", likelihood={"true": 1}), "/data/likelihood", "none for 'false'"),
        (event(node="E1", likelihood={"true": 0, "false": 0}), "/data/likelihood", "all zero"),
        (
            event(node="E1", likelihood={"true": -1, "false": 1}),
            "/data/likelihood/true",
            "0 or more",
        ),
        (event(node="E1", likelihood={"true": float("nan")}), "/data/likelihood/true", "nan"),
        (event(node="E1", likelihood={"true": 10**400}), "/data/likelihood/true", "too large"),
        (event(node="E1", state="true", notes="x"), "/data/notes", "Did you mean 'note'"),
        (event(node="E1", state="true", note="a\0b"), "/data/note", "NUL"),
        (event(node="E1", state="true", supersedes="a"), "/id", "cannot withdraw itself"),
        (event("finding.record"), "/type", "Did you mean 'finding.recorded'"),
        (event("test.updated", test="H", status="done"), "/data/test", "no test 'H'"),
        (
            event("test.updated", test="E1", status="orderd"),
            "/data/status",
            "Did you mean 'ordered'",
        ),
        (event("test.updated", test="E1"), "/data/status", "Give `status`"),
        (
            event(node="E1", state="true") | {"occurred_at": "2027-01-02T10:00"},
            "/occurred_at",
            "zone",
        ),
        (
            event(node="E1", state="true") | {"occurred_at": "0001-01-01T00:00+05:00"},
            "/occurred_at",
            "zone",
        ),
        (update(), "/data", "at least one"),
        (update(prior={"true": 0.99, "false": 0.001}), "/data/prior", "sums to 0.991"),
        (update(hypothesis="E1", prior={"true": 1, "false": 0}), "/data/prior", "has parents"),
        (update(hypothesis="G"), "/data/hypothesis", "no node 'G'"),
        (update(tests=["E1", "E1"]), "/data/tests/1", "listed twice"),
        (update(watch=["e2"]), "/data/watch", "Did you mean 'E2'"),
        (
            update(thresholds=[{"node": "H", "state": "x", "probability": 1}]),
            "/data/thresholds/0",
            "no state",
        ),
        (update(model="mm"), "/data/model", "Did you mean 'm'"),
        (update(revision=2), "/data/revision", "no revision 2"),
        (update(revision=1.5), "/data/revision", "integer"),
        (update(retract=["a"]), "/data/retract", "only with `model`"),
        ([], "", "Invalid input type"),
        (None, "", "Invalid input type"),
    ],
)
def test_a_bad_event_is_refused_with_its_field_and_nothing_is_stored(
    admin, service, body, pointer, message
):
    before = service.rows()
    response = admin.call("POST", EVENTS, json.dumps(body), 422)
    assert response.content_type == "application/problem+json"
    assert response.json["errors"][0]["pointer"] == f"#{pointer}"
    assert message in response.json["detail"]
    assert service.rows() == before


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("{", 400, "Not valid JSON"),
        (b"\xff", 400, "not UTF-8"),
        ('{"data": {"state": "true", "state": "false"}}', 400, "'state' is given twice"),
        ('{"id": "\\udc00"}', 400, "surrogate"),
        ("[" * 100_000, 400, "32 levels"),
        (" " * (2**20 + 1), 413, "1 MB"),
    ],
    ids=range(6),
)
def test_a_body_that_cannot_be_read_is_refused(admin, body, status, message):
    assert message in admin.call("POST", EVENTS, body, status).json["detail"]


def test_a_chunked_body_past_the_limit_is_refused_not_cut_short(admin):
    content = json.dumps(event(node="E1", state="true")).encode() + b" " * 2**20
    stream = {"wsgi.input": io.BytesIO(content), "wsgi.input_terminated": True}
    admin.call(
        "POST", EVENTS, None, 413, {"Transfer-Encoding": "chunked"}, environ_overrides=stream
    )


@pytest.mark.parametrize("case", ["12345/27", "..", "", "a b", "c\n", "x" * 129])
def test_a_case_id_must_be_safe_in_a_url(admin, case):
    assert admin.open(case, 422)["errors"][0]["pointer"] == "#/id"


@pytest.mark.parametrize(
    "path",
    [
        "/v1/cases/c1/assessment?version=1",
        "/v1/cases/c1/assessment?min_version=99999999999999999999",
        "/v1/cases?limit=0",
        "/v1/cases?q=%00",
    ],
)
def test_a_bad_query_names_its_parameter(admin, path):
    assert admin.get(path, 422).json["errors"][0]["parameter"] in path


def test_every_error_is_a_problem_document(admin):
    for method, path, status in (("GET", "/v1/nothing", 404), ("DELETE", "/v1/cases/c1", 405)):
        response = admin.call(method, path, expect=status)
        assert (response.content_type, response.json["status"]) == (
            "application/problem+json",
            status,
        )


def test_a_state_that_differs_only_in_case_must_be_given_exactly(admin):
    genotype = {"id": "G", "states": ["Aa", "aa"], "table": [[0.5, 0.5]]}
    admin.put_model({"hypothesis": "G", "nodes": [genotype]})
    admin.update(revision=2)
    assert "any of 'Aa', 'aa'" in admin.record("G", "AA", expect=422)["detail"]
    admin.record("G", "aa")
    assert admin.assessment()["posteriors"]["G"] == {"Aa": 0, "aa": 1}


def test_a_repeated_parameter_is_never_half_read(admin):
    problem = admin.get("/v1/cases?status=open&status=closed", 422).json
    assert problem["errors"][0]["parameter"] == "status"
    admin.record("E1", "true")
    found = admin.get("/v1/changes?types=advice.changed&types=assessment.updated").json
    assert {each["type"] for each in found["items"]} == {"advice.changed", "assessment.updated"}
