"""The agency's API keys and people, and who is calling."""

from typing import Any

from flask import Response

from schemas.keys import (
    CallerSchema,
    CreatedKeySchema,
    KeySchema,
    NewKeySchema,
    PeopleQuerySchema,
    PeopleSchema,
    RevocationSchema,
)
from schemas.listings import KeyFilterSchema, page_of
from services.access import keys, people
from services.access.roles import Right
from services.api import answers, cookies
from services.api.auth import for_every_role, needs, sign_in_secret
from services.api.context import caller, runtime
from services.api.parsing import Blueprint

blueprint = Blueprint("keys", __name__, url_prefix="/v1", description=__doc__)


@blueprint.route("/keys", methods=["POST"])
@needs(Right.MANAGE_KEYS)
@blueprint.arguments(NewKeySchema)
@blueprint.response(201, CreatedKeySchema)
def create_key(data: dict[str, Any]) -> Response:
    """Create a key. It works at once."""
    return answers.json(keys.create(runtime().database, caller().agency, **data), 201)


@blueprint.route("/keys")
@needs(Right.MANAGE_KEYS)
@blueprint.arguments(KeyFilterSchema, location="query")
@blueprint.response(200, page_of(KeySchema))
def list_keys(query: dict[str, Any]) -> Response:
    """List keys, revoked ones too."""
    return answers.listing(
        keys.listing(runtime().database, caller().agency, **query), keys.describe
    )


@blueprint.route("/keys/<slug:key_id>", methods=["DELETE"])
@needs(Right.MANAGE_KEYS)
@blueprint.arguments(RevocationSchema, location="query")
@blueprint.response(204)
def revoke_key(query: dict[str, Any], key_id: str) -> Response:
    """Revoke a key. It stops working at once."""
    keys.revoke(runtime().database, runtime().cache, caller().agency, key_id, **query)
    return Response(status=204)


@blueprint.route("/people")
@needs(Right.READ)
@blueprint.arguments(PeopleQuerySchema, location="query")
@blueprint.response(200, PeopleSchema)
def find_people(query: dict[str, Any]) -> Response:
    """Find up to 50 of the agency's principals, with their names."""
    with runtime().database.read() as connection:
        return answers.json({"items": people.search(connection, caller().agency, **query)})


@blueprint.route("/me")
@for_every_role
@blueprint.response(200, CallerSchema)
def get_caller() -> Response:
    """Get who you are, and what you may do."""
    secret, principal = sign_in_secret(), caller().principal
    with runtime().database.read() as connection:
        name = people.names(connection, caller().agency, [principal]).get(principal)
    return answers.json(
        {
            **caller()._asdict(),
            "name": name,
            "rights": [right.name.lower() for right in Right if caller().may(right)],
            "csrf_token": secret and cookies.csrf_token(secret),
        }
    )
