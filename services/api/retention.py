"""Legal holds, the retention period, erasure, and the log of who read what."""

from typing import Any

from flask import Response

from schemas.listings import PagingSchema, page_of
from schemas.retention import (
    ErasureSchema,
    HoldSchema,
    ReadFilterSchema,
    ReadSchema,
    ReasonSchema,
    RetentionPeriodSchema,
    RetentionSchema,
    TombstoneSchema,
)
from services.access import reads
from services.access.roles import Right
from services.api import answers
from services.api.auth import needs
from services.api.cases import callers_case
from services.api.context import caller, runtime
from services.api.parsing import Blueprint
from services.retention import erasing, holds, policies

blueprint = Blueprint("retention", __name__, url_prefix="/v1", description=__doc__)
_for_admins = needs(Right.MANAGE_RECORDS)


@blueprint.route("/cases/<slug:case>/holds", methods=["POST"])
@_for_admins
@blueprint.arguments(ReasonSchema)
@blueprint.response(201, HoldSchema)
def place_hold(data: dict[str, Any], case: str) -> Response:
    """Keep a case from being erased."""
    hold = holds.place(runtime().database, caller(), case, **data)
    return answers.json(holds.describe(hold), 201)


@blueprint.route("/cases/<slug:case>/holds")
@_for_admins
@blueprint.arguments(PagingSchema, location="query")
@blueprint.response(200, page_of(HoldSchema))
def list_holds(query: dict[str, Any], case: str) -> Response:
    """List a case's holds, released ones too."""
    page = holds.listing(runtime().database, callers_case(case), **query)
    return answers.listing(page, holds.describe)


@blueprint.route("/cases/<slug:case>/holds/<slug:hold>", methods=["DELETE"])
@_for_admins
@blueprint.response(204)
def release_hold(case: str, hold: str) -> Response:
    """Release one hold."""
    holds.release(runtime().database, caller(), callers_case(case), hold)
    return Response(status=204)


@blueprint.route("/cases/<slug:case>/erasure", methods=["POST"])
@_for_admins
@blueprint.arguments(ErasureSchema)
@blueprint.response(200, TombstoneSchema)
def erase_case(data: dict[str, Any], case: str) -> Response:
    """Erase a case for good, leaving a tombstone. A hold makes this 409."""
    return answers.json(erasing.describe(erasing.erase(runtime(), caller(), case, **data)))


@blueprint.route("/erasures")
@_for_admins
@blueprint.arguments(PagingSchema, location="query")
@blueprint.response(200, page_of(TombstoneSchema))
def list_erasures(query: dict[str, Any]) -> Response:
    """List the tombstones, oldest first."""
    page = erasing.listing(runtime().database, caller(), **query)
    return answers.listing(page, erasing.describe)


@blueprint.route("/retention")
@_for_admins
@blueprint.response(200, RetentionSchema)
def get_retention() -> Response:
    """Get the retention period, and how many cases it is about to erase."""
    return answers.json(policies.describe(runtime().database, caller()))


@blueprint.route("/retention", methods=["PUT"])
@_for_admins
@blueprint.arguments(RetentionPeriodSchema)
@blueprint.response(200, RetentionSchema)
def set_retention(data: dict[str, Any]) -> Response:
    """Set the retention period. It starts after seven days; null ends it at once."""
    policies.set_period(runtime().database, caller(), **data)
    return answers.json(policies.describe(runtime().database, caller()))


@blueprint.route("/reads")
@_for_admins
@blueprint.arguments(ReadFilterSchema, location="query")
@blueprint.response(200, page_of(ReadSchema))
def list_reads(query: dict[str, Any]) -> Response:
    """List who was shown which version of which case, newest first."""
    return answers.listing(reads.listing(runtime().database, caller(), **query), reads.describe)
