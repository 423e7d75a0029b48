"""Every `/v1` call needs a key or a token, and every `/v1` route must say which right it needs."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import current_app, g, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from services.access import keys
from services.access.roles import Caller, Right
from services.access.tokens import Tokens
from services.api.context import runtime

View = TypeVar("View", bound=Callable[..., Any])


def needs(right: Right) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.__dict__["right"] = right
        return view

    return mark


def _authenticate(credential: str) -> Caller | None:
    tokens: Tokens | None = current_app.extensions["tokens"]
    if tokens and not credential.startswith(keys.PREFIX):
        return tokens.authenticate(credential)
    return keys.authenticate(runtime().database, credential)


def authorise() -> None:
    if not request.path.startswith("/v1/"):
        return
    scheme, _, key = request.headers.get("Authorization", "").partition(" ")
    found = _authenticate(key.strip()) if scheme.lower() == "bearer" else None
    if found is None:
        raise Unauthorized(
            "Send a valid key or token, as `Authorization: Bearer KEY`.",
            www_authenticate=WWWAuthenticate("Bearer"),
        )
    g.caller = found
    if request.endpoint:
        # A route that names no right fails here for everyone.
        found.require(current_app.view_functions[request.endpoint].__dict__["right"])
