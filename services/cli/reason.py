"""The `rank` and `posteriors` commands, which need no server."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import click

from services.cli.arguments import read_findings, read_settings
from services.cli.files import print_json, print_notes, read_file
from services.errors import InputError
from services.formats.scenarios import LONGEST_LINE, read_scenario
from services.reasoning.assessment import Assessor
from services.reasoning.building import build_model
from services.reasoning.conflict import report_conflict
from services.reasoning.findings import Finding, combine
from services.reasoning.model import Model
from services.reasoning.question import Question, pose
from services.reasoning.survey import Survey

CONFLICT = 1


def rank(*, as_json: bool, scenarios: BinaryIO | None, **options: Any) -> int:
    if scenarios and not as_json:
        raise InputError("--scenarios prints JSON Lines, so it needs --json.")
    model, posed, findings = read_question(**options)
    question = posed()
    assessor = Assessor(model, question)
    if scenarios:
        status = _rank_scenarios(model, assessor, findings, scenarios)
    else:
        assessment = assessor.assess(findings)
        status = CONFLICT if assessment["status"] == "conflict" else 0
        if as_json:
            print_json(assessment)
        else:
            from services.cli.tables import assessment_table

            click.echo(assessment_table(model.outline, assessment))
    print_notes([*model.notes, *question.notes])
    return status


def posteriors(*, as_json: bool, **options: Any) -> int:
    model, posed, findings = read_question(**options)
    # With no prior to place, this needs no hypothesis; but one that is named must be valid.
    asked = posed() if options["prior"] or options["hypotheses"] or options["tests"] else None
    names = list(model.outline.nodes)
    survey, evidence = Survey(model, (), names, asked.priors if asked else {}), combine(findings)
    beliefs = survey.beliefs(evidence)
    answer = survey.marginals(beliefs, names) if beliefs else report_conflict(survey, evidence)

    if as_json:
        print_json(answer)
    else:
        from services.cli.tables import conflict_text, posteriors_table

        click.echo(posteriors_table(model, answer) if beliefs else conflict_text(answer))
    print_notes([*model.notes, *(asked.notes if asked else ())])
    return 0 if beliefs else CONFLICT


def audit(*, as_json: bool, **options: Any) -> None:
    from services.cli.tables import audit_text
    from services.reasoning.framework.audit import audit

    model, posed, findings = read_question(**options)
    found = audit(model, posed(), findings)
    if as_json:
        print_json(found)
    else:
        click.echo(audit_text(model, found))
    print_notes(model.notes)


def read_question(
    *,
    model: Path,
    file_format: str | None,
    findings: Sequence[str],
    likelihoods: Sequence[str],
    reports: Sequence[str],
    **options: Any,
) -> tuple[Model, Callable[[], Question], list[Finding]]:
    """The question is posed only on demand, because `posteriors` may have none."""
    built = build_model(read_file(model, file_format))
    question = partial(pose, built.outline, read_settings(built.outline, **options))
    return built, question, read_findings(built.outline, findings, likelihoods, reports)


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
        print_json(assessment if name is None else {"id": name, **assessment}, flush=interactive)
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
