"""Model files on disk, and what the commands print."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import orjson

from services.errors import InputError
from services.formats.model_files import format_of, read_document
from services.formats.text import MOST_MODEL_BYTES
from services.reasoning.progress import Progress, unwatched
from services.vocabulary import EXPORTS
from services.wording import listed


def read_file(path: Path, file_format: str | None = None) -> dict[str, Any]:
    with path.open("rb") as file:
        document = read_document(file.read(MOST_MODEL_BYTES + 1), file_format or format_of(path))
    return {"name": click.format_filename(path.stem), **document}


def write_file(path: Path, document: Mapping[str, Any]) -> None:
    from services.formats.writing import write

    if format_of(path) not in EXPORTS:
        raise InputError(f"A model can be written as {listed(EXPORTS)}.")
    _, content, notes = write(document, format_of(path))
    save(path, content)
    print_notes(notes, len(notes))


def save(path: Path, content: bytes) -> None:
    """A failed write leaves any earlier file as it was."""
    with click.open_file(path, "wb", atomic=True) as file:
        file.write(content)


def print_json(document: Any, *, flush: bool = True) -> None:
    sys.stdout.buffer.write(orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE))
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
