"""A case: the fold of its events. It depends on nothing but those."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from threading import Lock
from typing import Any, NamedTuple, cast

from cachetools import LRUCache, cached

from weighbridge.domain.documents import Pin, TestEntry
from weighbridge.domain.events import (
    OPENED,
    CaseFields,
    CaseUpdated,
    Event,
    EventKey,
    MovedFinding,
    Precedence,
    RecordedFinding,
    SourceUpdated,
    TestUpdated,
)
from weighbridge.domain.findings import Finding, read_finding, read_report
from weighbridge.domain.outline import Outline
from weighbridge.domain.register import Register, Saying
from weighbridge.domain.settings import Question, Settings, pose, settings_in
from weighbridge.domain.shapes import to_json
from weighbridge.messages import say
from weighbridge.vocabulary import bare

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
    match body := event.body:
        case SourceUpdated():
            return {Field("rates", body.indicator, bare(body.source)): body.rates}
        case TestUpdated():
            given = {Field("status", body.test): body.status, Field("cost", body.test): body.cost}
            return {field: value for field, value in given.items() if value is not None}
        case CaseUpdated():
            return {Field(name): value for name, value in body.fields.items() if name != "prior"}
    return {}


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
        if event.resolved.pin and self._moves(event):
            self._pinnings += (event,)
            self._carry(event)
        for field, value in fields_set_by(event).items():
            self._update(field, Update(event.precedence, value))
            if field.node and value == "ordered":
                self._update(field._replace(name=LAST_ORDER), Update(event.precedence, None))

    def after(self, event: Event) -> "CaseState":
        later = self.copy()
        later.apply(event)
        return later

    def _update(self, field: Field, update: Update) -> None:
        # Who may see a case must never depend on a sender's clock.
        if field.name == "restricted_to" or update.precedence > self.precedence(field):
            self.updates[field] = update

    def _moves(self, event: Event) -> bool:
        """Version 0.1.0 also stored a pin for a move that it ignored, going by the times as sent.

        Later findings were checked against the model that stayed, so such a move stays ignored.
        """
        last = self._pinnings[-1] if self._pinnings else None
        if last is None or last.type == OPENED or event.resolved.rename is not None:
            return True
        return (event.occurred_at or event.recorded_at) >= (last.occurred_at or last.recorded_at)

    def would_move(self, event: Event) -> bool:
        return not self._pinnings or event.precedence > self._pinnings[-1].precedence

    def _carry(self, move: Event) -> None:
        """Bring all that the case holds over to the names of its new model."""
        register, mappings = self.register, self._mappings(move)
        recorded = move.resolved.rename
        nodes: Renames = self.renamed_by_mapping(move) if recorded is None else recorded
        sources = {bare(old): new for old, new in move.move.rename_sources.items()}

        def renamed(field: Field) -> Field | None:
            node = field.node and nodes.get(field.node, field.node)
            source = field.source and sources.get(field.source, field.source)
            is_dropped = (field.node and not node) or (field.source and not source)
            return None if is_dropped else Field(field.name, node, source and bare(source))

        carried = [(renamed(field), update) for field, update in self.updates.items()]
        for reference, mapping in mappings.items():
            # A report that goes elsewhere than the rest of its node keeps its weight too.
            report = register.in_force[reference]
            field = self.rates_for(report.source, report.node) if report.source else None
            if field and field.node and (new := renamed(field)):
                carried.append((new._replace(node=mapping.node or new.node), self.updates[field]))
        if recorded is None:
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
        for reference, (_, finding) in list(register.entries.items()):
            node, source = nodes.get(finding.node), sources.get(bare(finding.source or ""))
            if node or source or reference in mappings:
                named = finding.replace(node=node or finding.node, source=source or finding.source)
                register.restate(reference, named.mapped(mappings.get(reference)))

    def _mappings(self, move: Event) -> dict[EventKey, MovedFinding]:
        """A finding is left out if the same event retracts it, or if this fold skips findings."""
        mappings = {move.refers_to(entry): entry for entry in move.move.map}
        return {key: entry for key, entry in mappings.items() if key in self.register.in_force}

    def renamed_by_mapping(self, move: Event) -> dict[str, str]:
        """Each node whose findings a move maps, all to one other node."""
        mappings, retracted, targets = self._mappings(move), move.withdraws(), dict[str, set[str]]()
        for reference, finding in self.register.in_force.items() if mappings else ():
            if reference not in retracted:
                target = mappings[reference].node if reference in mappings else None
                targets.setdefault(finding.node, set()).add(target or finding.node)
        return {old: min(new) for old, new in targets.items() if len(new) == 1 and old not in new}

    @property
    def fields(self) -> CaseFields:
        """Its description and its settings, without those that were cleared."""
        own = {f.name: each.value for f, each in self.updates.items() if not (f.node or f.source)}
        return cast(CaseFields, {name: value for name, value in own.items() if value is not None})

    def precedence(self, field: Field) -> Precedence:
        return self.updates[field].precedence if field in self.updates else _NEVER

    @property
    def pin(self) -> Pin:
        return self.pin_at(self._pinnings[-1].version)

    def pin_at(self, version: int) -> Pin:
        pins = (each.resolved.pin for each in reversed(self._pinnings) if each.version <= version)
        return next(filter(None, pins))

    @property
    def unmatched(self) -> list[str]:
        return [each.id for each in self.register.idle if not self.register.has_seen(each)]

    def rates_for(self, source: str, node: str) -> Field | None:
        """The case's later word wins, whether it is on this indicator or on the whole source."""
        covering = (Field("rates", each, bare(source)) for each in (node, None))
        return max(filter(self.updates.__contains__, covering), key=self.precedence, default=None)

    def finding(self, outline: Outline, said: Saying | RecordedFinding) -> Finding:
        """The finding that a result or a report stands for."""
        if said.source:
            field = self.rates_for(said.source, said.node)
            rates = self.updates[field].value if field else None
            return read_report(outline, said.source, said.node, str(said.state), rates)
        result = said.state if said.likelihood is None else dict(said.likelihood)
        return read_finding(outline, said.node, result, said.run, keep_open=bool(said.keep_open))

    def findings(self, outline: Outline) -> list[Finding]:
        """Each different finding, once."""
        return [self.finding(outline, saying) for saying in self.register.said]

    def question(self, outline: Outline, changes: Settings | None = None) -> Question:
        settings = settings_in({**self.fields, **(changes or {})})
        question, register = posed(outline, settings), self.register
        listed_with_cost = {test["id"] for test in settings.get("tests") or () if "cost" in test}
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
            is_owed = not is_fulfilled and statuses[test] in ("ordered", "done")
            if len(runs) + is_owed > 1:
                repeats[test] = len(runs) + is_owed
        if not (costs or notes or statuses or repeats):
            return question
        return replace(
            question,
            repeats=repeats,
            tests=[t.replace(cost=costs[t.id]) if t.id in costs else t for t in question.tests],
            statuses=statuses,
            notes=[*question.notes, *notes],
        )


# Most cases on a model ask the same, and what is compiled for a question is then shared too.
@cached(LRUCache(16), key=lambda outline, settings: (outline, to_json(settings)), lock=Lock())
def posed(outline: Outline, settings: Settings) -> Question:
    return pose(outline, settings)


def _in_new_names(setting: str, value: Any, nodes: Renames) -> Any:
    def new(name: str) -> str:
        return nodes.get(name) or name

    def test(entry: TestEntry) -> TestEntry:
        renamed: TestEntry = {**entry, "id": new(entry["id"])}
        if "requires" in entry:
            renamed["requires"] = list(map(new, entry["requires"]))
        return renamed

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
