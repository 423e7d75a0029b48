"""Statements that run for every event, compiled once and handed straight to the driver.

SQLAlchemy's own execution takes several times as long as SQLite takes to answer one of these.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import msgspec
from sqlalchemy import Connection, Dialect
from sqlalchemy.exc import DBAPIError

Values = Mapping[str, Any]


Stored = TypeVar("Stored")


class Prepared(Generic[Stored]):
    """Takes any statement without an expanding IN. A row, or its one column, is read as `kind`."""

    def __init__(self, statement: Any, kind: type[Stored] | None = None) -> None:
        self._statement = statement
        self._kind: Any = kind or Any
        self._forms: dict[tuple[str, ...], _Form] = {}

    def __call__(self, connection: Connection, values: Values) -> list[Stored]:
        dialect = connection.dialect
        if (form := self._forms.get(key := (dialect.name, *values))) is None:
            form = self._forms[key] = _Form(self._statement, dialect, list(values))
        driver: Any = connection.connection.dbapi_connection
        try:
            return [msgspec.convert(row, self._kind) for row in form.run(driver, values)]
        except dialect.loaded_dbapi.Error as error:
            if dialect.is_disconnect(error, driver, None):
                connection.invalidate(error)
                connection.engine.dispose()  # The pool's other connections are as dead.
            raise DBAPIError.instance(None, None, error, dialect.loaded_dbapi.Error) from None

    def first(self, connection: Connection, values: Values) -> Stored | None:
        return next(iter(self(connection, values)), None)


class _Form:
    """A statement for one dialect and one set of parameters."""

    def __init__(self, statement: Any, dialect: Dialect, names: list[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=names)
        self._sql, self._order, self._dialect = str(compiled), compiled.positiontup, dialect
        self._fixed = compiled.construct_params(dict.fromkeys(names))
        self._to_driver = [
            (name, convert)
            for name in self._fixed
            if (convert := compiled.binds[name].type.dialect_impl(dialect).bind_processor(dialect))
        ]
        columns = getattr(statement, "exported_columns", ())
        self._types = [column.type.dialect_impl(dialect) for column in columns]
        self._read: Callable[[Sequence[Any]], Any] | None = None

    def run(self, driver: Any, values: Values) -> list[Any]:
        given = {**self._fixed, **values}
        for name, convert in self._to_driver:
            given[name] = convert(given[name])
        parameters = given if self._order is None else [given[name] for name in self._order]
        cursor = driver.execute(self._sql, parameters)
        if not self._types:
            return []
        self._read = self._read or self._reader(cursor.description)
        return list(map(self._read, cursor.fetchall()))

    def _reader(self, description: Sequence[Any]) -> Callable[[Sequence[Any]], Any]:
        names = [each[0] for each in description]
        from_driver = [
            (place, convert)
            for place, (kind, column) in enumerate(zip(self._types, description, strict=True))
            if (convert := kind.result_processor(self._dialect, column[1]))
        ]

        def read(row: Sequence[Any]) -> Any:
            cells = list(row)
            for place, convert in from_driver:
                cells[place] = convert(cells[place])
            return dict(zip(names, cells, strict=True)) if len(cells) > 1 else cells[0]

        return read
