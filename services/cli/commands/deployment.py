"""Commands that run one process of a deployment, or look after its database."""

from typing import TYPE_CHECKING, Any

import click

from services.cli.commands.options import FILE, address_options, data_dir_option
from services.errors import InputError
from services.vocabulary import QUEUES

if TYPE_CHECKING:
    from services.settings import Settings

group = click.Group()


def _checked_settings() -> "Settings":
    """A bad setting gets one clear message here, not a traceback from each child."""
    from services.settings import Settings
    from services.storage.database import database_url

    settings = Settings.from_environment()
    if not (settings.configured_database_url and settings.configured_redis_url):
        # With the defaults, a container would keep the ledger on a disk that it throws away.
        raise InputError(
            "Separate processes need WEIGHBRIDGE_DATABASE_URL and WEIGHBRIDGE_REDIS_URL."
        )
    settings.tls()
    database_url(settings)
    return settings


@group.command()
@address_options
def api(host: str, port: int) -> None:
    """Run only the API and the console."""
    from services.cli import processes

    _checked_settings()
    processes.become(processes.api(processes.address(host, port), grace=10))


@group.command()
@click.argument("queue", type=click.Choice(QUEUES))
def worker(queue: str) -> None:
    """Run only a worker, for one queue."""
    from services.cli import processes

    processes.become(processes.worker(_checked_settings(), queue))


@group.command()
def scheduler() -> None:
    """Run only the clock, which starts the sweep and retention."""
    from services.cli import processes

    _checked_settings()
    processes.become(processes.SCHEDULER)


@group.command()
def courier() -> None:
    """Run only the sender of webhooks."""
    from services.cli import processes

    _checked_settings()
    processes.become(processes.COURIER)


@group.command()
@data_dir_option
def migrate(**options: Any) -> None:
    """Create the tables, or bring them up to this version."""
    from services.cli import storing

    storing.migrate(**options)


@group.command()
@click.argument("file", type=FILE)
@data_dir_option
def backup(**options: Any) -> None:
    """Write the whole database to a new FILE. The service may keep running."""
    from services.cli import storing

    storing.backup(**options)


@group.command()
@click.argument("file", type=FILE)
@data_dir_option
def restore(**options: Any) -> int:
    """Fill an empty database from a backup FILE, and check every case's hashes."""
    from services.cli import storing

    return storing.restore(**options)
