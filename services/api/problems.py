"""Every error becomes an RFC 9457 problem document."""

import logging
from http import HTTPStatus
from math import ceil
from typing import Any
from urllib.parse import quote

from flask import Flask, Response
from werkzeug.exceptions import HTTPException

from services.api import answers
from services.errors import (
    MOST_FAULTS,
    BusyError,
    ClashError,
    ForbiddenError,
    GoneError,
    InputError,
    NotFoundError,
    UnavailableError,
)
from services.messages import coded
from services.storage.database import OUTAGES, cause_of

_STATUSES = {ForbiddenError: 403, NotFoundError: 404, GoneError: 410, ClashError: 409}
logger = logging.getLogger(__name__)


def _problem(status: int, detail: str, **more: Any) -> dict[str, Any]:
    heading = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return {**heading, "detail": detail, "messages": coded(detail), **more}


def describe(
    error: InputError, status: int | None = None, *, in_query: bool = False
) -> dict[str, Any]:
    status = status or _STATUSES.get(type(error), 422)
    if status in (403, 404, 410):
        return _problem(status, error.message)
    faults, errors = error.faults, []
    for fault in faults[:MOST_FAULTS]:
        steps = (str(step).replace("~", "~0").replace("/", "~1") for step in fault.path)
        pointer = "#" + "".join(f"/{quote(step)}" for step in steps)
        where = {"parameter": fault.path[0]} if in_query else {"pointer": pointer}
        errors.append({"detail": fault.message, "messages": coded(fault.message), **where})
    # A message about a row of a file already says which.
    detail = " ".join(
        each.message if each.path[:1] == ("rows",) else str(each) for each in faults[:3]
    )
    details = error.details if isinstance(error, ClashError) else {}
    return _problem(status, detail, messages=errors[0]["messages"], errors=errors, **details)


def respond(problem: dict[str, Any]) -> Response:
    response = answers.json(problem, problem["status"])
    response.content_type = "application/problem+json"
    return response


def _http_error(error: HTTPException) -> Response:
    response = respond(_problem(error.code or 500, error.description or error.name))
    response.headers.extend(each for each in error.get_headers() if each[0] != "Content-Type")
    return response


def _unavailable(error: Exception) -> Response:
    logger.warning("Answering 503: %s", cause_of(error))
    part = str(error) if isinstance(error, UnavailableError) else "The database"
    return _busy(BusyError(f"{part} is not available.", status=503))


def _busy(error: BusyError) -> Response:
    detail = f"{error} It is safe to send the same request again."
    response = respond(_problem(error.status, detail))
    response.headers["Retry-After"] = str(ceil(error.seconds))
    return response


def register(app: Flask) -> None:
    app.register_error_handler(InputError, lambda error: respond(describe(error)))
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(BusyError, _busy)
    for outage in (*OUTAGES, UnavailableError):
        app.register_error_handler(outage, _unavailable)
