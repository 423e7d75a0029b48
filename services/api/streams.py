"""Following changes: server-sent events for a case, and the agency's change feed."""

from collections.abc import Generator
from contextlib import suppress
from typing import Any

import orjson
from flask import Response, request, stream_with_context, url_for
from werkzeug.exceptions import Unauthorized

from schemas.changes import FeedQuerySchema, FeedSchema
from schemas.fields import Count, load
from services.access.roles import Right
from services.api import answers
from services.api.auth import needs
from services.api.cases import callers_case
from services.api.context import caller, news, note_read, runtime, shares
from services.api.parsing import Blueprint
from services.api.waiting import PREFER, wait_for, wait_up_to
from services.cases import published
from services.errors import ClashError, GoneError, InputError, UnavailableError, within
from services.notifications import feed
from services.notifications.changes import ERASED, UPDATED, cloud_event
from services.storage.database import OUTAGES

blueprint = Blueprint("streams", __name__, url_prefix="/v1", description=__doc__)
HEARTBEAT = 10.0
_RESUME = {"name": "Last-Event-ID", "in": "header", "schema": {"type": "integer", "minimum": 0}}


@blueprint.route("/cases/<slug:case>/stream")
@needs(Right.READ)
@blueprint.doc(parameters=[_RESUME])
@blueprint.response(200, {"type": "string"}, content_type="text/event-stream")
def stream_case(case: str) -> Response:
    """Get each assessment as it is published. An event's id is its version."""
    version = callers_case(case).version
    with within("Last-Event-ID"):
        last = load(Count(0, allow_none=True), request.headers.get("Last-Event-ID") or None)
    if last is not None and last > version:
        raise ClashError(f"The case is only at version {version}.", "Last-Event-ID")
    events = _follow(case, version - 1 if last is None else last)
    next(events)  # It takes its place among the agency's streams now, while it can be refused.
    # The header stops nginx from holding events back.
    headers = {"X-Accel-Buffering": "no"}
    response = Response(stream_with_context(events), mimetype="text/event-stream", headers=headers)
    response.call_on_close(events.close)
    return response


def _follow(case: str, last: int) -> Generator[bytes]:
    last_failure = 0

    def look() -> list[bytes] | None:
        nonlocal last, last_failure
        row, events = callers_case(case), []
        if row.assessed_version > last:
            for found in published.since(runtime().database, row, last):
                last = found.version
                note_read("assessment", (case, last))
                events.append(
                    b"id: %d\n" % last + _event(published.document(runtime(), row, found))
                )
        elif row.failed_version > max(last, last_failure):
            # With no id, so that a later success at the same version is still sent on resuming.
            last_failure = row.failed_version
            note_read("assessment", (case, last_failure))
            events.append(_event(published.failure(case, last_failure, row.failure)))
        return events or None

    topic = published.topic(case, caller().agency)
    # The stream ends when the caller loses the right to it, or a part is down. On reconnecting,
    # the client is told why.
    ends = suppress(Unauthorized, InputError, UnavailableError, *OUTAGES)
    with shares().waiting(caller().agency), ends:
        yield b""
        yield b"retry: 2000\n\n"
        try:
            while not news().is_closed:
                yield from wait_up_to(HEARTBEAT, topic, look, again=True) or [b": still here\n\n"]
        except GoneError:
            yield _event(orjson.dumps({"case": case}), ERASED)


def _event(document: bytes, kind: str = UPDATED) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (kind.encode(), document)


@blueprint.route("/changes")
@needs(Right.READ)
@blueprint.doc(parameters=[PREFER])
@blueprint.arguments(FeedQuerySchema, location="query")
@blueprint.response(200, FeedSchema)
def get_changes(query: dict[str, Any]) -> Response:
    """Get the agency's changes after a cursor, oldest first. The cursor never skips one."""
    database, agency, after = runtime().database, caller().agency, query.pop("after")
    cursor = feed.position(database, agency) if after == "latest" else int(after)

    def look() -> list[Any] | None:
        nonlocal cursor
        rows, cursor = feed.read(database, caller(), after=cursor, **query)
        return rows or None

    items = [cloud_event(row) for row in wait_for(feed.topic(agency), look) or ()]
    shown = (item["data"] for item in items if item["type"] != ERASED)
    note_read("changes", *((data["case"], data["version"]) for data in shown))
    arguments: dict[str, Any] = {**request.args, "after": cursor}
    return answers.json(
        {"items": items, "cursor": str(cursor), "next": url_for(".get_changes", **arguments)}
    )
