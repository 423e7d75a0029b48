"""JSON, without the standard reader's silence about a key that is given twice."""

import json
from collections import Counter
from typing import Any

from services.errors import InputError
from services.formats.text import DEEPEST, too_deep
from services.wording import quoted


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    built = dict(pairs)
    if len(built) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        owner = f" in {quoted(built['id'])}" if "id" in built else ""
        raise InputError(f"Duplicate key: {quoted(key)} is given twice{owner}.")
    return built


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


def parse(text: str) -> Any:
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
