"""The commands that make one model from others: convert, merge, diff, derive and compare."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import click

from services.cli.files import print_json, print_notes, progress_bar, read_file, write_file
from services.cli.tables import table
from services.errors import InputError
from services.reasoning.authoring.editing import differences
from services.reasoning.authoring.keyed import to_keyed
from services.reasoning.authoring.propositions import with_propositions
from services.reasoning.authoring.templates import merge_modules
from services.reasoning.building import build_model
from services.reasoning.framework import deriving
from services.reasoning.framework.exporting import WARNING, as_network
from services.wording import quoted

DISAGREEMENT = 1


def convert(*, model: Path, output: Path, flatten: bool) -> None:
    document = read_file(model)
    built = None if document["kind"] == "module" else build_model(document)
    flattens = flatten and built and built.outline.is_framework
    if flattens and built:
        document = with_propositions(built.outline, as_network(built))
    write_file(output, document)
    print_notes([*[WARNING] * bool(flattens), *(built.notes if built else ())])


def merge(
    *, modules: Sequence[Path], output: Path, eachs: Sequence[str], prefer_first: bool
) -> int:
    values = {}
    for text in eachs:
        name, _, listed = text.partition("=")
        values[name.strip()] = [value.strip() for value in listed.split(",")]
        if not all(values[name.strip()]):
            raise InputError(f"Write {quoted(text)} as NAME=VALUE,VALUE.", "--each")
    for_each = (
        [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]
        if values
        else None
    )
    document, disagreements = merge_modules(
        [(path.name, read_file(path), for_each) for path in modules]
    )
    for each in disagreements:
        click.echo(f"Disagreement: {each['text']}")
    if disagreements and not prefer_first:
        click.echo("Nothing was written. Settle these, or give --prefer-first.")
        return DISAGREEMENT
    notes = build_model(document).notes
    write_file(output, document)
    print_notes(notes)
    return 0


def diff(*, before: Path, after: Path, as_json: bool) -> None:
    old, new = ({**to_keyed(read_file(path)), "name": None} for path in (before, after))
    found = list(differences(old, new))
    if as_json:
        print_json({"items": found})
    else:
        click.echo("\n".join(each["text"] for each in found) or "There are no differences.")


def derive(
    *, network: Path, output: Path, hypotheses: Sequence[str], indicators: Sequence[str]
) -> None:
    model = build_model(read_file(network))
    derived = deriving.derive(model, hypotheses or None, indicators or None)
    write_file(output, with_propositions(model.outline, derived))


def compare(*, network: Path, framework: Path, as_json: bool) -> None:
    with progress_bar("Scenarios") as progress:
        found = deriving.compare(
            build_model(read_file(network)), build_model(read_file(framework)), progress
        )
    if as_json:
        print_json(found)
        return
    figures = ("mean_difference", "max_difference", "mean_divergence", "max_divergence")
    rows = [
        (name, *(f"{each[figure]:.4f}" for figure in figures))
        for name, each in found["hypotheses"].items()
    ]
    click.echo(
        table(rows, ("Hypothesis", *(figure.replace("_", " ").capitalize() for figure in figures)))
    )
    which = "all" if found["exhaustive"] else "a sample of"
    click.echo(
        f"\nOver {which} {found['scenarios']:,} scenarios; {found['impossible']:,} are impossible."
    )
