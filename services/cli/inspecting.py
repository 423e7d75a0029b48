"""The `check`, `draw` and `learn` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from services.cli.files import print_json, print_notes, progress_bar, read_file, save, write_file
from services.cli.tables import table
from services.errors import InputError, within
from services.formats import closed_cases, drawing
from services.formats.text import decode
from services.learning import updating
from services.reasoning import checking
from services.reasoning.building import build_model
from services.reasoning.model import Model
from services.reasoning.question import Question, pose
from services.wording import listed, percent


def _question_if_any(model: Model, hypotheses: Sequence[str]) -> Question | None:
    return (
        pose(model.outline, {"hypothesis": hypotheses or None})
        if hypotheses or model.outline.hypothesis
        else None
    )


def check(*, model: Path, hypotheses: Sequence[str], as_json: bool) -> None:
    built = build_model(read_file(model))
    found = checking.check(built, _question_if_any(built, hypotheses))
    if as_json:
        print_json(found)
        return
    lines = [
        f"No errors in {found['nodes']:,} nodes.",
        f"Inference needs {found['entries']:,} table entries ({found['megabytes']:,.2f} MB).",
    ]
    if found["hypothesis"] is None:
        lines.append("Give --hypothesis to check the tests and the zeros.")
    for field, title in (
        ("uninformative", "Can never inform the hypothesis"),
        ("only_with_others", "Tell nothing alone"),
        ("not_tests", "Leaves that are not tests, and so are never advised"),
    ):
        lines += [f"{title}: {listed(found[field], len(found[field]))}."] * bool(found[field])
    for zero in found["zeros"]:
        cause = f"{zero['test']}={zero['result']}" if zero["test"] else "The prior"
        lines.append(
            f"{cause} rules out {found['hypothesis']}={' and '.join(zero['rules_out'])} for good."
        )
    click.echo("\n".join([*lines, *found["notes"]]))


def draw(*, model: Path, hypotheses: Sequence[str], output: Path | None) -> None:
    document = read_file(model)
    built = build_model(document)
    question = _question_if_any(built, hypotheses)
    saved = {
        node["id"]: (*node["position"],) for node in document.get("nodes", ()) if "position" in node
    }
    roles = (
        (tuple(question.hypotheses), {test.id for test in question.tests})
        if question
        else ((), set())
    )
    picture = drawing.draw(built, saved, *roles)
    save(output, picture) if output else click.echo(picture)


def learn(
    *,
    model: Path,
    cases: Path,
    output: Path,
    hypothesis: str | None,
    keeps: Sequence[str],
    ignores: Sequence[str],
    as_json: bool,
    **options: Any,
) -> None:
    document = read_file(model)
    built = build_model(document)
    if built.outline.is_framework:
        raise InputError("Only a network's tables can be learned, not a framework's.")
    if not options["strength"]:
        raise InputError("It must be above 0.", "--strength")
    with within("--keep"):
        kept = {built.outline.node(name).id for name in keeps}
    question = pose(built.outline, {"hypothesis": hypothesis})
    rows = closed_cases.read(built.outline, decode(cases.read_bytes()), ignores)
    with progress_bar("Learning") as progress:
        learned, report = updating.learn(
            document, built, question, rows, kept=kept, progress=progress, **options
        )
    write_file(output, learned)
    print_json(report) if as_json else click.echo(_learned_text(report))
    print_notes(built.notes)


def _learned_text(report: dict[str, Any]) -> str:
    parts = [
        f"Learned from {report['cases']:,} cases."
        + " The tables were still moving at the last round." * (not report["settled"])
    ]
    if not report["held_out"]:
        return f"{parts[0]}\nNo case with a known outcome was held out, so there is no calibration."
    both = {"Experts": report["before"], "Learned": report["after"]}
    scores = [
        (name, f"{each['brier']:.4f}", f"{each['log_loss']:.4f}") for name, each in both.items()
    ]
    bins = [
        (name, row["count"], percent(row["predicted"]), percent(row["observed"]))
        for name, each in both.items()
        for row in each["bins"]
    ]
    parts += [
        f"On {report['held_out']:,} cases held out, predicting {report['hypothesis']} from tests:"
    ]
    return "\n\n".join(
        [
            *parts,
            table(scores, ("Tables", "Brier", "Log loss")),
            table(bins, ("Tables", "Predictions", "Predicted", "Observed")),
        ]
    )
