"""Migrating a database, and copying one. A backup is a SQLite file with every table."""

import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import URL, Connection, func, insert, inspect, select
from sqlalchemy.exc import DBAPIError

from weighbridge.errors import InputError
from weighbridge.storage.database import Database
from weighbridge.storage.tables import jobs, metadata, sign_ins

_MIGRATION_LOCK = 0x57454947  # Any number will do, so long as every process uses the same.


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "weighbridge.storage:migrations")
    return config


def is_current(database: Database) -> bool:
    with database.read() as connection:
        stored = MigrationContext.configure(connection).get_current_revision()
    return stored == ScriptDirectory.from_config(_config()).get_current_head()


def upgrade(database: Database) -> None:
    config = _config()
    try:
        with database.write() as connection:
            if not database.is_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except CommandError as error:
        raise InputError(f"The database was written by a newer Weighbridge. {error}") from None
    except DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        raise InputError(f"Cannot open the database: {cause}") from None


# A sign-in that has since been ended must not come back, and nobody still waits for a job.
_TABLES = [table for table in metadata.sorted_tables if table not in (sign_ins, jobs)]
_ROWS_AT_ONCE = 200


def write(database: Database, target: Path) -> dict[str, int]:
    """Copy one moment of a running database. The file appears only once it is whole."""
    if target.exists():
        raise InputError(f"{target} exists. Name a new file.")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        path = Path(scratch) / "backup"
        with closing(_open(path)) as backup:
            upgrade(backup)
            with database.frozen() as source, backup.write() as copy:
                counts = _copy(source, copy)
        path.rename(target)
    directory = os.open(target.parent, os.O_RDONLY)
    os.fsync(directory)
    os.close(directory)
    return counts


def restore(source: Path, database: Database) -> dict[str, int]:
    """Fill an empty database, in one commit. An older backup is migrated in a copy."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(_open(shutil.copyfile(source, Path(scratch) / "backup"))) as backup,
    ):
        _check(backup, source)
        upgrade(backup)
        with backup.frozen() as original, database.write() as copy:
            if any(copy.execute(select(table).limit(1)).first() for table in _TABLES):
                raise InputError("The database is in use. Restore into an empty one.")
            counts = _copy(original, copy)
            if not database.is_sqlite:
                _resume_ids(copy)
    return counts


def _open(path: Path) -> Database:
    return Database(URL.create("sqlite", database=str(path)))


def _check(backup: Database, name: Path) -> None:
    try:
        with backup.read() as connection:
            verdict = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
            if not inspect(connection).has_table("events"):
                verdict = "it has no ledger"
    except DBAPIError as error:
        verdict = str(error.orig)
    if verdict != "ok":
        raise InputError(f"{name} is not a whole Weighbridge backup: {verdict}.")


def _copy(source: Connection, target: Connection) -> dict[str, int]:
    counts = dict.fromkeys((table.name for table in _TABLES), 0)
    for table in _TABLES:
        rows = source.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
        for some in rows.partitions():
            target.execute(insert(table), [row._asdict() for row in some])
            counts[table.name] += len(some)
    return counts


def _resume_ids(connection: Connection) -> None:
    """PostgreSQL's sequences do not notice rows that come with their own ids."""
    for table in _TABLES:
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            connection.execute(select(func.setval(sequence, func.max(column))))
