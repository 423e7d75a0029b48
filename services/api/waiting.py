"""Holding a request, as `Prefer: wait=SECONDS` (RFC 7240) asks. No connection is held meanwhile."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from flask import request
from werkzeug.http import parse_dict_header

from services.access import keys
from services.api.auth import authorise
from services.api.context import caller, news, runtime, shares
from services.intake import uploads
from services.storage.news import LOOK_AGAIN

Result = TypeVar("Result")
LONGEST_WAIT = 60
# No longer than any request may take between its check and its answer.
_JUST_CHECKED = 0.05
PREFER = {
    "name": "Prefer",
    "in": "header",
    "schema": {"type": "string"},
    "description": f"`wait=SECONDS` waits for the answer, for up to {LONGEST_WAIT} s.",
}


def wait_for(topic: str, look: Callable[[], Result | None], *, default: float = 0) -> Result | None:
    if (seconds := _seconds(default)) <= 0:
        return look()
    with shares().waiting(caller().agency):
        return wait_up_to(seconds, topic, look)


def wait_up_to(
    seconds: float, topic: str, look: Callable[[], Result | None], *, again: bool = False
) -> Result | None:
    """`again` says that the request has waited before, so even the first look checks its key."""
    trusted_until = 0 if again else time.monotonic() + _JUST_CHECKED

    def look_if_allowed() -> Result | None:
        if time.monotonic() > trusted_until:  # The key may have been revoked during the wait.
            authorise()
        return look()

    topics = [topic, keys.topic(caller().key_id)]
    return news().wait_for(topics, look_if_allowed, seconds, seconds if again else LOOK_AGAIN)


def wait_for_upload(kind: str, token: str, *, just_sent: bool) -> dict[str, Any] | None:
    return wait_for(
        uploads.topic(token),
        lambda: uploads.outcome(runtime().database, caller(), kind, token),
        default=20 if just_sent else 0,
    )


def preferences() -> dict[str, str | None]:
    return parse_dict_header(request.headers.get("Prefer", "").lower().replace(";", ","))


def _seconds(default: float) -> float:
    preferred = preferences()
    try:
        return min(LONGEST_WAIT, float(preferred.get("wait") or ""))
    except ValueError:  # The RFC has a server ignore what it cannot read.
        return 0 if "respond-async" in preferred else default
