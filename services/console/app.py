"""The application that is served: the API, with the console's pages."""

from flask import Flask, Response, request

from services.api.app import create_app as create_api
from services.console import pages, signing_in
from services.runtime import Runtime

_CONSOLE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'"
)
# The console frames the report, whose own policy allows it nothing but its styles.
_ANSWER_POLICY = "script-src 'none'; frame-ancestors 'self'; base-uri 'none'; form-action 'none'"


def create_app(runtime: Runtime | None = None) -> Flask:
    app = create_api(runtime)
    app.register_blueprint(pages.blueprint)
    app.register_blueprint(signing_in.blueprint)
    app.after_request(_confine)
    return app


def _confine(response: Response) -> Response:
    if {pages.blueprint.name, signing_in.blueprint.name}.intersection(request.blueprints):
        response.headers["Content-Security-Policy"] = _CONSOLE_POLICY
        response.headers["Referrer-Policy"] = "no-referrer"
    elif response.mimetype == "text/html" and request.path.startswith("/v1/"):
        response.headers["Content-Security-Policy"] = _ANSWER_POLICY
    return response
