"""The `import` command: sends a file of results to a running service."""

import os
import time
from pathlib import Path
from typing import Any

import click
import httpx
import orjson
from tabulate import tabulate

from services.errors import InputError, listed, quoted
from services.formats.results import MOST_RESULT_BYTES
from services.settings import Settings

_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), "csv"),
    **dict.fromkeys((".json", ".jsonld"), "case-uco"),
    ".xlsx": "xlsx",
}


def import_results(*, file: Path, url: str, as_json: bool, **options: Any) -> None:
    # Not an option: other users of the machine can read a command line.
    key = os.environ.get("WEIGHBRIDGE_KEY", "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InputError("Set WEIGHBRIDGE_KEY to an API key or a token.")
    options["format"] = options["format"] or _FORMATS.get(file.suffix.lower())
    if options["format"] is None:
        raise InputError(
            f"{quoted(file.name)} must end in one of {listed(_FORMATS)}, or give --format."
        )
    if file.stat().st_size > MOST_RESULT_BYTES:
        raise InputError(f"The file is over the limit of {MOST_RESULT_BYTES // 2**20} MB.")

    report = _send(url, key, file.read_bytes(), {k: v for k, v in options.items() if v is not None})
    click.echo(orjson.dumps(report) if as_json else _table(report))


def _send(url: str, key: str, content: bytes, options: dict[str, Any]) -> Any:
    headers = {"Authorization": f"Bearer {key}", "Prefer": "wait=30"}
    try:
        with httpx.Client(
            base_url=url, headers=headers, timeout=60, verify=Settings.from_environment().tls()
        ) as client:
            response = client.post("/v1/imports", params=options, content=content)
            while response.status_code == 202:
                time.sleep(0.2)
                response = client.get(response.url.join(response.headers["Location"]))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(
            f"No answer from {url}: {error}. It is safe to import the file again."
        ) from None
    if response.headers.get("Content-Type") == "application/problem+json":
        problem = response.json()
        faults = [each["detail"] for each in problem.get("errors", ()) if "pointer" in each]
        raise InputError("\n".join(faults) if len(faults) > 1 else problem["detail"])
    if (response.status_code, response.headers.get("Content-Type")) != (200, "application/json"):
        raise InputError(f"{url} answered {response.status_code}. Is it a Weighbridge service?")
    return response.json()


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
            "Outdated rows were corrected or retracted since, and left out; see --restore."
        )
    if report["ignored_columns"]:
        lines.append(f"Ignored: {listed(report['ignored_columns'], 50)}.")
    if report["dry_run"]:
        lines.append("This was a dry run; nothing was recorded.")
    return "\n".join(lines)
