import threading
from itertools import islice

import pytest

from tests.service import Client
from tests.signed_in import SignedIn
from tests.support import example
from weighbridge.vocabulary import ROLES

READERS = {"viewer", "analyst", "modeller", "admin"}
SENDERS, MODELLERS = set(ROLES) - {"viewer"}, {"modeller", "admin"}
FINDING = {"id": "a", "type": "finding.recorded", "data": {"node": "E1", "state": "true"}}
RESULTS = "case,report,test,result\nc1,R-1,E1,true"
MAPPING = {"tests": [{"code": "DNA", "node": "E1"}]}
HOOK = {"url": "http://127.0.0.1:9/", "case": "c1"}
# Each route's body and roles. A new route that is not a plain read must be added here.
ROUTES = {
    "open_case": ({"id": "c2", "model": "m"}, READERS - {"viewer"}),
    "post_event": (FINDING, SENDERS),
    "post_cloud_events": (
        FINDING | {"specversion": "1.0", "source": "s", "subject": "c1"},
        SENDERS,
    ),
    "import_results": (RESULTS, SENDERS),
    "get_import": (None, SENDERS),
    "ask_what_if": ({}, READERS),
    "subscribe": (HOOK, READERS),
    "change_subscription": ({"payload": "ids"}, READERS),
    "replay_range": ({"since": "2000-01-01T00:00:00Z"}, READERS),
    **dict.fromkeys(("unsubscribe", "rotate_secret", "ping", "replay_delivery"), (None, READERS)),
    "put_model": (example("two-tests"), MODELLERS),
    "edit_model": ({"base_revision": 1, "changes": {"description": "Edited"}}, MODELLERS),
    "merge_models": ({"modules": [{"model": "m", "revision": 1}]}, MODELLERS),
    "derive_framework": ({}, READERS),
    "compare_models": ({"framework": "f"}, READERS),
    **dict.fromkeys(("plan_sequence", "plan_tree", "plan_batch", "explain"), ({}, READERS)),
    **dict.fromkeys(("ask_beliefs", "ask_audit"), ({}, READERS)),
    "get_worksheet": (None, SENDERS),
    "get_caller": (None, set(ROLES)),
    "triage": ({"capacity": 5}, READERS),
    "cancel_job": (None, READERS),
    "get_upload": (None, MODELLERS),
    "put_mapping": (MAPPING, MODELLERS),
    "delete_mapping": (None, MODELLERS),
    "create_key": ({"role": "viewer"}, {"admin"}),
    "list_keys": (None, {"admin"}),
    "revoke_key": (None, {"admin"}),
    **dict.fromkeys(("place_hold", "erase_case"), ({"reason": "An order"}, {"admin"})),
    "set_retention": ({"closed_days": 1}, {"admin"}),
    **dict.fromkeys(
        ("list_holds", "release_hold", "list_erasures", "get_retention", "list_reads"),
        (None, {"admin"}),
    ),
}


@pytest.fixture
def routes(admin, service):
    """Every `/v1` route, with something that the principal `office` owns in each placeholder."""
    service.paused, now = True, {"Prefer": "wait=0"}
    tokens = {
        "models": admin.call("PUT", "/v1/models/m", example("two-tests"), 202, now).location,
        "imports": admin.call("POST", "/v1/imports?dry_run=true", RESULTS, 202, now).location,
        "questions": admin.call("POST", "/v1/cases/c1/what-if", {}, 202, now).location,
    }
    service.paused = False
    service.work()
    admin.put_model(admin.call("POST", "/v1/models/m/derivation", {}, 200).json, "f")
    admin.update(model="f")
    admin.call("PUT", "/v1/mappings/lab", MAPPING, 201)
    subscription = admin.subscribe(**HOOK)["id"]
    admin.update(title="Something to deliver")
    values = {
        **{"case": "c1", "name": "m", "mapping": "lab", "version": 1, "revision": 1},
        **{"subscription": subscription, "delivery": admin.changes()[-1]["id"]},
        "hold": admin.call("POST", "/v1/cases/c1/holds", {"reason": "Appeal"}, 201).json["id"],
        "key_id": service.client().key["id"],
    }
    found = []
    for rule in service.app.url_map.iter_rules():
        if rule.rule.startswith("/v1"):
            resource, name = rule.endpoint.split(".")
            values["token"] = tokens.get(resource, "").rpartition("/")[2]
            [method] = rule.methods - {"HEAD"}
            body, roles = ROUTES.get(name, (None, READERS)) if method == "GET" else ROUTES[name]
            path = rule.build({name: values[name] for name in rule.arguments})[1]
            path += "?format=yaml" * (name == "export_model")
            found.append((rule, method, path, body, roles))
    assert len(found) > 35
    # The hold keeps the erasure from taking the case.
    last = {"place_hold": 2, "erase_case": 3}
    return sorted(found, key=lambda r: last.get(r[0].endpoint.split(".")[1], r[1] == "DELETE"))


def test_every_route_needs_a_key(routes, service):
    for _, method, path, body, _ in routes:
        response = Client(service.app, {"key": "wb_wrong"}).call(method, path, body, 401)
        assert response.headers["WWW-Authenticate"] == "Bearer"
        assert service.app.test_client().open(path, method=method).status_code == 401


@pytest.mark.parametrize(
    ("role", "by"),
    [*((role, Client) for role in ROLES), ("reporter", SignedIn), ("admin", SignedIn)],
)
def test_every_route_admits_exactly_its_roles(routes, service, role, by):
    client = by(service.app, service.client(role, principal="office").key)
    for _, method, path, body, roles in routes:
        with client.call(method, path, body) as response:
            status = response.status_code
        is_done = status == 409 if path.endswith("/erasure") else status < 300
        assert is_done if role in roles else status == 403, (method, path, status)


def test_no_route_changes_anything_for_a_cookie_without_its_csrf_token(routes, admin, service):
    browser, other = SignedIn(service.app, admin.key), SignedIn(service.app, admin.key)
    before = service.rows()
    for _, method, path, body, _ in routes:
        browser.call(method, path, body, 403, {"Sec-Fetch-Site": "same-site"})
        for token in ("", "\xe9", other.csrf_token) if method != "GET" else ():
            browser.call(method, path, body, 403, {"X-CSRF-Token": token})
    assert service.rows() == before


def test_every_route_that_shows_a_case_logs_who_read_which_version(routes, admin, service):
    # These give nothing of a case's findings or figures.
    exempt = {"get_version", "list_holds", "open_case", "subscribe", "cancel_job", "list_reads"}
    admin.record("E1", "true")
    checked = 0
    for rule, method, path, body, roles in routes:
        if rule.endpoint.split(".")[1] in exempt or "viewer" not in roles or "subscr" in path:
            continue
        reader = service.client("viewer", principal="office")
        with reader.call(method, path, body) as response:
            is_stream = response.mimetype == "text/event-stream"
            shown = str([*islice(response.response, 2)]) if is_stream else response.text
        if "case" in rule.arguments or '"c1"' in shown:
            [entry, *_] = admin.get("/v1/reads?case=c1&principal=office").json["items"]
            assert entry["key_id"] == reader.key["id"], path
            assert (entry["version"] is None) == path.endswith("triage"), path
            checked += 1
    assert checked > 18


def check_that_c1_is_out_of_reach(client, routes):
    for rule, method, path, body, _ in routes:
        if (
            "case" in rule.arguments
            or "c1" in str(body)
            or "subscription" in rule.arguments
            or "jobs" in path
        ):
            client.call(method, path, body, 422 if body is RESULTS else 404)
        elif method == "GET":
            assert '"c1"' not in client.get(path, None).text, path


def test_no_route_shows_or_changes_what_another_agency_has(routes, service):
    service.client(principal="clerk")
    outsider, before = service.client(agency="south", principal="office"), service.rows()
    check_that_c1_is_out_of_reach(outsider, routes)
    for rule, method, path, body, _ in routes:
        if rule.arguments and method != "PUT" and "merge" not in path:
            outsider.call(method, path, body, 404)
        elif method == "GET" and path not in ("/v1/keys", "/v1/me", "/v1/people"):
            assert not any(outsider.get(path).json.get(f) for f in ("items", "cases_due", "set_by"))
    assert [key["id"] for key in outsider.get("/v1/keys").json["items"]] == [outsider.key["id"]]
    assert outsider.get("/v1/people").json["items"] == [{"principal": "office", "name": None}]
    assert "'m'?" not in outsider.open(expect=422, model="mm")["detail"]
    outsider.call("POST", "/v1/models/m/merge", ROUTES["merge_models"][0], 422)
    assert service.rows() == before | {"uploads": before["uploads"] + 2}


def test_no_route_shows_a_restricted_case_to_anyone_else_even_an_admin(routes, admin, service):
    other = service.client(principal="other")
    assert '"c1"' in other.get("/v1/changes").text
    assert "must include you" in admin.update(restricted_to=["other"], expect=422)["detail"]
    admin.update(restricted_to=["office"])
    check_that_c1_is_out_of_reach(other, routes)
    other.open(expect=409)
    assert admin.get("/v1/cases").json["items"][0]["id"] == "c1"

    admin.update(restricted_to=["office", "other"])
    other.assessment()
    admin.update(restricted_to=None)
    service.client("viewer").assessment()


def test_a_case_can_be_restricted_from_the_start(admin, service):
    viewer = service.client("viewer")
    hook = viewer.subscribe("http://127.0.0.1:9/")["id"]
    admin.open("c2", restricted_to=["office"])
    assert [change["subject"] for change in viewer.changes()] == ["c1"]
    assert admin.get(f"/v1/subscriptions/{hook}/deliveries").json["items"] == []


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
