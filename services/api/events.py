"""Sending events to cases: plain, or as CloudEvents in any of their three HTTP modes."""

import time
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import orjson
from flask import Response, request, url_for
from werkzeug.exceptions import Unauthorized

from schemas.assessments import EventReceiptSchema
from schemas.cases import BatchReceiptSchema
from schemas.events import CloudEventSchema, NewEventSchema
from schemas.fields import Slug, load
from services.access.roles import Right
from services.api import answers, problems
from services.api.assessments import wait_for_assessment
from services.api.auth import View, needs
from services.api.cases import callers_case
from services.api.context import caller, runtime, shares
from services.api.parsing import Blueprint, json_body
from services.api.waiting import preferences
from services.cases import ledger, published
from services.errors import BusyError, InputError, TooLargeError, UnavailableError, within
from services.storage.database import OUTAGES
from services.wording import quoted

blueprint = Blueprint("events", __name__, url_prefix="/v1", description=__doc__)
STRUCTURED, BATCH = "application/cloudevents+json", "application/cloudevents-batch+json"
MOST_IN_A_BATCH = 1_000
# More would keep other writers waiting.
_IN_ONE_COMMIT = 25
_DEFAULT_WAIT = 10
_PLAIN, _CLOUD = NewEventSchema(), CloudEventSchema()
_ITEM = {
    "anyOf": [
        {"$ref": "#/components/schemas/CloudEvent"},
        {"description": "Anything else is refused, and reported, by itself."},
    ]
}
_CLOUD_BODIES = {
    STRUCTURED: {"schema": CloudEventSchema},
    BATCH: {"schema": {"type": "array", "items": _ITEM, "maxItems": MOST_IN_A_BATCH}},
}


def _takes_events(view: View) -> View:
    receipts = {"anyOf": [EventReceiptSchema, BatchReceiptSchema]}
    stored = "Stored; for a batch, all of it. One event's `Location` has its assessment."
    view = blueprint.response(202, receipts, description=stored)(view)
    some = "Some events of the batch were refused. The rest are stored."
    return needs(Right.REPORT)(
        blueprint.alt_response(207, schema=BatchReceiptSchema, description=some)(view)
    )


@blueprint.route("/cases/<slug:case>/events", methods=["POST"])
@blueprint.doc(
    requestBody={
        "required": True,
        "content": {"application/json": {"schema": NewEventSchema}, **_CLOUD_BODIES},
    }
)
@_takes_events
def post_event(case: str) -> Response:
    """Add an event. Sending the same one again is safe, and gives the first answer.

    With `Prefer: return=representation`, the answer waits for the `assessment`, and holds it.
    In CloudEvents' binary mode, the attributes are `ce-` headers and the body is the data.
    """
    return _receive(case)


@blueprint.route("/events", methods=["POST"])
@blueprint.doc(requestBody={"required": True, "content": _CLOUD_BODIES})
@_takes_events
def post_cloud_events() -> Response:
    """Add CloudEvents to the cases that their `subject` names."""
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
    event = load(_CLOUD if is_cloud_event else _PLAIN, body)
    case = _case_of(event, case)
    [receipt] = _store(case, [event])
    if isinstance(receipt, InputError):
        raise receipt
    location = url_for("assessments.get_assessment", case=case, min_version=receipt.version)
    answer = receipt.describe()
    if preferences().get("return") == "representation" and caller().may(Right.READ):
        # The event is stored, so whatever goes wrong now, the answer is its receipt.
        with suppress(InputError, BusyError, UnavailableError, Unauthorized, *OUTAGES):
            if found := wait_for_assessment(case, {"min_version": receipt.version}, _DEFAULT_WAIT):
                answer["assessment"] = orjson.Fragment(published.document(runtime(), *found))
    return answers.json(answer, 202, Location=location)


def _binary_attributes() -> dict[str, str]:
    attributes = {}
    for name, value in request.headers:
        if name.lower().startswith("ce-"):
            try:
                attributes[name.lower()[3:]] = unquote(value, errors="strict")
            except UnicodeDecodeError:
                raise InputError("It is not percent-encoded UTF-8.", name.lower()[3:]) from None
    return attributes


def _case_of(event: dict[str, Any], case: str | None) -> str:
    subject = event.get("subject", case)
    if subject is None:
        raise InputError("Give the case's id.", "subject")
    if case not in (None, subject):
        raise InputError(f"It is not {quoted(case)}, the case in the URL.", "subject")
    with within("subject"):
        return case or str(load(Slug(), subject))


def _store(case: str, events: list[dict[str, Any]]) -> list[ledger.Receipt | InputError]:
    with shares().writing(caller().agency):
        return ledger.append(runtime(), caller(), case, events)


def _receive_batch(case: str | None, body: Any) -> Response:
    if case:
        callers_case(case)
    if not isinstance(body, list):
        raise InputError("A batch is a list of CloudEvents.")
    if len(body) > MOST_IN_A_BATCH:
        raise TooLargeError(f"A batch may hold {MOST_IN_A_BATCH:,} events, not {len(body):,}.")
    shares().charge(caller().agency, len(body))
    outcomes: dict[int, ledger.Receipt | InputError] = {}
    by_case: dict[str, list[tuple[int, dict[str, Any]]]] = {}
    for place, sent in enumerate(body):
        try:
            event = load(_CLOUD, sent)
            by_case.setdefault(_case_of(event, case), []).append((place, event))
        except InputError as error:
            outcomes[place] = error
    for name, placed in by_case.items():
        for start in range(0, len(placed), _IN_ONE_COMMIT):
            some = dict(placed[start : start + _IN_ONE_COMMIT])
            outcomes.update(zip(some, _store(name, list(some.values())), strict=True))
            time.sleep(0)  # On SQLite nothing else here would let other requests run.
    items = [_item(sent, case, outcomes[place]) for place, sent in enumerate(body)]
    return answers.json({"items": items}, 202 if all(i["status"] == 202 for i in items) else 207)


def _item(event: Any, case: str | None, outcome: ledger.Receipt | InputError) -> dict[str, Any]:
    sent = event if isinstance(event, dict) else {}
    names = {"id": sent.get("id"), "source": sent.get("source"), "case": sent.get("subject", case)}
    item = {name: value if isinstance(value, str) else None for name, value in names.items()}
    if isinstance(outcome, InputError):
        problem = problems.describe(outcome)
        return {**item, "status": problem["status"], "problem": problem}
    return {**item, "status": 202, **outcome.describe()}
