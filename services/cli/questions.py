"""Commands that answer a question about a case, with no server.

Each imports what it needs when it runs, so that `--help` answers at once.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal

import weighbridge
from weighbridge.errors import InputError

if TYPE_CHECKING:
    from weighbridge.domain.assessment import CaseAnswer
    from weighbridge.domain.operations import Progress
    from weighbridge.library.case import Case

from typing import Any

import click

from weighbridge.cli.options import (
    FILE,
    amount,
    case_options,
    json_flag,
    question_options,
    repeated,
    together,
)

group = click.Group()
_limits = together(
    amount("--budget", "The most that the tests may cost."),
    amount("--deadline", "The most time that they may take, in the unit of their turnarounds."),
)
_explaining = together(
    click.option(
        "--propositions",
        nargs=2,
        metavar="STATES STATES",
        help="What the ratio compares: each a state of the hypothesis, or several with commas.",
    ),
    click.option(
        "--verbal-scale",
        metavar="WORDS:EDGE,WORDS:EDGE",
        help="Each phrase, with the least ratio that earns it.",
    ),
)


CONFLICT = 1


def _ask(
    question: "Callable[[Case, Progress], CaseAnswer]", *, as_json: bool, **options: Any
) -> int:
    from weighbridge.cli.arguments import read_case
    from weighbridge.cli.terminal import print_json, print_notes, progress_bar
    from weighbridge.domain.assessment import ConflictError, NodeBeliefs

    case = read_case(**options)
    try:
        with progress_bar("Working") as progress:
            found = question(case, progress)
    except ConflictError as conflict:
        found = conflict.assessment
    is_conflict = getattr(found, "conflict", None) is not None
    if not as_json:
        from weighbridge.cli.reports import case_text

        click.echo(case_text(case.model.compiled, found))
    elif isinstance(found, NodeBeliefs):
        print_json(
            found.beliefs
            or {"status": "conflict", "posteriors": None, "ranking": None, **found.to_dict()}
        )
    else:
        print_json(found)
    print_notes(case.notes)
    return CONFLICT if is_conflict else 0


def _rank_scenarios(file: BinaryIO, **options: Any) -> int:
    from weighbridge.cli.arguments import read_case
    from weighbridge.cli.terminal import (
        buffered_output,
        json_line,
        lines_with_progress,
        print_notes,
    )
    from weighbridge.formats.scenarios import LONGEST_LINE, read_scenario

    common, statuses, interactive = read_case(**options), set(), not file.seekable()
    common.assess()  # A fault in the options is not that of a line.
    with buffered_output() as output:
        for number, line in enumerate(lines_with_progress(file, LONGEST_LINE), 1):
            if not line.strip(b" \t\r\n\xef\xbb\xbf"):
                continue
            try:
                (name, findings), case = read_scenario(line), common.copy()
                for node, result in findings.items():
                    case.record(node, result, keep_open=None if isinstance(result, str) else True)
                found = case.assess()
            except InputError as error:
                raise InputError(f"Line {number} of the scenarios: {error}") from None
            statuses.add(found.status)
            output.write(json_line(found, name))
            if interactive:
                output.flush()
                sys.stdout.flush()
    if not statuses:
        raise InputError("There are no scenarios in the file.")
    print_notes(common.notes)
    return CONFLICT if "conflict" in statuses else 0


def _given(**options: object) -> Any:
    return {name: value for name, value in options.items() if value is not None}


@group.command()
@question_options
@click.option(
    "--scenarios",
    type=click.File("rb"),
    help='JSON Lines of {"findings": {...}}, or - for standard input. Needs --json.',
)
def rank(*, scenarios: BinaryIO | None, as_json: bool, **options: Any) -> int:
    """Rank the open tests of MODEL, best first."""
    if scenarios and not as_json:
        raise InputError("--scenarios prints JSON Lines, so it needs --json.")
    if scenarios:
        return _rank_scenarios(scenarios, **options)
    return _ask(lambda case, _: case.assess(), as_json=as_json, **options)


@group.command()
@question_options
def posteriors(**options: Any) -> int:
    """Show the probability of every state of every node of MODEL."""
    if not (options["prior"] or options["hypotheses"] or options["tests"]):
        # These would need a hypothesis, and change no probability.
        options |= {"method": None, "per_cost": False, "thresholds": (), "ordered": ()}
    return _ask(lambda case, _: case.beliefs(), **options)


@group.command()
@question_options
def audit(**options: Any) -> int:
    """Check a framework and its findings for tunnel vision."""
    return _ask(lambda case, _: case.audit(), **options)


@group.command()
@question_options
@click.option(
    "--assume",
    type=click.Choice(("positive", "negative")),
    help="Give the sequence in which every result is this.",
)
@_limits
def plan(
    *,
    assume: Literal["positive", "negative"] | None,
    budget: float | None,
    deadline: float | None,
    **options: Any,
) -> int:
    """Plan a sequence of tests, or a decision tree for a budget and a deadline."""
    limits = _given(budget=budget, deadline=deadline)
    if bool(assume) == bool(limits):
        raise InputError(
            "Give --assume for a sequence, or else --budget or --deadline for a decision tree."
        )
    if assume:
        return _ask(lambda case, shown: case.sequence(assume=assume, progress=shown), **options)
    return _ask(lambda case, shown: case.plan(**limits, progress=shown), **options)


@group.command()
@question_options
@_limits
@click.option("--size", type=int, help="The most tests to send.")
def batch(*, budget: float | None, deadline: float | None, size: int | None, **options: Any) -> int:
    """Choose the best tests to send to the lab together."""
    if not (limits := _given(budget=budget, deadline=deadline, size=size)):
        raise InputError("Give --budget, --deadline or --size.")
    return _ask(lambda case, shown: case.batch(**limits, progress=shown), **options)


@group.command()
@click.argument("file", type=FILE)
@amount("--capacity", "What the lab can take on, in the unit of the costs.", required=True)
@repeated("test", "NODE", "A test that this lab can do. Default: all.")
@json_flag
def triage(*, file: Path, capacity: float, tests: Sequence[str], as_json: bool) -> None:
    """Share a lab's capacity among the cases in FILE, which has one JSON object a line."""
    from weighbridge.cli.arguments import read_cases
    from weighbridge.cli.reports import triage_text
    from weighbridge.cli.terminal import print_json, progress_bar

    with progress_bar("Cases") as progress:
        found = weighbridge.triage(
            read_cases(file), capacity, tests=tests or None, progress=progress
        )
    print_json(found) if as_json else click.echo(triage_text(found))


@group.command()
@question_options
@_explaining
@click.option("--entries", type=int, help="How many sensitivities. Default: 5.")
def explain(*, propositions: Sequence[str] | None, entries: int | None, **options: Any) -> int:
    """Show the likelihood ratio, each finding's weight, and what the result leans on."""
    from weighbridge.cli.arguments import split_propositions

    def question(case: "Case", progress: "Progress") -> "CaseAnswer":
        query = _given(
            propositions=split_propositions(case.snapshot(), propositions), entries=entries
        )
        return case.explain(**query, progress=progress)

    return _ask(question, **options)


@group.command()
@case_options
@_explaining
@click.option("--bundle", "is_bundle", is_flag=True, help="MODEL is a case's bundle.")
@click.option("-o", "--output", required=True, type=FILE, help="The HTML file to write.")
def report(
    *, output: Path, propositions: Sequence[str] | None, is_bundle: bool, **options: Any
) -> None:
    """Write a printable report, from a model and findings or from a bundle."""
    from weighbridge.cli.arguments import read_case, split_propositions
    from weighbridge.cli.terminal import progress_bar
    from weighbridge.disclosure.bundle import check_chain, read_bundle, restore_case
    from weighbridge.disclosure.report import render_report
    from weighbridge.formats.text import read_file, save_file

    if is_bundle and any(value for name, value in options.items() if name != "model"):
        raise InputError(
            "A bundle has its own findings and settings; only --propositions goes with it."
        )
    bundle = read_bundle(read_file(options["model"])) if is_bundle else None
    if bundle:
        check_chain(bundle, None)
    case = restore_case(bundle) if bundle else read_case(**options).snapshot()
    with progress_bar("Working") as progress:
        save_file(
            output, render_report(case, bundle, split_propositions(case, propositions), progress)
        )


@group.command()
@click.argument("bundle", type=FILE)
@click.option("--head", metavar="HASH", help="The case's head, from a source that you trust.")
@json_flag
def verify(*, bundle: Path, head: str | None, as_json: bool) -> int:
    """Check a BUNDLE's chain, and recompute its result with pgmpy."""
    from weighbridge.cli.reports import table
    from weighbridge.cli.terminal import print_json

    found = weighbridge.verify(bundle, head)
    rows = [(each.name, each.outcome, each.detail) for each in found.checks]
    print_json(found) if as_json else click.echo(table(rows, ("Check", "Outcome", "Detail")))
    return int(found.failed)
