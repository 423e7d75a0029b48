"""The `export`, `verify` and `report` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from services.cases.snapshot import Snapshot
from services.cases.state import CaseState
from services.cli.arguments import split_propositions
from services.cli.client import call
from services.cli.files import print_json, progress_bar, save
from services.cli.reason import read_question
from services.cli.tables import table
from services.disclosure import verifying
from services.disclosure.reading import check_chain, read_bundle, restore
from services.disclosure.report import render
from services.errors import InputError


def export(
    *, case: str, output: Path, url: str, version: int | None, withholds: Sequence[str]
) -> None:
    options = {"version": version, "withhold": ",".join(withholds) or None}
    response = call(url, "GET", f"/v1/cases/{quote(case, safe='')}/bundle", options)
    save(output, response.content)
    click.echo(f"Version {response.json()['version']}, with the head {response.json()['head']}")


def verify(*, bundle: Path, head: str | None, as_json: bool) -> int:
    checks = verifying.verify(read_bundle(bundle.read_bytes()), head)
    failed = any(check.outcome == verifying.FAILED for check in checks)
    if as_json:
        print_json({"failed": failed, "checks": [check._asdict() for check in checks]})
    else:
        click.echo(table(checks, ("Check", "Outcome", "Detail")))
    return int(failed)


def report(
    *, output: Path, propositions: Sequence[str] | None, is_bundle: bool, **options: Any
) -> None:
    bundle = None
    if is_bundle:
        if any(value for name, value in options.items() if name != "model"):
            raise InputError(
                "A bundle has its own findings and settings; only --propositions goes with it."
            )
        bundle = read_bundle(options["model"].read_bytes())
        check_chain(bundle, None)
        snapshot = restore(bundle)
    else:
        model, question, findings = read_question(**options)
        snapshot = Snapshot({}, model, question(), findings, (), CaseState())
    hypothesis = snapshot.model.outline.nodes[snapshot.question.hypothesis]
    stated = split_propositions(hypothesis, propositions)
    with progress_bar("Working") as progress:
        save(output, render(snapshot, bundle, stated, progress))
