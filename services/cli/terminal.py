"""What the commands print: JSON, notes and progress."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import BufferedWriter
from typing import Any, BinaryIO, cast

import click

from weighbridge.domain.operations import Progress, unwatched
from weighbridge.domain.shapes import to_json


def json_line(answer: object, name: str | None = None) -> bytes:
    """`name` becomes the answer's `id`."""
    text = to_json(answer)
    return text + b"\n" if name is None else b'{"id":%s,%s\n' % (to_json(name), text[1:])


def print_json(answer: object) -> None:
    click.echo(json_line(answer), nl=False)


@contextmanager
def buffered_output() -> Iterator[BufferedWriter]:
    """Containers often set PYTHONUNBUFFERED, which would cost each line a system call."""
    output = BufferedWriter(cast(Any, sys.stdout.buffer), 2**16)
    try:
        yield output
    finally:
        output.detach().flush()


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
