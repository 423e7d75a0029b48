"""The OpenAPI document, and a page for it that loads nothing from elsewhere."""

import json
from collections.abc import Sequence
from functools import cache
from http import HTTPStatus
from typing import Any

from flask import Flask
from flask_smorest import Api as SmorestApi
from flask_swagger_ui import get_swaggerui_blueprint

from schemas.changes import ChangeSchema
from schemas.events import DATA_SCHEMAS, ReferenceSchema
from schemas.fields import URL_SAFE
from schemas.problems import ProblemSchema
from services import __version__
from services.api import answers
from services.api.parsing import CONVERTERS, Blueprint, CountConverter, SlugConverter


class Api(SmorestApi):  # type: ignore[misc]
    def _register_responses(self) -> None:
        """Document errors as problem documents, not as flask-smorest's own."""
        content = {"application/problem+json": {"schema": ProblemSchema}}
        names = {self.DEFAULT_ERROR_RESPONSE_NAME: "An error.", HTTPStatus(422).name: "Bad input."}
        for name, description in names.items():
            self.spec.components.response(name, {"description": description, "content": content})

    def _register_error_handlers(self) -> None:
        """`problems` does this."""


def _webhooks() -> dict[str, Any]:
    summaries = {
        "assessment.updated": "A new assessment was published.",
        "advice.changed": "The advised action or test is not what it was.",
        "threshold.crossed": "A probability has crossed one of the case's thresholds, either way.",
        "conflict.detected": "The findings conflict, and did not before, or not on these nodes.",
        "case.erased": "The case was erased. Delete what you hold of it.",
        "ping": "The subscription's owner asked for a test.",
    }
    headers = {
        "webhook-id": "The event's id. Use it to drop repeats.",
        "webhook-timestamp": "When this attempt was signed, in Unix seconds.",
        "webhook-signature": "One signature for each live secret, as Standard Webhooks specifies.",
    }
    body = {"application/cloudevents+json": {"schema": {"$ref": "#/components/schemas/Change"}}}
    operation = {
        "security": [],
        "parameters": [
            {
                "name": name,
                "in": "header",
                "required": True,
                "description": text,
                "schema": {"type": "string"},
            }
            for name, text in headers.items()
        ],
        "requestBody": {"required": True, "content": body},
        "responses": {
            "2XX": {"description": "Delivered."},
            "410": {"description": "The subscription is disabled."},
            "default": {"description": "It is tried again, no sooner than any `Retry-After`."},
        },
    }
    return {kind: {"post": {"summary": text, **operation}} for kind, text in summaries.items()}


def _document(resources: Sequence[Blueprint]) -> dict[str, Any]:
    """It is built on an application of its own, because a running one takes no more routes."""
    app = Flask(__name__, static_folder=None)
    app.url_map.converters.update(CONVERTERS)
    app.config.update(
        API_TITLE="Weighbridge",
        API_VERSION=__version__,
        OPENAPI_VERSION="3.1.0",
        API_SPEC_OPTIONS={"security": [{"key": []}], "webhooks": _webhooks()},
    )
    api = Api(app)
    api.register_converter(SlugConverter, lambda _: {"type": "string", "pattern": f"^{URL_SAFE}$"})
    api.register_converter(CountConverter, lambda _: {"type": "integer", "minimum": 1})
    components = api.spec.components
    components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    shapes: list[Any] = [ReferenceSchema(), ChangeSchema(), *DATA_SCHEMAS.values()]
    for schema in shapes:
        components.schema(type(schema).__name__.removesuffix("Schema"), schema=schema)
    for resource in resources:
        api.register_blueprint(resource)
    return dict(api.spec.to_dict())


def register(app: Flask, resources: Sequence[Blueprint]) -> None:
    """The document takes longer to build than the rest of the application, so it waits."""
    document = cache(lambda: json.dumps(_document(resources)).encode())
    app.add_url_rule("/openapi.json", "openapi", lambda: answers.json(document()))
    # Left alone, the page sends the document's address to an online validator.
    options = {"app_name": "Weighbridge API", "validatorUrl": None, "layout": "BaseLayout"}
    app.register_blueprint(get_swaggerui_blueprint("/docs", "/openapi.json", options))
