"""Runs the benchmarks, and prints them as Markdown."""

import sys
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from statistics import geometric_mean, median

from tabulate import tabulate

from benchmarks import contest
from benchmarks.timing import run_command, seconds_each
from tests import subjects
from tests.support import WEIGHBRIDGE
from weighbridge.engine.propagator import compile_loops
from weighbridge.errors import TooLargeError

_HEADERS = (
    *("Network", "Nodes", "Tests", "pyAgrum ms", "pgmpy ms", "Ours ms", "Ratio"),
    *("Python ms", "Ratio", "Command ms", "Ratio", "Tornado", "Missing item", "Peak MB"),
)


def main(only: list[str]) -> None:
    compile_loops()
    print(", ".join(f"{name} {version(name)}" for name in ("pyagrum", "pgmpy", "numba", "numpy")))
    with tempfile.TemporaryDirectory() as scratch:
        directory, results = Path(scratch), []
        for subject in subjects.every(directory, only):
            try:
                results.append(contest.run(subject, directory))
                print(*_row(results[-1]), file=sys.stderr)
            except TooLargeError as error:
                print(f"{subject.name} is refused: {error}")
        print(f"\n{tabulate(map(_row, results), _HEADERS, 'github', disable_numparse=True)}\n")
        _summarise(results)
        if not only:
            _scaling(directory)
            _start_up()


def _figure(value: float | None, unit: str = "") -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}{unit}" if value >= 100 else f"{value:#.3g}".rstrip(".") + unit


def _row(result: contest.Result) -> list[object]:
    subject, peer = result.subject, result.peer
    return [
        *(subject.name, len(subject.model.outline.nodes), len(subject.tests)),
        *(_figure(time and time * 1e3) for time in (result.pyagrum, result.pgmpy, result.ours)),
        _figure(peer and peer / result.ours, "x"),
        _figure(result.python * 1e3),
        _figure(peer and peer / result.python, "x"),
        _figure(result.command * 1e3),
        _figure(peer and peer / result.command, "x"),
        *(_figure(result.methods.get(method), "x") for method in ("tornado", "missing-item")),
        f"{result.first_run.megabytes:,.0f}",
    ]


def _summarise(results: Sequence[contest.Result]) -> None:
    ways = {"In process": "ours", "Through Python": "python", "Through the command": "command"}
    for title, field in ways.items():
        ratios = {r.subject.name: r.peer / getattr(r, field) for r in results if r.peer}
        if ratios:
            worst = min(ratios, key=ratios.__getitem__)
            print(
                f"- {title}: geometric mean {geometric_mean(ratios.values()):.1f}x over "
                f"{len(ratios)} networks; least {ratios[worst]:.1f}x ({worst})."
            )
    for method in ("tornado", "missing-item"):
        if costs := [(r.methods[method], r.subject.name) for r in results if method in r.methods]:
            print("- {}: at most {:.2f}x information gain ({}).".format(method, *max(costs)))


def _scaling(directory: Path) -> None:
    for tests in (500, 5_000):
        subject = subjects.load(subjects.generate(directory, tests // 2, tests))
        seconds = seconds_each(contest.in_process(subject), subject.scenarios(20))
        print(
            f"- {tests:,} tests: {seconds * 1e3:.3f} ms, or {seconds / tests * 1e6:.3f} µs a test."
        )


def _start_up() -> None:
    commands = {
        "Importing pgmpy's inference": (sys.executable, "-c", "import pgmpy.inference"),
        "`weighbridge rank`": (
            WEIGHBRIDGE,
            "rank",
            files("weighbridge") / "examples/file-sharing.json",
        ),
        "`weighbridge --help`": (WEIGHBRIDGE, "--help"),
    }
    rounds = [[run_command(*command).seconds for command in commands.values()] for _ in range(7)]
    times = [median(column) for column in zip(*rounds, strict=True)]
    for title, seconds in zip(commands, times, strict=True):
        print(f"- {title}: {seconds:.2f} s ({seconds / times[0]:.2f} of the import).")
