"""A backup is a SQLite file with every table, whichever database it came from or goes to."""

import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Connection, func, insert, inspect, select
from sqlalchemy.exc import DBAPIError

from services.errors import InputError
from services.storage.database import Database
from services.storage.migrate import upgrade
from services.storage.tables import metadata, sign_ins

# A sign-in that has since been ended must not come back.
_TABLES = [table for table in metadata.sorted_tables if table is not sign_ins]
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
