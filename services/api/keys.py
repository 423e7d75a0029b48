"""The agency's API keys and people, and who is calling."""

from typing import Annotated

from weighbridge.api.auth import csrf_token, runtime, sign_in_secret
from weighbridge.api.context import caller
from weighbridge.api.responses import paged
from weighbridge.api.routes import Routes
from weighbridge.domain.roles import Caller, Right
from weighbridge.domain.shapes import Items, Page, about, fields_of
from weighbridge.schemas.requests import KeyFilter, NewKey, PeopleFilter, Revocation
from weighbridge.storage import keys, people
from weighbridge.storage.keys import CreatedKey, Key
from weighbridge.storage.people import Person

routes = Routes("keys", __doc__)


class Me(Caller, frozen=True):
    name: str | None
    rights: list[str]
    csrf_token: Annotated[str | None, about("Only for a console's sign-in.")]


@routes.call("POST /keys", Right.MANAGE_KEYS, status=201)
def create_key(body: NewKey) -> CreatedKey:
    """Create a key. It works at once."""
    return keys.create(runtime().database, caller().agency, body.role, body.principal)


@routes.call("GET /keys", Right.MANAGE_KEYS)
def list_keys(query: KeyFilter) -> Page[Key]:
    """List keys, revoked ones too."""
    return paged(*keys.listing(runtime().database, caller().agency, query))


@routes.call("DELETE /keys/<slug:key_id>", Right.MANAGE_KEYS)
def revoke_key(key_id: str, query: Revocation) -> None:
    """Revoke a key. It stops working at once."""
    keys.revoke(
        runtime().database,
        runtime().announcements,
        caller().agency,
        key_id,
        keep_an_admin=query.keep_an_admin,
    )


@routes.call("GET /people", Right.READ)
def find_people(query: PeopleFilter) -> Items[Person]:
    """Find up to 50 of the agency's principals, with their names."""
    with runtime().database.read() as connection:
        return Items(people.search(connection, caller().agency, query))


@routes.call("GET /me", None)
def get_caller() -> Me:
    """Get who you are, and what you may do."""
    secret, principal = sign_in_secret(), caller().principal
    with runtime().database.read() as connection:
        name = people.names(connection, caller().agency, [principal]).get(principal)
    rights = [right.name.lower() for right in Right if caller().may(right)]
    return Me(
        **fields_of(caller()), name=name, rights=rights, csrf_token=secret and csrf_token(secret)
    )
