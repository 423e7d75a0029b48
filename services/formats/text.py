"""What readers and writers share: decoding, and the limits on size and nesting."""

import re

from services.errors import InputError, TooLargeError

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
