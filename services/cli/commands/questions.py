"""Commands that answer a question about one model, with no server."""

from typing import Any

import click

from services.cli.commands.options import (
    FILE,
    amount,
    case_options,
    json_flag,
    question_options,
    repeated,
    together,
)

group = click.Group()
_limits = together(
    amount("--budget", "The most that the tests may cost."),
    amount("--deadline", "The most time that they may take, in the unit of their turnarounds."),
)
_explaining = together(
    click.option(
        "--propositions",
        nargs=2,
        metavar="STATES STATES",
        help="What the ratio compares: each a state of the hypothesis, or several with commas.",
    ),
    click.option(
        "--verbal-scale",
        metavar="WORDS:EDGE,WORDS:EDGE",
        help="Each phrase, with the least ratio that earns it.",
    ),
)


@group.command()
@question_options
@click.option(
    "--scenarios",
    type=click.File("rb"),
    help='JSON Lines of {"findings": {...}}, or - for standard input. Needs --json.',
)
def rank(**options: Any) -> int:
    """Rank the open tests of MODEL, best first."""
    from services.cli import reason

    return reason.rank(**options)


@group.command()
@question_options
def posteriors(**options: Any) -> int:
    """Show the probability of every state of every node of MODEL."""
    from services.cli import reason

    return reason.posteriors(**options)


@group.command()
@question_options
def audit(**options: Any) -> None:
    """Check a framework and its findings for tunnel vision."""
    from services.cli import reason

    reason.audit(**options)


@group.command()
@question_options
@click.option(
    "--assume",
    type=click.Choice(("positive", "negative")),
    help="Give the sequence in which every result is this.",
)
@_limits
def plan(**options: Any) -> int:
    """Plan a sequence of tests, or a decision tree for a budget and a deadline."""
    from services.cli import planning

    return planning.plan(**options)


@group.command()
@question_options
@_limits
@click.option("--size", type=click.IntRange(1, 60), help="The most tests to send.")
def batch(**options: Any) -> int:
    """Choose the best tests to send to the lab together."""
    from services.cli import planning

    return planning.batch(**options)


@group.command()
@click.argument("file", type=FILE)
@amount("--capacity", "What the lab can take on, in the unit of the costs.", required=True)
@repeated("test", "NODE", "A test that this lab can do. Default: all.")
@json_flag
def triage(**options: Any) -> None:
    """Share a lab's capacity among the cases in FILE, which has one JSON object a line."""
    from services.cli import planning

    planning.triage(**options)


@group.command()
@question_options
@_explaining
@click.option(
    "--entries",
    type=click.IntRange(0, 100),
    default=5,
    show_default=True,
    help="How many sensitivities.",
)
def explain(**options: Any) -> int:
    """Show the likelihood ratio, each finding's weight, and what the result leans on."""
    from services.cli import planning

    return planning.explain(**options)


@group.command()
@case_options
@_explaining
@click.option("--bundle", "is_bundle", is_flag=True, help="MODEL is a case's bundle.")
@click.option("-o", "--output", required=True, type=FILE, help="The HTML file to write.")
def report(**options: Any) -> None:
    """Write a printable report, from a model and findings or from a bundle."""
    from services.cli import disclosing

    disclosing.report(**options)


@group.command()
@click.argument("bundle", type=FILE)
@click.option("--head", metavar="HASH", help="The case's head, from a source that you trust.")
@json_flag
def verify(**options: Any) -> int:
    """Check a BUNDLE's chain, and recompute its result with pgmpy."""
    from services.cli import disclosing

    return disclosing.verify(**options)
