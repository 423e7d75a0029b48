"""Routes whose signatures are their contract.

A view's `query` and `body` are loaded as the types that they are annotated with, and what it
returns is written as JSON. The OpenAPI document is made from the same signatures.
"""

from collections.abc import Callable, Mapping, Sequence
from inspect import getdoc
from types import NoneType
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from flask import Blueprint, Response, abort, request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.routing import BaseConverter, IntegerConverter, Map

from weighbridge.api.responses import Reply, as_response, problem_response
from weighbridge.domain.problems import Problem
from weighbridge.domain.roles import Right
from weighbridge.domain.shapes import LARGEST_INTEGER, URL_SAFE
from weighbridge.errors import InputError
from weighbridge.formats.text import decode, parse_json
from weighbridge.schemas.loader import load, load_query

MOST_BODY_BYTES = 2**20
JSON = "application/json"

BYTES = {"application/octet-stream": {"type": "string", "format": "binary"}}
View = TypeVar("View", bound=Callable[..., Any])
# For each status or media type: a type, several that it may be, or a JSON Schema.
Shapes = Mapping[Any, Any]


class Call(NamedTuple):
    """`answers` has what each status gives: a shape, or one for each media type."""

    method: str
    rule: str
    name: str
    description: str
    query: type | None
    bodies: Shapes
    answers: Shapes
    headers: Sequence[str]


class Routes(Blueprint):
    def __init__(self, name: str, description: str | None, prefix: str = "/v1") -> None:
        super().__init__(name, __name__, url_prefix=prefix)
        self.description, self.calls = description, list[Call]()

    def call(
        self,
        request_line: str,
        right: Right | None,
        *,
        status: int = 200,
        answers: Mapping[Any, Any] = {},
        bodies: Mapping[Any, Any] = {},
        headers: Sequence[str] = (),
    ) -> Callable[[View], View]:
        """`right` is None if every role may call. `answers` and `bodies` add to the signature."""
        method, _, rule = request_line.partition(" ")

        def add(view: View) -> View:
            hints = get_type_hints(view)
            query, body_type, gives = map(hints.get, ("query", "body", "return"))
            if get_origin(gives) is Reply:
                [gives] = get_args(gives)
            own = {} if gives is Response else {204: None} if gives is NoneType else {status: gives}

            def respond(**arguments: Any) -> Response:
                if query:
                    arguments["query"] = _query(query)
                if body_type:
                    arguments["body"] = load(body_type, json_body())
                return as_response(view(**arguments), status)

            respond.__dict__["right"] = right
            self.add_url_rule(rule, view.__name__, respond, methods=[method])
            taken = {JSON: body_type} if body_type else bodies
            about = f"{self.url_prefix}{rule}", view.__name__, getdoc(view) or ""
            self.calls.append(Call(method, *about, query, taken, {**own, **answers}, headers))
            return view

        return add


def _query(shape: type) -> object:
    try:
        return load_query(shape, request.args.lists())
    except InputError as error:
        abort(problem_response(Problem.of(error, in_query=True)))


def raw_body(most_bytes: int) -> bytes:
    too_large = RequestEntityTooLarge(f"The body is over the limit of {most_bytes // 2**20} MB.")
    if (request.content_length or 0) > most_bytes:
        raise too_large
    # Werkzeug cuts a chunked body short at this length without a word, so ask for one byte more.
    request.max_content_length = most_bytes + 1
    content = request.get_data(cache=False)
    if len(content) > most_bytes:
        raise too_large
    return content


def json_body() -> Any:
    """Whatever the Content-Type says: `curl -d` calls everything a form. No body reads as {}."""
    try:
        return parse_json(decode(raw_body(MOST_BODY_BYTES) or b"{}"))
    except InputError as error:
        abort(problem_response(Problem.of(error, 400)))


class SlugConverter(BaseConverter):
    regex = URL_SAFE
    part_isolating = True


class CountConverter(IntegerConverter):
    regex = "[0-9]{1,10}"

    def __init__(self, url_map: Map) -> None:
        super().__init__(url_map, min=1, max=LARGEST_INTEGER)


CONVERTERS = {"slug": SlugConverter, "count": CountConverter}
