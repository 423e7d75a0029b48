"""The `weighbridge` command, and its exit statuses."""

import gc
import resource
import sys
from io import TextIOWrapper

import click

from weighbridge import __version__
from weighbridge.cli import deployment, models, questions, remote
from weighbridge.errors import InputError, ServiceError


def shortage(error: Exception) -> str | None:
    """The message, if lack of memory may be the cause of this error."""
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY:
        return "There is not enough memory for this." if isinstance(error, MemoryError) else None
    # Compiled libraries report a failed allocation in these other ways too.
    if not isinstance(error, MemoryError | ImportError | SystemError):
        return None
    return (
        f"There may not be enough memory for this: it is limited to {limit // 2**20:,} MB "
        f"(ulimit -v), and the command ended with {error!r}."
    )


@click.group(
    commands=[
        each
        for area in (questions, models, remote, deployment)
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
    except InputError as error:
        rows = error.faults if error.path[:1] == ("rows",) else [error]
        status = _refuse("\n".join(map(str, rows)))
    except (ServiceError, OSError) as error:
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
