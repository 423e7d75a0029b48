"""A worker's side of models: checking and storing a file, and loading a stored revision."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import orjson
import rfc8785
from cachetools import LRUCache, cached
from sqlalchemy import Connection, insert, select, update

from services.access.roles import Caller
from services.formats.model_files import read_document
from services.models import library
from services.reasoning.inference import Inference
from services.reasoning.model import Model, build_model
from services.storage.clock import timestamp
from services.storage.database import Database
from services.storage.tables import models, revisions


def _footprint(model: Model) -> int:
    return sum(table.size + 100 for table in model.network.tables) + 10_000


@cached(LRUCache(64_000_000, _footprint), key=lambda connection, agency, pin: pin)
def load_model(connection: Connection, agency: str, pin: library.Pin) -> Model:
    document = orjson.loads(library.stored(connection, agency, pin, "document"))
    return replace(build_model(document), revision=pin.revision)


def check(name: str, content: bytes, options: Mapping[str, Any]) -> dict[str, Any]:
    """Read a model file, and return the revision that it would make."""
    document = {**read_document(content, options["format"]), "name": name}
    document["illustrative"] = options.get("illustrative", document["illustrative"])
    model = build_model(document)
    hypothesis = model.outline.hypothesis
    # Compiling now refuses a model that is too large before any case depends on it.
    Inference(
        model, hypothesis, [test.id for test in model.outline.choose_tests(None, hypothesis)], {}
    )
    canonical = rfc8785.dumps(document)
    return {
        "digest": hashlib.sha256(canonical).hexdigest(),
        "document": canonical.decode(),
        "outline": model.outline.to_document(),
        "illustrative": model.illustrative,
        "notes": model.notes,
    }


def store(
    database: Database, connection: Connection, caller: Caller, name: str, revision: dict[str, Any]
) -> dict[str, Any]:
    named = {"agency": caller.agency, "name": name}
    connection.execute(database.insert(models).values(**named, revision=0).on_conflict_do_nothing())
    model = connection.execute(select(models).filter_by(**named).with_for_update()).one()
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
