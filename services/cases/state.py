"""The fold from a case's events to its state. It depends on nothing but the events."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from services.cases.event import (
    OPENED,
    SOURCE_UPDATED,
    TEST_UPDATED,
    UPDATED,
    Event,
    Precedence,
    Reference,
)
from services.cases.register import Data, Register
from services.messages import say
from services.models.library import Pin
from services.reasoning.findings import Finding, read_finding
from services.reasoning.outline import Outline, Test
from services.reasoning.question import Question, pose
from services.reasoning.sources import RATE_FIELDS, read_report
from services.vocabulary import bare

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
# When a test was last ordered, whatever its status has been since.
LAST_ORDER = "last order"
_NEVER = ("", 0)
# Each old name, and what it becomes. None lets go of what the case holds about it.
Renames = Mapping[str, str | None]


class Field(NamedTuple):
    """A case's setting, a test's `status` or `cost`, or a source's `rates` (for one node)."""

    name: str
    node: str | None = None
    source: str | None = None


class Update(NamedTuple):
    precedence: Precedence
    value: Any
    # A move has copied it to its node's new name.
    has_heir: bool = False


def fields_set_by(event: Event) -> dict[Field, Any]:
    data = {**event.data, **event.resolved}
    if event.type == SOURCE_UPDATED:
        rates = {name: data[name] for name in RATE_FIELDS if name in data}
        return {Field("rates", data.get("indicator"), bare(data["source"])): rates}
    if event.type == TEST_UPDATED:
        return {
            Field(name, data["test"]): data[name] for name in ("status", "cost") if name in data
        }
    names = (*DESCRIPTION, *SETTINGS) if event.type in (OPENED, UPDATED) else ()
    return {Field(name): data[name] for name in names if name in data}


class CaseState:
    """Nothing that its collections hold is changed in place, so a copy need not be deep."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.updates: dict[Field, Update] = {}
        self.register = Register()
        # The opening, and each move that took effect.
        self._pinnings: tuple[Event, ...] = ()
        for event in events:
            self.apply(event)

    def __len__(self) -> int:
        return len(self.register)

    def copy(self) -> "CaseState":
        twin = CaseState()
        twin.updates, twin.register = self.updates.copy(), self.register.copy()
        twin._pinnings = self._pinnings
        return twin

    def apply(self, event: Event) -> None:
        self.register.apply(event)
        if "pin" in event.resolved and self._moves(event):
            self._pinnings += (event,)
            self._carry(event)
        fields = fields_set_by(event)
        fields |= {
            field._replace(name=LAST_ORDER): None
            for field, value in fields.items()
            if field.node and value == "ordered"
        }
        for field, value in fields.items():
            # Who may see a case must never depend on a sender's clock.
            if field.name == "restricted_to" or event.precedence > self.precedence(field):
                self.updates[field] = Update(event.precedence, value)

    def _moves(self, event: Event) -> bool:
        """Version 0.1.0 also stored a pin for a move that it ignored, going by the times as sent.

        Later findings were checked against the model that stayed, so such a move stays ignored.
        """
        last = self._pinnings[-1] if self._pinnings else None
        if last is None or last.type == OPENED or "rename" in event.resolved:
            return True
        return (event.occurred_at or event.recorded_at) >= (last.occurred_at or last.recorded_at)

    def would_move(self, event: Event) -> bool:
        return not self._pinnings or event.precedence > self._pinnings[-1].precedence

    def _carry(self, move: Event) -> None:
        """Bring all that the case holds over to the names of its new model."""
        register, mappings = self.register, self._mappings(move)
        nodes: Renames = move.resolved.get("rename", self.renamed_by_mapping(move))
        sources = {bare(old): new for old, new in move.data.get("rename_sources", {}).items()}

        def renamed(field: Field) -> Field | None:
            node = field.node and nodes.get(field.node, field.node)
            source = field.source and sources.get(field.source, field.source)
            is_dropped = (field.node and not node) or (field.source and not source)
            return None if is_dropped else Field(field.name, node, source and bare(source))

        carried = [(renamed(field), update) for field, update in self.updates.items()]
        for reference, mapping in mappings.items():
            # A report that goes elsewhere than the rest of its node keeps its weight too.
            report = register.in_force[reference]
            field = self.rates_for(report) if "source" in report else None
            if field and field.node and (new := renamed(field)):
                carried.append(
                    (new._replace(node=mapping.get("node", new.node)), self.updates[field])
                )
        if "rename" not in move.resolved:
            # Version 0.1.0 did not record whether the old nodes stayed, so they keep theirs too.
            kept = (each for each in self.updates.items() if each[0].node in nodes)
            heirs = set(nodes.values())
            carried += [(f, u._replace(has_heir=True)) for f, u in kept if f.node not in heirs]
            nodes = {}
        self.updates = {
            field: update
            for field, update in sorted(carried, key=lambda each: each[1].precedence)
            if field
        }
        for field, update in self.updates.items() if nodes else ():
            if update.value and field == Field(field.name):
                value = _in_new_names(field.name, update.value, nodes)
                self.updates[field] = update._replace(value=value)
        for reference, entry in list(register.entries.items()):
            names = {
                "node": nodes.get(entry.data["node"]),
                "source": sources.get(bare(entry.data.get("source", ""))),
            }
            changes = {key: name for key, name in names.items() if name}
            if changes := changes | mappings.get(reference, {}):
                register.map(reference, changes)

    def _mappings(self, move: Event) -> dict[Reference, dict[str, Any]]:
        """A finding is left out if the same event retracts it, or if this fold skips findings."""
        mappings: dict[Reference, dict[str, Any]] = {}
        for entry in move.data.get("map", ()):
            if (reference := move.refers_to(entry)) in self.register.in_force:
                changes = {key: entry[key] for key in entry if key not in ("event", "sender")}
                mappings[reference] = changes
        return mappings

    def renamed_by_mapping(self, move: Event) -> dict[str, str]:
        """Each node whose findings a move maps, all to one other node."""
        mappings, retracted, targets = self._mappings(move), move.withdraws(), dict[str, set[str]]()
        for reference, finding in self.register.in_force.items() if mappings else ():
            if reference not in retracted:
                target = mappings.get(reference, {}).get("node", finding["node"])
                targets.setdefault(finding["node"], set()).add(str(target))
        return {old: min(new) for old, new in targets.items() if len(new) == 1 and old not in new}

    def precedence(self, field: Field) -> Precedence:
        return self.updates[field].precedence if field in self.updates else _NEVER

    def get(self, field: Field | str, default: Any = None) -> Any:
        update = self.updates.get(Field(field) if isinstance(field, str) else field)
        return default if update is None or update.value is None else update.value

    @property
    def pin(self) -> Pin:
        return Pin(**self._pinnings[-1].resolved["pin"])

    def pin_at(self, version: int) -> Pin:
        last = next(each for each in reversed(self._pinnings) if each.version <= version)
        return Pin(**last.resolved["pin"])

    @property
    def unmatched(self) -> list[str]:
        return [each.id for each in self.register.idle if not self.register.has_seen(each)]

    def describe_findings(self) -> list[dict[str, Any]]:
        return [self.register.entries[reference].describe() for reference in self.register.in_force]

    def rates_for(self, report: Data) -> Field | None:
        """The case's later word wins, whether it is on this indicator or on the whole source."""
        covering = (Field("rates", node, bare(report["source"])) for node in (report["node"], None))
        return max(filter(self.updates.__contains__, covering), key=self.precedence, default=None)

    def finding(self, outline: Outline, data: Data) -> Finding:
        """The finding that a result's or a report's data stands for."""
        node = data["node"]
        if source := data.get("source"):
            field = self.rates_for(data)
            return read_report(outline, source, node, data["state"], field and self.get(field))
        result, keep_open = data.get("state", data.get("likelihood")), data.get("keep_open", False)
        return read_finding(outline, node, result, data.get("run"), keep_open=keep_open)

    def findings(self, outline: Outline) -> list[Finding]:
        """Each different finding, once."""
        return [self.finding(outline, orjson.loads(saying)) for saying in self.register.said]

    def question(self, outline: Outline, changes: Mapping[str, Any] | None = None) -> Question:
        settings = {field: self.get(field) for field in SETTINGS} | dict(changes or {})
        question, register = pose(outline, settings), self.register
        listed_with_cost = {test["id"] for test in settings["tests"] or () if "cost" in test}
        own = [(field, update) for field, update in self.updates.items() if field.node]
        costs = {
            field.node: float(update.value)
            for field, update in own
            if field.name == "cost"
            and (
                field.node not in listed_with_cost
                or (
                    update.precedence > self.precedence(Field("tests"))
                    and "tests" not in (changes or ())
                )
            )
        }

        def priced(test: Test) -> Test:
            return test._replace(cost=costs[test.id]) if test.id in costs else test

        notes = [
            say(
                "withdrew-anothers" if reference in register.entries else "withdrew-no-finding",
                event=reference.id,
            )
            for reference in filter(register.has_seen, register.idle)
        ]
        statuses = {
            str(field.node): update.value for field, update in own if field.name == "status"
        }
        repeats = {}
        for test, runs in register.runs_kept_open().items():
            order = self.precedence(Field(LAST_ORDER, test))
            is_fulfilled = any(run.precedence > order for run in runs)
            if is_fulfilled and statuses.get(test) == "ordered":
                statuses[test] = "open"
            repeats[test] = len(runs) + (not is_fulfilled and statuses[test] in ("ordered", "done"))
        return replace(
            question,
            repeats=repeats,
            tests=list(map(priced, question.tests)),
            statuses=statuses,
            notes=[*question.notes, *notes],
        )


def _in_new_names(setting: str, value: Any, nodes: Renames) -> Any:
    def new(name: str) -> str:
        return nodes.get(name) or name

    def test(entry: Mapping[str, Any]) -> dict[str, Any]:
        needs = {"requires": list(map(new, entry["requires"]))} if "requires" in entry else {}
        return {**entry, "id": new(entry["id"]), **needs}

    match setting:
        case "hypothesis" | "watch":
            return new(value) if isinstance(value, str) else list(map(new, value))
        case "priors" | "propositions":
            return {new(name): each for name, each in value.items()}
        case "tests":
            return list(map(test, value))
        case "thresholds":
            return [{**each, "node": new(each["node"])} for each in value]
    return value
