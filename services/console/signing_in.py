"""Exchanging a key, or the identity provider's word, for a cookie; and giving it up."""

import secrets

from flask import Blueprint, Response, current_app, render_template, request, url_for
from werkzeug.exceptions import NotFound

from services.access import keys, sign_ins
from services.access.roles import Caller
from services.api import cookies
from services.api.auth import bearer_credential, unauthorized
from services.api.context import runtime
from services.console.oidc import Attempt
from services.errors import ForbiddenError, UnavailableError
from services.wording import quoted

blueprint = Blueprint("signing_in", __name__, url_prefix="/console")
by_provider = Blueprint("by_provider", __name__, url_prefix="/oidc")
blueprint.register_blueprint(by_provider)
# Lax, because it must come back with the provider's redirect.
_ATTEMPT = cookies.Cookie("weighbridge-oidc", "Lax", seconds=600)


@blueprint.post("/sign-in")
def sign_in_with_key() -> Response:
    """The key comes in a header, which a page of another site cannot send."""
    caller = keys.authenticate(runtime().database, bearer_credential())
    if caller is None:
        raise unauthorized("That key is not known, or was revoked. Ask an admin for a new one.")
    return _signed_in(caller, Response(status=204))


@blueprint.post("/sign-out")
def sign_out() -> Response:
    response = Response(status=204)
    if secret := cookies.SIGN_IN.get():
        cookies.refuse_forgery(secret)
        sign_ins.end(runtime().database, runtime().cache, secret)
        cookies.SIGN_IN.clear(response)
    return response


def _signed_in(caller: Caller, response: Response) -> Response:
    database = runtime().database
    if secret := cookies.SIGN_IN.get():
        if sign_ins.authenticate(database, secret) == caller:
            return response  # Replacing it would sign out the browser's other tabs.
        sign_ins.end(database, runtime().cache, secret)
    cookies.SIGN_IN.set(response, sign_ins.begin(database, caller))
    return response


def offers_provider() -> bool:
    oidc = runtime().settings.oidc
    return bool(oidc and oidc.client_id)


def _attempt(secret: str) -> Attempt:
    oidc = runtime().settings.oidc
    if oidc is None or not offers_provider():
        raise NotFound("Signing in through an identity provider is not set up here.")
    callback = cookies.origin() + url_for(".finish")
    return Attempt(current_app.extensions["tokens"], oidc, secret, callback)


def _redirect(location: str) -> Response:
    return Response(status=303, headers={"Location": location})


@by_provider.get("/start")
def start() -> Response:
    secret = secrets.token_urlsafe(32)
    response = _redirect(_attempt(secret).authorization_url())
    _ATTEMPT.set(response, secret)
    return response


@by_provider.get("/callback")
def finish() -> Response:
    secret = _ATTEMPT.get()
    attempt = _attempt(secret or "")
    if secret is None or not cookies.is_same(request.args.get("state", ""), attempt.state):
        raise ForbiddenError("This sign-in was not begun in this browser, or took too long.")
    if "code" not in request.args:
        error = quoted(request.args.get("error", "no code"))
        raise ForbiddenError(f"The identity provider did not sign you in. It said {error}.")
    response = _signed_in(attempt.redeem(request.args["code"]), _redirect(url_for("pages.home")))
    _ATTEMPT.clear(response)
    return response


@by_provider.errorhandler(ForbiddenError)
def _refused(error: ForbiddenError) -> tuple[str, int]:
    return render_template("refusal.html", reason=error.message), 403


@by_provider.errorhandler(UnavailableError)
def _unavailable(error: UnavailableError) -> tuple[str, int]:
    reason = f"{error} is not available. Try again shortly, or sign in with a key."
    return render_template("refusal.html", reason=reason), 503
