"""The agency's API keys, and who is calling."""

from typing import Any

from flask import Response

from schemas.keys import CallerSchema, CreatedKeySchema, KeySchema, NewKeySchema
from schemas.listings import PagingSchema, page_of
from services.access import keys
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
@blueprint.arguments(PagingSchema, location="query")
@blueprint.response(200, page_of(KeySchema))
def list_keys(query: dict[str, Any]) -> Response:
    """List keys, revoked ones too."""
    return answers.listing(
        keys.listing(runtime().database, caller().agency, **query), keys.describe
    )


@blueprint.route("/keys/<slug:key_id>", methods=["DELETE"])
@needs(Right.MANAGE_KEYS)
@blueprint.response(204)
def revoke_key(key_id: str) -> Response:
    """Revoke a key. It stops working at once."""
    keys.revoke(runtime().database, runtime().cache, caller().agency, key_id)
    return Response(status=204)


@blueprint.route("/me")
@for_every_role
@blueprint.response(200, CallerSchema)
def get_caller() -> Response:
    """Get who you are, and what you may do."""
    secret = sign_in_secret()
    return answers.json(
        {
            **caller()._asdict(),
            "rights": [right.name.lower() for right in Right if caller().may(right)],
            "csrf_token": secret and cookies.csrf_token(secret),
        }
    )
