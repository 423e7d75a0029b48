"""What a route can reach; and holding a request, as `Prefer: wait=SECONDS` (RFC 7240) asks.

No connection to the database is held meanwhile.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from flask import current_app, g, request
from werkzeug.http import parse_dict_header

from weighbridge.api.auth import authorise, runtime
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Document
from weighbridge.service.ledger import Ledger
from weighbridge.service.logs import request_id
from weighbridge.service.quotas import Quotas
from weighbridge.storage import uploads
from weighbridge.storage.announcements import LOOK_AGAIN
from weighbridge.storage.cases import CaseRecord, find_case
from weighbridge.storage.keys import key_topic
from weighbridge.storage.reads import Shown


def quotas() -> Quotas:
    found: Quotas = current_app.extensions["quotas"]
    return found


def note_read(what: str, *shown: Shown) -> None:
    """Log that the caller is about to be shown these versions of these cases."""
    current_app.extensions["reads"].note(caller(), what, shown, request_id.get())


def caller() -> Caller:
    found: Caller = g.caller
    return found


Heard = TypeVar("Heard")
LONGEST_WAIT = 60
# No longer than any request may take between its check and its answer.
_JUST_CHECKED = 0.05


def wait_for(topic: str, look: Callable[[], Heard | None], *, default: float = 0) -> Heard | None:
    if (seconds := _seconds(default)) <= 0:
        return look()
    with quotas().waiting(caller().agency):
        return wait_up_to(seconds, topic, look)


def wait_up_to(
    seconds: float, topic: str, look: Callable[[], Heard | None], *, again: bool = False
) -> Heard | None:
    """`again` says that the request has waited before, so even the first look checks its key."""
    trusted_until = 0 if again else time.monotonic() + _JUST_CHECKED

    def look_if_allowed() -> Heard | None:
        if time.monotonic() > trusted_until:  # The key may have been revoked during the wait.
            authorise()
        return look()

    topics = [topic, key_topic(caller().key_id)]
    return runtime().announcements.wait_for(
        topics, look_if_allowed, seconds, seconds if again else LOOK_AGAIN
    )


def wait_for_upload(kind: str, token: str, *, just_sent: bool) -> Document | None:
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


def callers_case(name: str, *, shown_as: str | None = None) -> CaseRecord:
    """`shown_as` is what the read log should say was shown of it."""
    with runtime().database.read() as connection:
        case = find_case(connection, caller(), name)
    if shown_as:
        note_read(shown_as, (name, case.version))
    return case


@contextmanager
def ledger_of(case: CaseRecord) -> Iterator[Ledger]:
    with runtime().database.read() as connection:
        yield Ledger(connection, case)
