"""The application that is served: the API, and the one page that the console runs in."""

from flask import Blueprint, Flask, Response, render_template, request

from weighbridge import vocabulary
from weighbridge.api.app import create_app as create_api
from weighbridge.console import sign_in
from weighbridge.console.sign_in import offers_provider
from weighbridge.domain.probabilities import DEFAULT_SCALE
from weighbridge.sentences import FOR_PEOPLE
from weighbridge.service.runtime import Runtime
from weighbridge.vocabulary import SUFFIXES

blueprint = Blueprint(
    "pages",
    __name__,
    static_folder="static",
    static_url_path="/console/static",
    template_folder="templates",
)


@blueprint.get("/")
def home() -> str:
    words = {name: value for name, value in vars(vocabulary).items() if name.isupper()}
    more = {"SUFFIXES": SUFFIXES, "SCALE": list(DEFAULT_SCALE), "HAS_PROVIDER": offers_provider()}
    return render_template("console.html", facts=words | more | {"SENTENCES": FOR_PEOPLE})


_CONSOLE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'"
)
# The console frames the report, whose own policy allows it nothing but its styles.
_ANSWER_POLICY = "script-src 'none'; frame-ancestors 'self'; base-uri 'none'; form-action 'none'"


def create_app(runtime: Runtime | None = None) -> Flask:
    app = create_api(runtime)
    app.register_blueprint(blueprint)
    app.register_blueprint(sign_in.blueprint)
    app.after_request(_confine)
    return app


def _confine(response: Response) -> Response:
    if {blueprint.name, sign_in.blueprint.name}.intersection(request.blueprints):
        response.headers["Content-Security-Policy"] = _CONSOLE_POLICY
        response.headers["Referrer-Policy"] = "no-referrer"
    elif response.mimetype == "text/html" and request.path.startswith("/v1/"):
        response.headers["Content-Security-Policy"] = _ANSWER_POLICY
    return response
