"""The fold from a case's events to its state. It depends on nothing but the events."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import orjson

from services.cases.event import (
    OPENED,
    RECORDED,
    REPORTED,
    SOURCE_UPDATED,
    TEST_UPDATED,
    UPDATED,
    Event,
    Reference,
)
from services.errors import quoted
from services.models.library import Pin
from services.reasoning.findings import Finding, read_finding
from services.reasoning.outline import Outline, Test
from services.reasoning.question import Question, pose
from services.reasoning.sources import RATE_FIELDS, read_report

DESCRIPTION = ("title", "reference", "status", "restricted_to")
SETTINGS = (
    "hypothesis",
    "propositions",
    "priors",
    "tests",
    "method",
    "watch",
    "budget",
    "min_gain",
    "thresholds",
    "deadline",
    "samples",
    "setups",
    "per_cost",
    "priority",
    "verbal_scale",
)
_NEVER = ("", 0)
# The fields of a finding that bear on an assessment.
_SAYING = ("node", "source", "state", "likelihood", "run", "keep_open")


class CaseState:
    """Nothing that its dictionaries hold is changed in place, so a copy need not be deep."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        # Each field's winning update: its precedence and its value.
        self._fields: dict[Any, tuple[tuple[str, int], Any]] = {}
        self._principals: dict[Reference, str] = {}
        self.in_force: dict[Reference, dict[str, Any]] = {}
        self._withdrawn: set[Reference] = set()
        # Withdrawals that have had no effect yet, and whose they are. None stands for anyone with
        # the right to withdraw others' findings.
        self._idle: dict[Reference, frozenset[str | None]] = {}
        # How many findings in force say each thing, so that repeats cost an assessment nothing.
        self._said: dict[bytes, int] = {}
        for event in events:
            self.apply(event)

    def __len__(self) -> int:
        return len(self._principals)

    def copy(self) -> "CaseState":
        twin = CaseState()
        vars(twin).update({name: part.copy() for name, part in vars(self).items()})
        return twin

    def apply(self, event: Event) -> None:
        this, data = Reference(event.sender, event.id), {**event.data, **event.resolved}
        self._principals[this] = event.principal
        for reference in event.withdraws():
            withdrawer = event.principal if data.pop("own_only", False) else None
            if reference not in self._withdrawn:
                self._idle[reference] = self._idle.get(reference, frozenset()) | {withdrawer}
                self._settle(reference)
        if event.type in (RECORDED, REPORTED):
            self.in_force[this] = {**data, "version": event.version}
            self._count(data, 1)
            self._settle(this)
        elif event.type == SOURCE_UPDATED:
            rates = {field: data[field] for field in RATE_FIELDS if field in data}
            self._update(("rates", data["source"], data.get("indicator")), rates, event)
        elif event.type == TEST_UPDATED:
            for field in data.keys() & {"status", "cost"}:
                self._update((field, data["test"]), data[field], event)
        elif event.type in (OPENED, UPDATED):
            for field in data.keys() & {*DESCRIPTION, *SETTINGS, "pin"}:
                self._update(field, data[field], event)
            for mapping in data.get("map", ()):
                self._map(event.refers_to(mapping), mapping)

    def _update(self, field: Any, value: Any, event: Event) -> None:
        if self.would_set(field, event):
            self._fields[field] = event.precedence, value

    def _count(self, finding: Mapping[str, Any], change: int) -> None:
        saying = orjson.dumps({field: finding[field] for field in _SAYING if field in finding})
        self._said[saying] = self._said.get(saying, 0) + change
        if not self._said[saying]:
            del self._said[saying]

    def _settle(self, reference: Reference) -> None:
        """A finding and its withdrawal may come in either order."""
        withdrawers = self._idle.get(reference, frozenset())
        if reference in self.in_force and withdrawers & {None, self._principals[reference]}:
            self._count(self.in_force.pop(reference), -1)
            self._withdrawn.add(reference)
            del self._idle[reference]

    def _map(self, reference: Reference, mapping: Mapping[str, Any]) -> None:
        if reference not in self.in_force:  # The same event retracts it, or this fold skips it.
            return
        finding = dict(self.in_force[reference])
        self._count(finding, -1)
        if "state" in mapping or "likelihood" in mapping:
            for result in ("state", "likelihood", "inconclusive"):
                finding.pop(result, None)
        finding.update({key: mapping[key] for key in mapping if key not in ("event", "sender")})
        self.in_force[reference] = finding
        self._count(finding, 1)

    def would_set(self, field: Any, event: Event) -> bool:
        return event.precedence > self._precedence(field)

    def _precedence(self, field: Any) -> tuple[str, int]:
        return self._fields.get(field, (_NEVER,))[0]

    def get(self, field: Any, default: Any = None) -> Any:
        value = self._fields[field][1] if field in self._fields else None
        return default if value is None else value

    @property
    def pin(self) -> Pin:
        return Pin(**self.get("pin"))

    def is_withdrawn(self, reference: Reference) -> bool:
        return reference in self._withdrawn

    @property
    def unmatched(self) -> list[str]:
        return [reference.id for reference in self._idle if reference not in self._principals]

    def describe_findings(self) -> list[dict[str, Any]]:
        return [
            {"event": ref.id, "sender": ref.sender, **data} for ref, data in self.in_force.items()
        ]

    def finding(self, outline: Outline, data: Mapping[str, Any]) -> Finding:
        """The finding that a result's or a report's data stands for."""
        node = data["node"]
        if source := data.get("source"):
            # The case's later word wins, whether it is on this indicator or on the whole source.
            field = max([("rates", source, node), ("rates", source, None)], key=self._precedence)
            return read_report(outline, source, node, data["state"], self.get(field))
        result, keep_open = data.get("state", data.get("likelihood")), data.get("keep_open", False)
        return read_finding(outline, node, result, data.get("run"), keep_open=keep_open)

    def findings(self, outline: Outline) -> list[Finding]:
        """Each different finding, once."""
        return [self.finding(outline, orjson.loads(saying)) for saying in self._said]

    def question(self, outline: Outline, changes: Mapping[str, Any] | None = None) -> Question:
        settings = {field: self.get(field) for field in SETTINGS} | dict(changes or {})
        question = pose(outline, settings)
        listed_with_cost = {test["id"] for test in settings["tests"] or () if "cost" in test}

        def cost(test: Test) -> float:
            is_later = self._precedence(("cost", test.id)) > self._precedence("tests")
            yields = test.id not in listed_with_cost or (
                is_later and "tests" not in (changes or ())
            )
            return float(self.get(("cost", test.id), test.cost)) if yields else test.cost

        notes = [
            f"Event {quoted(reference.id)} is "
            + ("another principal's" if reference in self.in_force else "not a finding")
            + ", so withdrawing it changed nothing."
            for reference in self._idle
            if reference in self._principals
        ]
        return replace(
            question,
            tests=[test._replace(cost=cost(test)) for test in question.tests],
            statuses={
                field[1]: value
                for field, (_, value) in self._fields.items()
                if isinstance(field, tuple) and field[0] == "status"
            },
            notes=[*question.notes, *notes],
        )
