import time

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests import provider as identity
from tests.service import Client

provider, settings = identity.provider, identity.settings


@pytest.fixture
def browser(service):
    return service.app.test_client()


def approved(browser, provider):
    return provider.approve(browser.get("/console/oidc/start").location)


def test_the_code_flow_signs_in_until_a_newer_token_changes_the_role(browser, provider, service):
    callback = approved(browser, provider)
    assert browser.get(callback).location == "/"
    me = browser.get("/v1/me").json
    assert (me["agency"], me["principal"], me["role"]) == ("north", "oidc:u1", "viewer")
    assert browser.get(callback).status_code == 403

    Client(service.app, {"key": provider.token(["Lab"], iat=time.time() + 1)}).get("/v1/me")
    assert browser.get("/v1/me").status_code == 401


@pytest.mark.parametrize(
    "fault",
    [
        {"nonce": "another sign-in's"},
        {"nonce": None},
        {"aud": "weighbridge"},
        {"azp": "another client"},
        {"exp": 1},
        {"groups": ["Canteen"]},
        {"key": ec.generate_private_key(ec.SECP256R1())},
    ],
    ids=lambda fault: " ".join(fault),
)
def test_an_id_token_that_is_not_for_this_sign_in_is_refused(browser, provider, service, fault):
    provider.next_claims = fault
    refusal = browser.get(approved(browser, provider))
    assert (refusal.status_code, refusal.mimetype) == (403, "text/html")
    assert service.rows()["sign_ins"] == 0


def test_a_code_works_only_in_the_browser_that_asked_for_it(browser, provider, service):
    theirs = approved(service.app.test_client(), provider)
    assert "not begun in this browser" in browser.get(theirs).text
    own_state = approved(browser, provider).rpartition("&")[2]
    assert "not begun in this browser" in browser.get(theirs).text
    with_own_state = f"{theirs.rpartition('&')[0]}&{own_state}"
    assert "refused the sign-in" in browser.get(with_own_state).text
    assert service.rows()["sign_ins"] == 0


def test_a_refusal_or_an_outage_at_the_provider_is_explained(browser, provider):
    callback = approved(browser, provider)
    page = browser.get(callback.replace("code=", "error=<b>denied&was=")).text
    assert "&lt;b&gt;denied" in page
    provider.respond = 500
    outage = browser.get(callback)
    assert (outage.status_code, "sign in with a key" in outage.text) == (503, True)
