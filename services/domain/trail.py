"""A case's events and messages in words, with labels for ids and names for principals.

Each event has the labels of the revision that the case was on at the time.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from weighbridge.domain.case import CaseState
from weighbridge.domain.documents import Pin, TestEntry
from weighbridge.domain.events import (
    OPENED,
    REASSESSED,
    RECORDED,
    REPORTED,
    RETRACTED,
    SOURCE_UPDATED,
    TEST_UPDATED,
    UPDATED,
    CaseUpdated,
    Event,
    EventKey,
    FindingRecorded,
    RecordedFinding,
    SourceReported,
    SourceUpdated,
    StoredEvent,
    TestUpdated,
)
from weighbridge.domain.outline import Outline
from weighbridge.domain.register import same_result
from weighbridge.domain.settings import in_words
from weighbridge.domain.shapes import Moment, Record
from weighbridge.messages import BY_ID, Sentence, Wording, coded, for_people
from weighbridge.wording import MOST_LISTED, amount, exact_percent, moment


class Labels:
    """`names` has the principals that have one."""

    def __init__(self, outline: Outline, names: Mapping[str, str]) -> None:
        self.outline, self._names = outline, names
        labellers: dict[str, Callable[[str], str]] = {
            "node": outline.label,
            "state": outline.state_label,
            "source": outline.source_label,
            "name": lambda name: outline.source_label(outline.label(name)),
            "text": str,
        }
        claim = _in_quotes(lambda pair: outline.claim(*pair))

        def proposition(pair: Sequence[str]) -> str:
            return f"not “{outline.label(pair[0])}”" if outline.denies(*pair) else claim(pair)

        self._wording: Wording = {
            **BY_ID,
            **{kind: _in_quotes(label) for kind, label in labellers.items()},
            **{f"{kind}s": _several(_in_quotes(label), ", ") for kind, label in labellers.items()},
            **{
                "claim": claim,
                "either": _several(proposition, " or "),
                "given": _several(claim, ", "),
            },
            **{"person": self.person, "time": moment},
        }

    def person(self, principal: str) -> str:
        return self._names.get(principal, principal)

    def word(self, text: str) -> str:
        return for_people(coded(text), self._wording)

    def stored(self, text: str, sentences: Sequence[Sentence] | None) -> str:
        """What 0.1.0 stored has no codes."""
        return for_people(sentences, self._wording) if sentences else text


def _in_quotes(label: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda value: f"“{label(value)}”"


def _several(one: Callable[[Any], str], separator: str) -> Callable[[Sequence[Any]], str]:
    def word(values: Sequence[Any]) -> str:
        more = " and more" * (len(values) > MOST_LISTED)
        return separator.join(map(one, values[:MOST_LISTED])) + more

    return word


_TITLES = {
    OPENED: "Opened the case",
    REASSESSED: "Assessed again, after an upgrade",
    UPDATED: "Changed the case",
    RECORDED: "Recorded",
    RETRACTED: "Retracted",
    REPORTED: "Recorded a report",
    SOURCE_UPDATED: "Rated a source",
    TEST_UPDATED: "Updated a test",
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


class TrailEntry(Record):
    """`in_force` is None unless it is a finding, and `sender` unless it names another."""

    version: int
    title: str
    subject: str | None
    details: Sequence[str]
    in_force: bool | None
    by: str
    sender: str | None
    recorded_at: Moment
    occurred_at: Moment | None
    id: str
    hash: str


def principals_in(events: Sequence[StoredEvent]) -> set[str]:
    listed = (name for event in events for name in event.data.get("restricted_to") or ())
    return {*listed, *(event.principal for event in events)}


def result_in_words(outline: Outline, result: str | Mapping[str, float] | None) -> str:
    if isinstance(result, Mapping):
        weights = (f"{outline.state_label(s)} {w:.12g}" for s, w in result.items())
        return f"likelihood {' : '.join(weights)}"
    return outline.state_label(result) if result else "inconclusive (no usable result)"


class Trail:
    def __init__(
        self, state: CaseState, outline_of: Callable[[Pin], Outline], names: Mapping[str, str]
    ) -> None:
        self._state, self._outline_of, self._names = state, outline_of, names
        self._labels: dict[Pin, Labels] = {}

    def entry(self, stored: StoredEvent) -> TrailEntry:
        event = Event.of(stored)
        labels, register = self._labels_at(event.version), self._state.register
        is_finding = event.key in register.entries
        return TrailEntry(
            event.version,
            self._title(event),
            self._subject(event),
            [*self._withdrawals(event), *self._move(event), *_fields(labels, event)],
            event.key in register.in_force if is_finding else None,
            labels.person(event.principal),
            event.sender if event.sender not in (event.principal, "") else None,
            event.recorded_at,
            event.occurred_at,
            event.id,
            stored.hash,
        )

    def _title(self, event: Event) -> str:
        if "supersedes" not in event.data:
            return _TITLES[event.type]
        entries = self._state.register.entries
        own, original = (entries.get(each) for each in (event.key, event.withdraws()[0]))
        repeats = own and original and same_result(own.finding, original.finding)
        return "Confirmed" if repeats and event.data.get("restore") else "Corrected"

    def _labels_at(self, version: int) -> Labels:
        pin = self._state.pin_at(version)
        if pin not in self._labels:
            self._labels[pin] = Labels(self._outline_of(pin), self._names)
        return self._labels[pin]

    def _subject(self, event: Event) -> str | None:
        outline = self._labels_at(event.version).outline
        match event.body:
            case FindingRecorded() | SourceReported():
                finding = RecordedFinding.of(event)
                result = result_in_words(outline, finding.state or finding.likelihood)
                return f"{outline.label(finding.node)}: {result}"
            case TestUpdated(test=str(node)) | SourceUpdated(indicator=str(node)):
                return outline.label(node)
        return None

    def _finding(self, reference: EventKey) -> str:
        if entry := self._state.register.entries.get(reference):
            return f"version {entry.event.version} ({self._subject(entry.event)})"
        return f"the event “{reference.id}”, which is not among the case's results"

    def _withdrawals(self, event: Event) -> Iterator[str]:
        return (f"Withdraws {self._finding(reference)}" for reference in event.withdraws())

    def _move(self, event: Event) -> Iterator[str]:
        if not isinstance(event.body, CaseUpdated):
            return
        if pin := event.resolved.pin:
            yield f"Model: {pin.name}, revision {pin.revision}"
        old, new = (self._labels_at(max(1, event.version - ago)).outline for ago in (1, 0))
        renames = (
            (event.resolved.rename or {}, old.label, new.label),
            (event.move.rename_sources, old.source_label, new.source_label),
        )
        for names, before, after in renames:
            for name, heir in names.items():
                is_alike = heir and after(heir) == before(name)
                fate = f"becomes “{after(heir)}”" if heir else "is let go"
                yield f"“{before(name)}” {'is carried over' if is_alike else fate}"
        for mapping in event.move.map:
            result = mapping.state or mapping.likelihood
            parts = [new.label(mapping.node)] if mapping.node else []
            parts += [result_in_words(new, result)] if result else []
            yield f"Restates {self._finding(event.refers_to(mapping))} as {': '.join(parts)}"


def _fields(labels: Labels, event: Event) -> Iterator[str]:
    data = dict(event.meant)
    if event.performed_by is not None:
        data["performed_by"] = event.performed_by
    for field, value in data.items():
        if field not in _SAID_ELSEWHERE:
            heading = _HEADINGS.get(field) or field.replace("_", " ").capitalize()
            shown = "cleared" if value in (None, {}, []) else _value(labels, field, value)
            yield f"{heading}: {shown}"
    for part in event.resolved.no_effect:
        yield f"No effect: {labels.stored(part.reason, part.messages)}"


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


def _test(outline: Outline, test: TestEntry) -> str:
    rest = {field: value for field, value in test.items() if field != "id"}
    if "requires" in test:
        rest["requires"] = list(map(outline.label, test["requires"]))
    return outline.label(test["id"]) + f" ({_plain(rest)})" * bool(rest)


def _plain(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {_plain(each)}" for name, each in value.items())
    if isinstance(value, list):
        return " / ".join(map(_plain, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return amount(value) if isinstance(value, float) else str(value)
