"""Assessments: the current one, earlier ones, a stream of them, and the agency's change feed."""

from collections.abc import Generator
from contextlib import suppress
from typing import Annotated

from flask import Response, request, stream_with_context, url_for
from werkzeug.exceptions import Unauthorized

from weighbridge.api.auth import runtime
from weighbridge.api.context import caller, callers_case, note_read, quotas, wait_for, wait_up_to
from weighbridge.api.questions import put_question
from weighbridge.api.responses import Pending, paged, pending, tagged
from weighbridge.api.routes import Routes
from weighbridge.domain.assessment import Assessment, FailedAssessment, Publication
from weighbridge.domain.changes import ASSESSMENT_UPDATED, ERASED, Change, Feed
from weighbridge.domain.operations import ASSESS
from weighbridge.domain.roles import Right
from weighbridge.domain.shapes import Between, Document, Page, to_json
from weighbridge.domain.snapshot import WhatIf
from weighbridge.errors import ClashError, GoneError, InputError, UnavailableError, within
from weighbridge.schemas.loader import checked
from weighbridge.schemas.requests import FeedQuery, Paging, Poll
from weighbridge.storage import assessments, feed
from weighbridge.storage.assessments import Published
from weighbridge.storage.cases import CaseRecord
from weighbridge.storage.database import OUTAGES

routes = Routes("assessments", __doc__)

HEARTBEAT = 10.0
_ANSWERS = {200: (Assessment, FailedAssessment), 202: Pending, 304: None}
_HEADERS = ("Prefer", "If-None-Match")


@routes.call("GET /cases/<slug:case>/assessment", Right.READ, answers=_ANSWERS, headers=_HEADERS)
def get_assessment(case: str, query: Poll) -> Response:
    """Get the newest assessment, provided that it is at least as new as `min_version`."""
    if found := wait_for_assessment(case, query):
        return _published(*found)
    return pending(url_for(".get_assessment", case=case, min_version=query.min_version))


@routes.call("GET /cases/<slug:case>/assessments", Right.READ)
def list_assessments(case: str, query: Paging) -> Page[Publication]:
    """List what was published, oldest first. Versions within a burst may have been skipped."""
    found = assessments.history(runtime().database, callers_case(case), query)
    note_read("history", *((case, each.version) for each in found.items[-1:]))
    return paged(*found)


@routes.call(
    "GET /cases/<slug:case>/assessments/<count:version>",
    Right.READ,
    answers={**_ANSWERS, 200: Assessment},
    headers=_HEADERS,
)
def get_assessment_as_of(case: str, version: int) -> Response:
    """Get the assessment of one version: as it was published, or else recomputed."""
    record = callers_case(case)
    if found := assessments.at_version(runtime().database, record, version):
        note_read("assessment", (case, version))
        return _published(record, found)
    return put_question(ASSESS, record, WhatIf(version=version), "recomputed")


def wait_for_assessment(
    case: str, poll: Poll, default_wait: float = 0
) -> tuple[CaseRecord, Published] | None:
    """Logs it as read. Fills in the poll's `min_version`, if it has none."""

    def look() -> tuple[CaseRecord, Published] | None:
        record = callers_case(case)
        if poll.min_version is None:
            poll.min_version = record.version
        if (found := assessments.newest(record, max(1, poll.min_version))) is None:
            return None
        note_read("assessment", (case, found.version))
        return record, found

    return wait_for(assessments.topic(case, caller().agency), look, default=default_wait)


def published_content(case: CaseRecord, found: Published) -> bytes:
    return assessments.document(runtime().database, runtime().cache, case, found)


def _published(case: CaseRecord, found: Published) -> Response:
    return tagged(found.tag, lambda: published_content(case, found))


@routes.call(
    "GET /cases/<slug:case>/stream",
    Right.READ,
    answers={200: {"text/event-stream": str}},
    headers=["Last-Event-ID"],
)
def stream_case(case: str) -> Response:
    """Get each assessment as it is published. An event's id is its version."""
    version = callers_case(case).version
    with within("Last-Event-ID"):
        last = checked(
            Annotated[int | None, Between(0)], request.headers.get("Last-Event-ID") or None
        )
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
            for found in assessments.since(runtime().database, row, last):
                last = found.version
                note_read("assessment", (case, last))
                events.append(b"id: %d\n" % last + _event(published_content(row, found)))
        elif row.failed_version > max(last, last_failure):
            # With no id, so that a later success at the same version is still sent on resuming.
            last_failure = row.failed_version
            note_read("assessment", (case, last_failure))
            events.append(_event(published_content(row, Published(last_failure, None))))
        return events or None

    topic = assessments.topic(case, caller().agency)
    # The stream ends when the caller loses the right to it, or a part is down. On reconnecting,
    # the client is told why.
    ends = suppress(Unauthorized, InputError, UnavailableError, *OUTAGES)
    with quotas().waiting(caller().agency), ends:
        yield b""
        yield b"retry: 2000\n\n"
        try:
            while not runtime().announcements.is_closed:
                yield from wait_up_to(HEARTBEAT, topic, look, again=True) or [b": still here\n\n"]
        except GoneError:
            yield _event(to_json({"case": case}), ERASED)


def _event(document: bytes, kind: str = ASSESSMENT_UPDATED) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (kind.encode(), document)


@routes.call("GET /changes", Right.READ, headers=["Prefer"])
def get_changes(query: FeedQuery) -> Feed:
    """Get the agency's changes after a cursor, oldest first. The cursor never skips one."""
    database, agency = runtime().database, caller().agency
    cursor = feed.position(database, agency) if query.after == "latest" else int(query.after)

    def look() -> list[Change] | None:
        nonlocal cursor
        found, cursor = feed.read(
            database, caller(), after=cursor, limit=query.limit, types=query.types
        )
        return found or None

    items = wait_for(feed.topic(agency), look) or []
    note_read("changes", *((str(i.data.case), i.data.version) for i in items if i.type != ERASED))
    arguments: Document = {**request.args, "after": cursor}
    return Feed(items, str(cursor), url_for(".get_changes", **arguments))
