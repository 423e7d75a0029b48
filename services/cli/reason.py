"""The `rank` and `posteriors` commands, which need no server."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import click
import orjson

from services.cli.arguments import read_findings, read_settings
from services.errors import InputError
from services.formats.model_files import format_of, read_document
from services.formats.scenarios import LONGEST_LINE, read_scenario
from services.formats.text import MOST_MODEL_BYTES
from services.reasoning.assessment import Assessor
from services.reasoning.conflict import report_conflict
from services.reasoning.findings import Finding, combine
from services.reasoning.inference import Inference
from services.reasoning.model import Model, build_model
from services.reasoning.question import pose

CONFLICT = 1


def rank(*, as_json: bool, scenarios: BinaryIO | None, **options: Any) -> int:
    if scenarios and not as_json:
        raise InputError("--scenarios prints JSON Lines, so it needs --json.")
    model, settings, findings = _read(**options)
    question = pose(model.outline, settings)
    assessor = Assessor(model, question)
    if scenarios:
        status = _rank_scenarios(model, assessor, findings, scenarios)
    else:
        assessment = assessor.assess(findings)
        status = CONFLICT if assessment["status"] == "conflict" else 0
        if as_json:
            _print_json(assessment)
        else:
            from services.cli.tables import assessment_table

            click.echo(assessment_table(model.outline, assessment))
    _print_notes([*model.notes, *question.notes])
    return status


def posteriors(*, as_json: bool, **options: Any) -> int:
    model, settings, findings = _read(**options)
    # With no prior to place, this needs no hypothesis; but one that is named must be valid.
    asked = pose(model.outline, settings) if any(settings.values()) else None
    inference = Inference(model, None, list(model.outline.nodes), asked.priors if asked else {})
    evidence = combine(findings)
    beliefs = inference.beliefs(evidence)
    if beliefs is None:
        answer = report_conflict(model, inference, evidence)
    else:
        answer = {name: inference.marginal(beliefs, name) for name in model.outline.nodes}

    if as_json:
        _print_json(answer)
    else:
        from services.cli.tables import conflict_text, posteriors_table

        click.echo(posteriors_table(model, answer) if beliefs else conflict_text(answer))
    _print_notes([*model.notes, *(asked.notes if asked else ())])
    return 0 if beliefs else CONFLICT


def _read(
    *,
    model: Path,
    file_format: str | None,
    hypothesis: str | None,
    findings: Sequence[str],
    likelihoods: Sequence[str],
    tests: Sequence[str],
    prior: str | None,
    method: str | None,
) -> tuple[Model, dict[str, Any], list[Finding]]:
    with model.open("rb") as file:
        document = read_document(file.read(MOST_MODEL_BYTES + 1), file_format or format_of(model))
    built = build_model({"name": click.format_filename(model.stem), **document})
    settings = {**read_settings(built.outline, hypothesis, tests, prior), "method": method}
    return built, settings, read_findings(built.outline, findings, likelihoods)


def _rank_scenarios(model: Model, assessor: Assessor, common: list[Finding], file: BinaryIO) -> int:
    statuses, interactive = set(), not file.seekable()
    for number, line in enumerate(_lines(file), 1):
        if not line.strip(b" \t\r\n\xef\xbb\xbf"):
            continue
        try:
            name, findings = read_scenario(model.outline, line)
            assessment = assessor.assess(common + findings)
        except InputError as error:
            raise InputError(f"Line {number} of the scenarios: {error}") from None
        statuses.add(assessment["status"])
        _print_json(assessment if name is None else {"id": name, **assessment}, flush=interactive)
    if not statuses:
        raise InputError("There are no scenarios in the file.")
    sys.stdout.flush()
    return CONFLICT if "conflict" in statuses else 0


def _lines(file: BinaryIO) -> Iterator[bytes]:
    lines = iter(partial(file.readline, LONGEST_LINE + 1), b"")
    if not sys.stderr.isatty():
        yield from lines
        return
    from tqdm import tqdm

    size = os.fstat(file.fileno()).st_size or None
    with tqdm(total=size, unit="B", unit_scale=True, desc="Scenarios") as progress:
        for line in lines:
            yield line
            progress.update(len(line))


def _print_json(document: Any, *, flush: bool = True) -> None:
    sys.stdout.buffer.write(orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE))
    if flush:
        sys.stdout.buffer.flush()


def _print_notes(notes: Sequence[str], most: int = 5) -> None:
    for note in notes[:most]:
        click.echo(f"Note: {note}", err=True)
    if len(notes) > most:
        click.echo(f"Note: rows of {len(notes) - most} more nodes were rescaled.", err=True)
