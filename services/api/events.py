"""Sending events to cases: plain, or as CloudEvents in any of their three HTTP modes."""

import time
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import unquote

from flask import Response, request, url_for
from msgspec import Raw
from werkzeug.exceptions import Unauthorized

from weighbridge.api.assessments import published_content, wait_for_assessment
from weighbridge.api.auth import runtime
from weighbridge.api.context import caller, callers_case, preferences, quotas
from weighbridge.api.responses import Reply, as_response
from weighbridge.api.routes import JSON, Routes, json_body
from weighbridge.domain.events import CloudEvent, NewEvent, NoEffect, Receipt
from weighbridge.domain.problems import Problem
from weighbridge.domain.roles import Right
from weighbridge.domain.shapes import Items, Record, Slug, about, fields_of
from weighbridge.errors import BusyError, InputError, TooLargeError, UnavailableError, within
from weighbridge.schemas.loader import checked, load
from weighbridge.schemas.requests import Poll
from weighbridge.service import ledger
from weighbridge.storage.database import OUTAGES
from weighbridge.wording import quoted

routes = Routes("events", __doc__)
STRUCTURED, BATCH = "application/cloudevents+json", "application/cloudevents-batch+json"
MOST_IN_A_BATCH = 1_000
# More would keep other writers waiting.
_IN_ONE_COMMIT = 25
_DEFAULT_WAIT = 10
_ITEM = {
    "anyOf": [
        {"$ref": "#/components/schemas/CloudEvent"},
        {"description": "Anything else is refused, and reported, by itself."},
    ]
}
_CLOUD_BODIES = {
    STRUCTURED: CloudEvent,
    BATCH: {"type": "array", "items": _ITEM, "maxItems": MOST_IN_A_BATCH},
}


class EventReceipt(Receipt):
    assessment: Annotated[Any, about("With `Prefer: return=representation`: the `Assessment`.")] = (
        None
    )


class BatchItem(Record):
    id: str | None
    source: str | None
    case: str | None
    status: Annotated[int, about("202 if it is stored.")]
    version: int | None = None
    head: str | None = None
    no_effect: list[NoEffect] = []
    problem: Problem | None = None


_RECEIPTS = {202: (EventReceipt, Items[BatchItem]), 207: Items[BatchItem]}


@routes.call(
    "POST /cases/<slug:case>/events",
    Right.REPORT,
    answers=_RECEIPTS,
    # With the batch's list among these, openapi-python-client makes a call that cannot run.
    bodies={JSON: NewEvent, STRUCTURED: CloudEvent},
    headers=["Prefer"],
)
def post_event(case: str) -> Response:
    """Add an event. Sending the same one again is safe, and gives the first answer.

    Its `Location` has its assessment. With `Prefer: return=representation`, the answer waits for
    the `assessment`, and holds it. In CloudEvents' binary mode, the attributes are `ce-` headers
    and the body is the data. It also takes a batch, as `POST /v1/events` does.
    """
    return _receive(case)


@routes.call(
    "POST /events", Right.REPORT, answers=_RECEIPTS, bodies=_CLOUD_BODIES, headers=["Prefer"]
)
def post_cloud_events() -> Response:
    """Add CloudEvents to the cases that their `subject` names.

    A batch gets 207 if some of its events were refused. The rest are stored. In binary mode, the
    attributes are `ce-` headers and the body is the data.
    """
    return _receive(None)


def _receive(case: str | None) -> Response:
    body = json_body()
    if request.mimetype == BATCH:
        return _receive_batch(case, body)
    if request.mimetype != STRUCTURED and "ce-specversion" in request.headers:
        body = {**_binary_attributes(), "data": body}
    is_cloud_event = (
        case is None
        or request.mimetype == STRUCTURED
        or (isinstance(body, dict) and "specversion" in body)
    )
    event = load(CloudEvent if is_cloud_event else NewEvent, body)
    case = _case_of(event, case)
    [receipt] = _store(case, [event])
    if isinstance(receipt, InputError):
        raise receipt
    location = url_for("assessments.get_assessment", case=case, min_version=receipt.version)
    answer = EventReceipt(**fields_of(receipt))
    if preferences().get("return") == "representation" and caller().may(Right.READ):
        # The event is stored, so whatever goes wrong now, the answer is its receipt.
        with suppress(InputError, BusyError, UnavailableError, Unauthorized, *OUTAGES):
            if found := wait_for_assessment(case, Poll(receipt.version), _DEFAULT_WAIT):
                answer.assessment = Raw(published_content(*found))
    return as_response(Reply(answer, location), 202)


def _binary_attributes() -> dict[str, str]:
    attributes = {}
    for name, value in request.headers:
        if name.lower().startswith("ce-"):
            try:
                attributes[name.lower()[3:]] = unquote(value, errors="strict")
            except UnicodeDecodeError:
                raise InputError("It is not percent-encoded UTF-8.", name.lower()[3:]) from None
    return attributes


def _case_of(event: NewEvent, case: str | None) -> str:
    subject = event.subject if isinstance(event, CloudEvent) and event.subject is not None else case
    if subject is None:
        raise InputError("Give the case's id.", "subject")
    if case not in (None, subject):
        raise InputError(f"It is not {quoted(case)}, the case in the URL.", "subject")
    with within("subject"):
        return case or str(checked(Slug, subject))


def _store(case: str, events: list[NewEvent]) -> list[Receipt | InputError]:
    with quotas().writing(caller().agency):
        return ledger.append(runtime(), caller(), case, events)


def _receive_batch(case: str | None, body: Any) -> Response:
    if case:
        callers_case(case)
    if not isinstance(body, list):
        raise InputError("A batch is a list of CloudEvents.")
    if len(body) > MOST_IN_A_BATCH:
        raise TooLargeError(f"A batch may hold {MOST_IN_A_BATCH:,} events, not {len(body):,}.")
    quotas().charge(caller().agency, len(body))
    outcomes: dict[int, Receipt | InputError] = {}
    by_case: dict[str, list[tuple[int, NewEvent]]] = {}
    for place, sent in enumerate(body):
        try:
            event = load(CloudEvent, sent)
            by_case.setdefault(_case_of(event, case), []).append((place, event))
        except InputError as error:
            outcomes[place] = error
    for name, placed in by_case.items():
        for start in range(0, len(placed), _IN_ONE_COMMIT):
            some = dict(placed[start : start + _IN_ONE_COMMIT])
            outcomes.update(zip(some, _store(name, list(some.values())), strict=True))
            time.sleep(0)  # On SQLite nothing else here would let other requests run.
    items = [_item(sent, case, outcomes[place]) for place, sent in enumerate(body)]
    return as_response(Items(items), 202 if all(i.status == 202 for i in items) else 207)


def _item(event: Any, case: str | None, outcome: Receipt | InputError) -> BatchItem:
    sent = event if isinstance(event, dict) else {}
    given = (sent.get("id"), sent.get("source"), sent.get("subject", case))
    name, source, subject = (each if isinstance(each, str) else None for each in given)
    if isinstance(outcome, InputError):
        problem = Problem.of(outcome)
        return BatchItem(name, source, subject, problem.status, problem=problem)
    return BatchItem(name, source, subject, 202, **fields_of(outcome))
