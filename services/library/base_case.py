"""What can be said to a case and asked of it, whether it is in this process or in a service."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TypedDict, Unpack, cast

from weighbridge.domain.assessment import Assessment, NodeBeliefs
from weighbridge.domain.documents import PropositionPair, Rates
from weighbridge.domain.events import (
    RECORDED,
    REPORTED,
    RETRACTED,
    SOURCE_UPDATED,
    TEST_UPDATED,
    UPDATED,
    CaseFields,
    NoEffect,
    RecordedFinding,
)
from weighbridge.domain.explanation import Explanation
from weighbridge.domain.lab_rows import ImportedRow
from weighbridge.domain.operations import (
    ASSESS,
    AUDIT,
    BATCH,
    BELIEFS,
    EXPLAIN,
    PLAN,
    SEQUENCE,
    BatchQuery,
    ExplanationQuery,
    Found,
    Operation,
    PlanQuery,
    Progress,
    Query,
    SequenceQuery,
    unwatched,
)
from weighbridge.domain.plans import Batch, Plan, TestSequence
from weighbridge.domain.reviews import Audit
from weighbridge.domain.shapes import Document, FrozenRecord
from weighbridge.domain.snapshot import WhatIf
from weighbridge.domain.views import CaseTest
from weighbridge.errors import InputError, suggestion, within
from weighbridge.schemas.loader import checked, from_python, load
from weighbridge.vocabulary import TestStatus


class NoEffectWarning(UserWarning):
    """An event was stored, but some part of it changes nothing."""


class Sent(FrozenRecord, frozen=True):
    """An event that a case has taken. Retract or correct it by this, or by its `id`."""

    id: str
    sender: str
    version: int
    no_effect: Sequence[NoEffect] = ()
    # Another case may have an event with the same id. This tells them apart.
    mark: bytes = b""

    def __repr__(self) -> str:
        return f"Sent(id={self.id!r}, version={self.version})"


Handle = Sent | RecordedFinding | ImportedRow
Earlier = Handle | Mapping[str, str] | str


class EventOptions(TypedDict, total=False):
    id: str
    occurred_at: datetime
    performed_by: str
    seen_version: int


class Update(CaseFields, EventOptions, total=False):
    pass


class BaseCase(ABC):
    """Each question also takes a what-if: any setting, `findings` and `keep_open`."""

    __slots__ = ()

    @abstractmethod
    def _holds(self, earlier: Handle) -> bool: ...

    @abstractmethod
    def _take(self, event: Document) -> Sent:
        """The event is not yet checked, and may have no id."""

    @abstractmethod
    def _answer(
        self, operation: Operation[Query, Found], query: Query, progress: Progress
    ) -> Found: ...

    @property
    @abstractmethod
    def version(self) -> int: ...

    @property
    @abstractmethod
    def findings(self) -> list[RecordedFinding]:
        """Those in force."""

    @property
    @abstractmethod
    def tests(self) -> list[CaseTest]:
        """Each with its cost and its status."""

    @abstractmethod
    def report(self, propositions: PropositionPair | None = None) -> str:
        """The printable report, as HTML."""

    def record(
        self,
        node: str,
        result: str | bool | Mapping[str, float] | None,
        *,
        run: str | None = None,
        keep_open: bool | None = None,
        exhibit: str | None = None,
        note: str | None = None,
        supersedes: Earlier | None = None,
        restore: bool | None = None,
        **event: Unpack[EventOptions],
    ) -> Sent:
        """Record a test's state, or a likelihood for each state. None is inconclusive."""
        extras = (run, keep_open, exhibit, note, supersedes, restore)
        if type(node) is str and type(result) is str and extras == (None,) * 6 and not event:
            return self._record_state(node, result)
        given = from_python(result)
        if isinstance(given, float | list):
            problem = "Give a state, a dict with a likelihood for each, or None if inconclusive."
            raise InputError(problem, "result")
        name = "likelihood" if isinstance(given, dict) else "state"
        data: Document = {"inconclusive": True} if given is None else {name: given}
        data |= {"node": node, "run": run, "keep_open": keep_open, "exhibit": exhibit, "note": note}
        data |= {"supersedes": supersedes and self._reference(supersedes), "restore": restore}
        return self._send(RECORDED, data, event)

    def retract(
        self, finding: Earlier, *, reason: str | None = None, **event: Unpack[EventOptions]
    ) -> Sent:
        """Withdraw a finding."""
        return self._send(RETRACTED, {**self._reference(finding), "reason": reason}, event)

    def record_report(
        self,
        source: str,
        indicator: str,
        state: str | bool,
        *,
        note: str | None = None,
        supersedes: Earlier | None = None,
        restore: bool | None = None,
        **event: Unpack[EventOptions],
    ) -> Sent:
        """Record what a source, such as a witness, said. Its rates give that a weight."""
        said = {"source": source, "indicator": indicator, "state": state, "note": note}
        correction = {"supersedes": supersedes and self._reference(supersedes), "restore": restore}
        return self._send(REPORTED, {**said, **correction}, event)

    def rate_source(
        self,
        source: str,
        rates: Rates,
        *,
        indicator: str | None = None,
        reason: str | None = None,
        **event: Unpack[EventOptions],
    ) -> Sent:
        """Say how reliable a source is in this case."""
        with within("rates"):
            given = checked(Rates, from_python(rates))
        whose = {"source": source, "indicator": indicator, "reason": reason}
        return self._send(SOURCE_UPDATED, given | whose, event)

    def update_test(
        self,
        test: str,
        *,
        status: TestStatus | None = None,
        cost: float | None = None,
        **event: Unpack[EventOptions],
    ) -> Sent:
        """Say that a test is ordered, done, unavailable or open again, or what it costs."""
        return self._send(TEST_UPDATED, {"test": test, "status": status, "cost": cost}, event)

    def update(self, **fields: Unpack[Update]) -> Sent:
        """Change settings. None puts one back to the model's, or to the default."""
        data: Document = dict(fields)
        options = {name: data.pop(name) for name in EventOptions.__annotations__ if name in data}
        return self._send(UPDATED, data, cast(EventOptions, options))

    def assess(self, **what_if: Unpack[WhatIf]) -> Assessment:
        """How likely each hypothesis is, each open test's worth, and what to do next."""
        return self._ask(ASSESS, what_if)

    def beliefs(self, **what_if: Unpack[WhatIf]) -> NodeBeliefs:
        """The probability of every state of every node."""
        return self._ask(BELIEFS, what_if)

    def audit(self, **what_if: Unpack[WhatIf]) -> Audit:
        """Signs of tunnel vision, in a case on a framework."""
        return self._ask(AUDIT, what_if)

    def sequence(
        self, *, progress: Progress = unwatched, **query: Unpack[SequenceQuery]
    ) -> TestSequence:
        """The order of tests if every result is as `assume` says: positive, or negative."""
        return self._ask(SEQUENCE, query, progress)

    def plan(self, *, progress: Progress = unwatched, **query: Unpack[PlanQuery]) -> Plan:
        """The decision tree with the greatest expected gain, within a `budget` and a `deadline`."""
        return self._ask(PLAN, query, progress)

    def batch(self, *, progress: Progress = unwatched, **query: Unpack[BatchQuery]) -> Batch:
        """The best tests to send together, within a `budget`, a `deadline` and a `size`."""
        return self._ask(BATCH, query, progress)

    def explain(
        self, *, progress: Progress = unwatched, **query: Unpack[ExplanationQuery]
    ) -> Explanation:
        """The likelihood ratio, each finding's weight, and the `entries` that it leans on most."""
        return self._ask(EXPLAIN, query, progress)

    def _record_state(self, node: str, state: str) -> Sent:
        return self._send(RECORDED, {"node": node, "state": state}, {})

    def _send(self, kind: str, data: Document, options: EventOptions) -> Sent:
        for name in options.keys() - EventOptions.__annotations__.keys():
            hint = suggestion(name, [*data, *EventOptions.__annotations__])
            raise InputError(f"Unknown argument. {hint}", name)
        given = {name: value for name, value in options.items() if value is not None}
        try:
            sent = self._take(from_python({**given, "type": kind, "data": data}))
        except InputError as error:
            for fault in error.faults:  # The caller gave arguments, and knows of no `data`.
                fault.path = fault.path[fault.path[:1] == ("data",) :]
            raise
        for part in sent.no_effect:
            warnings.warn(part.reason, NoEffectWarning, stacklevel=3)
        return sent

    def _ask(
        self, operation: Operation[Query, Found], query: Query, progress: Progress = unwatched
    ) -> Found:
        # The model will check plain names, and far sooner than a schema would.
        if query and not _has_only_plain_findings(query):
            query = load(operation.query, from_python(query))
        found = self._answer(operation, query, progress)
        progress(1)
        return found

    def _reference(self, earlier: Earlier) -> Document:
        if not isinstance(earlier, Handle):
            return dict(earlier) if isinstance(earlier, Mapping) else {"event": earlier}
        if not self._holds(earlier):
            raise InputError(
                "That finding is of another case, or has changed since. Look at `findings`."
            )
        name = earlier.id if isinstance(earlier, Sent) else earlier.event
        return {"event": name, "sender": earlier.sender}


def _has_only_plain_findings(query: WhatIf) -> bool:
    findings = query.get("findings")
    if len(query) > 1 or type(findings) is not dict:
        return False
    return all(type(each) is str for each in (*findings, *findings.values()))
