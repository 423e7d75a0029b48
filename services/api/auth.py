"""Who is calling. Every `/v1` call needs a key, a token or a console's sign-in cookie."""

import hmac
from typing import Literal, NamedTuple

from flask import Response, current_app, g, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from weighbridge.domain.roles import Caller
from weighbridge.errors import ForbiddenError
from weighbridge.messages import say
from weighbridge.service.runtime import Runtime
from weighbridge.service.tokens import Tokens
from weighbridge.storage import keys, people
from weighbridge.storage.people import derive

CSRF_HEADER = "X-CSRF-Token"


def runtime() -> Runtime:
    found: Runtime = current_app.extensions["runtime"]
    return found


def origin() -> str:
    """Where browsers reach the service. Behind a proxy, only the setting can say."""
    return runtime().configuration.public_url or request.host_url.rstrip("/")


def _is_secure() -> bool:
    return origin().startswith("https://")


class Cookie(NamedTuple):
    stem: str
    same_site: Literal["Strict", "Lax"]
    seconds: int | None = None

    @property
    def name(self) -> str:
        """Browsers let no other host set a cookie with this prefix, which needs HTTPS."""
        return "__Host-" * _is_secure() + self.stem

    def get(self) -> str | None:
        return request.cookies.get(self.name) or None

    def set(self, response: Response, value: str) -> None:
        self._send(response, value, self.seconds)

    def clear(self, response: Response) -> None:
        self._send(response, "", 0)

    def _send(self, response: Response, value: str, seconds: int | None) -> None:
        response.set_cookie(
            self.name, value, seconds, secure=_is_secure(), httponly=True, samesite=self.same_site
        )


SIGN_IN = Cookie("weighbridge", "Strict")


def csrf_token(secret: str) -> str:
    return derive(secret, "csrf")


def is_same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def refuse_forgery(secret: str) -> None:
    # SameSite lets in other ports and sibling hosts, and even a read can start a job.
    if request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site"):
        raise ForbiddenError("A sign-in works only from the console's own pages.")
    is_read = request.method in ("GET", "HEAD")
    if not is_read and not is_same(request.headers.get(CSRF_HEADER, ""), csrf_token(secret)):
        raise ForbiddenError(say("wrong-csrf-token", header=CSRF_HEADER))


def _authenticate(credential: str) -> Caller | None:
    tokens: Tokens | None = current_app.extensions["tokens"]
    if tokens and not credential.startswith(keys.PREFIX):
        return tokens.authenticate(credential)
    return keys.authenticate(runtime().database, credential)


def bearer_credential() -> str:
    scheme, _, credential = request.headers.get("Authorization", "").partition(" ")
    return credential.strip() if scheme.lower() == "bearer" else ""


def sign_in_secret() -> str | None:
    """The console's cookie. It counts only in a call that has no credential of its own."""
    return None if "Authorization" in request.headers else SIGN_IN.get()


def unauthorized(message: str) -> Unauthorized:
    return Unauthorized(message, www_authenticate=WWWAuthenticate("Bearer"))


def _identify() -> Caller | None:
    if credential := bearer_credential():
        return _authenticate(credential)
    secret = sign_in_secret()
    if secret and (found := people.signed_in(runtime().database, secret)):
        refuse_forgery(secret)
        return found
    return None


def authorise() -> None:
    if not request.path.startswith("/v1/"):
        return
    found = _identify()
    if found is None:
        raise unauthorized("Send a valid key or token, as `Authorization: Bearer KEY`.")
    g.caller = found
    # A route that was not added with its right fails here for everyone.
    if request.endpoint and (
        right := current_app.view_functions[request.endpoint].__dict__["right"]
    ):
        found.require(right)
