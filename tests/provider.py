"""An OpenID Connect provider on loopback. It checks what a real one would."""

import hashlib
import html
import json
import secrets
import time
from base64 import b64decode, urlsafe_b64encode
from dataclasses import replace
from urllib.parse import parse_qsl, unquote_plus, urlencode, urlsplit

import jwt
import pytest
import trustme
from cryptography.hazmat.primitives.asymmetric import ec

from tests.receivers import Receiver
from weighbridge.configuration import Oidc

KEY = ec.generate_private_key(ec.SECP256R1())
ROLES = {"Detectives": "analyst", "Staff": "viewer", "Lab": "reporter"}
CLIENT_ID, CLIENT_SECRET = "console", "s3: cr+t"


class Provider(Receiver):
    """`next_claims` overrides what the ID token of the next sign-in says."""

    def __init__(self, directory):
        authority, self.ca_file = trustme.CA(), directory / "ca.pem"
        authority.cert_pem.write_to_path(self.ca_file)
        super().__init__(authority.issue_cert("127.0.0.1"))
        self.issuer = f"https://127.0.0.1:{self.port}"
        self.respond, self.next_claims, self._codes = self._respond, {}, {}
        client = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
        self.oidc = Oidc(self.issuer, "weighbridge", ROLES, "realm.groups", None, "force", **client)

    @property
    def environment(self):
        oidc = {**vars(self.oidc), "roles": ",".join(map("=".join, ROLES.items()))}
        named = {f"WEIGHBRIDGE_OIDC_{name.upper()}": value for name, value in oidc.items() if value}
        return {**named, "WEIGHBRIDGE_CA_FILE": str(self.ca_file)}

    def token(self, groups=("Staff",), key=KEY, algorithm="ES256", **changes):
        claims = {"iss": self.issuer, "aud": "weighbridge", "sub": "u1", "force": "north"}
        claims |= {"iat": time.time(), "exp": time.time() + 60, "realm": {"groups": groups}}
        claims = {name: value for name, value in (claims | changes).items() if value is not None}
        return jwt.encode(claims, key, algorithm, {"kid": "one"})

    def approve(self, url):
        """Where a user who was sent to `url` is sent back to."""
        asked, code = dict(parse_qsl(urlsplit(url).query)), secrets.token_hex(8)
        fixed = ("tenant", "client_id", "response_type", "scope", "code_challenge_method")
        assert [asked[name] for name in fixed] == ["t", CLIENT_ID, "code", "openid profile", "S256"]
        self._codes[code] = asked
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def _respond(self, request):
        path = urlsplit(request.path).path
        if path == "/authorize":
            page = f'<a href="{html.escape(self.approve(request.path))}">Approve</a>'
            return request.answer(200, {"Content-Type": "text/html"}, page.encode())
        public = jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "one"}
        pages = {
            "/.well-known/openid-configuration": {
                "issuer": self.issuer,
                "jwks_uri": f"{self.issuer}/keys",
                "authorization_endpoint": f"{self.issuer}/authorize?tenant=t",
                "token_endpoint": f"{self.issuer}/token",
            },
            "/keys": {"keys": [public]},
        }
        found = self._redeem(*self.requests[-1]) if path == "/token" else pages.get(path)
        return request.answer(200 if found else 400, body=json.dumps(found).encode())

    def _redeem(self, headers, body):
        form = dict(parse_qsl(body.decode()))
        asked = self._codes.pop(form["code"], {})
        challenge = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        basic = b64decode(headers["Authorization"].removeprefix("Basic ")).decode()
        client = [*map(unquote_plus, basic.split(":"))]  # As RFC 6749, section 2.3.1, has it.
        given = (challenge.decode().rstrip("="), form["redirect_uri"], client)
        if given != (
            asked.get("code_challenge"),
            asked.get("redirect_uri"),
            [CLIENT_ID, CLIENT_SECRET],
        ):
            return None
        claims = {"aud": CLIENT_ID, "nonce": asked["nonce"], **self.next_claims}
        return {"id_token": self.token(**claims), "token_type": "Bearer", "access_token": "unused"}


@pytest.fixture
def provider(tmp_path):
    with Provider(tmp_path) as server:
        yield server


@pytest.fixture
def settings(settings, provider):
    """A module that takes these two fixtures gets a service that trusts the provider."""
    return replace(settings, oidc=provider.oidc, ca_file=provider.ca_file)
