"""Questions that a worker answers: what-ifs, plans, explanations, triage, reports and bundles."""

import secrets
from collections.abc import Callable, Mapping
from typing import Any

from flask import Response, url_for

from weighbridge.api.auth import runtime
from weighbridge.api.context import caller, callers_case, ledger_of, note_read, wait_for
from weighbridge.api.responses import Pending, pending
from weighbridge.api.routes import BYTES, JSON, Routes, View, json_body
from weighbridge.domain.assessment import Origin
from weighbridge.domain.bundles import Bundle
from weighbridge.domain.operations import ASSESS, AUDIT, OPERATIONS, Operation, Query, TriageQuery
from weighbridge.domain.plans import Triage
from weighbridge.domain.reviews import Audit
from weighbridge.domain.roles import Right
from weighbridge.domain.shapes import Document
from weighbridge.domain.snapshot import WhatIf
from weighbridge.schemas.loader import load
from weighbridge.schemas.requests import BundleQuery, ReportQuery
from weighbridge.service import jobs
from weighbridge.service.jobs import (
    AnyJob,
    BundleJob,
    Collected,
    File,
    QuestionJob,
    ReportJob,
    TriageJob,
)
from weighbridge.storage import models
from weighbridge.storage.cases import CaseRecord

routes = Routes("questions", __doc__)

ANY_FILE: Document = {**BYTES, "*/*": {}}


def answered_by_a_job(
    owner: Routes, request_line: str, gives: object, bodies: Mapping[Any, Any] = {}
) -> Callable[[View], View]:
    answers = {200: gives, 202: Pending}
    return owner.call(request_line, Right.READ, answers=answers, bodies=bodies, headers=["Prefer"])


def run(job: AnyJob) -> Response:
    return _answer(jobs.ask(runtime(), caller(), job), default_wait=10)


def put_question(
    operation: Operation[Query, Any], case: CaseRecord, query: Query, origin: Origin | None = None
) -> Response:
    with ledger_of(case) as ledger:
        at = ledger.check_what_if(operation.what_if(query))
    return run(QuestionJob(at, operation.name, dict(query), origin))


def _add_route(operation: Operation[Any, Any]) -> None:
    def view(case: str) -> Response:
        query = load(operation.query, json_body())
        return put_question(
            operation, callers_case(case), query, "what-if" if operation is ASSESS else None
        )

    view.__name__, view.__doc__ = operation.call, operation.summary
    request_line = f"POST /cases/<slug:case>/{operation.path}"
    answered_by_a_job(routes, request_line, operation.answer, {JSON: operation.query})(view)


for _operation in OPERATIONS.values():
    _add_route(_operation)


@answered_by_a_job(routes, "GET /cases/<slug:case>/audit", Audit)
def get_audit(case: str) -> Response:
    """Audit a framework's case for tunnel vision."""
    return put_question(AUDIT, callers_case(case), WhatIf())


@answered_by_a_job(routes, "POST /triage", Triage)
def triage(body: TriageQuery) -> Response:
    """Across the open cases that you may see, get the tests that best use a capacity."""
    if body.model:
        with runtime().database.read() as connection:
            models.pin(connection, caller().agency, body.model)
    return run(TriageJob(body, secrets.token_hex(8)))


@answered_by_a_job(routes, "GET /cases/<slug:case>/report", {"text/html": str})
def get_report(case: str, query: ReportQuery) -> Response:
    """Get the case report, as one HTML file."""
    sides = [text.split(",") for text in query.propositions]
    stated = {"propositions": sides[0] if len(sides) == 1 else sides} if sides else {}
    what_if = load(WhatIf, stated | ({"version": query.version} if query.version else {}))
    with ledger_of(callers_case(case)) as ledger:
        at = ledger.check_what_if(what_if)
    return run(ReportJob(at, query.withhold, what_if.get("propositions")))


@answered_by_a_job(routes, "GET /cases/<slug:case>/bundle", Bundle)
def get_bundle(case: str, query: BundleQuery) -> Response:
    """Get the case as one file, which `weighbridge verify` checks."""
    with ledger_of(callers_case(case)) as ledger:
        at = ledger.position(query.version)
    return run(BundleJob(at, query.withhold))


@answered_by_a_job(routes, "GET /jobs/<slug:token>", {**ANY_FILE, JSON: Any})
def get_job(token: str) -> Response:
    """Get a job's answer, as the call that began it describes it; or its progress."""
    return _answer(token, default_wait=0)


@routes.call("DELETE /jobs/<slug:token>", Right.READ)
def cancel_job(token: str) -> None:
    """Cancel a job."""
    jobs.cancel(runtime(), caller(), token)


def _answer(token: str, *, default_wait: float) -> Response:
    last = Collected("", None, 0)

    def look() -> File | None:
        nonlocal last
        last = jobs.collect(runtime(), caller(), token)
        return last.file

    if (file := wait_for(token, look, default=default_wait)) is None:
        return pending(url_for("questions.get_job", token=token), last.progress)
    note_read(last.what, *file.shown)
    response = Response(file.content, content_type=file.content_type)
    if file.name:
        way = "inline" if response.mimetype == "text/html" else "attachment"
        response.headers.set("Content-Disposition", way, filename=file.name)
    return response
