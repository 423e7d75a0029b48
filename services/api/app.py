"""Builds the Flask application."""

from flask import Flask, Response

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
    plans,
    problems,
    streams,
    subscriptions,
)
from services.api.auth import authorise
from services.api.openapi import create_api
from services.api.parsing import CountConverter, SlugConverter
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
    health,
)


def create_app(runtime: Runtime | None = None) -> Flask:
    runtime = runtime or Runtime.from_settings(Settings.from_environment())
    app = Flask(__name__, static_folder=None)
    app.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
    settings = runtime.settings
    tokens = settings.oidc and Tokens(settings, settings.oidc, runtime.database)
    app.extensions.update(runtime=runtime, news=News(runtime.cache.redis), tokens=tokens)
    app.url_map.converters.update(slug=SlugConverter, count=CountConverter)
    app.before_request(authorise)
    app.after_request(_keep_private)
    problems.register(app)

    api = create_api(app)
    for resource in _RESOURCES:
        api.register_blueprint(resource.blueprint)
    return app


def _keep_private(response: Response) -> Response:
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
