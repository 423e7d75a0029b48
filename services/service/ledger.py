"""A stored case: opening it, appending events to it, and asking for it at a version."""

from collections.abc import Sequence
from typing import Annotated, Any

from weighbridge import __version__
from weighbridge.domain.case import CaseState
from weighbridge.domain.codes import Codes
from weighbridge.domain.documents import Pin
from weighbridge.domain.events import (
    OPENED,
    REASSESSED,
    CloudEvent,
    Event,
    EventKey,
    NewEvent,
    Receipt,
    StoredEvent,
    timestamp,
)
from weighbridge.domain.outline import Outline
from weighbridge.domain.roles import Caller
from weighbridge.domain.rules import admit, admit_opening
from weighbridge.domain.shapes import Document, about
from weighbridge.domain.snapshot import Position, WhatIf, supposed_findings, supposed_question
from weighbridge.errors import ClashError, InputError
from weighbridge.messages import say
from weighbridge.service.runtime import Runtime, assessing_task
from weighbridge.storage import models
from weighbridge.storage.cases import (
    CaseRecord,
    add_case,
    advance,
    case_by_id,
    find_case,
    find_erasure,
    find_opening,
)
from weighbridge.storage.database import Connection
from weighbridge.storage.events import add_event, events_between, find_event, position_at, state_at
from weighbridge.storage.mappings import find_mapping


class OpenedCase(Receipt, kw_only=True):
    id: str
    repeated: Annotated[bool, about("The same request had opened it before.")] = False


class _Models:
    """What a case may look up before it is open."""

    def __init__(self, connection: Connection, agency: str) -> None:
        self._connection, self._agency = connection, agency

    def outline(self, pin: Pin) -> Outline:
        return models.outline_of(self._connection, self._agency, pin)

    def find_model(self, name: str, revision: int | None) -> Pin:
        return models.pin(self._connection, self._agency, name, revision)


class Ledger(_Models):
    """One case's history, as far as its record goes. To write, that must be fresh and locked."""

    def __init__(self, connection: Connection, case: CaseRecord) -> None:
        super().__init__(connection, case.agency)
        self.case, self.version, self.pin = case, case.version, case.pin

    def state(self, version: int | None = None) -> CaseState:
        return state_at(self._connection, self.case, version or self.version)

    def settings(self, version: int | None = None) -> CaseState:
        return state_at(self._connection, self.case, version or self.version, settings_only=True)

    def event(self, key: EventKey) -> Event | None:
        return find_event(self._connection, self.case, key)

    def events_after(self, version: int) -> Sequence[Event]:
        return list(
            map(Event.of, events_between(self._connection, self.case, version + 1, self.version))
        )

    def codes(self, sender: str) -> Codes | None:
        return find_mapping(self._connection, self._agency, sender)

    def position(self, version: int | None = None) -> Position:
        return position_at(self._connection, self.case, version or self.version)

    def check_what_if(self, what_if: WhatIf) -> Position:
        """Refuse a bad what-if now, without a worker. Return where it starts from."""
        position = self.position(what_if.get("version"))
        state = self.settings(position.version)
        outline = self.outline(state.pin)
        supposed_findings(outline, what_if)
        supposed_question(outline, state, what_if)
        return position

    def next_event(
        self, caller: Caller, unstored: Sequence[StoredEvent] = (), **stated: Any
    ) -> Event:
        # Clocks differ between hosts; time within a case must not run backwards.
        now = max(timestamp(), unstored[-1].recorded_at if unstored else self.case.updated_at)
        return Event.sent_by(caller, self.version + len(unstored) + 1, now, **stated)

    def sealed(self, event: Event, unstored: Sequence[StoredEvent] = ()) -> StoredEvent:
        return event.sealed(
            self._agency, self.case.name, unstored[-1].hash if unstored else self.case.head
        )

    def store(self, entries: Sequence[StoredEvent], state: CaseState | None = None) -> None:
        for entry in entries:
            add_event(self._connection, self.case.id, entry)
        advance(self._connection, self.case, entries[-1], state)

    def append(self, caller: Caller, sent: NewEvent) -> Receipt:
        """Nothing is written until the event passes every check."""
        source = sent.source if isinstance(sent, CloudEvent) else None
        event = self.next_event(caller, sender=source, **sent.stated())
        event, state = admit(self, caller, event, sent.seen_version, is_cloud=bool(source))
        if event.version <= self.version:
            return Receipt(
                event.version, self.position(event.version).head, event.resolved.no_effect
            )
        self.store([entry := self.sealed(event)], state)
        return Receipt(entry.version, entry.hash, event.resolved.no_effect)


def open_case(runtime: Runtime, caller: Caller, name: str, data: Document) -> OpenedCase:
    """Open a case as version 1. The same request again gets the same receipt."""
    agency = caller.agency
    with runtime.database.write() as connection:
        if receipt := _already_open(connection, caller, name, data):
            return receipt
        event = Event.sent_by(caller, 1, timestamp(), id=OPENED, type=OPENED, data=data)
        event, state = admit_opening(_Models(connection, agency), event)
        opening = event.sealed(agency, name, state.pin.digest)
        if (case_id := add_case(connection, agency, name, opening, state)) is None:
            # Another request opened it after the look above.
            receipt = _already_open(connection, caller, name, data)
            assert receipt is not None
            return receipt
        # Looked for after the insert, which waits for an erasure that is under way.
        _refuse_if_erased(connection, caller, name)
        add_event(connection, case_id, opening)
        task = assessing_task(connection, agency)
    runtime.wake(task, case_id)
    return OpenedCase(1, opening.hash, id=name)


def append(
    runtime: Runtime, caller: Caller, name: str, sent: Sequence[NewEvent]
) -> list[Receipt | InputError]:
    """Store a case's events in one durable commit. Each gets a receipt or a refusal of its own.

    The same event again gets its first receipt.
    """
    outcomes: list[Receipt | InputError] = []
    task = None
    with runtime.database.write() as connection:
        for event in sent:
            try:
                case = find_case(connection, caller, name, lock=True)
                outcomes.append(receipt := Ledger(connection, case).append(caller, event))
            except InputError as error:
                outcomes.append(error)
                continue
            if receipt.version > case.version and not case.is_in_line:
                task = assessing_task(connection, caller.agency)
    if task:
        runtime.wake(task, case.id)
    return outcomes


def reassess(connection: Connection, case_id: int) -> None:
    """Give a case a new version, for this engine to publish. What was published stays."""
    case = case_by_id(connection, case_id, lock=True)
    if case and case.due_at is not None and case.assessed_version == case.version:
        ledger, name = Ledger(connection, case), f"engine-{__version__}-{case.version}"
        caller = Caller(case.agency, "weighbridge", "", "")
        # Nobody else can have an empty sender, so the id is always free.
        event = ledger.next_event(
            caller, id=name, sender="", type=REASSESSED, data={"engine": __version__}
        )
        ledger.store([ledger.sealed(event)])


def _already_open(
    connection: Connection, caller: Caller, name: str, data: Document
) -> OpenedCase | None:
    opening = find_opening(connection, caller, name)
    if opening is None:
        _refuse_if_erased(connection, caller, name)
        return None
    if not (opening.visible and opening.data == data):
        raise _taken(name)
    return OpenedCase(1, opening.hash, id=name, repeated=True)


def _refuse_if_erased(connection: Connection, caller: Caller, name: str) -> None:
    if erased := find_erasure(connection, caller, name):
        raise ClashError(say("case-id-erased", case=name), "id") if erased.visible else _taken(name)


def _taken(name: str) -> ClashError:
    return ClashError(say("case-id-taken", case=name), "id")
