"""What the commands print: JSON, notes and progress."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import click

from weighbridge.domain.operations import Progress, unwatched
from weighbridge.domain.shapes import to_json


def print_json(answer: object, *, name: str | None = None, flush: bool = True) -> None:
    """`name` becomes the answer's `id`."""
    text = to_json(answer)
    if name is not None:
        text = b'{"id":%s,%s' % (to_json(name), text[1:])
    sys.stdout.buffer.write(text + b"\n")
    if flush:
        sys.stdout.buffer.flush()


def print_notes(notes: Sequence[str], most: int = 5) -> None:
    for note in notes[:most]:
        click.echo(f"Note: {note}", err=True)
    if len(notes) > most:
        click.echo(f"Note: there are {len(notes) - most} more like these.", err=True)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield unwatched
        return
    from tqdm import tqdm

    with tqdm(
        total=1.0, desc=title, delay=1, leave=False, bar_format="{l_bar}{bar}| {elapsed}"
    ) as bar:

        def show(done: float) -> None:
            bar.update(min(done, 1) - bar.n)

        yield show


def lines_with_progress(file: BinaryIO, longest: int) -> Iterator[bytes]:
    lines = iter(partial(file.readline, longest + 1), b"")
    if not sys.stderr.isatty():
        yield from lines
        return
    from tqdm import tqdm

    size = os.fstat(file.fileno()).st_size or None
    with tqdm(total=size, unit="B", unit_scale=True, desc="Scenarios") as progress:
        for line in lines:
            yield line
            progress.update(len(line))
