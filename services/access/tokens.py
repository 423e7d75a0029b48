"""Bearer tokens from the force's OpenID Connect provider."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from http.client import HTTPException
from typing import Any
from urllib.request import urlopen

import jwt
from cachetools import LRUCache

from schemas.fields import Name, load
from services.access.keys import TOKEN_PRINCIPAL
from services.access.roles import Caller
from services.errors import ForbiddenError, InputError, UnavailableError
from services.settings import Oidc, Settings
from services.storage.database import Database
from services.storage.tables import token_holders
from services.vocabulary import ROLES

# Only public-key signatures: with a shared-secret one, the published key would be the secret.
_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)] + [
    "EdDSA"
]
_CLOCK_SKEW = 30
TIMEOUT = 5
# What stands for the key's id where a token was used.
TOKEN_KEY_ID = "oidc"
logger = logging.getLogger(__name__)


class Tokens:
    def __init__(self, settings: Settings, oidc: Oidc, database: Database) -> None:
        self._oidc, self._database, self.tls = oidc, database, settings.tls()
        self._endpoints: dict[str, str] = {}
        self._noted: LRUCache[tuple[Any, ...], bool] = LRUCache(10_000)

    def authenticate(self, token: str) -> Caller | None:
        claims = self._claims(token, self._oidc.audience)
        return None if claims is None else self._caller(claims)

    def identify(self, id_token: str, client_id: str, nonce: str) -> Caller | None:
        """Whom an ID token names, if it was made for this client and this sign-in."""
        claims = self._claims(id_token, client_id)
        if claims and claims.get("nonce") == nonce and claims.get("azp", client_id) == client_id:
            return self._caller(claims)
        return None

    def _caller(self, claims: Mapping[str, Any]) -> Caller:
        oidc = self._oidc
        try:
            principal = load(Name(), TOKEN_PRINCIPAL + claims["sub"])
            agency = oidc.agency or load(Name(), _claim(claims, str(oidc.agency_claim)))
        except InputError:
            raise ForbiddenError(
                "The token does not name one agency and a usable subject."
            ) from None
        values = _claim(claims, oidc.roles_claim)
        values = values.split() if isinstance(values, str) else values
        granted = [
            role
            for value, role in oidc.roles.items()
            if isinstance(values, list) and value in values
        ]
        role = max(granted, key=ROLES.index, default=None)

        lifetime = float(claims.get("iat", 0)), float(claims["exp"])
        self._note(agency, principal, role, *lifetime, _name(claims))
        if role is None:
            raise ForbiddenError(f"The token's `{oidc.roles_claim}` claim grants no role here.")
        return Caller(agency, principal, role, TOKEN_KEY_ID)

    def _claims(self, token: str, audience: str) -> dict[str, Any] | None:
        try:
            if jwt.get_unverified_header(token).get("alg") not in _ALGORITHMS:
                return None
            with _reaching_provider():
                key = self._keys.get_signing_key_from_jwt(token).key
            return jwt.decode(
                token,
                key,
                _ALGORITHMS,
                {"require": ["exp", "iss", "aud", "sub"]},
                audience=audience,
                issuer=self._oidc.issuer,
                leeway=_CLOCK_SKEW,
            )
        except (jwt.PyJWTError, TypeError):  # TypeError: the algorithm does not suit the key.
            return None

    @cached_property
    def _keys(self) -> jwt.PyJWKClient:
        url = self._oidc.jwks_url or self.endpoint("jwks_uri")
        return jwt.PyJWKClient(url, timeout=TIMEOUT, ssl_context=self.tls, cooldown_duration=5)

    def endpoint(self, name: str) -> str:
        """One of the addresses in the provider's configuration."""
        if name not in self._endpoints:
            issuer = self._oidc.issuer
            discovery = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
            with _reaching_provider():
                with urlopen(discovery, timeout=TIMEOUT, context=self.tls) as response:
                    provider = json.load(response)
                url = str(provider.get(name))
                if provider.get("issuer") != issuer or not url.startswith("https://"):
                    raise OSError(f"its configuration names another issuer, or no HTTPS `{name}`")
            self._endpoints[name] = url
        return self._endpoints[name]

    def _note(self, *values: Any) -> None:
        """Webhooks are sent with no token at hand, so keep what the newest one granted."""
        if values in self._noted:
            return
        columns = ("agency", "principal", "role", "issued_at", "expires_at", "name")
        row = dict(zip(columns, values, strict=True))
        if row["name"] is None:  # An access token often lacks the name that an ID token gave.
            del row["name"]
        statement = (
            self._database.insert(token_holders)
            .values(row)
            .on_conflict_do_update(
                index_elements=["agency", "principal"],
                set_=row,
                where=token_holders.c.issued_at <= row["issued_at"],
            )
        )
        with self._database.write() as connection:
            connection.execute(statement)
        self._noted[values] = True


@contextmanager
def _reaching_provider() -> Iterator[None]:
    try:
        yield
    except (jwt.PyJWKClientConnectionError, OSError, HTTPException, json.JSONDecodeError) as error:
        logger.warning("Cannot use the identity provider: %s", error)
        raise UnavailableError("The identity provider") from None


def _name(claims: Mapping[str, Any]) -> str | None:
    for claim in ("name", "preferred_username", "email"):
        with suppress(InputError):
            return str(load(Name(), claims.get(claim)))
    return None


def _claim(claims: Mapping[str, Any], name: str) -> Any:
    """A claim by its name, or by a dotted path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    return _claim(claims[first], rest) if isinstance(claims.get(first), dict) else None
