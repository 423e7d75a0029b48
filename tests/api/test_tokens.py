import json
import time
from dataclasses import replace

import jwt
import pytest
import trustme
from cryptography.hazmat.primitives.asymmetric import ec

from services.notifications import outbox
from services.settings import Oidc
from tests.receivers import Receiver
from tests.service import Client

KEY = ec.generate_private_key(ec.SECP256R1())


@pytest.fixture
def provider(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Receiver(authority.issue_cert("127.0.0.1")) as server:
        server.issuer = f"https://127.0.0.1:{server.port}"
        public = jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "one"}
        pages = {
            "/.well-known/openid-configuration": {
                "issuer": server.issuer,
                "jwks_uri": f"{server.issuer}/keys",
            },
            "/keys": {"keys": [public]},
        }
        server.respond = lambda request: request.answer(
            200, body=json.dumps(pages[request.path]).encode()
        )
        yield server


@pytest.fixture
def settings(settings, provider, tmp_path):
    roles = {"Detectives": "analyst", "Staff": "viewer", "Lab": "reporter"}
    oidc = Oidc(provider.issuer, "weighbridge", roles, "realm.groups", agency_claim="force")
    return replace(settings, oidc=oidc, ca_file=tmp_path / "ca.pem")


@pytest.fixture
def holder(service, provider):
    def holder(groups=("Staff",), key=KEY, algorithm="ES256", **changes):
        claims = {"iss": provider.issuer, "aud": "weighbridge", "sub": "u1", "force": "north"}
        claims |= {
            "iat": time.time(),
            "exp": time.time() + 60,
            "realm": {"groups": groups},
            **changes,
        }
        claims = {name: value for name, value in claims.items() if value is not None}
        return Client(service.app, {"key": jwt.encode(claims, key, algorithm, {"kid": "one"})})

    return holder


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
        patch.setattr("services.access.standing.TOKEN_GRACE", -3600)
        assert not may_read()
    holder([]).get("/v1/cases", 403)
    holder(iat=time.time() - 5).get("/v1/cases")
    assert not may_read()
