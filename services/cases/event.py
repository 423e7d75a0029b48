"""An event as the ledger holds it."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

OPENED, UPDATED = "case.opened", "case.updated"
RECORDED, RETRACTED, TEST_UPDATED = "finding.recorded", "finding.retracted", "test.updated"
REPORTED, SOURCE_UPDATED = "source.reported", "source.updated"
# The service's own event: a new version of it assesses the case again, under corrected rules.
REASSESSED = "case.reassessed"
# The id that an import gives a row. Each later version of the row adds `#2`, `#3` and so on.
_IMPORTED = re.compile(r"(.*:.*:[0-9a-f]{12})(?:#[0-9]+)?")

# A local time that was sent as UTC is up to 14 hours ahead.
MOST_AHEAD = timedelta(hours=15)

Author = tuple[str, str]
Precedence = tuple[str, int]


class Reference(NamedTuple):
    sender: str
    id: str


class Event(NamedTuple):
    """`data` is as it was sent. `resolved` adds what it meant then, such as a model's revision.

    `principal` is who sent it. `sender` is the same, unless the event named its source.
    """

    version: int
    sender: str
    principal: str
    id: str
    type: str
    data: Mapping[str, Any]
    resolved: Mapping[str, Any]
    occurred_at: str | None
    performed_by: str | None
    recorded_at: str
    key_id: str

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Event":
        return cls._make(stored[field] for field in cls._fields)

    @property
    def reference(self) -> Reference:
        return Reference(self.sender, self.id)

    @property
    def author(self) -> Author:
        return self.sender, self.principal

    @property
    def row(self) -> str | None:
        """If it was imported: the row of a lab's report that it is a version of."""
        found = _IMPORTED.fullmatch(self.id)
        return found[1] if found and self.type == RECORDED else None

    @property
    def time(self) -> str:
        """Nothing happens after it is reported, whatever a sender's clock says."""
        return min(self.occurred_at or self.recorded_at, self.recorded_at)

    @property
    def date(self) -> datetime | None:
        """When it says that it happened, unless that is too far ahead to be anything but a slip."""
        if self.occurred_at is None:
            return None
        sent, arrived = map(datetime.fromisoformat, (self.occurred_at, self.recorded_at))
        return sent if sent - arrived <= MOST_AHEAD else None

    @property
    def precedence(self) -> Precedence:
        """The later update wins. What a case was opened with is only where it started."""
        return ("" if self.type == OPENED else self.time), self.version

    def refers_to(self, reference: str | Mapping[str, Any]) -> Reference:
        if isinstance(reference, str):
            return Reference(self.sender, reference)
        return Reference(reference.get("sender", self.sender), reference["event"])

    def withdraws(self) -> list[Reference]:
        if self.type == RETRACTED:
            return [self.refers_to(self.data)]
        if "supersedes" in self.data:
            others = self.resolved.get("imported", {}).get("replaces", ())
            return [self.refers_to(each) for each in (self.data["supersedes"], *others)]
        return [self.refers_to(reference) for reference in self.data.get("retract", ())]
