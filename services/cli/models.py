"""Commands that make and compare model files."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import click

import weighbridge
from weighbridge.cli.options import (
    FILE,
    amount,
    hypothesis_option,
    json_flag,
    output_option,
    repeated,
)
from weighbridge.errors import ClashError, InputError
from weighbridge.wording import quoted

group = click.Group()


DISAGREEMENT = 1


def _save(model: "weighbridge.Model", path: Path, notes: Sequence[str] = ()) -> None:
    from weighbridge.cli.terminal import print_notes

    unkept = model.save(path)
    print_notes(unkept, len(unkept))
    print_notes(notes)


@group.command()
@click.argument("model", type=FILE)
@click.argument("output", type=FILE)
@click.option(
    "--as-network", "flatten", is_flag=True, help="Write a framework as an ordinary network."
)
def convert(*, model: Path, output: Path, flatten: bool) -> None:
    """Write MODEL in the format that the suffix of OUTPUT gives."""
    from weighbridge.authoring.flat_network import WARNING

    loaded = weighbridge.load(model)
    flattens = flatten and loaded.kind == "framework"
    _save(
        loaded.as_network() if flattens else loaded, output, [*[WARNING] * flattens, *loaded.notes]
    )


@group.command()
@click.argument("modules", nargs=-1, required=True, type=FILE)
@output_option
@repeated("each", "NAME=VALUE,VALUE", "Repeat each module for these values of its {NAME}.")
@click.option("--prefer-first", is_flag=True, help="Settle a disagreement for the earlier file.")
def merge(
    *, modules: Sequence[Path], output: Path, eachs: Sequence[str], prefer_first: bool
) -> int:
    """Merge models and modules into one, and list where they disagree."""
    from weighbridge.library.model import read_model

    values = {}
    for text in eachs:
        name, _, given = text.partition("=")
        values[name.strip()] = [value.strip() for value in given.split(",")]
        if not all(values[name.strip()]):
            raise InputError(f"Write {quoted(text)} as NAME=VALUE,VALUE.", "--each")
    for_each = [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]
    is_ambiguous = len({path.name for path in modules}) < len(modules)
    named = {str(path) if is_ambiguous else path.name: read_model(path) for path in modules}
    try:
        merged, disagreements = weighbridge.merge(
            named, for_each=for_each if values else None, prefer_first=prefer_first
        )
    except ClashError as clash:
        for each in clash.details["disagreements"]:
            click.echo(f"Disagreement: {each['text']}")
        click.echo("Nothing was written. Settle these, or give --prefer-first.")
        return DISAGREEMENT
    for each in disagreements:
        click.echo(f"Disagreement: {each.text}")
    _save(merged, output, merged.notes)
    return 0


@group.command()
@click.argument("before", type=FILE)
@click.argument("after", type=FILE)
@json_flag
def diff(*, before: Path, after: Path, as_json: bool) -> None:
    """List the differences between two models."""
    from weighbridge.cli.terminal import print_json
    from weighbridge.library.model import read_model

    found = read_model(before).diff(read_model(after))
    text = "\n".join(each.text for each in found.items) or "There are no differences."
    print_json(found) if as_json else click.echo(text)


@group.command()
@click.argument("network", type=FILE)
@output_option
@hypothesis_option
@repeated("indicator", "NODE", "Default: the network's tests, else its leaves.")
def derive(
    *, network: Path, output: Path, hypotheses: Sequence[str], indicators: Sequence[str]
) -> None:
    """Derive a framework from a causal NETWORK."""
    _save(weighbridge.load(network).derive(hypotheses or None, indicators or None), output)


@group.command()
@click.argument("network", type=FILE)
@click.argument("framework", type=FILE)
@json_flag
def compare(*, network: Path, framework: Path, as_json: bool) -> None:
    """Compare the posteriors of a NETWORK and a FRAMEWORK, over combinations of findings."""
    from weighbridge.cli.reports import comparison_text
    from weighbridge.cli.terminal import print_json, progress_bar

    with progress_bar("Scenarios") as progress:
        found = weighbridge.load(network).compare(weighbridge.load(framework), progress=progress)
    print_json(found) if as_json else click.echo(comparison_text(found))


@group.command()
@click.argument("model", type=FILE)
@hypothesis_option
@json_flag
def check(*, model: Path, hypotheses: Sequence[str], as_json: bool) -> None:
    """Check MODEL for errors, its cost, useless tests, and zeros that rule a hypothesis out."""
    from weighbridge.cli.terminal import print_json

    found = weighbridge.load(model).check(list(hypotheses))
    hint = ["Give --hypothesis to check the tests and the zeros."] * (found.hypothesis is None)
    print_json(found) if as_json else click.echo("\n".join([*found.sentences, *hint]))


@group.command()
@click.argument("model", type=FILE)
@hypothesis_option
@click.option("-o", "--output", type=FILE, help="Default: standard output.")
def draw(*, model: Path, hypotheses: Sequence[str], output: Path | None) -> None:
    """Draw MODEL as SVG."""
    from weighbridge.formats.text import save_file

    picture = weighbridge.load(model).draw(list(hypotheses)).encode()
    save_file(output, picture) if output else click.echo(picture)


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
    default=0.2,
    show_default=True,
)
@repeated("keep", "NODE", "Leave this node's table as it is.")
@repeated("ignore", "COLUMN", "A column that is not a node.")
@json_flag
def learn(
    *,
    model: Path,
    cases: Path,
    output: Path,
    keeps: Sequence[str],
    ignores: Sequence[str],
    as_json: bool,
    **options: Any,
) -> None:
    """Update the tables of MODEL from a CSV of closed CASES, and report calibration."""
    from weighbridge.cli.reports import learning_text
    from weighbridge.cli.terminal import print_json, progress_bar

    experts = weighbridge.load(model)
    with progress_bar("Learning") as progress:
        learned, report = experts.learn(
            cases, keep=keeps, ignore=ignores, progress=progress, **options
        )
    _save(learned, output, experts.notes)
    print_json(report) if as_json else click.echo(learning_text(report))
