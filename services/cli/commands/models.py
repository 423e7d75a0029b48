"""Commands that make and compare model files."""

from typing import Any

import click

from services.cli.commands.options import (
    FILE,
    amount,
    hypothesis_option,
    json_flag,
    output_option,
    repeated,
)

group = click.Group()


@group.command()
@click.argument("model", type=FILE)
@click.argument("output", type=FILE)
@click.option(
    "--as-network", "flatten", is_flag=True, help="Write a framework as an ordinary network."
)
def convert(**options: Any) -> None:
    """Write MODEL in the format that the suffix of OUTPUT gives."""
    from services.cli import authoring

    authoring.convert(**options)


@group.command()
@click.argument("modules", nargs=-1, required=True, type=FILE)
@output_option
@repeated("each", "NAME=VALUE,VALUE", "Repeat each module for these values of its {NAME}.")
@click.option("--prefer-first", is_flag=True, help="Settle a disagreement for the earlier file.")
def merge(**options: Any) -> int:
    """Merge models and modules into one, and list where they disagree."""
    from services.cli import authoring

    return authoring.merge(**options)


@group.command()
@click.argument("before", type=FILE)
@click.argument("after", type=FILE)
@json_flag
def diff(**options: Any) -> None:
    """List the differences between two models."""
    from services.cli import authoring

    authoring.diff(**options)


@group.command()
@click.argument("network", type=FILE)
@output_option
@hypothesis_option
@repeated("indicator", "NODE", "Default: the network's tests, else its leaves.")
def derive(**options: Any) -> None:
    """Derive a framework from a causal NETWORK."""
    from services.cli import authoring

    authoring.derive(**options)


@group.command()
@click.argument("network", type=FILE)
@click.argument("framework", type=FILE)
@json_flag
def compare(**options: Any) -> None:
    """Compare the posteriors of a NETWORK and a FRAMEWORK, over combinations of findings."""
    from services.cli import authoring

    authoring.compare(**options)


@group.command()
@click.argument("model", type=FILE)
@hypothesis_option
@json_flag
def check(**options: Any) -> None:
    """Check MODEL for errors, its cost, useless tests, and zeros that rule a hypothesis out."""
    from services.cli import inspecting

    inspecting.check(**options)


@group.command()
@click.argument("model", type=FILE)
@hypothesis_option
@click.option("-o", "--output", type=FILE, help="Default: standard output.")
def draw(**options: Any) -> None:
    """Draw MODEL as SVG."""
    from services.cli import inspecting

    inspecting.draw(**options)


@group.command()
@click.argument("model", type=FILE)
@click.argument("cases", type=FILE)
@output_option
@click.option("--hypothesis", metavar="NODE", help="What to calibrate. Default: the model's.")
@amount(
    "--strength",
    "How many cases each of the experts' rows is worth.",
    default=10.0,
    show_default=True,
)
@amount(
    "--held-out",
    "The share of cases kept back for calibration.",
    most=0.9,
    default=0.2,
    show_default=True,
)
@repeated("keep", "NODE", "Leave this node's table as it is.")
@repeated("ignore", "COLUMN", "A column that is not a node.")
@json_flag
def learn(**options: Any) -> None:
    """Update the tables of MODEL from a CSV of closed CASES, and report calibration."""
    from services.cli import inspecting

    inspecting.learn(**options)
