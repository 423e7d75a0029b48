"""Connections and transactions, alike on SQLite and PostgreSQL."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from random import uniform
from typing import Any

import orjson
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Table,
    create_engine,
    event,
    make_url,
    text,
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

from services.errors import InputError
from services.settings import Settings
from services.storage.data_directory import make_private
from services.storage.prepared import Prepared

Row = Any
LOCK_WAIT = 30.0
# The database is down, full or too busy. The work itself is not at fault.
# InternalError is what PostgreSQL gives for a log that it cannot write, and on a standby.
OUTAGES = (OperationalError, InterfaceError, InternalError, PoolTimeoutError)
UPSERTS: dict[str, Callable[[Table], postgresql.Insert | sqlite.Insert]] = {
    "postgresql": postgresql.insert,
    "sqlite": sqlite.insert,
}
_BEGIN = Prepared(text("BEGIN IMMEDIATE"))
# A server that vanishes without closing its connections is noticed within about 15 s.
_NETWORK = {
    **{"connect_timeout": 5, "tcp_user_timeout": 15_000},
    **{"keepalives_idle": 5, "keepalives_interval": 2, "keepalives_count": 5},
}
_TRUSTED_FOR = 0.25
# Any other value is as strong or stronger, and is the operator's choice.
_NEVER_UNSYNCED = (
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'"
)


def cause_of(outage: Exception) -> str:
    """Its code, such as SQLITE_FULL or DiskFull. Its message may quote a row."""
    error = getattr(outage, "orig", outage)
    return str(getattr(error, "sqlite_errorname", type(error).__name__))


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
        self._hasty_writer = self._engine(
            url, lock_wait=0, synced=False, isolation_level="AUTOCOMMIT"
        )

    def _engine(self, url: URL, *, lock_wait: float, synced: bool = True, **options: Any) -> Engine:
        engine = create_engine(
            url,
            connect_args={"timeout": LOCK_WAIT} if self.is_sqlite else _NETWORK,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
            # Case content must not reach the logs through an error message.
            hide_parameters=True,
            # SQLite takes one writer at a time, so only one of a kind need keep asking for it.
            pool_size=1 if self.is_sqlite and not lock_wait else 6,
            max_overflow=0,
            pool_use_lifo=True,
            **options,
        )
        # Each is stated, so that no default of a server or a build can weaken it.
        settings = [_NEVER_UNSYNCED if synced else "SET synchronous_commit = off"]
        if self.is_sqlite:
            pragmas = ("journal_mode=WAL", f"synchronous={'FULL' if synced else 'NORMAL'}")
            more = ("foreign_keys=ON", "secure_delete=ON", f"busy_timeout={lock_wait * 1000:.0f}")
            settings = [f"PRAGMA {pragma}" for pragma in (*pragmas, *more)]

        @event.listens_for(engine, "connect")
        def configure(connection: Any, _: object) -> None:
            if self.is_sqlite:
                connection.isolation_level = None
            for setting in settings:
                connection.execute(setting)
            connection.commit()

        if not self.is_sqlite:
            _check_idle_connections(engine)
        return engine

    def read(self) -> Connection:
        """A connection on which each statement sees everything committed before it."""
        return self._reader.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, durable once the block ends."""
        with self._writer.begin() as connection:
            if self.is_sqlite:
                _when_unlocked(lambda: _BEGIN(connection, {}))
            yield connection

    def note(self, statement: Prepared, values: Mapping[str, Any]) -> None:
        """Commit without waiting for the disk, so that only a crash of the machine can lose it."""
        with self._hasty_writer.connect() as connection:
            _when_unlocked(lambda: statement(connection, values))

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
