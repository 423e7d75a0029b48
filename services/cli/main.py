"""The commands and their options. Each imports its work only when run, so `--help` is instant."""

import gc
import sys
from collections.abc import Callable
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import click

from services import __version__
from services.errors import InputError
from services.vocabulary import FORMATS, METHODS, RESULT_FORMATS, ROLES

Command = Callable[..., Any]


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _repeated(flag: str, form: str, text: str) -> Callable[[Command], Command]:
    return click.option(f"--{flag}", f"{flag}s", multiple=True, metavar=form, help=text)


_FILE = click.Path(dir_okay=False, path_type=Path)
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, unrounded.")
_hypotheses = click.option(
    "--hypothesis",
    "hypotheses",
    multiple=True,
    metavar="NODE",
    help="The node in question; repeat for several. Default: the model's.",
)
_output = click.option(
    "-o", "--output", required=True, type=_FILE, help="Its suffix gives its format."
)
_question_options = _options(
    click.argument("model", type=_FILE),
    _hypotheses,
    _repeated("finding", "NODE=STATE", "A result. Repeat for more."),
    _repeated("likelihood", "NODE=STATE:X,STATE:Y", "An uncertain result. Each is its own run."),
    _repeated("report", "SOURCE:INDICATOR=STATE", "What one of the model's sources said."),
    _repeated(
        "test", "NODE[=COST]", "A test to rank. Default: the model's tests, else its leaves."
    ),
    click.option("--prior", metavar="STATE:P,STATE:Q", help="Replaces a root hypothesis's prior."),
    click.option("--method", type=click.Choice(METHODS), help=f"Default: {METHODS[0]}."),
    click.option("--format", "file_format", type=click.Choice(FORMATS), help="Default: by suffix."),
    _as_json,
)
_data_dir = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where data is kept. Default: WEIGHBRIDGE_DATA_DIR, else your user data directory.",
)
_agency = click.option("--agency", required=True, metavar="NAME", help="The key's agency.")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="weighbridge")
def weighbridge() -> None:
    """How likely is each hypothesis, which test is worth doing next, and when to stop."""


@weighbridge.command()
@_question_options
@click.option(
    "--scenarios",
    type=click.File("rb"),
    help='JSON Lines of {"findings": {...}}, or - for standard input. Needs --json.',
)
def rank(**options: Any) -> int:
    """Rank the open tests of MODEL, best first."""
    from services.cli import reason

    return reason.rank(**options)


@weighbridge.command()
@_question_options
def posteriors(**options: Any) -> int:
    """Show the probability of every state of every node of MODEL."""
    from services.cli import reason

    return reason.posteriors(**options)


@weighbridge.command()
@_question_options
def audit(**options: Any) -> None:
    """Check a framework and its findings for tunnel vision."""
    from services.cli import reason

    reason.audit(**options)


@weighbridge.command()
@click.argument("model", type=_FILE)
@click.argument("output", type=_FILE)
@click.option(
    "--as-network", "flatten", is_flag=True, help="Write a framework as an ordinary network."
)
def convert(**options: Any) -> None:
    """Write MODEL in the format that the suffix of OUTPUT gives."""
    from services.cli import authoring

    authoring.convert(**options)


@weighbridge.command()
@click.argument("modules", nargs=-1, required=True, type=_FILE)
@_output
@_repeated("each", "NAME=VALUE,VALUE", "Repeat each module for these values of its {NAME}.")
@click.option("--prefer-first", is_flag=True, help="Settle a disagreement for the earlier file.")
def merge(**options: Any) -> int:
    """Merge models and modules into one, and list where they disagree."""
    from services.cli import authoring

    return authoring.merge(**options)


@weighbridge.command()
@click.argument("before", type=_FILE)
@click.argument("after", type=_FILE)
@_as_json
def diff(**options: Any) -> None:
    """List the differences between two models."""
    from services.cli import authoring

    authoring.diff(**options)


@weighbridge.command()
@click.argument("network", type=_FILE)
@_output
@_hypotheses
@_repeated("indicator", "NODE", "Default: the network's tests, else its leaves.")
def derive(**options: Any) -> None:
    """Derive a framework from a causal NETWORK."""
    from services.cli import authoring

    authoring.derive(**options)


@weighbridge.command()
@click.argument("network", type=_FILE)
@click.argument("framework", type=_FILE)
@_as_json
def compare(**options: Any) -> None:
    """Compare the posteriors of a NETWORK and a FRAMEWORK, over combinations of findings."""
    from services.cli import authoring

    authoring.compare(**options)


@weighbridge.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@_data_dir
@click.option("--demo", is_flag=True, help="Load an example case, and print a key for it.")
def serve(**options: Any) -> None:
    """Run the API, the workers and the sweep until Ctrl-C."""
    from services.cli.serve import serve

    serve(**options)


@weighbridge.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--url",
    envvar="WEIGHBRIDGE_URL",
    default="http://127.0.0.1:8000",
    show_default=True,
    show_envvar=True,
)
@click.option("--case", metavar="ID", help="The case of every row, by its id or reference.")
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


@weighbridge.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command("create")
@_agency
@click.option("--role", required=True, type=click.Choice(ROLES))
@click.option("--principal", metavar="NAME", help="Who holds it. Default: a new principal.")
@_data_dir
def create_key(**options: Any) -> None:
    """Print a new key. It cannot be shown again."""
    from services.cli import keys

    keys.create(**options)


@keys.command("list")
@_agency
@_data_dir
def list_keys(**options: Any) -> None:
    """List an agency's keys."""
    from services.cli import keys

    keys.show(**options)


@keys.command("revoke")
@click.argument("key_id")
@_agency
@_data_dir
def revoke_key(**options: Any) -> None:
    """Revoke the key whose id is KEY_ID."""
    from services.cli import keys

    keys.revoke(**options)


def main() -> None:
    # Loading Numba and a large model makes many objects and little garbage.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, TextIOWrapper):  # A label need not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = weighbridge(standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = 2
    except click.ClickException as error:
        status = _refuse(error.format_message())
    except (InputError, OSError) as error:
        status = _refuse(str(error))
    except click.Abort:
        status = 130
    sys.exit(status)


def _refuse(message: str) -> int:
    click.echo(f"Error: {message}", err=True)
    return 2
