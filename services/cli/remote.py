"""Commands that talk to a running service.

The key is not an option, since other users of the machine can read a command line.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import weighbridge
from weighbridge.cli.options import (
    FILE,
    repeated,
    url_option,
)
from weighbridge.vocabulary import RESULT_FORMATS

group = click.Group()


# Someone is waiting, and can run it again.
_RETRIES = 2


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
def import_results(*, file: Path, url: str, as_json: bool, **options: Any) -> None:
    """Send a lab's results in FILE to a running service, with the key in WEIGHBRIDGE_KEY."""
    from weighbridge.cli.reports import import_text
    from weighbridge.cli.terminal import print_json

    with weighbridge.Client(url, retries=_RETRIES) as client:
        report = client.import_results(file, **options)
    print_json(report) if as_json else click.echo(import_text(report))


@group.command()
@click.argument("case")
@click.option("-o", "--output", required=True, type=FILE, help="The bundle to write.")
@url_option
@click.option("--version", type=click.IntRange(1), help="Default: the latest.")
@repeated("withhold", "[VERSION:]FIELD", "Free text to leave out, such as note or 7:reason.")
def export(
    *, case: str, output: Path, url: str, version: int | None, withholds: Sequence[str]
) -> None:
    """Fetch a CASE from a running service as one bundle, with the key in WEIGHBRIDGE_KEY."""
    from weighbridge.formats.text import parse_json, save_file

    with weighbridge.Client(url, retries=_RETRIES) as client:
        content = client.case(case).bundle(version=version, withhold=withholds)
    save_file(output, content)
    bundle = parse_json(content.decode())
    click.echo(f"Version {bundle['version']}, with the head {bundle['head']}")
