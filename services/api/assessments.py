"""Assessments: the current one, earlier ones, and what-ifs."""

from typing import Any

from flask import Response, url_for

from schemas.assessments import (
    AssessmentSchema,
    AuditSchema,
    PollSchema,
    PublicationSchema,
)
from schemas.events import WhatIfSchema
from schemas.listings import PagingSchema, page_of
from services.access.roles import Right
from services.api import answers, jobs
from services.api.auth import View, needs
from services.api.cases import callers_case
from services.api.context import caller, note_read, runtime
from services.api.parsing import Blueprint
from services.api.waiting import wait_for
from services.cases import published
from services.storage.database import Row

blueprint = Blueprint(
    "assessments", __name__, url_prefix="/v1/cases/<slug:case>", description=__doc__
)


def _gives_an_assessment(view: View) -> View:
    return jobs.answered_by_a_job(blueprint, AssessmentSchema)(view)


def _may_be_unchanged(view: View) -> View:
    return blueprint.alt_response(304, description="`If-None-Match` has the current ETag.")(view)


@blueprint.route("/assessment")
@blueprint.arguments(PollSchema, location="query")
@_may_be_unchanged
@_gives_an_assessment
def get_assessment(query: dict[str, Any], case: str) -> Response:
    """Get the newest assessment, provided that it is at least as new as `min_version`."""
    if found := wait_for_assessment(case, query):
        return _published(*found)
    return answers.pending(url_for(".get_assessment", case=case, **query))


@blueprint.route("/assessments")
@needs(Right.READ)
@blueprint.arguments(PagingSchema, location="query")
@blueprint.response(200, page_of(PublicationSchema))
def list_assessments(query: dict[str, Any], case: str) -> Response:
    """List what was published, oldest first. Versions within a burst may have been skipped."""
    page = published.history(runtime().database, callers_case(case), **query)
    note_read("history", *((case, row.cursor) for row in page.rows[-1:]))
    return answers.listing(page, published.describe)


@blueprint.route("/assessments/<count:version>")
@_may_be_unchanged
@_gives_an_assessment
def get_assessment_as_of(case: str, version: int) -> Response:
    """Get the assessment of one version: as it was published, or else recomputed."""
    row = callers_case(case)
    if found := published.at_version(runtime().database, row, version):
        note_read("assessment", (case, version))
        return _published(row, found)
    return jobs.run_on_case("assess", row, {"version": version}, origin="recomputed")


@blueprint.route("/what-if", methods=["POST"])
@blueprint.arguments(WhatIfSchema, required=False)
@_gives_an_assessment
def ask_what_if(what_if: dict[str, Any], case: str) -> Response:
    """Assess the case with other findings or settings. Nothing is stored."""
    return jobs.run_on_case("assess", callers_case(case), what_if, origin="what-if")


@blueprint.route("/audit")
@jobs.answered_by_a_job(blueprint, AuditSchema)
def get_audit(case: str) -> Response:
    """Audit a framework's case for tunnel vision."""
    return jobs.run_on_case("audit", callers_case(case), {})


def wait_for_assessment(
    case: str, query: dict[str, Any], default_wait: float = 0
) -> tuple[Row, published.Published] | None:
    """Logs it as read. Fills in the query's `min_version`, if it has none."""

    def look() -> tuple[Row, published.Published] | None:
        row = callers_case(case)
        found = published.newest(row, max(1, query.setdefault("min_version", row.version)))
        if found:
            note_read("assessment", (case, found.version))
        return found and (row, found)

    return wait_for(published.topic(case, caller().agency), look, default=default_wait)


def _published(case: Row, found: published.Published) -> Response:
    return answers.tagged(found.tag, lambda: published.document(runtime(), case, found))
