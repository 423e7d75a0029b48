"""A case's events in words, for the console and the report.

Each event has the labels of the revision that the case was on at the time.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from services.cases import event as kinds
from services.cases.event import Event, Reference
from services.cases.labels import Labels
from services.cases.register import same_result
from services.cases.state import CaseState
from services.models.library import Pin
from services.reasoning.outline import Outline
from services.reasoning.propositions import in_words
from services.wording import amount, exact_percent

_TITLES = {
    kinds.OPENED: "Opened the case",
    kinds.REASSESSED: "Assessed again, after an upgrade",
    kinds.UPDATED: "Changed the case",
    kinds.RECORDED: "Recorded",
    kinds.RETRACTED: "Retracted",
    kinds.REPORTED: "Recorded a report",
    kinds.SOURCE_UPDATED: "Rated a source",
    kinds.TEST_UPDATED: "Updated a test",
}
_HEADINGS = {
    "code": "Sender's code",
    "keep_open": "Keeps the test open",
    "restore": "Counts even if the original is retracted",
    "result": "Sender's result",
    "true_positive": "Says so when it is so",
    "false_positive": "Says so when it is not",
    "restricted_to": "Open only to",
    "per_cost": "Ranked for the cost",
    "min_gain": "Least gain worth a test",
    "setups": "Set-ups",
}
_SAID_ELSEWHERE = {
    *("node", "indicator", "test", "state", "likelihood", "inconclusive", "event", "sender"),
    *("supersedes", "retract", "map", "rename", "rename_sources", "model", "revision", "pin"),
    *("own_only", "mapping", "imported", "no_effect", "prior"),
}


class TrailEntry(NamedTuple):
    """`in_force` is None unless it is a finding, and `sender` unless it names another."""

    version: int
    title: str
    subject: str | None
    details: Sequence[str]
    in_force: bool | None
    by: str
    sender: str | None
    recorded_at: str
    occurred_at: str | None
    id: str


def principals_in(events: Sequence[Event]) -> set[str]:
    listed = (name for event in events for name in event.data.get("restricted_to") or ())
    return {*listed, *(event.principal for event in events)}


def result_in_words(outline: Outline, data: Mapping[str, Any]) -> str:
    if "likelihood" in data:
        weights = (f"{outline.state_label(s)} {w:.12g}" for s, w in data["likelihood"].items())
        return f"likelihood {' : '.join(weights)}"
    return (
        outline.state_label(data["state"]) if "state" in data else "inconclusive (no usable result)"
    )


class Trail:
    def __init__(
        self, state: CaseState, outline_of: Callable[[Pin], Outline], names: Mapping[str, str]
    ) -> None:
        self._state, self._outline_of, self._names = state, outline_of, names
        self._labels: dict[Pin, Labels] = {}

    def entry(self, event: Event) -> TrailEntry:
        labels, register = self._labels_at(event.version), self._state.register
        is_finding = event.reference in register.entries
        return TrailEntry(
            event.version,
            self._title(event),
            self._subject(event),
            [*self._withdrawals(event), *self._move(event), *_fields(labels, event)],
            event.reference in register.in_force if is_finding else None,
            labels.person(event.principal),
            event.sender if event.sender not in (event.principal, "") else None,
            event.recorded_at,
            event.occurred_at,
            event.id,
        )

    def _title(self, event: Event) -> str:
        if "supersedes" not in event.data:
            return _TITLES[event.type]
        entries = self._state.register.entries
        own, original = (entries.get(each) for each in (event.reference, event.withdraws()[0]))
        repeats = own and original and same_result(own.data, original.data)
        return "Confirmed" if repeats and event.data.get("restore") else "Corrected"

    def _labels_at(self, version: int) -> Labels:
        pin = self._state.pin_at(version)
        if pin not in self._labels:
            self._labels[pin] = Labels(self._outline_of(pin), self._names)
        return self._labels[pin]

    def _subject(self, event: Event) -> str | None:
        data, outline = {**event.data, **event.resolved}, self._labels_at(event.version).outline
        if event.reference in self._state.register.entries:
            return f"{outline.label(data['node'])}: {result_in_words(outline, data)}"
        node = data.get("test") or data.get("indicator")
        return outline.label(node) if node else None

    def _finding(self, reference: Reference) -> str:
        if entry := self._state.register.entries.get(reference):
            return f"version {entry.event.version} ({self._subject(entry.event)})"
        return f"the event “{reference.id}”, which is not among the case's results"

    def _withdrawals(self, event: Event) -> Iterator[str]:
        return (f"Withdraws {self._finding(reference)}" for reference in event.withdraws())

    def _move(self, event: Event) -> Iterator[str]:
        if pin := event.resolved.get("pin"):
            yield f"Model: {pin['name']}, revision {pin['revision']}"
        old, new = (self._labels_at(max(1, event.version - ago)).outline for ago in (1, 0))
        renames = (
            (event.resolved.get("rename", {}), old.label, new.label),
            (event.data.get("rename_sources", {}), old.source_label, new.source_label),
        )
        for names, before, after in renames:
            for name, heir in names.items():
                is_alike = heir and after(heir) == before(name)
                fate = f"becomes “{after(heir)}”" if heir else "is let go"
                yield f"“{before(name)}” {'is carried over' if is_alike else fate}"
        for mapping in event.data.get("map", ()):
            heir = [new.label(mapping["node"])] if "node" in mapping else []
            heir += [result_in_words(new, mapping)] * bool(mapping.keys() & {"state", "likelihood"})
            yield f"Restates {self._finding(event.refers_to(mapping))} as {': '.join(heir)}"


def _fields(labels: Labels, event: Event) -> Iterator[str]:
    data = {**event.data, **event.resolved}
    if event.performed_by is not None:
        data["performed_by"] = event.performed_by
    for field, value in data.items():
        if field not in _SAID_ELSEWHERE:
            heading = _HEADINGS.get(field) or field.replace("_", " ").capitalize()
            shown = "cleared" if value in (None, {}, []) else _value(labels, field, value)
            yield f"{heading}: {shown}"
    for part in data.get("no_effect", ()):
        yield f"No effect: {labels.stored(part['reason'], part.get('messages'))}"


def _value(labels: Labels, field: str, value: Any) -> str:
    outline = labels.outline
    match field:
        case "source":
            return outline.source_label(value)
        case "restricted_to":
            return "; ".join(map(labels.person, value))
        case "hypothesis" | "watch":
            return "; ".join(map(outline.label, [value] if isinstance(value, str) else value))
        case "tests":
            return "; ".join(_test(outline, test) for test in value)
        case "thresholds":
            return "; ".join(_chance(outline, **each) for each in value)
        case "priors":
            return "; ".join(
                _chance(outline, node, *pair) for node in value for pair in value[node].items()
            )
        case "propositions" if isinstance(value, Mapping):
            [(node, pair)] = value.items()
            sides = ", against ".join(in_words(each, outline.state_label) for each in pair)
            return f"{sides}, for “{outline.label(node)}”"
    return _plain(value)


def _chance(outline: Outline, node: str, state: str, probability: float) -> str:
    return f"{exact_percent(probability)} for “{outline.claim(node, state)}”"


def _test(outline: Outline, test: Mapping[str, Any]) -> str:
    rest = {field: value for field, value in test.items() if field != "id"}
    if "requires" in rest:
        rest["requires"] = list(map(outline.label, rest["requires"]))
    return outline.label(test["id"]) + f" ({_plain(rest)})" * bool(rest)


def _plain(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {_plain(each)}" for name, each in value.items())
    if isinstance(value, list):
        return " / ".join(map(_plain, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return amount(value) if isinstance(value, float) else str(value)
