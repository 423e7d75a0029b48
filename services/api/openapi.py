"""The OpenAPI document, and a page for it that loads nothing from elsewhere."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from http import HTTPStatus
from typing import Any, cast

import msgspec
from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from flask import Flask
from flask_swagger_ui import get_swaggerui_blueprint
from marshmallow import fields

from weighbridge import __version__
from weighbridge.api.context import LONGEST_WAIT
from weighbridge.api.responses import as_response
from weighbridge.api.routes import JSON, Call, Routes, Shapes
from weighbridge.domain.changes import Change
from weighbridge.domain.documents import ModelFile
from weighbridge.domain.problems import Problem
from weighbridge.domain.shapes import URL_SAFE, Document, Form, to_json
from weighbridge.schemas.checks import EVENT_DATA
from weighbridge.schemas.fields import Either, ProbabilityField, StateField, TableField
from weighbridge.schemas.loader import schema_for

_REFERENCE = "#/components/schemas/{name}"
_PLACEHOLDER = re.compile(r"<(?:(\w+):)?(\w+)>")
_PATH_SCHEMAS = {
    "slug": {"type": "string", "pattern": f"^{URL_SAFE}$"},
    "count": {"type": "integer", "minimum": 1},
    "": {"type": "string"},
}
_HEADERS = {
    "Prefer": f"`wait=SECONDS` waits for the answer, for up to {LONGEST_WAIT} s.",
    "If-None-Match": "An ETag that you hold. The answer is 304 if it is still current.",
    "Last-Event-ID": "The last version that you were sent.",
}
_FOLLOW_UP = {
    "Location": {"description": "Where to ask for the answer.", "schema": {"type": "string"}},
    "Retry-After": {"description": "If it is pending: in seconds.", "schema": {"type": "integer"}},
}
_FORMS: Mapping[type, Document] = {
    StateField: {"type": ["string", "integer", "boolean"]},
    ProbabilityField: {"type": ["number", "string", "array", "object"], "items": {}},
    TableField: {"type": "array", "items": {"type": "array", "items": {"type": "number"}}},
}


def _describe_field(converter: Any, field: fields.Field[Any], **more: Any) -> Document:
    """What apispec cannot tell of our own fields."""
    more["ret"].pop("forms", None)
    is_nullable = [{"type": "null"}] * bool(field.allow_none)
    if isinstance(field, Either):
        more["ret"].pop("type", None)
        return {"anyOf": [*map(converter.field2property, field.forms), *is_nullable]}
    form = _FORMS.get(type(field), {})
    if form and is_nullable:
        kinds = form["type"] if isinstance(form["type"], list) else [form["type"]]
        return {**form, "type": [*kinds, "null"]}
    return form


class _Document:
    """What is sent is described from its marshmallow schema, and what is answered from its type."""

    def __init__(self) -> None:
        plugin = MarshmallowPlugin(lambda schema: type(schema).__name__)
        self._spec = APISpec("Weighbridge", __version__, "3.1.0", [plugin])
        self._converter = cast(Any, plugin.converter)
        self._converter.add_attribute_function(_describe_field)
        self._answers: dict[object, Document] = {}

    def of(self, resources: Sequence[Routes]) -> Document:
        paths: dict[str, Document] = {}
        for routes in resources:
            for call in routes.calls:
                path = _PLACEHOLDER.sub(r"{\2}", call.rule)
                paths.setdefault(path, {})[call.method.lower()] = self._operation(routes, call)
        data = list(map(self._sent, EVENT_DATA.values()))
        webhooks = _webhooks(self._answered(Change))
        references, answered = msgspec.json.schema_components(
            self._answers, ref_template=_REFERENCE
        )
        for placeholder, reference in zip(self._answers.values(), references, strict=True):
            placeholder.update(reference)
        for schema in answered.values():
            schema.pop("title", None)
            # Our pairs hold two of a kind, and not every generator reads `prefixItems`.
            for pair in (each for each in schema["properties"].values() if "prefixItems" in each):
                pair["items"] = pair.pop("prefixItems")[0]
        sent = self._spec.to_dict()["components"]["schemas"]
        for event in ("NewEvent", "CloudEvent"):
            sent[event]["properties"]["data"]["anyOf"] = data
        # A generated client takes data for the first of these, and must then keep all its fields.
        for schema in (sent[each["$ref"].rpartition("/")[2]] for each in data):
            schema["unevaluatedProperties"] = schema.pop("additionalProperties")
        return {
            "openapi": "3.1.0",
            "info": {"title": "Weighbridge", "version": __version__},
            "security": [{"key": []}],
            "tags": [{"name": each.name, "description": each.description} for each in resources],
            "paths": paths,
            "webhooks": webhooks,
            "components": {
                "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
                "schemas": answered | sent,
            },
        }

    def _operation(self, routes: Routes, call: Call) -> Document:
        summary, _, rest = call.description.partition("\n\n")
        problem = {"application/problem+json": {"schema": self._answered(Problem)}}
        operation: Document = {
            "operationId": call.name,
            "tags": [routes.name],
            "summary": summary,
            "description": rest,
            "parameters": list(self._parameters(call)),
            "responses": {
                **{
                    str(status): self._response(status, each)
                    for status, each in call.answers.items()
                },
                "default": {"description": "A refusal or an error.", "content": problem},
            },
        }
        if call.bodies:
            content = {media: {"schema": self._sent(each)} for media, each in call.bodies.items()}
            operation["requestBody"] = {"required": _is_needed(call.bodies), "content": content}
        return operation | ({"security": []} if call.rule in ("/healthz", "/readyz") else {})

    def _parameters(self, call: Call) -> Iterator[Document]:
        for kind, name in _PLACEHOLDER.findall(call.rule):
            yield {"name": name, "in": "path", "required": True, "schema": _PATH_SCHEMAS[kind]}
        for name, field in schema_for(call.query).fields.items() if call.query else ():
            schema = _without_null(self._converter.field2property(field))
            parameter = {"name": name, "in": "query", "required": field.required, "schema": schema}
            parameter["description"] = schema.pop("description", "")
            yield parameter | ({"explode": False} if Form.COMMAS in field.metadata["forms"] else {})
        for name in call.headers:
            yield {
                "name": name,
                "in": "header",
                "description": _HEADERS[name],
                "schema": {"type": "string"},
            }

    def _response(self, status: int, shapes: Any) -> Document:
        by_media = {} if shapes is None else shapes if isinstance(shapes, dict) else {JSON: shapes}
        content = {media: {"schema": self._answered(each)} for media, each in by_media.items()}
        parts = {"content": content, "headers": _FOLLOW_UP if status == 202 else None}
        return {"description": HTTPStatus(status).phrase} | {k: v for k, v in parts.items() if v}

    def _sent(self, shape: Any) -> Any:
        if isinstance(shape, dict):
            return shape
        return self._converter.resolve_nested_schema(schema_for(shape))

    def _answered(self, shape: Any) -> Any:
        if isinstance(shape, dict):
            return shape
        if type(shape) is tuple:
            return {"anyOf": list(map(self._answered, shape))}
        # The same type may be sent too, and then has the fuller description.
        return self._sent(shape) if shape is ModelFile else self._answers.setdefault(shape, {})


def _is_needed(bodies: Shapes) -> bool:
    shape = bodies.get(JSON, {})
    return isinstance(shape, dict) or any(f.required for f in schema_for(shape).fields.values())


def _without_null(schema: Document) -> Document:
    """A query has no way to say null."""
    if isinstance(kinds := schema.get("type"), list):
        [schema["type"]] = (kind for kind in kinds if kind != "null")
    if "enum" in schema:
        schema["enum"] = [each for each in schema["enum"] if each is not None]
    return schema


def _webhooks(change: Document) -> Document:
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
    body = {"application/cloudevents+json": {"schema": change}}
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
    return {
        kind: {"post": {"operationId": kind.replace(".", "_"), "summary": text, **operation}}
        for kind, text in summaries.items()
    }


def _as_json(resources: Sequence[Routes]) -> bytes:
    """msgspec names `Page[Key]` as `Page_Key_`."""
    return re.sub(rb'\b(Page|Items)_(\w+)_"', rb'\2\1"', to_json(_Document().of(resources)))


def register(app: Flask, resources: Sequence[Routes]) -> None:
    """The document takes longer to build than the rest of the application, so it waits."""
    document = cache(lambda: _as_json(resources))
    app.add_url_rule("/openapi.json", "openapi", lambda: as_response(document()))
    # Left alone, the page sends the document's address to an online validator.
    options = {"app_name": "Weighbridge API", "validatorUrl": None, "layout": "BaseLayout"}
    app.register_blueprint(get_swaggerui_blueprint("/docs", "/openapi.json", options))
