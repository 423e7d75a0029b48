"""The shapes of a successful answer."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import orjson
from flask import Response, request

from services.storage.database import Row
from services.storage.paging import Page


def json(document: Any, status: int = 200, **headers: str) -> Response:
    body = document if isinstance(document, bytes) else orjson.dumps(document)
    return Response(body, status, headers, content_type="application/json")


def pending(location: str, **more: Any) -> Response:
    return json({"status": "pending", **more}, 202, **{"Location": location, "Retry-After": "1"})


def tagged(tag: str | None, document: Callable[[], bytes]) -> Response:
    """304 if the client already holds `tag`. With no tag, the answer may not be kept at all."""
    if tag is None:
        return json(document())
    response = (
        Response(status=304) if request.if_none_match.contains_weak(tag) else json(document())
    )
    response.set_etag(tag)
    response.headers["Cache-Control"] = "private, no-cache"
    return response


def listing(page: Page, describe: Callable[[Row], dict[str, Any]]) -> Response:
    following = None
    if page.cursor is not None:
        query = urlencode({**request.args, "after": page.cursor})
        following = f"{request.root_path}{request.path}?{query}"
    return json({"items": [describe(row) for row in page.rows], "next": following})
