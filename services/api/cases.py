"""Cases and their ledgers."""

from typing import Annotated

from flask import url_for

from weighbridge.api.auth import runtime
from weighbridge.api.context import caller, callers_case, ledger_of, note_read
from weighbridge.api.responses import Reply, paged
from weighbridge.api.routes import JSON, Routes, json_body
from weighbridge.domain.events import StoredEvent
from weighbridge.domain.roles import Right
from weighbridge.domain.shapes import Items, Page, Record, about
from weighbridge.domain.trail import Trail, TrailEntry, principals_in
from weighbridge.domain.views import (
    CaseDetails,
    ListedCase,
    SourceReport,
    Standing,
    Worksheet,
    source_reports,
)
from weighbridge.schemas.checks import NEW_CASE
from weighbridge.schemas.loader import checked
from weighbridge.schemas.requests import CaseFilter, EventFilter, Paging
from weighbridge.service import ledger
from weighbridge.service.ledger import Ledger, OpenedCase
from weighbridge.storage import models, people
from weighbridge.storage.cases import AssessedCase, CaseRecord, case_listing
from weighbridge.storage.database import Slice
from weighbridge.storage.events import event_listing

routes = Routes("cases", __doc__, "/v1/cases")


class CaseVersion(Record):
    version: int
    assessed_version: Annotated[int, about("0 until the first.")]
    failed_version: Annotated[int, about("0 if none failed.")]


@routes.call("POST ", Right.MANAGE_CASES, status=201, bodies={JSON: NEW_CASE})
def open_case() -> Reply[OpenedCase]:
    """Open a case, pinned to the model's current revision. The same request again is safe."""
    data = checked(NEW_CASE, json_body())
    opened = ledger.open_case(runtime(), caller(), data.pop("id"), data)
    return Reply(opened, url_for(".get_case", case=opened.id))


@routes.call("GET ", Right.READ)
def list_cases(query: CaseFilter) -> Page[ListedCase]:
    """List cases, newest first, each with where it stands."""
    cases, cursor = case_listing(runtime().database, caller(), query)
    note_read("listing", *((case.name, case.version) for case in cases))
    with runtime().database.read() as connection:

        def standing(case: AssessedCase) -> Standing:
            if case.summary is None:
                return Standing("failed" if case.failed_version == case.version else "pending")
            return Standing.of(models.outline_of(connection, case.agency, case.pin), case.summary)

        return paged(
            (ListedCase(**vars(c.described()), standing=standing(c)) for c in cases), cursor
        )


@routes.call("GET /<slug:case>", Right.READ)
def get_case(case: str) -> CaseDetails:
    """Get a case's settings, its tests and the findings in force."""
    with ledger_of(callers_case(case, shown_as="case")) as own:
        return CaseDetails.of(own.case.described(), own.outline(own.pin), own.state())


@routes.call("GET /<slug:case>/version", Right.READ)
def get_version(case: str) -> CaseVersion:
    """Get how far a case and its assessments have come, and nothing of what they say."""
    found = callers_case(case)
    return CaseVersion(found.version, found.assessed_version, found.failed_version)


@routes.call("GET /<slug:case>/sources", Right.READ)
def list_source_reports(case: str) -> Items[SourceReport]:
    """List the sources' reports in force, each with the weight that it now has."""
    with ledger_of(callers_case(case, shown_as="sources")) as own:
        return Items(source_reports(own.outline(own.pin), own.state()))


def _events(case: CaseRecord, wanted: EventFilter) -> Slice[StoredEvent]:
    found = event_listing(runtime().database, case, wanted)
    note_read("events", *((case.name, event.version) for event in found.items[-1:]))
    return found


@routes.call("GET /<slug:case>/events", Right.READ)
def list_events(case: str, query: EventFilter) -> Page[StoredEvent]:
    """List a case's events, oldest first, with all that is needed to check the chain."""
    return paged(*_events(callers_case(case), query))


@routes.call("GET /<slug:case>/trail", Right.READ)
def list_trail(case: str, query: Paging) -> Page[TrailEntry]:
    """List a case's events in words, oldest first, with labels and people's names."""
    found = callers_case(case)
    events, cursor = _events(found, EventFilter(query.limit, query.after))
    with runtime().database.read() as connection:
        own = Ledger(connection, found)
        state = own.state(max([found.version, *(event.version for event in events)]))
        names = people.names(connection, found.agency, principals_in(events))
        return paged(map(Trail(state, own.outline, names).entry, events), cursor)


@routes.call("GET /<slug:case>/worksheet", Right.REPORT)
def get_worksheet(case: str) -> Worksheet:
    """Get the case's tests and the findings that you sent, and nothing of where it stands."""
    with ledger_of(callers_case(case, shown_as="worksheet")) as own:
        return Worksheet.of(
            own.case.described(), own.outline(own.pin), own.state(), caller().principal
        )
