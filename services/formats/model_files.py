"""From the bytes of a model file, in any format, to a checked model."""

from importlib import import_module
from pathlib import Path
from typing import Any

from schemas.fields import load
from schemas.models import NetworkSchema
from services.errors import InputError, TooLargeError, listed, quoted
from services.formats.text import MOST_MODEL_BYTES, decode

# Named, not imported: a command on a JSON model should not wait for the other parsers to load.
_READERS = {"json": "json_text", "yaml": "yaml_text", "bif": "bif"}
_SUFFIXES = {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".bif": "bif"}


def format_of(path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(
            f"Cannot tell the format of {quoted(path.name)}. "
            f"Its name must end in one of {listed(_SUFFIXES)}, or give --format."
        )
    return _SUFFIXES[path.suffix.lower()]


def read_document(content: bytes, file_format: str) -> dict[str, Any]:
    """The model in our own JSON form, with its numbers as they were written."""
    if len(content) > MOST_MODEL_BYTES:
        raise TooLargeError(f"The file is over the limit of {MOST_MODEL_BYTES // 2**20} MB.")
    text = decode(content)
    if not text.strip():
        raise InputError("The model file is empty.")
    parsed = import_module(f"services.formats.{_READERS[file_format]}").parse(text)
    if not isinstance(parsed, dict):
        raise InputError("A model must be an object that has `nodes`.")
    try:
        return dict(load(NetworkSchema(), parsed))
    except InputError as error:
        for fault in error.faults:
            match fault.path:
                case ("nodes", int(at), *_) if isinstance(node := parsed["nodes"][at], dict):
                    fault.message = f"In node {quoted(node.get('id'))}: {fault.message}"
        raise
