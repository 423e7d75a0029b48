"""The OpenAPI document, and a page for it that loads nothing from elsewhere."""

from typing import Any

from flask import Flask
from flask_smorest import Api as SmorestApi
from flask_swagger_ui import get_swaggerui_blueprint

from schemas.events import DATA_SCHEMAS, ReferenceSchema
from schemas.problems import ProblemSchema
from services import __version__
from services.api.parsing import CountConverter


class Api(SmorestApi):  # type: ignore[misc]
    ERROR_SCHEMA = ProblemSchema

    def _register_error_handlers(self) -> None:
        """`problems` does this."""


def create_api(app: Flask) -> Api:
    app.config.update(
        API_TITLE="Weighbridge",
        API_VERSION=__version__,
        OPENAPI_VERSION="3.1.0",
        OPENAPI_URL_PREFIX="/",
        API_SPEC_OPTIONS={"security": [{"key": []}]},
    )
    api = Api(app)
    api.register_converter(CountConverter, lambda _: {"type": "integer", "minimum": 1})
    components = api.spec.components
    components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    problem = {"application/problem+json": {"schema": ProblemSchema}}
    for name, description in (
        ("DEFAULT_ERROR", "An error."),
        ("UNPROCESSABLE_ENTITY", "Bad input."),
    ):
        components.response(name, {"description": description, "content": problem})
    shapes: list[Any] = [ReferenceSchema(), *DATA_SCHEMAS.values()]
    for schema in shapes:
        components.schema(type(schema).__name__.removesuffix("Schema"), schema=schema)

    # Left alone, the page sends the document's address to an online validator.
    options = {"app_name": "Weighbridge API", "validatorUrl": None, "layout": "BaseLayout"}
    app.register_blueprint(get_swaggerui_blueprint("/docs", "/openapi.json", options))
    return api
