"""What can happen to a case, and the hash chain that holds it.

Free text enters the chain only as salted digests, so that it can be withheld or erased.
"""

import hashlib
import re
import secrets
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self, TypedDict, cast

import msgspec

from weighbridge.domain.documents import Pin, PropositionPair, Rates, digest_of
from weighbridge.domain.roles import Caller
from weighbridge.domain.settings import Settings
from weighbridge.domain.shapes import (
    Amount,
    Between,
    Count,
    Document,
    Line,
    Messages,
    Moment,
    Name,
    Phrase,
    Record,
    Share,
    Slug,
    State,
    Text,
    Weight,
    Weights,
    about,
    fields_of,
)
from weighbridge.vocabulary import FREE_TEXT, CaseStatus, TestStatus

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


def timestamp(moment: datetime | float | None = None) -> str:
    """Fixed-width UTC text, which sorts and hashes alike on every database."""
    if isinstance(moment, int | float):
        moment = datetime.fromtimestamp(moment, UTC)
    in_utc = (moment or datetime.now(UTC)).astimezone(UTC)
    return in_utc.isoformat(timespec="microseconds").replace("+00:00", "Z")


class EventKey(NamedTuple):
    sender: str
    id: str


class Reference(Record):
    """An earlier or later event of the case. A bare id means one from the same sender."""

    event: Name
    sender: Name | None = None


_Code = Annotated[Name | None, about("The sender's own code, instead of `node` or `test`.")]
_Restore = Annotated[
    bool | None, about("It counts even if the result that it corrects has been retracted.")
]


class FindingRecorded(Record):
    code: _Code = None
    exhibit: Line | None = None
    node: Name | None = None
    state: State | None = None
    likelihood: Weights | None = None
    inconclusive: Annotated[bool | None, about("True: the test was done, and told nothing.")] = None
    result: Annotated[Name | None, about("With `code`: the sender's own word.")] = None
    likelihood_ratio: Weight | None = None
    confidence: Annotated[Share | None, about("A classifier's. Never a weight.")] = None
    run: Name | None = None
    note: Text | None = None
    keep_open: bool | None = None
    supersedes: Name | Reference | None = None
    restore: _Restore = None


class FindingRetracted(Reference):
    reason: Text | None = None


class SourceReported(Record):
    source: Name
    indicator: Name
    state: State
    note: Text | None = None
    supersedes: Name | Reference | None = None
    restore: _Restore = None


class SourceRated(Record):
    """Whose rates a `source.updated` event gives."""

    source: Name
    indicator: Annotated[Name | None, about("Default: whatever it reports on.")] = None
    reason: Text | None = None


class SourceUpdated(SourceRated, kw_only=True):
    rates: Rates


class TestUpdated(Record):
    code: _Code = None
    exhibit: Line | None = None
    test: Name | None = None
    status: TestStatus | None = None
    cost: Amount | None = None


class Description(TypedDict, total=False):
    title: Line | None
    reference: Phrase | None
    status: CaseStatus
    restricted_to: Annotated[
        list[Name] | None,
        Between(1, 1_000),
        about("The only principals who may see the case. Null lifts that."),
    ]


class CaseFields(Description, Settings, total=False):
    pass


class Opening(Record):
    id: Slug
    model: Slug
    revision: Count | None = None


class MovedFinding(Reference):
    """What a finding becomes in the new model. Whatever is left out stays as it was."""

    node: Name | None = None
    state: State | None = None
    likelihood: Weights | None = None


class Move(Record):
    model: Slug | None = None
    revision: Count | None = None
    map: list[MovedFinding] = []
    retract: list[Name | Reference] = []
    rename: Annotated[
        dict[Name, Name | None],
        about("Each old node's new id. Null lets its status, cost and rates go."),
    ] = {}
    rename_sources: Annotated[dict[Name, Name | None], about("The same for sources.")] = {}

    @property
    def is_asked(self) -> bool:
        return bool(self.model or self.revision)


class CaseUpdated(Record):
    """Also an opening, whose `move` is to the case's first model."""

    fields: CaseFields
    move: Move


class CaseReassessed(Record):
    engine: str


Body = (
    FindingRecorded
    | FindingRetracted
    | SourceReported
    | SourceUpdated
    | TestUpdated
    | CaseUpdated
    | CaseReassessed
)
SentType = Literal[
    "finding.recorded",
    "finding.retracted",
    "source.reported",
    "source.updated",
    "test.updated",
    "case.updated",
]
_PLAIN_BODIES: Mapping[str, type[Body]] = {
    RECORDED: FindingRecorded,
    RETRACTED: FindingRetracted,
    REPORTED: SourceReported,
    TEST_UPDATED: TestUpdated,
    REASSESSED: CaseReassessed,
}


class NewEvent(Record, kw_only=True):
    id: Name
    type: SentType
    data: Annotated[Document, about("Its schema is the one named like the event's `type`.")]
    occurred_at: datetime | None = None
    performed_by: Line | None = None
    seen_version: Annotated[
        Count | None, about("It is refused if what it acts on has changed since this version.")
    ] = None

    def stated(self) -> Document:
        """What `Event.sent_by` takes of it."""
        return {
            name: value
            for name, value in fields_of(self, NewEvent).items()
            if name != "seen_version"
        }


class CloudEvent(NewEvent, kw_only=True):
    """A CloudEvent, version 1.0."""

    specversion: Literal["1.0"]
    source: Name
    subject: Annotated[str | None, about("The case's id.")] = None
    occurred_at: datetime | None = msgspec.field(default=None, name="time")
    performed_by: Line | None = msgspec.field(default=None, name="performedby")
    seen_version: Count | None = msgspec.field(default=None, name="seenversion")


class NoEffect(Record):
    """A part of an event that was stored, but changes nothing. `field` is one of its `data`."""

    field: str
    reason: str
    messages: Messages = []


class Receipt(Record):
    version: int
    head: Annotated[str, about("The chain's hash at `version`.")]
    no_effect: list[NoEffect] = []


class ImportMarks(Record):
    """What an import knew of a row, beside the other versions of it."""

    timezone: str | None = None
    outdated: bool = False
    copy_of: Reference | None = None
    replaces: list[Reference] = []


class Resolution(Record):
    """What an event meant when it was stored, where its data does not say."""

    node: str | None = None
    test: str | None = None
    state: str | None = None
    likelihood: Weights | None = None
    inconclusive: bool | None = None
    # The digest of the mapping that gave those.
    mapping: str | None = None
    pin: Pin | None = None
    rename: dict[str, str | None] | None = None
    priors: dict[str, Weights] | None = None
    propositions: dict[str, PropositionPair] | None = None
    # It may withdraw only what its own principal sent.
    own_only: bool = False
    no_effect: list[NoEffect] = []
    imported: ImportMarks | None = None


class _Envelope(Record, kw_only=True):
    """`principal` is who sent it. `sender` is the same, unless the event named its source."""

    version: int
    id: str
    sender: str
    principal: str
    key_id: str
    type: str
    data: Annotated[Document, about("As it was sent.")]
    occurred_at: Moment | None
    performed_by: str | None
    recorded_at: Moment


class StoredEvent(_Envelope, kw_only=True):
    """An event in its place in a chain, with the very JSON that was hashed."""

    resolved: Annotated[Document, about("What it meant at the time.")]
    salts: dict[str, str]
    previous: str
    hash: str

    @property
    def free_text(self) -> dict[str, str]:
        fields = {**self.data, "performed_by": self.performed_by}
        return {field: fields[field] for field in FREE_TEXT if fields.get(field) is not None}

    def with_texts(self, texts: Mapping[str, str]) -> Self:
        if not texts:
            return self
        data = {**self.data, "performed_by": self.performed_by, **texts}
        return self.replace(performed_by=data.pop("performed_by"), data=data)

    def concealing(self, fields: Iterable[str]) -> Self:
        """With a salted digest in place of each of these texts."""
        texts = self.free_text
        salted = {field: f"{self.salts[field]}{texts[field]}".encode() for field in fields}
        return self.with_texts({f: hashlib.sha256(text).hexdigest() for f, text in salted.items()})

    def true_hash(self, agency: str, case: str) -> str:
        concealed = self.concealing(self.salts) if self.salts else self
        place = {"agency": agency, "case": case, "previous": self.previous}
        return digest_of({**fields_of(concealed, Event), **place})


class Event(_Envelope, kw_only=True, dict=True):
    resolved: Resolution

    @classmethod
    def of(cls, stored: StoredEvent) -> Self:
        return msgspec.convert(stored, cls, from_attributes=True)

    @classmethod
    def sent_by(
        cls,
        caller: Caller,
        version: int,
        recorded_at: str,
        *,
        id: str,
        type: str,
        data: Document,
        sender: str | None = None,
        occurred_at: datetime | None = None,
        performed_by: str | None = None,
    ) -> Self:
        return cls(
            version=version,
            id=id,
            sender=caller.principal if sender is None else sender,
            principal=caller.principal,
            key_id=caller.key_id,
            type=type,
            data=data,
            occurred_at=timestamp(occurred_at) if occurred_at else None,
            performed_by=performed_by,
            recorded_at=recorded_at,
            resolved=_AS_SENT,
        )

    def resolving(self, **meanings: object) -> Self:
        return self.replace(resolved=self.resolved.replace(**meanings))

    def sealed(self, agency: str, case: str, previous: str) -> StoredEvent:
        """In a chain, after the hash `previous`."""
        fields = fields_of(self, resolved=self.resolved.to_dict())
        stored = StoredEvent(**fields, salts={}, previous=previous, hash="")
        stored.salts = {field: secrets.token_hex(16) for field in stored.free_text}
        stored.hash = stored.true_hash(agency, case)
        return stored

    @property
    def meant(self) -> Document:
        """Its data, with what that meant."""
        return self.data if self.resolved == _AS_SENT else self.data | self.resolved.to_dict()

    @cached_property
    def body(self) -> Body:
        meant = self.meant
        if self.type in (OPENED, UPDATED):
            fields = {name: meant[name] for name in CaseFields.__annotations__ if name in meant}
            return CaseUpdated(cast(CaseFields, fields), msgspec.convert(self.data, Move))
        if self.type == SOURCE_UPDATED:
            return msgspec.convert({**meant, "rates": meant}, SourceUpdated)
        return msgspec.convert(meant, _PLAIN_BODIES[self.type])

    @property
    def move(self) -> Move:
        """It asks for nothing, unless the event opens or moves a case."""
        return self.body.move if isinstance(self.body, CaseUpdated) else _NO_MOVE

    @property
    def key(self) -> EventKey:
        return EventKey(self.sender, self.id)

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

    def refers_to(self, reference: str | Reference) -> EventKey:
        if isinstance(reference, str):
            return EventKey(self.sender, reference)
        return EventKey(reference.sender or self.sender, reference.event)

    def withdraws(self) -> list[EventKey]:
        match body := self.body:
            case FindingRecorded() | SourceReported() if body.supersedes:
                others = self.resolved.imported.replaces if self.resolved.imported else []
                return list(map(self.refers_to, [body.supersedes, *others]))
            case FindingRetracted():
                return [self.refers_to(body)]
        return list(map(self.refers_to, self.move.retract))


_AS_SENT, _NO_MOVE = Resolution(), Move()


class _SentFinding(FindingRecorded, kw_only=True):
    event: str
    sender: str
    version: int
    mapping: Annotated[str | None, about("The digest of the mapping that was used.")] = None
    source: Annotated[str | None, about("Who said it, if it is a report.")] = None
    indicator: str | None = None
    performed_by: str | None = None
    occurred_at: Moment | None = None


class RecordedFinding(_SentFinding, kw_only=True):
    """The data of a result or a report, with what it means in the case's model."""

    node: str

    @classmethod
    def of(cls, event: Event) -> Self:
        whose = {"event": event.id, "sender": event.sender, "version": event.version}
        known = {"performed_by": event.performed_by, "occurred_at": event.occurred_at}
        return msgspec.convert(event.meant | whose | known, cls)

    def mapped(self, mapping: MovedFinding | None) -> Self:
        """As a move restates it."""
        node = (mapping and mapping.node) or self.node
        moved = self.replace(node=node, indicator=self.indicator and node)
        if mapping and (mapping.state or mapping.likelihood is not None):
            return moved.replace(
                state=mapping.state, likelihood=mapping.likelihood, inconclusive=None
            )
        return moved


class OwnFinding(_SentFinding, kw_only=True):
    """A finding as its sender may see it."""

    recorded_at: Moment
    retracted: Annotated[bool, about("By someone else.")]
