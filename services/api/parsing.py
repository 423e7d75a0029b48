"""Reading requests: bodies within their limits, and arguments through their schemas."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from flask import Request, abort, request
from flask_smorest import Blueprint as SmorestBlueprint
from marshmallow import RAISE, ValidationError
from webargs.flaskparser import FlaskParser
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.routing import BaseConverter, IntegerConverter, Map

from schemas.fields import LARGEST_INTEGER, URL_SAFE, problems
from services.api.auth import View
from services.api.problems import describe, respond
from services.errors import FaultsError, InputError
from services.formats import json_text
from services.formats.text import decode

MOST_BODY_BYTES = 2**20


def body(most_bytes: int) -> bytes:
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
        return json_text.parse(decode(body(MOST_BODY_BYTES) or b"{}"))
    except InputError as error:
        abort(respond(describe(error, 400)))


class _Parser(FlaskParser):
    DEFAULT_UNKNOWN_BY_LOCATION = {"json": RAISE, "query": RAISE}  # noqa: RUF012

    def load_json(self, req: Request, schema: Any) -> Any:
        return json_body()

    def load_querystring(self, req: Request, schema: Any) -> Any:
        """webargs would read only the first of a repeated parameter, and say nothing."""
        for name, values in req.args.lists():
            if len(values) > 1 and not getattr(schema.fields.get(name), "is_multiple", False):
                error = InputError("Give it once. Separate a list's items with commas.", name)
                abort(respond(describe(error, in_query=True)))
        return super().load_querystring(req, schema)

    def handle_error(self, error: ValidationError, *_: Any, **__: Any) -> NoReturn:
        [(location, messages)] = error.messages_dict.items()
        abort(respond(describe(FaultsError(problems(messages)), in_query=location == "query")))


class Blueprint(SmorestBlueprint):  # type: ignore[misc]
    ARGUMENTS_PARSER = _Parser()

    if TYPE_CHECKING:  # flask-smorest has no type annotations of its own.

        def route(self, *arguments: Any, **options: Any) -> Callable[[View], View]: ...

        arguments = response = alt_response = doc = route


class SlugConverter(BaseConverter):
    regex = URL_SAFE
    part_isolating = True


class CountConverter(IntegerConverter):
    regex = "[0-9]{1,10}"

    def __init__(self, url_map: Map) -> None:
        super().__init__(url_map, min=1, max=LARGEST_INTEGER)


CONVERTERS = {"slug": SlugConverter, "count": CountConverter}
