"""Files as text, and text as JSON, within the limits on size and nesting that all readers share."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import click

from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError, TooLargeError
from weighbridge.wording import quoted

MOST_MODEL_BYTES = 32 * 2**20
# Shorthand (a YAML alias, a BIF default row) may not stand for more than a file could spell out.
MOST_VALUES = MOST_MODEL_BYTES // 2
DEEPEST = 32
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from None


def too_deep() -> TooLargeError:
    return TooLargeError(f"The document is nested more than {DEEPEST} levels deep.")


def _object(pairs: list[tuple[str, Any]]) -> Document:
    built = dict(pairs)
    if len(built) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        owner = f" in {quoted(built['id'])}" if "id" in built else ""
        raise InputError(f"Duplicate key: {quoted(key)} is given twice{owner}.")
    return built


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


def parse_json(text: str) -> Any:
    """NaN is let through, so that the check that refuses it can say where it is."""
    try:
        document = _DECODER.decode(text)
        if "\\u" in text:
            json.dumps(document, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, " * ("\n" in text) + f"column {error.colno}"
        raise InputError(f"Not valid JSON at {where}: {error.msg}.") from None
    except UnicodeEncodeError:
        raise InputError("Not valid JSON: a \\u escape is half of a surrogate pair.") from None
    except ValueError:
        raise InputError("Not valid JSON: a number has thousands of digits.") from None
    except RecursionError:
        raise too_deep() from None
    if text.count("[") + text.count("{") > DEEPEST:
        _check_depth(document)
    return document


def _check_depth(document: Any) -> None:
    level = [document] if type(document) in (dict, list) else []
    for _ in range(DEEPEST):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in (dict, list)
        ]
    if level:
        raise too_deep()


FilePath = str | os.PathLike[str]


def read_file(path: FilePath, most: int = -1) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    try:
        with Path(path).open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}.") from None


def save_file(path: FilePath, content: bytes) -> None:
    """A failed write leaves any earlier file as it was."""
    try:
        with click.open_file(path, "wb", atomic=True) as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror}.") from None
