"""The `keys` commands. They work on the database directly, so they need no running server."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from tabulate import tabulate

from schemas.fields import LARGEST_INTEGER, Name, load
from services.access import keys
from services.cli.storing import opened
from services.errors import within
from services.settings import Settings
from services.storage.cache import Cache, connect
from services.storage.database import Database


@contextmanager
def _database(data_dir: Path | None, **names: str | None) -> Iterator[Database]:
    for option, name in names.items():
        with within(option):
            load(Name(allow_none=True), name)
    with opened(data_dir) as database:
        yield database


def create(*, agency: str, role: str, principal: str | None, data_dir: Path | None) -> None:
    with _database(data_dir, agency=agency, principal=principal) as database:
        click.echo(keys.create(database, agency, role, principal)["key"])


def show(*, agency: str, data_dir: Path | None) -> None:
    with _database(data_dir, agency=agency) as database:
        rows = keys.listing(database, agency, limit=LARGEST_INTEGER - 1).rows
    described = [keys.describe(row) for row in rows]
    click.echo(tabulate(described, "keys", disable_numparse=True) if rows else "There are no keys.")


def revoke(*, key_id: str, agency: str, data_dir: Path | None) -> None:
    with _database(data_dir, agency=agency, key_id=key_id) as database:
        cache = Cache(connect(Settings.from_environment(data_dir).redis_url))
        # With no server running there is no Redis, and no stream to end.
        logging.getLogger(Cache.__module__).setLevel(logging.ERROR)
        keys.revoke(database, cache, agency, key_id)
