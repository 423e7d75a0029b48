"""YAML in which every scalar stays text, so that a state written `no` or `1` is that name.

The document is built from the parser's events, because PyYAML's own builder keeps the last of two
equal keys, expands aliases without limit, and overflows the stack on deep nesting.
"""

from collections.abc import Iterator
from typing import Any

import yaml

from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError, TooLargeError
from weighbridge.formats.text import DEEPEST, MOST_VALUES, too_deep
from weighbridge.wording import quoted


def parse(text: str) -> Any:
    try:
        events = yaml.parse(text, Loader=yaml.CBaseLoader)
        builder = _Builder(events)
        documents = [
            builder.value(next(events), 0)
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.YAMLError as error:
        message = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"Not valid YAML: {message}.") from None
    documents = [document for document in documents if document is not None]
    if len(documents) != 1:
        raise InputError(f"The file must hold one YAML document, not {len(documents)}.")
    return documents[0]


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        before = self._values
        self._values += 1
        built: Any
        if isinstance(event, yaml.ScalarEvent):
            built = event.value if event.value or event.style else None
        elif depth == DEEPEST:
            raise too_deep()
        elif isinstance(event, yaml.SequenceStartEvent):
            built = [self.value(item, depth + 1) for item in self._until_end()]
        else:
            built = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = built, self._values - before
        return built

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> Document:
        built: Document = {}
        for event in self._until_end():
            key = self.value(event, depth)
            if not isinstance(key, str):
                raise InputError(f"{_line(event)}: a key must be text.")
            if key in built:
                raise InputError(f"{_line(event)}: duplicate key: {quoted(key)} is given twice.")
            built[key] = self.value(next(self._events), depth)
        # YAML's merge key: `<<: *shared` supplies the fields that this mapping leaves out.
        return built.pop("<<") | built if isinstance(built.get("<<"), dict) else built

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise InputError(f"{_line(event)}: alias {quoted(event.anchor)} is not defined above.")
        built, size = self._anchors[event.anchor]
        self._values += size
        if self._values > MOST_VALUES:
            raise TooLargeError(f"{_line(event)}: aliases expand to over {MOST_VALUES:,} values.")
        return built


def _line(event: Any) -> str:
    return f"Line {event.start_mark.line + 1}"
