"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from weighbridge.vocabulary import FORMATS, METHODS

Command = Callable[..., Any]


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def repeated(flag: str, form: str, text: str) -> Callable[[Command], Command]:
    return click.option(f"--{flag}", f"{flag}s", multiple=True, metavar=form, help=text)


FILE = click.Path(dir_okay=False, path_type=Path)
json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON, unrounded.")
hypothesis_option = click.option(
    "--hypothesis",
    "hypotheses",
    multiple=True,
    metavar="NODE",
    help="The node in question; repeat for several. Default: the model's.",
)
output_option = click.option(
    "-o", "--output", required=True, type=FILE, help="Its suffix gives its format."
)
case_options = together(
    click.argument("model", type=FILE),
    hypothesis_option,
    repeated("finding", "NODE=STATE", "A result. Repeat for more."),
    repeated("likelihood", "NODE=STATE:X,STATE:Y", "An uncertain result. Each is its own run."),
    repeated("report", "SOURCE:INDICATOR=STATE", "What one of the model's sources said."),
    repeated("test", "NODE[=COST]", "A test to rank. Default: the model's tests, else its leaves."),
    click.option("--prior", metavar="STATE:P,STATE:Q", help="Replaces a root hypothesis's prior."),
    click.option("--method", type=click.Choice(METHODS), help=f"Default: {METHODS[0]}."),
    click.option("--format", "file_format", type=click.Choice(FORMATS), help="Default: by suffix."),
    repeated("threshold", "NODE=STATE:P", "A probability at which to stop."),
    click.option("--ordered", multiple=True, metavar="TEST", help="A test already at the lab."),
    click.option("--per-cost", is_flag=True, help="Rank by gain for the cost."),
)
question_options = together(case_options, json_flag)
url_option = click.option(
    "--url",
    envvar="WEIGHBRIDGE_URL",
    default="http://127.0.0.1:8000",
    show_default=True,
    show_envvar=True,
)


def amount(flag: str, text: str, **more: Any) -> Callable[[Command], Command]:
    """The library checks its range, as it does for the service."""
    return click.option(flag, type=float, help=text, **more)


data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where data is kept. Default: WEIGHBRIDGE_DATA_DIR, else your user data directory.",
)
agency_option = click.option("--agency", required=True, metavar="NAME", help="The key's agency.")
address_options = together(
    click.option(
        "--host",
        envvar="WEIGHBRIDGE_HOST",
        default="127.0.0.1",
        show_default=True,
        help="The address to listen on.",
    ),
    click.option(
        "--port",
        envvar="WEIGHBRIDGE_PORT",
        type=click.IntRange(0, 65535),
        default=8000,
        show_default=True,
    ),
)
