"""From the bytes of a model file, in any format, to a checked model."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from weighbridge.authoring.addresses import address
from weighbridge.domain.documents import ModelFile
from weighbridge.errors import InputError, TooLargeError
from weighbridge.formats.text import MOST_MODEL_BYTES, decode, parse_json
from weighbridge.schemas.loader import load
from weighbridge.vocabulary import SUFFIXES
from weighbridge.wording import listed, quoted

# Named, not imported: a command on a JSON model should not wait for the other parsers to load.
_READERS = {
    "yaml": "yaml_text",
    "bif": "foreign.bif",
    "net": "foreign.hugin",
    "dne": "foreign.netica",
    "cmpx": "foreign.agena",
}
# XML names its own encoding, so these take bytes.
_XML_READERS = {"xmlbif": "foreign.xmlbif", "xdsl": "foreign.genie"}
_BASE = re.compile(rb"Weighbridge revision ([0-9]{1,9}), digest ([0-9a-f]{16})")


class Base(NamedTuple):
    """The stored revision that a file was exported from. `digest` may be only the start of it."""

    revision: int
    digest: str

    def __str__(self) -> str:
        return f"Weighbridge revision {self.revision}, digest {self.digest[:16]}"


def format_of(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"Cannot tell the format of {quoted(path.name)}. "
            f"Its name must end in one of {listed(SUFFIXES, len(SUFFIXES))}, or give --format."
        )
    return SUFFIXES[path.suffix.lower()]


def read_document(content: bytes, file_format: str) -> ModelFile:
    """The model in our own JSON form, with its numbers as they were written."""
    return read_with_base(content, file_format)[0]


def read_with_base(content: bytes, file_format: str) -> tuple[ModelFile, Base | None]:
    if len(content) > MOST_MODEL_BYTES:
        raise TooLargeError(f"The file is over the limit of {MOST_MODEL_BYTES // 2**20} MB.")
    return with_base(_parse(content, file_format), content)


def with_base(parsed: Any, content: bytes = b"") -> tuple[ModelFile, Base | None]:
    document = check_document(parsed)
    # Other programs' formats have no such field, so there it is a comment at the top.
    found = _BASE.search((parsed.get("based_on") or "").encode() or content[:200])
    return document, Base(int(found[1]), found[2].decode()) if found else None


def _parse(content: bytes, file_format: str) -> Any:
    if not content.strip():
        raise InputError("The model file is empty.")
    if file_format == "json":
        return parse_json(decode(content))
    if file_format in _READERS:
        return import_module(f"weighbridge.formats.{_READERS[file_format]}").parse(decode(content))
    if file_format in _XML_READERS:
        return import_module(f"weighbridge.formats.{_XML_READERS[file_format]}").parse(content)
    from weighbridge.formats import matrix, sheets

    if file_format == "xlsx":
        return matrix.read(sheets.from_xlsx(content))
    return matrix.read([sheets.from_csv(decode(content), matrix.is_header)])


def check_document(parsed: Any) -> ModelFile:
    if not isinstance(parsed, dict):
        raise InputError("A model must be an object that has `nodes` or `hypotheses`.")
    try:
        return load(ModelFile, parsed)
    except InputError as error:
        for fault in error.faults:
            match fault.path:
                case (str(section), int(at), *_) if isinstance(entry := parsed[section][at], dict):
                    fault.message = (
                        f"In {address((section, str(entry.get('id'))))}: {fault.message}"
                    )
        raise
