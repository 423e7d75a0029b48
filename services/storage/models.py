"""An agency's models and their revisions. Nothing here parses a file or runs the engine."""

from collections.abc import Callable, Iterator
from typing import Any, cast

import msgspec
from cachetools import LRUCache, cached
from sqlalchemy import Connection, Select, insert, select, update

from weighbridge.domain.documents import ModelFile, Pin, Revision, StoredRevision, digest_of
from weighbridge.domain.events import timestamp
from weighbridge.domain.outline import Outline
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Record, fields_of, to_json
from weighbridge.errors import ClashError, InputError, NotFoundError, suggestion
from weighbridge.messages import say
from weighbridge.schemas.requests import ModelFilter, Paging
from weighbridge.storage.database import UPSERTS, Database, Slice, first, page
from weighbridge.storage.tables import models, revisions
from weighbridge.wording import quoted


def _revisions(agency: str) -> Select[Any]:
    columns = (revisions.c[name] for name in Revision.__struct_fields__ if name != "name")
    return (
        select(models.c.name, *columns)
        .join_from(models, revisions)
        .where(models.c.agency == agency)
    )


def find(connection: Connection, agency: str, name: str, revision: int | None = None) -> Revision:
    """The revision asked for, or else the current one."""
    wanted = models.c.revision if revision is None else revision
    query = _revisions(agency).where(models.c.name == name, revisions.c.revision == wanted)
    if found := first(connection, query, Revision):
        return found
    names = connection.scalars(select(models.c.name).where(models.c.agency == agency)).all()
    if name in names:
        raise NotFoundError(f"Model {quoted(name)} has no revision {revision}.", "revision")
    raise NotFoundError(f"There is no model {quoted(name)}. {suggestion(name, names)}", "model")


def pin(
    connection: Connection,
    agency: str,
    name: str,
    revision: int | None = None,
    *,
    or_module: bool = False,
) -> Pin:
    """For a model named in a body, where its absence is bad input, not a missing page."""
    try:
        row = find(connection, agency, name, revision)
    except NotFoundError as error:
        raise InputError(error.message, *error.path) from None
    if row.kind == "module" and not or_module:
        raise InputError(f"{quoted(name)} is only a module. Merge it into a model first.", "model")
    return row.pin


def document(connection: Connection, agency: str, pin: Pin) -> ModelFile:
    return cast(ModelFile, msgspec.json.decode(document_text(connection, agency, pin)))


def document_text(connection: Connection, agency: str, pin: Pin) -> str:
    return str(_column(connection, agency, pin, "document"))


def _column(connection: Connection, agency: str, pin: Pin, column: str) -> Any:
    query = _revisions(agency).where(
        models.c.name == pin.name, revisions.c.revision == pin.revision
    )
    return connection.execute(query.with_only_columns(revisions.c[column])).scalar_one()


@cached(
    LRUCache(500_000, lambda outline: len(outline.nodes) + 100),
    key=lambda connection, agency, pin: pin.digest,
)
def outline_of(connection: Connection, agency: str, pin: Pin) -> Outline:
    return Outline.from_document(_column(connection, agency, pin, "outline"))


def labels_by_revision(
    connection: Connection, agency: str, name: str
) -> Iterator[tuple[int, dict[str, str | None]]]:
    """Newest first, and one at a time, since a long history may not fit in memory."""
    newest = find(connection, agency, name).pin
    for revision in range(newest.revision, 0, -1):
        outline = _column(connection, agency, newest.replace(revision=revision), "outline")
        yield revision, {node["id"]: node["label"] for node in outline.get("nodes", ())}


def current_revisions(database: Database, agency: str, wanted: ModelFilter) -> Slice[Revision]:
    query = _revisions(agency).where(revisions.c.revision == models.c.revision)
    if wanted.q:
        query = query.where(models.c.name.icontains(wanted.q, autoescape=True))
    return page(database, query, Revision, models.c.id, wanted)


def history(database: Database, agency: str, name: str, paging: Paging) -> Slice[Revision]:
    with database.read() as connection:
        find(connection, agency, name)
    query = _revisions(agency).where(models.c.name == name)
    return page(database, query, Revision, revisions.c.revision, paging)


class NewRevision(Record):
    """`follows` is the revision that it was made to follow, if that matters."""

    document: ModelFile
    outline: Outline | None
    notes: list[str]
    message: str | None
    follows: int | None


def prepare_revision(caller: Caller, new: NewRevision) -> Callable[[Connection], StoredRevision]:
    """The slow part is done now, while no lock is held. What is returned stores it."""
    name, digest = new.document["name"], digest_of(new.document)
    named = {"agency": caller.agency, "name": name}
    columns = {
        **{"kind": new.document["kind"], "illustrative": new.document["illustrative"]},
        **{"digest": digest, "document": to_json(new.document).decode()},
        "outline": new.outline.to_document() if new.outline else {},
        **{"notes": new.notes, "message": new.message, "created_by": caller.principal},
    }

    def store(connection: Connection) -> StoredRevision:
        empty = UPSERTS[connection.dialect.name](models).values(**named, revision=0)
        connection.execute(empty.on_conflict_do_nothing())
        model = connection.execute(select(models).filter_by(**named).with_for_update()).one()
        if new.follows not in (None, model.revision):
            if new.follows == 0:
                raise ClashError(say("model-exists", model=name))
            raise ClashError(say("model-changed", revision=model.revision))
        created = model.revision == 0 or find(connection, caller.agency, name).digest != digest
        if created:
            place = {
                "model_id": model.id,
                "revision": model.revision + 1,
                "created_at": timestamp(),
            }
            connection.execute(insert(revisions).values(columns | place))
            connection.execute(
                update(models).filter_by(id=model.id).values(revision=model.revision + 1)
            )
        return StoredRevision(**fields_of(find(connection, caller.agency, name)), created=created)

    return store
