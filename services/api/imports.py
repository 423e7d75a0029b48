"""A lab's results from a file, and the mappings from its own codes and words to a model's."""

from flask import Response, url_for

from weighbridge.api.auth import runtime
from weighbridge.api.context import caller, wait_for_upload
from weighbridge.api.responses import Pending, Reply, as_response, paged, pending
from weighbridge.api.routes import BYTES, Routes, raw_body
from weighbridge.domain.lab_rows import MOST_RESULT_BYTES, ImportOptions, ImportReport
from weighbridge.domain.roles import Right
from weighbridge.domain.shapes import Page
from weighbridge.schemas.requests import NewMapping, Paging
from weighbridge.service.runtime import submit_upload
from weighbridge.storage import mappings, uploads
from weighbridge.storage.mappings import MappingSummary, StoredMapping

routes = Routes("imports", __doc__)

_REPORT = {200: ImportReport, 202: Pending}


@routes.call("POST /imports", Right.REPORT, answers=_REPORT, bodies=BYTES, headers=["Prefer"])
def import_results(query: ImportOptions) -> Response:
    """Record every result in a file, or none. Importing it again adds nothing."""
    sender, content = query.get("source", caller().principal), raw_body(MOST_RESULT_BYTES)
    token = submit_upload(runtime(), caller(), uploads.RESULTS, sender, content, query)
    return _report(token, just_sent=True)


@routes.call("GET /imports/<slug:token>", Right.REPORT, answers=_REPORT, headers=["Prefer"])
def get_import(token: str) -> Response:
    """Get the answer to an import that was still running."""
    return _report(token, just_sent=False)


def _report(token: str, *, just_sent: bool) -> Response:
    report = wait_for_upload(uploads.RESULTS, token, just_sent=just_sent)
    return as_response(report) if report else pending(url_for(".get_import", token=token))


@routes.call("PUT /mappings/<slug:mapping>", Right.MANAGE_MODELS, answers={201: MappingSummary})
def put_mapping(mapping: str, body: NewMapping) -> Reply[MappingSummary]:
    """Store a mapping. Findings that are already recorded keep the meaning that they had."""
    stored, is_new = mappings.put(runtime().database, caller(), mapping, body)
    return Reply(stored, status=201 if is_new else 200)


@routes.call("GET /mappings", Right.READ)
def list_mappings(query: Paging) -> Page[MappingSummary]:
    """List the agency's mappings."""
    return paged(*mappings.listing(runtime().database, caller().agency, query))


@routes.call("GET /mappings/<slug:mapping>", Right.READ)
def get_mapping(mapping: str) -> StoredMapping:
    """Get a mapping."""
    return mappings.get(runtime().database, caller().agency, mapping)


@routes.call("DELETE /mappings/<slug:mapping>", Right.MANAGE_MODELS)
def delete_mapping(mapping: str) -> None:
    """Delete a mapping. Its sender must then use the models' own names."""
    mappings.remove(runtime().database, caller().agency, mapping)
