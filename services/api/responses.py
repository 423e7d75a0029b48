"""Answers as HTTP responses. Every error becomes a problem document."""

import logging
from collections.abc import Callable, Iterable
from math import ceil
from typing import Annotated, Generic, Literal, NamedTuple, TypeVar
from urllib.parse import urlencode

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from weighbridge.domain.problems import Problem
from weighbridge.domain.shapes import Page, Record, about, to_json
from weighbridge.errors import BusyError, InputError, UnavailableError
from weighbridge.storage.database import OUTAGES, cause_of

Given = TypeVar("Given")

logger = logging.getLogger(__name__)


class Pending(Record):
    """Poll `Location`."""

    status: Literal["pending"]
    progress: Annotated[float | None, about("For a job: the share that is done.")] = None


class Reply(NamedTuple, Generic[Given]):
    """An answer whose status or `Location` depends on what happened."""

    body: Given
    location: str | None = None
    status: int | None = None


def as_response(answer: object, status: int = 200) -> Response:
    if isinstance(answer, Response):
        return answer
    if answer is None:
        return Response(status=204)
    if isinstance(answer, Reply):
        response = as_response(answer.body, answer.status or status)
        response.headers.update({"Location": answer.location} if answer.location else {})
        return response
    content = answer if isinstance(answer, bytes) else to_json(answer)
    return Response(content, status, content_type="application/json")


def pending(location: str, progress: float | None = None) -> Response:
    response = as_response(Reply(Pending("pending", progress), location), 202)
    response.headers["Retry-After"] = "1"
    return response


def tagged(tag: str | None, document: Callable[[], bytes]) -> Response:
    """304 if the client already holds `tag`. With no tag, the answer may not be kept at all."""
    if tag is None:
        return as_response(document())
    response = (
        Response(status=304)
        if request.if_none_match.contains_weak(tag)
        else as_response(document())
    )
    response.set_etag(tag)
    response.headers["Cache-Control"] = "private, no-cache"
    return response


def paged(items: Iterable[Given], cursor: int | None) -> Page[Given]:
    query = urlencode({**request.args, "after": cursor})
    return Page(
        list(items), None if cursor is None else f"{request.root_path}{request.path}?{query}"
    )


def problem_response(problem: Problem) -> Response:
    return Response(to_json(problem), problem.status, content_type="application/problem+json")


def _http_error(error: HTTPException) -> Response:
    response = problem_response(Problem.saying(error.code or 500, error.description or error.name))
    response.headers.extend(each for each in error.get_headers() if each[0] != "Content-Type")
    return response


def _unavailable(error: Exception) -> Response:
    logger.warning("Answering 503: %s", cause_of(error))
    part = str(error) if isinstance(error, UnavailableError) else "The database"
    return _busy(BusyError(f"{part} is not available.", status=503))


def _busy(error: BusyError) -> Response:
    detail = f"{error} It is safe to send the same request again."
    response = problem_response(Problem.saying(error.status, detail))
    response.headers["Retry-After"] = str(ceil(error.seconds))
    return response


def handle_errors(app: Flask) -> None:
    app.register_error_handler(InputError, lambda error: problem_response(Problem.of(error)))
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(BusyError, _busy)
    for outage in (*OUTAGES, UnavailableError):
        app.register_error_handler(outage, _unavailable)
