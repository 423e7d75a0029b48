"""A case as one file: its models, its events and its assessment, with chosen free text withheld."""

from collections.abc import Container
from typing import Annotated, Literal, Self

import msgspec

from weighbridge.domain.events import StoredEvent
from weighbridge.domain.shapes import Answer, Document, Moment, Record, fields_of

FORMAT_VERSION = 1


class BundledEvent(StoredEvent, kw_only=True, forbid_unknown_fields=True):
    withheld: list[str]

    @classmethod
    def withholding(cls, event: StoredEvent, withhold: Container[str]) -> Self:
        """The salt goes too: with it, short text could be found by guessing."""
        chosen = [f for f in event.salts if f in withhold or f"{event.version}:{f}" in withhold]
        salts = {field: salt for field, salt in event.salts.items() if field not in chosen}
        return cls(**fields_of(event.concealing(chosen).replace(salts=salts)), withheld=chosen)


class Bundle(Record, kw_only=True, forbid_unknown_fields=True):
    """Its models and its assessment are as they were written, whichever version wrote them."""

    format: Literal["weighbridge-bundle"]
    format_version: int
    exported_at: Moment
    agency: str
    case: str
    version: int
    head: str
    models: dict[str, Document]
    events: Annotated[list[BundledEvent], msgspec.Meta(min_length=1)]
    assessment: Document


class Check(Record):
    name: str
    outcome: str
    detail: str


class Verification(Answer):
    failed: bool
    checks: list[Check]

    def __bool__(self) -> bool:
        return not self.failed
