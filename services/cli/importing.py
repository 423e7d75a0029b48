"""The `import` command: sends a file of results to a running service."""

from pathlib import Path
from typing import Any

import click
import orjson
from tabulate import tabulate

from services.cli.client import call
from services.errors import InputError
from services.formats.results import MOST_RESULT_BYTES
from services.wording import listed, quoted

_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), "csv"),
    **dict.fromkeys((".json", ".jsonld"), "case-uco"),
    ".xlsx": "xlsx",
}


def import_results(*, file: Path, url: str, as_json: bool, **options: Any) -> None:
    options["format"] = options["format"] or _FORMATS.get(file.suffix.lower())
    if options["format"] is None:
        raise InputError(
            f"{quoted(file.name)} must end in one of {listed(_FORMATS)}, or give --format."
        )
    if file.stat().st_size > MOST_RESULT_BYTES:
        raise InputError(f"The file is over the limit of {MOST_RESULT_BYTES // 2**20} MB.")

    report = call(url, "POST", "/v1/imports", options, file.read_bytes()).json()
    click.echo(orjson.dumps(report) if as_json else _table(report))


def _table(report: dict[str, Any]) -> str:
    rows = [
        (
            row["row"],
            row["case"],
            row["node"],
            row["state"] or row["likelihood"] or "inconclusive",
            row["status"],
        )
        for row in report["rows"]
    ]
    counts = report["counts"]
    lines = [
        tabulate(rows, ("Row", "Case", "Node", "Finding", "Status"), disable_numparse=True),
        "",
        ", ".join(f"{count} {status}" for status, count in counts.items()) + ".",
    ]
    if counts["outdated"]:
        lines.append(
            "Outdated rows were left out: a later report, a correction or a retraction stands. "
            "See --restore."
        )
    if report["ignored_columns"]:
        lines.append(f"Ignored: {listed(report['ignored_columns'], 50)}.")
    if report["dry_run"]:
        lines.append("This was a dry run; nothing was recorded.")
    return "\n".join(lines)
