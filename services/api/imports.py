"""Importing a lab's results from a file."""

from typing import Any

from flask import Response, url_for

from schemas.assessments import PendingSchema
from schemas.imports import ImportOptionsSchema, ImportSchema
from services.access.roles import Right
from services.api import answers
from services.api.auth import View, needs
from services.api.context import caller, runtime
from services.api.parsing import Blueprint, body
from services.api.waiting import PREFER, wait_for_upload
from services.formats.results import MOST_RESULT_BYTES
from services.intake import uploads

blueprint = Blueprint("imports", __name__, url_prefix="/v1/imports", description=__doc__)
_FILE = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


def _gives_a_report(view: View) -> View:
    view = blueprint.alt_response(202, schema=PendingSchema, description="Poll `Location`.")(view)
    view = blueprint.response(200, ImportSchema)(view)
    return needs(Right.REPORT)(blueprint.doc(parameters=[PREFER])(view))


@blueprint.route("", methods=["POST"])
@blueprint.doc(requestBody=_FILE)
@blueprint.arguments(ImportOptionsSchema, location="query")
@_gives_a_report
def import_results(options: dict[str, Any]) -> Response:
    """Record every result in a file, or none. Importing it again adds nothing."""
    sender, content = options.get("source", caller().principal), body(MOST_RESULT_BYTES)
    token = uploads.submit(runtime(), caller(), uploads.RESULTS, sender, content, options)
    return _report(token, just_sent=True)


@blueprint.route("/<slug:token>")
@_gives_a_report
def get_import(token: str) -> Response:
    """Get the answer to an import that was still running."""
    return _report(token, just_sent=False)


def _report(token: str, *, just_sent: bool) -> Response:
    report = wait_for_upload(uploads.RESULTS, token, just_sent=just_sent)
    return answers.json(report) if report else answers.pending(url_for(".get_import", token=token))
