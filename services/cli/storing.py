"""The commands that work on the database directly: `migrate`, `backup` and `restore`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import click

from services.cases.integrity import broken_cases
from services.errors import InputError
from services.settings import Settings
from services.storage import backup as backups
from services.storage.database import OUTAGES, Database, database_url
from services.storage.migrate import is_current, upgrade


@contextmanager
def opened(data_dir: Path | None, *, may_migrate: bool = True) -> Iterator[Database]:
    """The database, with this version's tables."""
    os.umask(0o077)
    with closing(Database(database_url(Settings.from_environment(data_dir)))) as database:
        try:
            if may_migrate:
                upgrade(database)
            elif not is_current(database):
                raise InputError(
                    "That database is empty, or is another version's. Check the settings, and "
                    "back it up with the version that uses it."
                )
            yield database
        except OUTAGES as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise InputError(f"The database or the disk failed: {cause}") from None


def migrate(*, data_dir: Path | None) -> None:
    with opened(data_dir):
        click.echo("The database is up to date.")


def backup(*, file: Path, data_dir: Path | None) -> None:
    with opened(data_dir, may_migrate=False) as database:
        click.echo(f"Wrote {_summary(backups.write(database, file))} to {file}.")


def restore(*, file: Path, data_dir: Path | None) -> int:
    with opened(data_dir) as database:
        click.echo(f"Restored {_summary(backups.restore(file, database))}.")
        broken = list(broken_cases(database))
    for agency, case in broken:
        click.echo(f"The events of case {case}, of {agency}, do not fit their hashes.", err=True)
    if not broken:
        click.echo("Every case's events fit their hashes.")
    return 1 if broken else 0


def _summary(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name}: {counts[name]:,}" for name in ("cases", "events", "models", "keys"))
