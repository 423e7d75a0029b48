"""An agency's models and their revisions. Nothing here parses a file or runs the engine."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
from cachetools import LRUCache, cached
from sqlalchemy import Connection, Select, select

from services.errors import InputError, NotFoundError, suggestion
from services.reasoning.outline import Outline
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.tables import models, revisions
from services.wording import quoted

_DESCRIBED = (
    "kind",
    "message",
    "revision",
    "digest",
    "illustrative",
    "notes",
    "created_at",
    "created_by",
)


class Pin(NamedTuple):
    """One revision of one of an agency's models."""

    name: str
    revision: int
    digest: str


def _revisions(agency: str) -> Select[Any]:
    columns = (revisions.c[name] for name in _DESCRIBED)
    return (
        select(models.c.name, *columns)
        .join_from(models, revisions)
        .where(models.c.agency == agency)
    )


def find(connection: Connection, agency: str, name: str, revision: int | None = None) -> Row:
    """The revision asked for, or else the current one."""
    wanted = models.c.revision if revision is None else revision
    query = _revisions(agency).where(models.c.name == name, revisions.c.revision == wanted)
    if row := connection.execute(query).first():
        return row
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
    return pin_from(row)


def pin_from(row: Row) -> Pin:
    return Pin(row.name, row.revision, row.digest)


def document(connection: Connection, agency: str, pin: Pin) -> dict[str, Any]:
    return dict(orjson.loads(stored(connection, agency, pin, "document")))


def stored(connection: Connection, agency: str, pin: Pin, column: str) -> Any:
    query = _revisions(agency).where(
        models.c.name == pin.name, revisions.c.revision == pin.revision
    )
    return connection.execute(query.with_only_columns(revisions.c[column])).scalar_one()


@cached(
    LRUCache(500_000, lambda outline: len(outline.nodes) + 100),
    key=lambda connection, agency, pin: pin.digest,
)
def outline_of(connection: Connection, agency: str, pin: Pin) -> Outline:
    return Outline.from_document(stored(connection, agency, pin, "outline"))


def labels_by_revision(
    connection: Connection, agency: str, name: str
) -> Iterator[tuple[int, dict[str, str | None]]]:
    """Newest first, and one at a time, since a long history may not fit in memory."""
    newest = pin_from(find(connection, agency, name))
    for revision in range(newest.revision, 0, -1):
        outline = stored(connection, agency, newest._replace(revision=revision), "outline")
        yield revision, {node["id"]: node["label"] for node in outline.get("nodes", ())}


def current_revisions(database: Database, agency: str, q: str | None = None, **paging: Any) -> Page:
    query = _revisions(agency).where(revisions.c.revision == models.c.revision)
    if q:
        query = query.where(models.c.name.icontains(q, autoescape=True))
    return page(database, query, models.c.id, **paging)


def history(database: Database, agency: str, name: str, **paging: Any) -> Page:
    with database.read() as connection:
        find(connection, agency, name)
    query = _revisions(agency).where(models.c.name == name)
    return page(database, query, revisions.c.revision, **paging)


def describe(row: Row) -> dict[str, Any]:
    return {name: getattr(row, name) for name in ("name", *_DESCRIBED)}
