import time

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests import provider as identity
from tests.service import Client
from weighbridge.storage import outbox

provider, settings = identity.provider, identity.settings


@pytest.fixture
def holder(service, provider):
    return lambda *groups, **changes: Client(
        service.app, {"key": provider.token(*groups, **changes)}
    )


def test_a_token_is_mapped_to_its_agency_role_and_principal(admin, holder, provider):
    holder(["Staff", "Detectives", "Other"]).record("E1", "true")
    assert admin.events()[-1]["sender"] == "oidc:u1"
    holder().record("E1", "true", expect=403)
    holder(["admin"]).get("/v1/cases", 403)
    holder(force="south").get("/v1/cases/c1", 404)
    holder(force=["north", "south"]).get("/v1/cases/c1", 403)
    assert len(provider.requests) == 2


@pytest.mark.parametrize(
    "fault",
    [
        {"exp": 1},
        {"exp": None},
        {"nbf": 2**40},
        {"sub": None},
        {"aud": "another service"},
        {"iss": "https://another.example"},
        {"key": ec.generate_private_key(ec.SECP256R1())},
        {"key": "a shared secret that is long enough to use", "algorithm": "HS256"},
        {"key": None, "algorithm": "none"},
    ],
    ids=lambda fault: " ".join(fault),
)
def test_a_token_that_is_not_valid_here_is_refused(holder, fault):
    holder().get("/v1/cases")
    holder(**fault).get("/v1/cases", 401)


def test_while_the_provider_is_down_tokens_get_503_and_keys_still_work(admin, holder, provider):
    working, provider.respond = provider.respond, 500
    holder().get("/v1/cases", 503)
    admin.get("/v1/cases")
    provider.respond = working
    holder().get("/v1/cases")


def test_a_key_cannot_be_made_for_a_principal_of_the_provider(admin):
    admin.call("POST", "/v1/keys", {"role": "viewer", "principal": "oidc:u1"}, 422)


def test_a_token_holders_webhooks_follow_their_newest_token(admin, holder, service, monkeypatch):
    older = holder(iat=time.time() - 10)
    older.subscribe("http://127.0.0.1:9/", types=["assessment.updated"])

    def may_read():
        admin.update(title="T")
        return outbox.claim(service.database, [], 9)[0].may_read

    assert may_read()
    with monkeypatch.context() as patch:
        patch.setattr("weighbridge.storage.visibility.TOKEN_GRACE", -3600)
        assert not may_read()
    holder([]).get("/v1/cases", 403)
    holder(iat=time.time() - 5).get("/v1/cases")
    assert not may_read()


def test_a_name_from_the_provider_is_kept_and_is_withheld_with_who_did_the_work(admin, holder):
    holder(["Detectives"], name="Duty Inspector").record("E1", "true")
    assert holder().get("/v1/me").json["name"] == "Duty Inspector"
    found = [{"principal": "oidc:u1", "name": "Duty Inspector"}]
    for query in ("q=inspec", "principal=oidc:u1&principal=nobody"):
        assert admin.get(f"/v1/people?{query}").json["items"] == found
    assert "Duty Inspector" in admin.get("/v1/cases/c1/report").text
    for path in ("report?withhold=performed_by", "bundle", "events"):
        assert "Duty Inspector" not in admin.get(f"/v1/cases/c1/{path}").text
