import threading

import pytest

from services.vocabulary import ROLES
from tests.service import Client
from tests.support import example

READERS = {"viewer", "analyst", "modeller", "admin"}
FINDING = {"id": "a", "type": "finding.recorded", "data": {"node": "E1", "state": "true"}}
WRITES = {
    "cases.open_case": ({"id": "c2", "model": "m"}, READERS - {"viewer"}),
    "cases.post_event": (FINDING, set(ROLES) - {"viewer"}),
    "assessments.ask_what_if": ({}, READERS),
    "models.put_model": (example("two-tests"), {"modeller", "admin"}),
    "models.get_upload": (None, {"modeller", "admin"}),
    "keys.create_key": ({"role": "viewer"}, {"admin"}),
    "keys.list_keys": (None, {"admin"}),
    "keys.revoke_key": (None, {"admin"}),
}


@pytest.fixture
def routes(admin, service):
    """Every `/v1` route, with a real resource of the agency `north` in each placeholder."""
    service.paused, now = True, {"Prefer": "wait=0"}
    tokens = {
        "models": admin.call("PUT", "/v1/models/m", example("two-tests"), 202, now).location,
        "assessments": admin.call("POST", "/v1/cases/c1/what-if", {}, 202, now).location,
    }
    service.paused = False
    service.work()
    values = {
        "case": "c1",
        "name": "m",
        "version": 1,
        "revision": 1,
        "key_id": service.client().key["id"],
    }
    found = []
    for rule in service.app.url_map.iter_rules():
        if rule.rule.startswith("/v1"):
            values["token"] = tokens.get(rule.endpoint.split(".")[0], "").rpartition("/")[2]
            [method] = rule.methods - {"HEAD"}
            body, roles = (None, READERS) if method == "GET" else WRITES[rule.endpoint]
            roles = WRITES.get(rule.endpoint, (body, roles))[1]
            path = rule.build({name: values[name] for name in rule.arguments})[1]
            found.append((rule, method, path, body, roles))
    assert len(found) > 15
    return found


def test_every_route_needs_a_key(routes, service):
    for _, method, path, body, _ in routes:
        response = Client(service.app, {"key": "wb_wrong"}).call(method, path, body, 401)
        assert response.headers["WWW-Authenticate"] == "Bearer"
        assert service.app.test_client().open(path, method=method).status_code == 401


@pytest.mark.parametrize("role", ROLES)
def test_every_route_admits_exactly_its_roles(routes, service, role):
    client = service.client(role)
    for _, method, path, body, roles in routes:
        status = client.call(method, path, body).status_code
        assert status < 300 if role in roles else status == 403, (method, path, status)


def test_no_route_shows_or_changes_what_another_agency_has(routes, service):
    outsider = service.client(agency="south")
    for rule, method, path, body, _ in routes:
        if rule.arguments and method != "PUT":
            outsider.call(method, path, body, 404)
    assert outsider.get("/v1/cases").json["items"] == outsider.get("/v1/models").json["items"] == []
    assert [key["id"] for key in outsider.get("/v1/keys").json["items"]] == [outsider.key["id"]]
    assert "'m'?" not in outsider.open(expect=422, model="mm")["detail"]


def test_two_agencies_may_use_the_same_names(admin, service):
    other = service.client(agency="south")
    other.put_model("telling-pair")
    other.open()
    assert (len(admin.assessment()["ranking"]), len(other.assessment()["ranking"])) == (2, 3)


def test_a_reporter_cannot_change_the_case_or_withdraw_what_others_found(admin, service):
    admin.record("E1", "true", "a")
    reporter = service.client("reporter")
    reporter.update(title="mine", expect=403)
    reporter.retract("a", sender="office", expect=403)
    reporter.record("E1", "false", supersedes={"event": "a", "sender": "office"}, expect=403)
    assert reporter.send("test.updated", {"test": "E2", "status": "done"}).keys() == {
        "version",
        "head",
    }


def test_a_key_works_at_once_and_stops_at_once_even_in_a_long_poll(admin, service):
    viewer = Client(service.app, admin.call("POST", "/v1/keys", {"role": "viewer"}, 201).json)
    viewer.assessment()
    assert viewer.key["key"] not in admin.get("/v1/keys").text

    def revoke_then_record():
        admin.call("DELETE", f"/v1/keys/{viewer.key['id']}", expect=204)
        admin.record("E1", "true")

    later = threading.Timer(0.2, revoke_then_record)
    later.start()
    viewer.get("/v1/cases/c1/assessment?min_version=2", 401, headers={"Prefer": "wait=30"})
    later.join()
