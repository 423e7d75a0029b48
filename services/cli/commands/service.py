"""Commands that run the service, or talk to it."""

from pathlib import Path
from typing import Any

import click

from services.cli.commands.options import (
    FILE,
    address_options,
    agency_option,
    data_dir_option,
    repeated,
    url_option,
)
from services.vocabulary import RESULT_FORMATS, ROLES

group = click.Group()


@group.command()
@address_options
@data_dir_option
@click.option("--demo", is_flag=True, help="Load an example case, and print a key for it.")
def serve(**options: Any) -> None:
    """Run the API, the workers and the sweep until Ctrl-C."""
    from services.cli.serve import serve

    serve(**options)


@group.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@url_option
@click.option("--case", metavar="ID", help="The case of every row, by its id or reference.")
@click.option("--by-id", is_flag=True, help="Read every name of a case as its id.")
@click.option("--source", metavar="NAME", help="The sender, whose mapping is used. Default: you.")
@click.option("--format", type=click.Choice(RESULT_FORMATS), help="Default: by suffix.")
@click.option("--dry-run", is_flag=True, help="Show what would be recorded, and record nothing.")
@click.option("--restore", is_flag=True, help="Let a row undo its correction or retraction.")
@click.option("--decimal", type=click.Choice(("point", "comma")), help="For numbers like 1,200.")
@click.option("--date-order", type=click.Choice(("dmy", "mdy")), help="For dates like 01/02/2027.")
@click.option("--timezone", metavar="ZONE", help="For times with no zone. Default: UTC.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def import_results(**options: Any) -> None:
    """Send a lab's results in FILE to a running service, with the key in WEIGHBRIDGE_KEY."""
    from services.cli.importing import import_results

    import_results(**options)


@group.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command("create")
@agency_option
@click.option("--role", required=True, type=click.Choice(ROLES))
@click.option("--principal", metavar="NAME", help="Who holds it. Default: a new principal.")
@data_dir_option
def create_key(**options: Any) -> None:
    """Print a new key. It cannot be shown again."""
    from services.cli import keys

    keys.create(**options)


@keys.command("list")
@agency_option
@data_dir_option
def list_keys(**options: Any) -> None:
    """List an agency's keys."""
    from services.cli import keys

    keys.show(**options)


@keys.command("revoke")
@click.argument("key_id")
@agency_option
@data_dir_option
def revoke_key(**options: Any) -> None:
    """Revoke the key whose id is KEY_ID."""
    from services.cli import keys

    keys.revoke(**options)


@group.command()
@click.argument("case")
@click.option("-o", "--output", required=True, type=FILE, help="The bundle to write.")
@url_option
@click.option("--version", type=click.IntRange(1), help="Default: the latest.")
@repeated("withhold", "[VERSION:]FIELD", "Free text to leave out, such as note or 7:reason.")
def export(**options: Any) -> None:
    """Fetch a CASE from a running service as one bundle, with the key in WEIGHBRIDGE_KEY."""
    from services.cli import disclosing

    disclosing.export(**options)
