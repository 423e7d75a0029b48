"""Exchanging a key, or the identity provider's word, for a cookie; and giving it up."""

import logging
import secrets

import httpx2
from authlib.integrations.httpx_client import OAuth2Client, OAuthError
from flask import Blueprint, Response, current_app, render_template, request, url_for
from werkzeug.exceptions import NotFound

from weighbridge.api import auth
from weighbridge.api.auth import bearer_credential, runtime, unauthorized
from weighbridge.configuration import Oidc
from weighbridge.domain.roles import Caller
from weighbridge.errors import ForbiddenError, UnavailableError
from weighbridge.service.tokens import TIMEOUT, Tokens
from weighbridge.storage import keys, people
from weighbridge.storage.people import derive
from weighbridge.wording import quoted

logger = logging.getLogger(__name__)


def _unless_refused(answer: httpx2.Response) -> httpx2.Response:
    """Authlib takes an answer for a refusal only if its body names the error."""
    if answer.is_client_error and b'"error"' not in answer.content:
        raise OAuthError(str(answer.status_code))
    return answer


class _Attempt:
    """The code flow, with PKCE. Its state, nonce and verifier follow from a cookie's secret."""

    def __init__(self, tokens: Tokens, oidc: Oidc, secret: str, redirect_uri: str) -> None:
        self._tokens, self._oidc, self._redirect_uri = tokens, oidc, redirect_uri
        self.state, self._nonce, self._verifier = (
            derive(secret, purpose) for purpose in ("state", "nonce", "verifier")
        )

    def _client(self) -> OAuth2Client:
        return OAuth2Client(
            self._oidc.client_id,
            self._oidc.client_secret,
            scope="openid profile",
            redirect_uri=self._redirect_uri,
            code_challenge_method="S256",
            verify=self._tokens.tls,
            timeout=TIMEOUT,
        )

    def authorization_url(self) -> str:
        endpoint = self._tokens.endpoint("authorization_endpoint")
        with self._client() as client:
            url, _ = client.create_authorization_url(
                endpoint, self.state, self._verifier, nonce=self._nonce
            )
        return url

    def redeem(self, code: str) -> Caller:
        try:
            with self._client() as client:
                client.register_compliance_hook("access_token_response", _unless_refused)
                endpoint = self._tokens.endpoint("token_endpoint")
                token = client.fetch_token(
                    endpoint,
                    grant_type="authorization_code",
                    code=code,
                    code_verifier=self._verifier,
                )
            id_token = str(token["id_token"])
        except OAuthError as error:
            # Only the error's name: its description may quote the code or the client's secret.
            logger.warning("The identity provider refused a code: %.40s", error.error)
            raise ForbiddenError(
                "The identity provider refused the sign-in. The service's log says why."
            ) from None
        except (httpx2.HTTPError, ValueError, KeyError, TypeError) as error:
            logger.warning("The identity provider gave no ID token: %s", type(error).__name__)
            raise UnavailableError("The identity provider") from None
        if caller := self._tokens.identify(id_token, str(self._oidc.client_id), self._nonce):
            return caller
        raise ForbiddenError("The identity provider's token is not valid for this sign-in.")


blueprint = Blueprint("signing_in", __name__, url_prefix="/console")
by_provider = Blueprint("by_provider", __name__, url_prefix="/oidc")
blueprint.register_blueprint(by_provider)
# Lax, because it must come back with the provider's redirect.
_ATTEMPT = auth.Cookie("weighbridge-oidc", "Lax", seconds=600)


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
    if secret := auth.SIGN_IN.get():
        auth.refuse_forgery(secret)
        people.end_sign_in(runtime().database, runtime().announcements, secret)
        auth.SIGN_IN.clear(response)
    return response


def _signed_in(caller: Caller, response: Response) -> Response:
    database = runtime().database
    if secret := auth.SIGN_IN.get():
        if people.signed_in(database, secret) == caller:
            return response  # Replacing it would sign out the browser's other tabs.
        people.end_sign_in(database, runtime().announcements, secret)
    auth.SIGN_IN.set(response, people.begin_sign_in(database, caller))
    return response


def offers_provider() -> bool:
    oidc = runtime().configuration.oidc
    return bool(oidc and oidc.client_id)


def _attempt(secret: str) -> _Attempt:
    oidc = runtime().configuration.oidc
    if oidc is None or not offers_provider():
        raise NotFound("Signing in through an identity provider is not set up here.")
    callback = auth.origin() + url_for(".finish")
    return _Attempt(current_app.extensions["tokens"], oidc, secret, callback)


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
    if secret is None or not auth.is_same(request.args.get("state", ""), attempt.state):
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
