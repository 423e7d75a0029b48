"""Every `/v1` call needs a key, a token or a sign-in, and every route must name its right."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import current_app, g, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from services.access import keys, sign_ins
from services.access.roles import Caller, Right
from services.access.tokens import Tokens
from services.api import cookies
from services.api.context import runtime

View = TypeVar("View", bound=Callable[..., Any])


def needs(right: Right) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.__dict__["right"] = right
        return view

    return mark


def for_every_role(view: View) -> View:
    view.__dict__["right"] = None
    return view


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
    return None if "Authorization" in request.headers else cookies.SIGN_IN.get()


def unauthorized(message: str) -> Unauthorized:
    return Unauthorized(message, www_authenticate=WWWAuthenticate("Bearer"))


def _identify() -> Caller | None:
    if credential := bearer_credential():
        return _authenticate(credential)
    secret = sign_in_secret()
    if secret and (found := sign_ins.authenticate(runtime().database, secret)):
        cookies.refuse_forgery(secret)
        return found
    return None


def authorise() -> None:
    if not request.path.startswith("/v1/"):
        return
    found = _identify()
    if found is None:
        raise unauthorized("Send a valid key or token, as `Authorization: Bearer KEY`.")
    g.caller = found
    # A route that says nothing of rights fails here for everyone.
    if request.endpoint and (
        right := current_app.view_functions[request.endpoint].__dict__["right"]
    ):
        found.require(right)
