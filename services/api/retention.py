"""Legal holds, the retention period, erasure, and the log of who read what."""

from weighbridge.api.auth import runtime
from weighbridge.api.context import caller, callers_case
from weighbridge.api.responses import paged
from weighbridge.api.routes import Routes
from weighbridge.domain.roles import Right
from weighbridge.domain.shapes import Page
from weighbridge.schemas.requests import Erasure, NewHold, Paging, ReadFilter, RetentionPeriod
from weighbridge.service.erasure import erase
from weighbridge.storage import reads, retention
from weighbridge.storage.reads import Read
from weighbridge.storage.retention import Hold, Retention
from weighbridge.storage.tombstones import Tombstone, tombstone_listing

routes = Routes("retention", __doc__)


@routes.call("POST /cases/<slug:case>/holds", Right.MANAGE_RECORDS, status=201)
def place_hold(case: str, body: NewHold) -> Hold:
    """Keep a case from being erased."""
    return retention.place_hold(runtime().database, caller(), case, body.reason)


@routes.call("GET /cases/<slug:case>/holds", Right.MANAGE_RECORDS)
def list_holds(case: str, query: Paging) -> Page[Hold]:
    """List a case's holds, released ones too."""
    return paged(*retention.hold_listing(runtime().database, callers_case(case), query))


@routes.call("DELETE /cases/<slug:case>/holds/<slug:hold>", Right.MANAGE_RECORDS)
def release_hold(case: str, hold: str) -> None:
    """Release one hold."""
    retention.release_hold(runtime().database, caller(), callers_case(case), hold)


@routes.call("POST /cases/<slug:case>/erasure", Right.MANAGE_RECORDS)
def erase_case(case: str, body: Erasure) -> Tombstone:
    """Erase a case for good, leaving a tombstone. A hold makes this 409."""
    return erase(runtime(), caller(), case, body)


@routes.call("GET /erasures", Right.MANAGE_RECORDS)
def list_erasures(query: Paging) -> Page[Tombstone]:
    """List the tombstones, oldest first."""
    return paged(*tombstone_listing(runtime().database, caller(), query))


@routes.call("GET /retention", Right.MANAGE_RECORDS)
def get_retention() -> Retention:
    """Get the retention period, and how many cases it is about to erase."""
    return retention.retention_of(runtime().database, caller())


@routes.call("PUT /retention", Right.MANAGE_RECORDS)
def set_retention(body: RetentionPeriod) -> Retention:
    """Set the retention period. It starts after seven days; null ends it at once."""
    retention.set_period(runtime().database, caller(), body.closed_days)
    return get_retention()


@routes.call("GET /reads", Right.MANAGE_RECORDS)
def list_reads(query: ReadFilter) -> Page[Read]:
    """List who was shown which version of which case, newest first."""
    return paged(*reads.listing(runtime().database, caller(), query))
