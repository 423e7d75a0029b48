"""A worker's side of models: checking and storing a file, and loading a stored revision."""

import hashlib
from dataclasses import replace
from typing import Any

import orjson
import rfc8785
from cachetools import LRUCache, cached
from sqlalchemy import Connection, insert, select, update

from services.access.roles import Caller
from services.errors import ClashError, InputError
from services.messages import joined, say
from services.models import library
from services.models.drafting import Draft
from services.reasoning.authoring.keyed import to_keyed
from services.reasoning.building import build_model
from services.reasoning.model import Model
from services.reasoning.survey import Survey
from services.storage.clock import timestamp
from services.storage.database import Database
from services.storage.tables import models, revisions


def _footprint(model: Model) -> int:
    return sum(table.size + 100 for part in model.parts for table in part.network.tables) + 10_000


@cached(LRUCache(64_000_000, _footprint), key=lambda connection, agency, pin: pin)
def load_model(connection: Connection, agency: str, pin: library.Pin) -> Model:
    return replace(build_model(library.document(connection, agency, pin)), revision=pin.revision)


def check(draft: Draft, message: str | None) -> dict[str, Any]:
    """Return the revision that a draft would make. A module is checked only once it is merged."""
    document, outline, notes = draft.document, {}, list(draft.notes)
    if document["kind"] == "module":
        to_keyed(document)
    else:
        try:
            model = build_model(document)
        except InputError as error:
            if draft.unmerged is None:
                raise
            build_model(draft.unmerged)  # A fault of its own is no clash, and has its own place.
            raise ClashError(joined(say("edits-misfit"), error.message)) from None
        asked = () if model.outline.hypothesis is None else model.outline.choose_hypotheses(None)
        # Compiling now refuses a model that is too large before any case depends on it.
        Survey(model, asked, [test.id for test in model.outline.choose_tests(None, asked)], {})
        outline, notes = model.outline.to_document(), [*notes, *model.notes]
    return {
        **{field: document[field] for field in ("kind", "illustrative")},
        "digest": hashlib.sha256(rfc8785.dumps(document)).hexdigest(),
        "document": orjson.dumps(document).decode(),
        "outline": outline,
        "notes": notes,
        "message": message,
    }


def store(
    database: Database,
    connection: Connection,
    caller: Caller,
    draft: Draft,
    revision: dict[str, Any],
) -> dict[str, Any]:
    name = draft.document["name"]
    named = {"agency": caller.agency, "name": name}
    connection.execute(database.insert(models).values(**named, revision=0).on_conflict_do_nothing())
    model = connection.execute(select(models).filter_by(**named).with_for_update()).one()
    if draft.follows not in (None, model.revision):
        if draft.follows == 0:
            raise ClashError(say("model-exists", model=name))
        raise ClashError(say("model-changed", revision=model.revision))
    created = (
        model.revision == 0
        or library.find(connection, caller.agency, name).digest != revision["digest"]
    )
    if created:
        number = model.revision + 1
        author = {"created_at": timestamp(), "created_by": caller.principal}
        connection.execute(
            insert(revisions).values(model_id=model.id, revision=number, **author, **revision)
        )
        connection.execute(update(models).filter_by(id=model.id).values(revision=number))
    return {
        "created": created,
        "revision": library.describe(library.find(connection, caller.agency, name)),
    }
