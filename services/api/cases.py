"""Cases and their ledgers."""

from functools import partial
from typing import Any

from flask import Response, url_for

from schemas.cases import (
    CaseSchema,
    EventSchema,
    ListedCaseSchema,
    OpeningSchema,
    SourceReportsSchema,
    TrailEntrySchema,
    VersionSchema,
    WorksheetSchema,
)
from schemas.events import NewCaseSchema
from schemas.listings import CaseFilterSchema, EventFilterSchema, PagingSchema, page_of
from services.access import people
from services.access.roles import Right
from services.api import answers
from services.api.auth import needs
from services.api.context import caller, note_read, runtime
from services.api.parsing import Blueprint
from services.cases import ledger, listing, records
from services.cases.event import Event
from services.cases.folding import state_at
from services.cases.reports import describe_reports
from services.cases.standing import describe_standing
from services.cases.trail import Trail, principals_in
from services.cases.worksheet import describe_worksheet
from services.models.library import outline_of
from services.storage.database import Row

blueprint = Blueprint("cases", __name__, url_prefix="/v1/cases", description=__doc__)
_VERSION_FIELDS = tuple(VersionSchema().fields)


def callers_case(case: str) -> Row:
    with runtime().database.read() as connection:
        return records.find_case(connection, caller(), case)


def _case_to_show(case: str, what: str) -> Row:
    row = callers_case(case)
    note_read(what, (case, row.version))
    return row


@blueprint.route("", methods=["POST"])
@needs(Right.MANAGE_CASES)
@blueprint.arguments(NewCaseSchema)
@blueprint.response(201, OpeningSchema, description="Opened, now or by the same request before.")
def open_case(data: dict[str, Any]) -> Response:
    """Open a case, pinned to the model's current revision."""
    case = data.pop("id")
    receipt = ledger.open_case(runtime(), caller(), case, data)
    return answers.json(
        {"id": case, **receipt.describe()}, 201, Location=url_for(".get_case", case=case)
    )


@blueprint.route("")
@needs(Right.READ)
@blueprint.arguments(CaseFilterSchema, location="query")
@blueprint.response(200, page_of(ListedCaseSchema))
def list_cases(query: dict[str, Any]) -> Response:
    """List cases, newest first, each with where it stands."""
    page = listing.case_listing(runtime().database, caller(), with_summary=True, **query)
    note_read("listing", *((row.name, row.version) for row in page.rows))
    with runtime().database.read() as connection:
        return answers.listing(
            page,
            lambda row: {
                **records.describe_case(row),
                "standing": describe_standing(connection, row),
            },
        )


@blueprint.route("/<slug:case>")
@needs(Right.READ)
@blueprint.response(200, CaseSchema)
def get_case(case: str) -> Response:
    """Get a case's settings, its tests and the findings in force."""
    row = _case_to_show(case, "case")
    with runtime().database.read() as connection:
        return answers.json(records.describe_case_in_full(connection, row))


@blueprint.route("/<slug:case>/version")
@needs(Right.READ)
@blueprint.response(200, VersionSchema)
def get_version(case: str) -> Response:
    """Get how far a case and its assessments have come, and nothing of what they say."""
    row = callers_case(case)
    return answers.json({field: getattr(row, field) for field in _VERSION_FIELDS})


@blueprint.route("/<slug:case>/sources")
@needs(Right.READ)
@blueprint.response(200, SourceReportsSchema)
def list_source_reports(case: str) -> Response:
    """List the sources' reports in force, each with the weight that it now has."""
    row = _case_to_show(case, "sources")
    with runtime().database.read() as connection:
        return answers.json({"items": describe_reports(connection, row)})


@blueprint.route("/<slug:case>/events")
@needs(Right.READ)
@blueprint.arguments(EventFilterSchema, location="query")
@blueprint.response(200, page_of(EventSchema))
def list_events(query: dict[str, Any], case: str) -> Response:
    """List a case's events, oldest first, with all that is needed to check the chain."""
    page = records.event_listing(runtime().database, callers_case(case), **query)
    note_read("events", *((case, row.version) for row in page.rows[-1:]))
    return answers.listing(page, records.describe_event)


@blueprint.route("/<slug:case>/trail")
@needs(Right.READ)
@blueprint.arguments(PagingSchema, location="query")
@blueprint.response(200, page_of(TrailEntrySchema))
def list_trail(query: dict[str, Any], case: str) -> Response:
    """List a case's events in words, oldest first, with labels and people's names."""
    row = callers_case(case)
    page = records.event_listing(runtime().database, row, **query)
    events = {each.version: Event.of(records.describe_event(each)) for each in page.rows}
    note_read("events", *((case, each.version) for each in page.rows[-1:]))
    with runtime().database.read() as connection:
        state = state_at(connection, row, max([row.version, *events]))
        names = people.names(connection, row.agency, principals_in([*events.values()]))
        trail = Trail(state, partial(outline_of, connection, row.agency), names)
        return answers.listing(
            page, lambda each: {**trail.entry(events[each.version])._asdict(), "hash": each.hash}
        )


@blueprint.route("/<slug:case>/worksheet")
@needs(Right.REPORT)
@blueprint.response(200, WorksheetSchema)
def get_worksheet(case: str) -> Response:
    """Get the case's tests and the findings that you sent, and nothing of where it stands."""
    row = _case_to_show(case, "worksheet")
    with runtime().database.read() as connection:
        return answers.json(describe_worksheet(connection, row, caller().principal))
