"""Mappings from a sending system's own codes and words to nodes and states."""

from typing import Any

from flask import Response

from schemas.listings import PagingSchema, page_of
from schemas.mappings import MappingSchema, MappingSummarySchema, NewMappingSchema
from services.access.roles import Right
from services.api import answers
from services.api.auth import needs
from services.api.context import caller, runtime
from services.api.parsing import Blueprint
from services.models import mappings

blueprint = Blueprint("mappings", __name__, url_prefix="/v1/mappings", description=__doc__)


@blueprint.route("/<slug:mapping>", methods=["PUT"])
@needs(Right.MANAGE_MODELS)
@blueprint.arguments(NewMappingSchema)
@blueprint.response(201, MappingSummarySchema)
@blueprint.alt_response(200, schema=MappingSummarySchema, description="Replaced.")
def put_mapping(data: dict[str, Any], mapping: str) -> Response:
    """Store a mapping. Findings that are already recorded keep the meaning that they had."""
    row, is_new = mappings.put(runtime().database, caller(), mapping, data)
    return answers.json(mappings.describe(row), 201 if is_new else 200)


@blueprint.route("")
@needs(Right.READ)
@blueprint.arguments(PagingSchema, location="query")
@blueprint.response(200, page_of(MappingSummarySchema))
def list_mappings(query: dict[str, Any]) -> Response:
    """List the agency's mappings."""
    return answers.listing(
        mappings.listing(runtime().database, caller().agency, **query), mappings.describe
    )


@blueprint.route("/<slug:mapping>")
@needs(Right.READ)
@blueprint.response(200, MappingSchema)
def get_mapping(mapping: str) -> Response:
    """Get a mapping."""
    return answers.json(mappings.get(runtime().database, caller().agency, mapping))


@blueprint.route("/<slug:mapping>", methods=["DELETE"])
@needs(Right.MANAGE_MODELS)
@blueprint.response(204)
def delete_mapping(mapping: str) -> Response:
    """Delete a mapping. Its sender must then use the models' own names."""
    mappings.remove(runtime().database, caller().agency, mapping)
    return Response(status=204)
