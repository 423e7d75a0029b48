"""Bearer tokens from the force's OpenID Connect provider."""

import logging
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from math import inf
from typing import Any

import httpx2
import jwt
import msgspec
from cachetools import LRUCache

from weighbridge.configuration import Configuration, Oidc
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Document, Name
from weighbridge.errors import ForbiddenError, InputError, UnavailableError
from weighbridge.schemas.loader import checked
from weighbridge.storage.database import Database
from weighbridge.storage.keys import TOKEN_PRINCIPAL
from weighbridge.storage.people import TOKEN_KEY_ID, TokenHolder, note_holder
from weighbridge.vocabulary import ROLES

# Only public-key signatures: with a shared-secret one, the published key would be the secret.
_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)] + [
    "EdDSA"
]
_CLOCK_SKEW = 30
TIMEOUT = 5
_KEYS_KEPT_FOR, _KEYS_COOL_FOR = 300, 5
logger = logging.getLogger(__name__)


def _fetch(url: str, tls: ssl.SSLContext) -> Document:
    answer = httpx2.get(url, timeout=TIMEOUT, verify=tls).raise_for_status()
    return msgspec.json.decode(answer.content, type=Document)


class _SigningKeys:
    """The provider's keys, fetched again when they are old or a token names a new one."""

    def __init__(self, url: str, tls: ssl.SSLContext) -> None:
        self._url, self._tls, self._fetched_at = url, tls, -inf
        self._keys: dict[str | None, jwt.PyJWK] = {}

    def find(self, name: object) -> jwt.PyJWK | None:
        if not isinstance(name, str):
            return None
        # Anyone can send a token with an unknown key, so that must not mean a fetch each time.
        if time.monotonic() - self._fetched_at > (
            _KEYS_KEPT_FOR if name in self._keys else _KEYS_COOL_FOR
        ):
            published = jwt.PyJWKSet.from_dict(_fetch(self._url, self._tls)).keys
            self._keys = {
                key.key_id: key for key in published if key.public_key_use in ("sig", None)
            }
            self._fetched_at = time.monotonic()
        return self._keys.get(name)


class Tokens:
    def __init__(self, configuration: Configuration, oidc: Oidc, database: Database) -> None:
        self._oidc, self._database, self.tls = oidc, database, configuration.tls()
        self._endpoints: dict[str, str] = {}
        self._noted: LRUCache[TokenHolder, bool] = LRUCache(10_000)

    def authenticate(self, token: str) -> Caller | None:
        claims = self._claims(token, self._oidc.audience)
        return None if claims is None else self._caller(claims)

    def identify(self, id_token: str, client_id: str, nonce: str) -> Caller | None:
        """Whom an ID token names, if it was made for this client and this sign-in."""
        claims = self._claims(id_token, client_id)
        if claims and claims.get("nonce") == nonce and claims.get("azp", client_id) == client_id:
            return self._caller(claims)
        return None

    def _caller(self, claims: Document) -> Caller:
        oidc = self._oidc
        try:
            principal = checked(Name, TOKEN_PRINCIPAL + claims["sub"])
            agency = oidc.agency or checked(Name, _claim(claims, str(oidc.agency_claim)))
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
        holder = TokenHolder(agency, principal, role, *lifetime, _name(claims))
        if holder not in self._noted:
            note_holder(self._database, holder)
            self._noted[holder] = True
        if role is None:
            raise ForbiddenError(f"The token's `{oidc.roles_claim}` claim grants no role here.")
        return Caller(agency, principal, role, TOKEN_KEY_ID)

    def _claims(self, token: str, audience: str) -> Document | None:
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in _ALGORITHMS:
                return None
            with _reaching_provider():
                key = self._keys.find(header.get("kid"))
            if key is None:
                return None
            return jwt.decode(
                token,
                key.key,
                _ALGORITHMS,
                {"require": ["exp", "iss", "aud", "sub"]},
                audience=audience,
                issuer=self._oidc.issuer,
                leeway=_CLOCK_SKEW,
            )
        except (jwt.PyJWTError, TypeError):  # TypeError: the algorithm does not suit the key.
            return None

    @cached_property
    def _keys(self) -> _SigningKeys:
        url = self._oidc.jwks_url or self.endpoint("jwks_uri")
        return _SigningKeys(url, self.tls)

    def endpoint(self, name: str) -> str:
        """One of the addresses in the provider's configuration."""
        if name not in self._endpoints:
            issuer = self._oidc.issuer
            discovery = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
            with _reaching_provider():
                provider = _fetch(discovery, self.tls)
                url = str(provider.get(name))
                if provider.get("issuer") != issuer or not url.startswith("https://"):
                    raise OSError(f"its configuration names another issuer, or no HTTPS `{name}`")
            self._endpoints[name] = url
        return self._endpoints[name]


@contextmanager
def _reaching_provider() -> Iterator[None]:
    try:
        yield
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, msgspec.DecodeError) as error:
        logger.warning("Cannot use the identity provider: %s", error)
        raise UnavailableError("The identity provider") from None


def _name(claims: Document) -> str | None:
    for claim in ("name", "preferred_username", "email"):
        with suppress(InputError):
            return str(checked(Name, claims.get(claim)))
    return None


def _claim(claims: Document, name: str) -> Any:
    """A claim by its name, or by a dotted path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    return _claim(claims[first], rest) if isinstance(claims.get(first), dict) else None
