"""Commands that run the service or one of its processes, or work on its database directly."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from weighbridge.cli.options import FILE, address_options, agency_option, data_dir_option
from weighbridge.errors import InputError, within
from weighbridge.vocabulary import QUEUES, ROLES, Role

if TYPE_CHECKING:
    from weighbridge.configuration import Configuration
    from weighbridge.storage.database import Database

group = click.Group()


def _checked_settings() -> "Configuration":
    """A bad setting gets one clear message here, not a traceback from each child."""
    from weighbridge.configuration import Configuration
    from weighbridge.storage.database import database_url

    configuration = Configuration.from_environment()
    if not (configuration.configured_database_url and configuration.configured_redis_url):
        # With the defaults, a container would keep the ledger on a disk that it throws away.
        raise InputError(
            "Separate processes need WEIGHBRIDGE_DATABASE_URL and WEIGHBRIDGE_REDIS_URL."
        )
    configuration.tls()
    database_url(configuration)
    return configuration


@contextmanager
def _opened(
    data_dir: Path | None, *, may_migrate: bool = True, **names: str | None
) -> Iterator["Database"]:
    """The database, with this version's tables. `names` are options to check first."""
    from weighbridge.configuration import Configuration
    from weighbridge.domain.shapes import Name
    from weighbridge.schemas.loader import checked
    from weighbridge.storage.backup import is_current, upgrade
    from weighbridge.storage.database import OUTAGES, Database, database_url

    for option, name in names.items():
        with within(option):
            checked(Name | None, name)
    os.umask(0o077)
    with closing(Database(database_url(Configuration.from_environment(data_dir)))) as database:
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


def _summary(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name}: {counts[name]:,}" for name in ("cases", "events", "models", "keys"))


@group.command()
@address_options
def api(host: str, port: int) -> None:
    """Run only the API and the console."""
    from weighbridge.cli import processes

    _checked_settings()
    processes.become(processes.api(processes.address(host, port), grace=10))


@group.command()
@click.argument("queue", type=click.Choice(QUEUES))
def worker(queue: str) -> None:
    """Run only a worker, for one queue."""
    from weighbridge.cli import processes

    processes.become(processes.worker(_checked_settings(), queue))


@group.command()
def scheduler() -> None:
    """Run only the clock, which starts the sweep and retention."""
    from weighbridge.cli import processes

    _checked_settings()
    processes.become(processes.SCHEDULER)


@group.command()
def courier() -> None:
    """Run only the sender of webhooks."""
    from weighbridge.cli import processes

    _checked_settings()
    processes.become(processes.COURIER)


@group.command()
@data_dir_option
def migrate(*, data_dir: Path | None) -> None:
    """Create the tables, or bring them up to this version."""
    with _opened(data_dir):
        click.echo("The database is up to date.")


@group.command()
@click.argument("file", type=FILE)
@data_dir_option
def backup(*, file: Path, data_dir: Path | None) -> None:
    """Write the whole database to a new FILE. The service may keep running."""
    from weighbridge.storage.backup import write

    with _opened(data_dir, may_migrate=False) as database:
        click.echo(f"Wrote {_summary(write(database, file))} to {file}.")


@group.command()
@click.argument("file", type=FILE)
@data_dir_option
def restore(*, file: Path, data_dir: Path | None) -> int:
    """Fill an empty database from a backup FILE, and check every case's hashes."""
    from weighbridge.storage.backup import restore
    from weighbridge.storage.events import broken_cases

    with _opened(data_dir) as database:
        click.echo(f"Restored {_summary(restore(file, database))}.")
        broken = list(broken_cases(database))
    for agency, case in broken:
        click.echo(f"The events of case {case}, of {agency}, do not fit their hashes.", err=True)
    if not broken:
        click.echo("Every case's events fit their hashes.")
    return 1 if broken else 0


@group.command()
@address_options
@data_dir_option
@click.option("--demo", is_flag=True, help="Load an example case, and print a key for it.")
def serve(**options: Any) -> None:
    """Run the API, the workers and the sweep until Ctrl-C."""
    from weighbridge.cli.serve import serve

    serve(**options)


@group.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command("create")
@agency_option
@click.option("--role", required=True, type=click.Choice(ROLES))
@click.option("--principal", metavar="NAME", help="Who holds it. Default: a new principal.")
@data_dir_option
def create_key(*, agency: str, role: Role, principal: str | None, data_dir: Path | None) -> None:
    """Print a new key. It cannot be shown again."""
    from weighbridge.storage import keys

    with _opened(data_dir, agency=agency, principal=principal) as database:
        click.echo(keys.create(database, agency, role, principal).key)


@keys.command("list")
@agency_option
@data_dir_option
def list_keys(*, agency: str, data_dir: Path | None) -> None:
    """List an agency's keys."""
    from tabulate import tabulate

    from weighbridge.domain.shapes import LARGEST_INTEGER
    from weighbridge.schemas.requests import KeyFilter
    from weighbridge.storage import keys

    with _opened(data_dir, agency=agency) as database:
        found = keys.listing(database, agency, KeyFilter(limit=LARGEST_INTEGER - 1)).items
    rows = [key.to_dict() for key in found]
    click.echo(tabulate(rows, "keys", disable_numparse=True) if rows else "There are no keys.")


@keys.command("revoke")
@click.argument("key_id")
@agency_option
@data_dir_option
def revoke_key(*, key_id: str, agency: str, data_dir: Path | None) -> None:
    """Revoke the key whose id is KEY_ID."""
    import logging

    from weighbridge.configuration import Configuration
    from weighbridge.storage import keys
    from weighbridge.storage.announcements import Announcements
    from weighbridge.storage.cache import Cache, connect

    with _opened(data_dir, agency=agency, key_id=key_id) as database:
        cache = Cache(connect(Configuration.from_environment(data_dir).redis_url))
        # With no server running there is no Redis, and no stream to end.
        logging.getLogger(Cache.__module__).setLevel(logging.ERROR)
        keys.revoke(database, Announcements(cache), agency, key_id)
