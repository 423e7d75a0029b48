"""Signing in through the identity provider: the authorization code flow, with PKCE."""

import hashlib
import logging
import re
from base64 import urlsafe_b64encode
from urllib.parse import quote_plus

import httpx

from services.access.roles import Caller
from services.access.sign_ins import derive
from services.access.tokens import TIMEOUT, Tokens
from services.errors import ForbiddenError, UnavailableError
from services.settings import Oidc

logger = logging.getLogger(__name__)


class Attempt:
    """One try at signing in. Its state, nonce and verifier all follow from a cookie's secret."""

    def __init__(self, tokens: Tokens, oidc: Oidc, secret: str, redirect_uri: str) -> None:
        self._tokens, self._client_secret = tokens, oidc.client_secret
        self._client_id, self._redirect_uri = str(oidc.client_id), redirect_uri
        self.state, self._nonce, self._verifier = (
            derive(secret, purpose) for purpose in ("state", "nonce", "verifier")
        )

    def authorization_url(self) -> str:
        challenge = urlsafe_b64encode(hashlib.sha256(self._verifier.encode()).digest())
        query = {
            "response_type": "code",
            "scope": "openid profile",
            "client_id": self._client_id,
            "redirect_uri": self._redirect_uri,
            "state": self.state,
            "nonce": self._nonce,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        endpoint = httpx.URL(self._tokens.endpoint("authorization_endpoint"))
        return str(endpoint.copy_merge_params(query))

    def redeem(self, code: str) -> Caller:
        caller = self._tokens.identify(self._id_token(code), self._client_id, self._nonce)
        if caller is None:
            raise ForbiddenError("The identity provider's token is not valid for this sign-in.")
        return caller

    def _id_token(self, code: str) -> str:
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "client_id": self._client_id,
            "redirect_uri": self._redirect_uri,
            "code_verifier": self._verifier,
        }
        # RFC 6749, section 2.3.1, has both form-encoded before they go in the header.
        secret = self._client_secret
        try:
            answer = httpx.post(
                self._tokens.endpoint("token_endpoint"),
                data=form,
                auth=(quote_plus(self._client_id), quote_plus(secret)) if secret else None,
                verify=self._tokens.tls,
                timeout=TIMEOUT,
            )
            if answer.is_client_error:
                # Only the error's name: its description may quote the code or the client's secret.
                named = re.findall(r'"error"\s*:\s*"(\w+)"', answer.text)
                logger.warning(
                    "The identity provider refused a code: %s", named or answer.status_code
                )
                raise ForbiddenError(
                    "The identity provider refused the sign-in. The service's log says why."
                )
            return str(answer.raise_for_status().json()["id_token"])
        except (httpx.HTTPError, ValueError, KeyError, TypeError) as error:
            logger.warning("The identity provider gave no ID token: %r", error)
            raise UnavailableError("The identity provider") from None
