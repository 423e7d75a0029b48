"""A case in this process. It takes the same events as the service's, under the same rules."""

from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from functools import lru_cache
from itertools import islice
from typing import Any, Self, Unpack, cast

import msgspec

from weighbridge.analysis.answers import answer, triage_cases
from weighbridge.disclosure import verification
from weighbridge.disclosure.bundle import read_bundle
from weighbridge.domain.assessment import Assessment
from weighbridge.domain.bundles import Verification
from weighbridge.domain.case import CaseState
from weighbridge.domain.codes import Codes
from weighbridge.domain.documents import Pin, PropositionPair
from weighbridge.domain.events import (
    OPENED,
    RECORDED,
    CaseFields,
    Event,
    EventKey,
    NewEvent,
    RecordedFinding,
    timestamp,
)
from weighbridge.domain.findings import Finding
from weighbridge.domain.limits import Availability
from weighbridge.domain.model import CompiledModel
from weighbridge.domain.operations import Found, Operation, Progress, Query, TriageQuery, unwatched
from weighbridge.domain.outline import Outline
from weighbridge.domain.plans import Triage
from weighbridge.domain.roles import Caller
from weighbridge.domain.rules import admit, admit_opening
from weighbridge.domain.settings import Settings
from weighbridge.domain.shapes import Document, to_json
from weighbridge.domain.snapshot import Snapshot, WhatIf
from weighbridge.domain.views import CaseTest, case_tests
from weighbridge.errors import InputError, NotFoundError, within
from weighbridge.formats.text import FilePath, read_file
from weighbridge.library.base_case import BaseCase, Handle, Sent
from weighbridge.library.model import Model, as_model
from weighbridge.schemas.loader import checked, from_python, load

_OWNER = Caller("", "local", "admin", "")


class _Memory:
    """A case's history, in the form that the rules ask for."""

    def __init__(self, model: CompiledModel) -> None:
        self._model, self.pin = model, Pin(model.name, 1, "")
        self.events: dict[EventKey, Event] = {}
        self.snapshot = Snapshot(model, CaseState())

    @property
    def version(self) -> int:
        return len(self.events)

    def state(self, version: int | None = None) -> CaseState:
        if version is None or version == self.version:
            return self.snapshot.state
        return CaseState(islice(self.events.values(), version))

    def settings(self) -> CaseState:
        return self.snapshot.state

    def event(self, key: EventKey) -> Event | None:
        return self.events.get(key)

    def events_after(self, version: int) -> Sequence[Event]:
        return list(self.events.values())[version:]

    def outline(self, pin: Pin) -> Outline:
        return self._model.outline

    def find_model(self, name: str, revision: int | None) -> Pin:
        return self.pin

    def codes(self, sender: str) -> Codes | None:
        return None

    def next_event(self, **stated: Any) -> Event:
        last = next(reversed(self.events.values()), None)
        now = max(timestamp(), last.recorded_at if last else "")
        return Event.sent_by(_OWNER, self.version + 1, now, **stated)

    def add(self, event: Event) -> None:
        self.events[event.key] = event
        self.snapshot.state.apply(event)
        self.snapshot = Snapshot(self._model, self.snapshot.state)

    def copy(self) -> Self:
        twin = copy(self)
        twin.events, twin.snapshot = self.events.copy(), Snapshot(self._model, self.state().copy())
        return twin


@lru_cache(maxsize=4)
def _opened(model: CompiledModel, fields: bytes) -> _Memory:
    """Cases that open alike share this, and what is worked out from it, until they differ."""
    memory, data = _Memory(model), checked(CaseFields, msgspec.msgpack.decode(fields))
    event = memory.next_event(id=OPENED, type=OPENED, data={**data, "model": "model"})
    if data or model.outline.hypothesis:
        memory.add(admit_opening(memory, event)[0])
    else:  # It can still be asked for its beliefs, or be given a hypothesis later.
        memory.add(event.resolving(pin=memory.pin))
    return memory


class Case(BaseCase):
    """A case on a model, with any of a case's settings. Nothing is stored."""

    # So that `case.budget = 5` is an error, where it would silently do nothing.
    __slots__ = ("_is_shared", "_memory", "_model", "_unfolded")

    def __init__(self, model: Model, **fields: Unpack[CaseFields]) -> None:
        self._model = as_model(model)
        stated = msgspec.msgpack.encode(from_python(fields))  # Unlike JSON, it tells NaN from None.
        self._memory, self._is_shared = _opened(model.compiled, stated), True
        # Bare results, which change nothing else about a case. Folding one as an event takes longer
        # than a small assessment, so that waits until something needs it.
        self._unfolded: list[Finding] = []

    def __repr__(self) -> str:
        return f"<Case on {self.model.name!r}, version {self.version}>"

    def copy(self) -> Self:
        """Another case with the same history. What is then said to one does not reach the other."""
        twin = object.__new__(type(self))
        twin._model, twin._memory = self._model, self._memory
        twin._unfolded, twin._is_shared, self._is_shared = self._unfolded.copy(), True, True
        return twin

    __copy__ = copy

    @property
    def model(self) -> Model:
        return self._model

    @property
    def version(self) -> int:
        return self._memory.version + len(self._unfolded)

    @property
    def findings(self) -> list[RecordedFinding]:
        return deepcopy(list(self._folded().state().register.in_force.values()))

    @property
    def tests(self) -> list[CaseTest]:
        case = self.snapshot()
        available = Availability(case.model.outline, case.question, case.findings)
        return deepcopy(case_tests(case.question, available))

    @property
    def notes(self) -> list[str]:
        """What was noticed in the model and the settings, such as a prior that was rescaled."""
        case = self.snapshot()
        return [*self.model.notes, *(case.question.notes if case.is_posed else ())]

    def report(
        self, propositions: PropositionPair | None = None, *, progress: Progress = unwatched
    ) -> str:
        from weighbridge.disclosure.report import render_report

        stated = load(Settings, from_python({"propositions": propositions}))["propositions"]
        memory = self._folded()
        events = [event.sealed("", "", "") for event in memory.events.values()]
        return render_report(memory.snapshot, None, stated, progress, unstored=events).decode()

    def snapshot(self) -> Snapshot:
        folded = self._memory.snapshot
        return folded.with_results(self._unfolded) if self._unfolded else folded

    def _folded(self) -> _Memory:
        if self._is_shared:
            self._memory, self._is_shared = self._memory.copy(), False
        memory = self._memory
        for finding in self._unfolded:
            data = {"node": finding.node, "state": finding.result}
            memory.add(
                memory.next_event(id=f"event-{memory.version + 1}", type=RECORDED, data=data)
            )
        self._unfolded = []
        return memory

    def _record_state(self, node: str, state: str) -> Sent:
        folded, version = self._memory.snapshot, self.version + 1
        name, known = f"event-{version}", folded.model.outline.nodes.get(node)
        # Past the opening, an event with an id of the user's may have, or be waiting for, this one.
        is_taken = self._memory.version > 1 and folded.state.register.is_named(
            EventKey(_OWNER.principal, name)
        )
        if is_taken or known is None:
            return super()._record_state(node, state)
        if state not in known.states:
            with within("state"):
                state = known.state(state)
        self._unfolded.append(Finding(node, state))
        return Sent(name, _OWNER.principal, version, (), to_json({"node": node, "state": state}))

    def _holds(self, earlier: Handle) -> bool:
        memory = self._folded()
        if isinstance(earlier, Sent):
            own = memory.event(EventKey(_OWNER.principal, earlier.id))
            return own is not None and _receipt(own) == earlier
        entry = memory.state().register.entries.get(EventKey(earlier.sender, earlier.event))
        return entry is not None and entry.finding == earlier

    def _take(self, event: Document) -> Sent:
        memory = self._folded()
        name = f"event-{memory.version + 1}"
        while memory.state().register.is_named(EventKey(_OWNER.principal, name)):
            name += "+"
        new = load(NewEvent, {"id": name, **event})
        stated = memory.next_event(**new.stated())
        if stated.move.is_asked:
            raise InputError("Only a case in a service can move to another model.", "model")
        admitted = admit(memory, _OWNER, stated, new.seen_version).event
        if admitted.version > memory.version:
            memory.add(admitted)
        return _receipt(admitted)

    def _answer(
        self, operation: Operation[Query, Found], query: Query, progress: Progress
    ) -> Found:
        version = cast(WhatIf, query).get("version")
        found = answer(
            operation, self._at(version) if version else self.snapshot(), query, progress
        )
        if isinstance(found, Assessment):
            if query and query.keys() - {"version"}:
                found.origin = "what-if"
            if found.conflict:
                supposed = self._at(version or self.version).supposing(query)
                found.conflict = deepcopy(supposed.conflict_on(found.conflict.nodes))
        return found

    def _at(self, version: int) -> Snapshot:
        if version > self.version:
            raise NotFoundError(f"The case is only at version {self.version}.", "version")
        # A question changes nothing, so that threads may ask at the same time.
        return Snapshot(self._model.compiled, self.copy()._folded().state(version))


def _receipt(event: Event) -> Sent:
    no_effect = tuple(event.resolved.no_effect)
    return Sent(event.id, event.sender, event.version, no_effect, to_json(event.data))


def triage(
    cases: Mapping[str, Case],
    capacity: float,
    *,
    tests: Sequence[str] | None = None,
    progress: Progress = unwatched,
) -> Triage:
    """Share a lab's capacity among cases, given by name. `tests` are those that it can do."""
    if not isinstance(cases, Mapping) or not all(isinstance(each, Case) for each in cases.values()):
        raise InputError("Give a dict with a `Case` for each name.", "cases")
    query = load(TriageQuery, from_python({"capacity": capacity, "tests": tests}))
    return triage_cases({str(name): case.snapshot for name, case in cases.items()}, query, progress)


def verify(bundle: FilePath | bytes, head: str | None = None) -> Verification:
    """Check a bundle's chain and its result. `head` must come from a source that you trust."""
    content = bundle if isinstance(bundle, bytes) else read_file(bundle)
    checks = verification.verify(read_bundle(content), head)
    return Verification(any(check.outcome == verification.FAILED for check in checks), checks)
