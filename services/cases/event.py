"""An event as the ledger holds it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

OPENED, UPDATED = "case.opened", "case.updated"
RECORDED, RETRACTED, TEST_UPDATED = "finding.recorded", "finding.retracted", "test.updated"
REPORTED, SOURCE_UPDATED = "source.reported", "source.updated"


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

    @property
    def precedence(self) -> tuple[str, int]:
        """The later update wins. What a case was opened with is only where it started."""
        return ("" if self.type == OPENED else self.occurred_at or self.recorded_at), self.version

    def refers_to(self, reference: str | Mapping[str, Any]) -> Reference:
        if isinstance(reference, str):
            return Reference(self.sender, reference)
        return Reference(reference.get("sender", self.sender), reference["event"])

    def withdraws(self) -> list[Reference]:
        if self.type == RETRACTED:
            return [self.refers_to(self.data)]
        if "supersedes" in self.data:
            return [self.refers_to(self.data["supersedes"])]
        return [self.refers_to(reference) for reference in self.data.get("retract", ())]
