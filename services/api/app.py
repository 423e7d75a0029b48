"""Builds the Flask application."""

from typing import Any

from flask import Flask, Response, g

from services.access.reads import ReadLog
from services.access.shares import Shares
from services.access.tokens import Tokens
from services.api import (
    assessments,
    cases,
    events,
    health,
    imports,
    jobs,
    keys,
    mappings,
    model_tools,
    models,
    openapi,
    plans,
    problems,
    retention,
    streams,
    subscriptions,
    tracing,
)
from services.api.auth import authorise
from services.api.context import caller, shares
from services.api.parsing import CONVERTERS
from services.runtime import Runtime
from services.settings import Settings
from services.storage.news import News

_RESOURCES = (
    cases,
    events,
    assessments,
    streams,
    subscriptions,
    models,
    mappings,
    imports,
    model_tools,
    plans,
    jobs,
    keys,
    retention,
    health,
)


class _Flask(Flask):
    def log_exception(self, exc_info: Any) -> None:
        """Flask's own message has the path, which names a case."""
        self.logger.error("The request failed.", exc_info=exc_info)


def create_app(runtime: Runtime | None = None) -> Flask:
    runtime = runtime or Runtime.from_settings(Settings.from_environment())
    app = _Flask(__name__, static_folder=None)
    app.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
    settings = runtime.settings
    tokens = settings.oidc and Tokens(settings, settings.oidc, runtime.database)
    app.extensions.update(runtime=runtime, news=News(runtime.cache.redis), tokens=tokens)
    app.extensions.update(shares=Shares(settings.rate_limit), reads=ReadLog(runtime.database))
    app.url_map.converters.update(CONVERTERS)
    for step in (tracing.begin, authorise, _keep_to_the_rate):
        app.before_request(step)
    app.after_request(tracing.finish)
    app.after_request(_keep_private)
    problems.register(app)

    blueprints = [resource.blueprint for resource in _RESOURCES]
    for blueprint in blueprints:
        app.register_blueprint(blueprint)
    openapi.register(app, blueprints)
    return app


def _keep_to_the_rate() -> None:
    if "caller" in g:
        shares().spend(caller().agency)


def _keep_private(response: Response) -> Response:
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
