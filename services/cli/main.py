"""The `weighbridge` command, and its exit statuses."""

import gc
import sys
from io import TextIOWrapper

import click

from services import __version__
from services.cli.commands import deployment, models, questions, service
from services.cli.memory import shortage
from services.errors import InputError


@click.group(
    commands=[
        each
        for area in (questions, models, service, deployment)
        for each in area.group.commands.values()
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="weighbridge")
def weighbridge() -> None:
    """How likely is each hypothesis, which test is worth doing next, and when to stop."""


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
    except Exception as error:
        if (message := shortage(error)) is None:
            raise
        status = _refuse(message)
    sys.exit(status)


def _refuse(message: str) -> int:
    click.echo(f"Error: {message}", err=True)
    return 2
