"""Pages keyed on a column, so that a page costs the same wherever it is and skips nothing."""

from typing import Any, NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Select, literal

from services.storage.database import Database, Row


class Page(NamedTuple):
    rows: list[Row]
    cursor: int | None


def page(
    database: Database,
    query: Select[Any],
    key: ColumnElement[int],
    *,
    limit: int,
    after: int | None = None,
    newest_first: bool = False,
) -> Page:
    if after is not None:
        edge = literal(after, BigInteger)
        query = query.where(key < edge if newest_first else key > edge)
    query = query.add_columns(key.label("cursor")).order_by(key.desc() if newest_first else key)
    with database.read() as connection:
        rows = list(connection.execute(query.limit(limit + 1)))
    return Page(rows[:limit], rows[limit - 1].cursor if len(rows) > limit else None)
