"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import uniform
from typing import Any

import orjson
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from services.errors import InputError
from services.settings import Settings
from services.storage.data_directory import make_private

Row = Any
LOCK_WAIT = 30.0
# The database is down, full or too busy. The work itself is not at fault.
OUTAGES = (OperationalError, InterfaceError, PoolTimeoutError)


def database_url(settings: Settings) -> URL:
    if settings.configured_database_url is None:
        make_private(settings.data_dir)
        return URL.create("sqlite", database=str(settings.data_dir / "weighbridge.db"))
    try:
        url = make_url(settings.configured_database_url)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(database=str(Path(str(url.database)).resolve()))
    raise InputError(
        "WEIGHBRIDGE_DATABASE_URL must be like postgresql://HOST/NAME or sqlite:///FILE."
    )


class Database:
    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            # SQLite gives its log files the mode of this one.
            Path(str(url.database)).touch(mode=0o600)
        self._reader = self._engine(url, lock_wait=LOCK_WAIT, isolation_level="AUTOCOMMIT")
        self._writer = self._engine(url, lock_wait=0)

    def _engine(self, url: URL, *, lock_wait: float, **options: Any) -> Engine:
        engine = create_engine(
            url,
            connect_args={"timeout": LOCK_WAIT} if self.is_sqlite else {"connect_timeout": 5},
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
            # Case content must not reach the logs through an error message.
            hide_parameters=True,
            pool_size=4,
            max_overflow=4,
            **options,
        )
        if self.is_sqlite:

            @event.listens_for(engine, "connect")
            def configure(connection: sqlite3.Connection, _: object) -> None:
                connection.isolation_level = None
                for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
                    connection.execute(f"PRAGMA {pragma}")
                connection.execute(f"PRAGMA busy_timeout={lock_wait * 1000:.0f}")

        return engine

    def read(self) -> Connection:
        """A connection on which each statement sees everything committed before it."""
        return self._reader.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, durable once the block ends."""
        with self._writer.begin() as connection:
            if self.is_sqlite:
                _take_write_lock(connection)
            yield connection

    def insert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """An INSERT that can take ON CONFLICT."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()


def _take_write_lock(connection: Connection) -> None:
    # SQLite's own wait would freeze every request in a gevent process; `sleep` lets them run.
    deadline, pause = time.monotonic() + LOCK_WAIT, 0.0002
    while True:
        try:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return
        except OperationalError as error:
            busy = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            if not busy or time.monotonic() > deadline:
                raise
        time.sleep(uniform(pause / 2, pause))
        pause = min(pause * 2, 0.01)
