"""A network's document with learned tables, and how it did on cases held out."""

from collections.abc import Collection, Mapping
from random import Random
from typing import Any

from services.errors import InputError
from services.learning.calibration import calibration
from services.learning.fitting import Case, fit
from services.reasoning.authoring.templates import expand
from services.reasoning.conflict import report_conflict
from services.reasoning.findings import Evidence
from services.reasoning.model import Model
from services.reasoning.progress import Progress
from services.reasoning.question import Question
from services.reasoning.survey import Survey
from services.wording import listed


def learn(
    document: Mapping[str, Any],
    model: Model,
    question: Question,
    cases: Mapping[int, Case],
    *,
    strength: float,
    kept: Collection[str],
    held_out: float,
    progress: Progress,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The tables returned are learned from every case; the calibration is of a fit without some."""
    [experts], hypothesis = model.parts, question.hypothesis
    survey = Survey(
        model, [hypothesis], sorted(set[str]().union(*cases.values()) - {hypothesis}), {}
    )
    for number, case in cases.items():
        if survey.beliefs(Evidence(dict(case))) is None:
            nodes = report_conflict(survey, Evidence(dict(case)))["conflict"]["nodes"]
            raise InputError(
                f"Row {number}: the model says that its states of {listed(nodes)} are impossible. "
                f"Correct the row, or the model's zeros."
            )

    decided = [number for number, case in cases.items() if hypothesis in case]
    chosen = set(Random(0).sample(decided, int(len(decided) * held_out)))
    report: dict[str, Any] = {
        "hypothesis": hypothesis,
        "cases": len(cases),
        "held_out": len(chosen),
        "before": None,
        "after": None,
    }
    if chosen:
        trial, _ = fit(
            experts,
            [case for number, case in cases.items() if number not in chosen],
            strength,
            kept,
            lambda done: progress(done / 2),
        )
        tests, unseen = (
            {test.id for test in question.tests},
            [cases[number] for number in sorted(chosen)],
        )
        report |= {
            when: calibration(part, hypothesis, tests, unseen)
            for when, part in (("before", experts), ("after", trial))
        }
    learned, report["settled"] = fit(
        experts, list(cases.values()), strength, kept, lambda done: progress((1 + done) / 2)
    )
    document = expand(document)
    nodes = [
        {**node, "table": learned.table(node["id"]).reshape(-1, len(node["states"])).tolist()}
        for node in document["nodes"]
    ]
    return {**document, "nodes": nodes}, report
