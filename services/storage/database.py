"""Connections, transactions and pages, alike on SQLite and PostgreSQL.

Behind a pooler, each transaction may get another of PostgreSQL's sessions, as its last user left
it. So a transaction states what it needs, and sets nothing that outlasts it.
"""

import stat
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import uniform
from typing import Any, Generic, NamedTuple

import msgspec
import sqlalchemy
from sqlalchemy import (
    URL,
    BigInteger,
    ColumnElement,
    Engine,
    Executable,
    Select,
    Table,
    create_engine,
    event,
    func,
    literal,
    make_url,
    select,
    text,
    true,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import (
    ArgumentError,
    DisconnectionError,
    InterfaceError,
    InternalError,
    OperationalError,
)
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from weighbridge.configuration import Configuration
from weighbridge.domain.shapes import to_json
from weighbridge.errors import InputError
from weighbridge.schemas.requests import Paging
from weighbridge.storage.prepared import Prepared, Stored


def make_private(directory: Path) -> None:
    """Create the data directory if need be, and let only its owner in."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = directory.stat().st_mode
    if mode & stat.S_ISVTX:
        raise InputError(f"{directory} is shared by all users. Name a directory inside it instead.")
    if mode & (stat.S_IRWXG | stat.S_IRWXO):
        directory.chmod(0o700)


Connection = sqlalchemy.Connection
LOCK_WAIT = 30.0
# The database is down, full or too busy. The work itself is not at fault.
# InternalError is what PostgreSQL gives for a log that it cannot write, and on a standby.
OUTAGES = (OperationalError, InterfaceError, InternalError, PoolTimeoutError)
UPSERTS: dict[str, Callable[[Table], postgresql.Insert | sqlite.Insert]] = {
    "postgresql": postgresql.insert,
    "sqlite": sqlite.insert,
}
# One round trip. Any value but `off` waits for the disk, and is the operator's choice; it is set
# all the same, so that reloading the server's settings cannot change it before the commit.
_BEGIN_ON_POSTGRESQL = """BEGIN ISOLATION LEVEL READ COMMITTED; SELECT set_config(
    'synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), true
)"""
_BEGIN: dict[str, Prepared[None]] = {
    "postgresql": Prepared(text(_BEGIN_ON_POSTGRESQL)),
    "sqlite": Prepared(text("BEGIN IMMEDIATE")),
}
_BEGIN_HASTILY: dict[str, Prepared[None]] = _BEGIN | {
    "postgresql": Prepared(
        text("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = off")
    )
}
_TRUSTED_FOR = 0.25


def cause_of(outage: Exception) -> str:
    """Its code, such as SQLITE_FULL or DiskFull. Its message may quote a row."""
    error = getattr(outage, "orig", outage)
    return str(getattr(error, "sqlite_errorname", type(error).__name__))


def database_url(configuration: Configuration) -> URL:
    if configuration.configured_database_url is None:
        make_private(configuration.data_dir)
        return URL.create("sqlite", database=str(configuration.data_dir / "weighbridge.db"))
    try:
        url = make_url(configuration.configured_database_url)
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
        self._reader = self._engine(url, lock_wait=LOCK_WAIT)
        self._writer = self._engine(url, lock_wait=0)
        self._hasty_writer = self._engine(url, lock_wait=0, synced=False)

    def _engine(self, url: URL, *, lock_wait: float, synced: bool = True) -> Engine:
        engine = create_engine(
            url,
            # The driver begins no transaction of its own; `write` and `frozen` do.
            isolation_level="AUTOCOMMIT",
            connect_args={"timeout": LOCK_WAIT} if self.is_sqlite else {},
            json_serializer=lambda value: to_json(value).decode(),
            json_deserializer=msgspec.json.decode,
            # Case content must not reach the logs through an error message.
            hide_parameters=True,
            # SQLite takes one writer at a time, so only one of a kind need keep asking for it.
            pool_size=1 if self.is_sqlite and not lock_wait else 6,
            max_overflow=0,
            pool_use_lifo=True,
        )
        if self.is_sqlite:
            _set_pragmas(engine, lock_wait, synced)
        else:
            # psycopg cooperates with gevent only if it is imported after the patching.
            from weighbridge.storage.postgresql import connect

            event.listen(engine, "do_connect", lambda _, __, ___, options: connect(options))
            _check_idle_connections(engine)
        return engine

    def read(self) -> Connection:
        """A connection on which each statement sees everything committed before it."""
        return self._reader.connect()

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """One transaction. If it is not `durable`, a crash of the machine can lose it."""
        engine, begin = (self._writer, _BEGIN) if durable else (self._hasty_writer, _BEGIN_HASTILY)
        with engine.begin() as connection:
            _when_unlocked(lambda: begin[connection.dialect.name](connection, {}))
            yield connection

    def note(self, table: Table, row: Mapping[str, Any]) -> None:
        """Insert without waiting for the disk, so that only a crash of the machine can lose it."""
        with self._hasty_writer.connect() as connection:
            _when_unlocked(lambda: _hasty_insert(table, self.is_sqlite)(connection, row))

    @contextmanager
    def frozen(self) -> Iterator[Connection]:
        """A connection that sees one moment throughout, and holds up no writer."""
        with self.read() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    def empty_log(self) -> bool:
        """SQLite's log keeps old copies of pages. Return False if it is too busy just now."""
        if not self.is_sqlite:
            return True
        with self._hasty_writer.connect() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout=250")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql("PRAGMA busy_timeout=0")

    def insert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """An INSERT that can take ON CONFLICT."""
        return UPSERTS[self._writer.dialect.name](table)

    def close(self) -> None:
        for engine in (self._reader, self._writer, self._hasty_writer):
            engine.dispose()


@cache
def _hasty_insert(table: Table, is_sqlite: bool) -> Prepared[object]:
    statement = table.insert().inline()
    # The statement is its own transaction, so the setting costs no round trip and ends with it.
    unsynced = func.set_config("synchronous_commit", "off", true())
    return Prepared(statement if is_sqlite else statement.returning(unsynced))


def _set_pragmas(engine: Engine, lock_wait: float, synced: bool) -> None:
    """Each is stated, so that no default of a build can weaken it."""
    pragmas = ("journal_mode=WAL", f"synchronous={'FULL' if synced else 'NORMAL'}")
    more = ("foreign_keys=ON", "secure_delete=ON", f"busy_timeout={lock_wait * 1000:.0f}")

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in (*pragmas, *more):
            connection.execute(f"PRAGMA {pragma}")


def _check_idle_connections(engine: Engine) -> None:
    """A restart may have closed one. `pool_pre_ping` would cost the busy ones a round trip too."""

    @event.listens_for(engine, "checkout")
    def check(connection: Any, record: Any, _: object) -> None:
        now = time.monotonic()
        idle, record.info["used_at"] = now - record.info.get("used_at", now), now
        try:
            if idle > _TRUSTED_FOR:
                engine.dialect.do_ping(connection)
        except engine.dialect.loaded_dbapi.Error:
            raise DisconnectionError from None


def _when_unlocked(write: Callable[[], object]) -> None:
    # SQLite's own wait would freeze every request in a gevent process; `sleep` lets them run.
    deadline, pause = time.monotonic() + LOCK_WAIT, 0.0002
    while True:
        try:
            write()
            return
        except OperationalError as error:
            busy = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            if not busy or time.monotonic() > deadline:
                raise
        time.sleep(uniform(pause / 2, pause))
        pause = min(pause * 2, 0.002)


def take_turns(connection: Connection, name: str) -> None:
    """Until the commit, keep out other transactions that give this name. SQLite always does."""
    if connection.dialect.name != "sqlite":
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


def every(connection: Connection, query: Executable, kind: type[Stored]) -> list[Stored]:
    return [msgspec.convert(row, kind) for row in connection.execute(query).mappings()]


def first(connection: Connection, query: Executable, kind: type[Stored]) -> Stored | None:
    return next(iter(every(connection, query, kind)), None)


def one(connection: Connection, query: Executable, kind: type[Stored]) -> Stored:
    return msgspec.convert(connection.execute(query).mappings().one(), kind)


class Slice(NamedTuple, Generic[Stored]):
    """`cursor` is where the next page starts, if there is one."""

    items: list[Stored]
    cursor: int | None


def page(
    database: Database,
    query: Select[Any],
    kind: type[Stored],
    key: ColumnElement[int],
    paging: Paging,
    *,
    newest_first: bool = False,
) -> Slice[Stored]:
    """Keyed on a column, so that a page costs the same wherever it is, and skips nothing."""
    if paging.after is not None:
        edge = literal(paging.after, BigInteger)
        query = query.where(key < edge if newest_first else key > edge)
    query = query.add_columns(key.label("cursor")).order_by(key.desc() if newest_first else key)
    with database.read() as connection:
        rows = connection.execute(query.limit(paging.limit + 1)).mappings().all()
    items = [msgspec.convert(row, kind) for row in rows[: paging.limit]]
    return Slice(items, rows[paging.limit - 1]["cursor"] if len(rows) > paging.limit else None)
