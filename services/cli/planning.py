"""The `plan`, `batch`, `triage` and `explain` commands, which need no server."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import click

from schemas.fields import load
from schemas.plans import TriageCaseSchema
from services.cli.arguments import split_propositions
from services.cli.explaining import explanation_text
from services.cli.files import print_json, print_notes, progress_bar, read_file
from services.cli.reason import CONFLICT, read_question
from services.cli.tables import conflict_text, gain, table, with_cautions
from services.errors import InputError
from services.formats import json_text
from services.formats.text import decode
from services.reasoning.building import build_model
from services.reasoning.explaining.explanation import explain as explain_setting
from services.reasoning.findings import read_finding
from services.reasoning.model import Model
from services.reasoning.planning import batches, sequences, trees
from services.reasoning.planning.setting import ConflictError, Setting
from services.reasoning.planning.triage import triage as triage_cases
from services.reasoning.progress import Progress
from services.reasoning.question import pose
from services.wording import amount, in_doubt, listed, percent, percents, quoted

Answer = Mapping[str, Any]
MOST_LINES_OF_A_TREE = 200


def _answer(
    work: Callable[[Setting, Progress], Answer],
    show: Callable[[Setting, Answer], str],
    *,
    as_json: bool,
    **options: Any,
) -> int:
    model, question, findings = read_question(**options)
    try:
        setting = Setting(model, question(), findings)
    except ConflictError as conflict:
        print_json(conflict.report) if as_json else click.echo(conflict_text(conflict.report))
        return CONFLICT
    with progress_bar("Working") as progress:
        answer = work(setting, progress)
    print_json(answer) if as_json else click.echo(with_cautions(model, show(setting, answer)))
    print_notes([*model.notes, *setting.question.notes])
    return 0


def plan(
    *, assume: str | None, budget: float | None, deadline: float | None, **options: Any
) -> int:
    if (assume is None) == (budget is None and deadline is None):
        raise InputError(
            "Give --assume for a sequence, or else --budget or --deadline for a decision tree."
        )
    if assume:
        return _answer(
            lambda setting, progress: sequences.sequence(setting, assume, progress),
            _sequence_text,
            **options,
        )
    return _answer(
        lambda setting, progress: trees.plan(setting, budget, deadline, progress),
        _tree_text,
        **options,
    )


def _sequence_text(setting: Setting, found: Answer) -> str:
    state = setting.hypothesis.positive or setting.hypothesis.states[0]
    rows = [
        (
            number,
            step["test"],
            "none" if step["score"] is None else gain(step["score"]),
            step["result"] or "(not assumed)",
            percents(step["posterior"])[state],
            "stop here" * (number == found["stop_after"]),
        )
        for number, step in enumerate(found["steps"], 1)
    ]
    text = table(
        rows, ("#", "Test", found["method"], "Result", f"P({found['hypothesis']}={state})", "")
    )
    if found["ceiling"] is None:
        return text
    ceiling = rows[-1][4] if rows else percent(in_doubt(found["ceiling"]))
    return f"{text}\n\nWith every test {found['assume']}: {ceiling}. Other results may go further."


def _tree_text(setting: Setting, found: Answer) -> str:
    def lines(tree: Answer, indent: str) -> Iterator[str]:
        for state, then in tree["outcomes"].items():
            chance = tree.get("probabilities", {state: None}).get(state, 0)
            if chance != 0:
                odds = "" if chance is None else f" ({percents(tree['probabilities'])[state]})"
                yield f"{indent}if {state}{odds}: {step(then)}"
                yield from lines(then, f"{indent}    ") if then else ()

    def step(tree: Answer | None) -> str:
        return (
            "stop" if tree is None else f"{'await' if tree.get('ordered') else 'do'} {tree['test']}"
        )

    if found["tree"] is None:
        return _nothing(found)
    shown = [
        step(found["tree"]),
        *islice(lines(found["tree"], "    "), MOST_LINES_OF_A_TREE + 1),
    ]
    if len(shown) > MOST_LINES_OF_A_TREE + 1:
        shown[-1] = "    ... (--json has the whole tree)"
    return "\n".join([*shown, "", _verdict(found, "expected_cost")])


def _nothing(found: Answer) -> str:
    advice = found["advice"]
    if advice["action"] == "test":
        return f"No test that fits gains anything. The live advice differs: {advice['reason']}"
    return f"No test: the advice is to {advice['action']}. {advice['reason']}"


def _verdict(found: Answer, cost: str) -> str:
    quality = (
        "It is the best possible."
        if found["optimal"]
        else "It is the best found, and may not be the best possible."
    )
    price = f"{cost.replace('_', ' ')} {amount(round(found[cost], 6))}"
    return f"Expected gain {gain(found['expected_gain'])}; {price}. {quality}"


def batch(*, budget: float | None, deadline: float | None, size: int | None, **options: Any) -> int:
    if (budget, deadline, size) == (None, None, None):
        raise InputError("Give --budget, --deadline or --size.")

    def show(_: Setting, found: Answer) -> str:
        if not found["tests"]:
            return _nothing(found)
        return f"Send together: {', '.join(found['tests'])}.\n\n{_verdict(found, 'cost')}"

    return _answer(
        lambda setting, progress: batches.best_batch(setting, budget, deadline, size, progress),
        show,
        **options,
    )


def explain(*, propositions: Sequence[str] | None, entries: int, **options: Any) -> int:
    def work(setting: Setting, progress: Progress) -> Answer:
        stated = split_propositions(setting.hypothesis, propositions)
        return explain_setting(setting, stated, entries, progress)

    return _answer(work, lambda _, found: explanation_text(found), **options)


def triage(*, file: Path, capacity: float, tests: Sequence[str], as_json: bool) -> None:
    @cache
    def model_at(path: str) -> Model:
        return build_model(read_file(file.parent / path))

    cases = {}
    for number, line in enumerate(decode(file.read_bytes()).split("\n"), 1):
        try:
            if line.strip():
                entry = load(TriageCaseSchema(), json_text.parse(line))
                if entry["id"] in cases:
                    raise InputError(f"The case {quoted(entry['id'])} is listed twice.")
                model = model_at(entry["model"])
                findings = [
                    read_finding(model.outline, *each) for each in entry["findings"].items()
                ]
                cases[entry["id"]] = partial(Setting, model, pose(model.outline, entry), findings)
        except InputError as error:
            raise InputError(f"Line {number}: {error}") from None
    with progress_bar("Cases") as progress:
        found = triage_cases(cases, capacity, tests or None, progress)
    if as_json:
        print_json(found)
        return
    rows = [
        (
            i["case"],
            f"{i['priority']:g}",
            ", ".join(i["tests"]),
            amount(i["cost"]),
            gain(i["expected_gain"]),
        )
        for i in found["items"]
    ]
    click.echo(table(rows, ("Case", "Priority", "Tests", "Cost", "Expected gain")))
    click.echo(f"\n{_verdict({**found, 'expected_gain': found['weighted_gain']}, 'cost')}")
    if found["unknown_tests"]:
        click.echo(f"No case has the tests {listed(found['unknown_tests'])}.")
    for each in found["skipped"]:
        click.echo(f"Left out: {each['case']}. {each['reason']}")
