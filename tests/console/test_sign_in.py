import time
from dataclasses import replace

import pytest
from sqlalchemy import select, update

from tests.signed_in import SignedIn
from weighbridge.storage.tables import sign_ins


@pytest.fixture
def store(each_store):
    return each_store


@pytest.fixture
def browser(admin, service):
    return SignedIn(service.app, service.client("analyst", principal="desk").key)


def test_a_key_becomes_a_cookie_that_scripts_and_other_sites_cannot_use(browser, admin, service):
    name, _, attributes = browser.welcome.headers["Set-Cookie"].partition("=")
    secret, *attributes = attributes.split("; ")
    assert (name, set(attributes)) == ("weighbridge", {"HttpOnly", "Path=/", "SameSite=Strict"})
    with service.database.read() as connection:
        assert secret not in str(connection.execute(select(sign_ins)).one())

    browser.record("E1", "true")
    event = admin.events()[-1]
    assert (event["principal"], event["key_id"]) == ("desk", browser.key["id"])
    assert admin.get("/v1/me").json["csrf_token"] is None
    browser.get("/v1/cases", 401, headers={"Authorization": "Bearer wb_wrong"})
    browser.call("POST", "/console/sign-in", expect=401)


def test_behind_https_the_cookie_is_secure_and_bound_to_the_host(service, settings):
    public = replace(settings, public_url="https://cases.example")
    service.app.extensions["runtime"] = replace(service.runtime, configuration=public)
    cookie = SignedIn(service.app, service.client().key).welcome.headers["Set-Cookie"]
    assert cookie.startswith("__Host-weighbridge=")
    assert "; Secure" in cookie


@pytest.mark.parametrize("ending", ["sign-out", "revocation"])
def test_ending_a_sign_in_ends_its_cookie_and_its_stream(browser, admin, service, ending):
    copy = service.app.test_client()
    copy.set_cookie("weighbridge", browser.browser.get_cookie("weighbridge").value)
    browser.call("POST", "/console/sign-out", expect=403, headers={"X-CSRF-Token": ""})
    with copy.get("/v1/cases/c1/stream") as stream:
        events = iter(stream.response)
        assert b"assessment.updated" in next(events) + next(events)
    with copy.get("/v1/cases/c1/stream") as stream:
        if ending == "sign-out":
            browser.call("POST", "/console/sign-out", expect=204)
        else:
            admin.call("DELETE", f"/v1/keys/{browser.key['id']}", expect=204)
        assert b"assessment" not in b"".join(stream.response)
    assert copy.get("/v1/cases").status_code == 401


def test_signing_in_again_keeps_ones_own_sign_in_and_ends_anothers(browser, admin, service):
    for key, is_kept in ((browser.key, True), (admin.key, False)):
        browser.call(
            "POST", "/console/sign-in", None, 204, {"Authorization": f"Bearer {key['key']}"}
        )
        me = browser.get("/v1/me").json
        assert (me["key_id"], me["csrf_token"] == browser.csrf_token) == (key["id"], is_kept)
        assert service.rows()["sign_ins"] == 1


def test_an_expired_sign_in_is_refused_and_then_deleted(browser, service):
    with service.database.write() as connection:
        connection.execute(update(sign_ins).values(expires_at=time.time()))
    browser.get("/v1/me", 401)
    SignedIn(service.app, browser.key)
    assert service.rows()["sign_ins"] == 1


@pytest.mark.parametrize("each_store", ["sqlite"], indirect=True)
def test_pages_allow_no_inline_or_foreign_code(browser):
    policy = browser.get("/").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy
    report = browser.get("/v1/cases/c1/report")
    assert "script-src 'none'" in report.headers["Content-Security-Policy"]
