"""A worker's side of models: checking an upload, and loading a stored revision."""

import hashlib
from dataclasses import replace
from typing import Any

import orjson
import rfc8785
from cachetools import LRUCache, cached
from sqlalchemy import Connection, Select, insert, select, update

from services.errors import InputError
from services.formats.model_files import read_document
from services.models import library
from services.models.uploads import CHORES, topic
from services.reasoning.inference import Inference
from services.reasoning.model import Model, build_model
from services.runtime import Runtime
from services.storage.chores import MOST_ATTEMPTS
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.queue import CHECK_UPLOAD
from services.storage.tables import models, revisions, uploads


def _footprint(model: Model) -> int:
    return sum(table.size + 100 for table in model.network.tables) + 10_000


@cached(LRUCache(64_000_000, _footprint), key=lambda connection, agency, pin: pin)
def load_model(connection: Connection, agency: str, pin: library.Pin) -> Model:
    document = orjson.loads(library.stored(connection, agency, pin, "document"))
    return replace(build_model(document), revision=pin.revision)


def check_upload(runtime: Runtime, upload_id: int, attempts: int) -> None:
    """Turn an upload into a revision or a refusal. Uploads of one model go in the order sent."""
    database = runtime.database
    with database.read() as connection:
        upload = connection.execute(select(uploads).filter_by(id=upload_id)).first()
        if upload is None or connection.scalar(_first_in_line(upload)) != upload_id:
            return
    if not CHORES.claim(database, upload_id, attempts):
        return
    try:
        if attempts >= MOST_ATTEMPTS:
            raise InputError(f"The check failed {attempts} times, or ran out of time or memory.")
        _finish(database, upload, revision=_check(upload))
    except InputError as error:
        refusal = {"message": error.message, "path": error.path}
        _finish(database, upload, refusal=refusal)

    runtime.cache.announce(topic(upload.token))
    with database.read() as connection:
        if following := connection.scalar(_first_in_line(upload)):
            runtime.wake(CHECK_UPLOAD, following, 0)


def _first_in_line(upload: Row) -> Select[Any]:
    pending = select(uploads.c.id).where(uploads.c.due_at.is_not(None))
    return pending.filter_by(agency=upload.agency, name=upload.name).order_by(uploads.c.id).limit(1)


def _check(upload: Row) -> dict[str, Any]:
    document = {**read_document(upload.content, upload.format), "name": upload.name}
    if upload.illustrative is not None:
        document["illustrative"] = upload.illustrative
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


def _finish(
    database: Database,
    upload: Row,
    *,
    revision: dict[str, Any] | None = None,
    refusal: dict[str, Any] | None = None,
) -> None:
    this = update(uploads).filter_by(id=upload.id)
    with database.write() as connection:
        finished = this.where(uploads.c.due_at.is_not(None)).values(due_at=None, content=None)
        if connection.execute(finished).rowcount:  # Else a worker that outlived its lease has.
            stored = _store(database, connection, upload, revision) if revision else {}
            connection.execute(this.values(outcome=stored or {"refusal": refusal}))


def _store(
    database: Database, connection: Connection, upload: Row, revision: dict[str, Any]
) -> dict[str, Any]:
    named = {"agency": upload.agency, "name": upload.name}
    connection.execute(database.insert(models).values(**named, revision=0).on_conflict_do_nothing())
    model = connection.execute(select(models).filter_by(**named).with_for_update()).one()
    created = model.revision == 0 or library.find(connection, **named).digest != revision["digest"]
    if created:
        number = model.revision + 1
        author = {"created_at": timestamp(), "created_by": upload.created_by}
        connection.execute(
            insert(revisions).values(model_id=model.id, revision=number, **author, **revision)
        )
        connection.execute(update(models).filter_by(id=model.id).values(revision=number))
    return {"created": created, "revision": library.describe(library.find(connection, **named))}
