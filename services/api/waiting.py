"""Holding a request, as `Prefer: wait=SECONDS` (RFC 7240) asks. No connection is held meanwhile."""

from collections.abc import Callable
from itertools import count
from typing import TypeVar

from flask import request
from werkzeug.http import parse_dict_header

from services.api.auth import authorise
from services.api.context import news

Result = TypeVar("Result")
LONGEST_WAIT = 60
PREFER = {
    "name": "Prefer",
    "in": "header",
    "schema": {"type": "string"},
    "description": f"`wait=SECONDS` waits for the answer, for up to {LONGEST_WAIT} s.",
}


def wait_for(topic: str, look: Callable[[], Result | None], *, default: float = 0) -> Result | None:
    looks = count()

    def look_if_allowed() -> Result | None:
        if next(looks):  # The key may have been revoked during the wait.
            authorise()
        return look()

    return news().wait_for(topic, look_if_allowed, _seconds(default))


def _seconds(default: float) -> float:
    preferences = parse_dict_header(request.headers.get("Prefer", "").lower().replace(";", ","))
    try:
        return min(float(preferences.get("wait") or ""), LONGEST_WAIT)
    except ValueError:  # The RFC has a server ignore what it cannot read.
        return 0 if "respond-async" in preferences else default
