"""Times loading the five largest BIF files, from the path to a checked model, beside both peers."""

import warnings
from pathlib import Path

from tabulate import tabulate

import weighbridge
from benchmarks.timing import seconds_each
from tests import peers, subjects

with warnings.catch_warnings(action="ignore"):
    from pgmpy.readwrite import BIFReader


def _row(path: Path) -> list[str]:
    loaders = (
        weighbridge.load,
        lambda path: peers.gum.loadBN(str(path)),
        lambda path: BIFReader(str(path)).get_model(),
    )
    ours, *theirs = times = [seconds_each(load, [path], 1) for load in loaders]
    return [
        path.stem,
        *(f"{each * 1e3:,.0f}" for each in times),
        *(f"{each / ours:.1f}x" for each in theirs),
    ]


if __name__ == "__main__":
    paths = sorted(subjects.SHARED.glob("networks/*/*.bif"), key=lambda path: -path.stat().st_size)
    headers = ("File", "Ours ms", "pyAgrum ms", "pgmpy ms", "To pyAgrum", "To pgmpy")
    print(tabulate(map(_row, paths[:5]), headers, "github", disable_numparse=True))
