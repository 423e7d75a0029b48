"""Builds the Flask application. Each request gets an id, a line in the log and a count."""

import logging
import re
import secrets
import time
from typing import Any

from flask import Flask, Response, g, request

from weighbridge.api import (
    assessments,
    cases,
    events,
    health,
    imports,
    keys,
    models,
    openapi,
    questions,
    retention,
    subscriptions,
)
from weighbridge.api.auth import authorise, runtime
from weighbridge.api.context import caller, quotas
from weighbridge.api.responses import handle_errors
from weighbridge.api.routes import CONVERTERS
from weighbridge.configuration import Configuration
from weighbridge.service.logs import request_id
from weighbridge.service.quotas import Quotas
from weighbridge.service.runtime import Runtime
from weighbridge.service.tokens import Tokens
from weighbridge.storage.reads import ReadLog
from weighbridge.workers.broker import runtime_for

HEADER = "X-Request-Id"
_USABLE = re.compile(r"[A-Za-z0-9-]{8,64}")
logger = logging.getLogger(__name__)


def _begin() -> None:
    given = request.headers.get(HEADER, "")
    request_id.set(given if _USABLE.fullmatch(given) else secrets.token_hex(8))
    g.started_at = time.perf_counter()


def _finish(response: Response) -> Response:
    """A path names a case, and a query may hold a person's name, so only the route is logged."""
    seconds, status = time.perf_counter() - g.started_at, response.status_code
    rule, known = request.url_rule, g.get("caller")
    route = f"{request.method} {rule.rule}" if rule else "unknown"
    response.headers[HEADER] = str(request_id.get())
    runtime().histograms.observe("request", seconds, route, str(status))
    who = {"agency": known.agency, "key_id": known.key_id} if known else {}
    if known or status >= 400:  # Probes and the console's files would drown the rest.
        logger.info(route, extra={"status": status, "ms": round(seconds * 1e3, 2), **who})
    return response


_RESOURCES = (
    cases,
    events,
    assessments,
    questions,
    subscriptions,
    models,
    imports,
    keys,
    retention,
    health,
)


class _Flask(Flask):
    def log_exception(self, exc_info: Any) -> None:
        """Flask's own message has the path, which names a case."""
        self.logger.error("The request failed.", exc_info=exc_info)


def create_app(runtime: Runtime | None = None) -> Flask:
    runtime = runtime or runtime_for(Configuration.from_environment())
    app = _Flask(__name__, static_folder=None)
    app.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
    configuration = runtime.configuration
    tokens = configuration.oidc and Tokens(configuration, configuration.oidc, runtime.database)
    app.extensions.update(runtime=runtime, tokens=tokens)
    app.extensions.update(quotas=Quotas(configuration.rate_limit), reads=ReadLog(runtime.database))
    app.url_map.converters.update(CONVERTERS)
    for step in (_begin, authorise, _keep_to_the_rate):
        app.before_request(step)
    app.after_request(_finish)
    app.after_request(_keep_private)
    handle_errors(app)

    blueprints = [resource.routes for resource in _RESOURCES]
    for blueprint in blueprints:
        app.register_blueprint(blueprint)
    openapi.register(app, blueprints)
    return app


def _keep_to_the_rate() -> None:
    if "caller" in g:
        quotas().spend(caller().agency)


def _keep_private(response: Response) -> Response:
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
