"""The console's cookies, and the checks that keep other sites from using them."""

import hmac
from typing import Literal, NamedTuple

from flask import Response, request

from services.access.sign_ins import derive
from services.api.context import runtime
from services.errors import ForbiddenError
from services.messages import say

CSRF_HEADER = "X-CSRF-Token"


def origin() -> str:
    """Where browsers reach the service. Behind a proxy, only the setting can say."""
    return runtime().settings.public_url or request.host_url.rstrip("/")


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
