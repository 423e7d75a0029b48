"""Whether a case can take an event, and what the event means. Nothing here writes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from threading import Lock
from typing import NamedTuple, Protocol, Self, cast

from cachetools import LRUCache, cached

from weighbridge.domain.case import CaseState, posed
from weighbridge.domain.codes import Codes, translate
from weighbridge.domain.documents import Pin
from weighbridge.domain.effects import idle_parts
from weighbridge.domain.events import (
    RETRACTED,
    SOURCE_UPDATED,
    UPDATED,
    CaseFields,
    CaseUpdated,
    Description,
    Event,
    EventKey,
    FindingRecorded,
    RecordedFinding,
    Resolution,
    SourceReported,
    SourceUpdated,
    TestUpdated,
)
from weighbridge.domain.findings import check_rates, read_finding
from weighbridge.domain.limits import Availability
from weighbridge.domain.moves import Side, check_carried, check_spending, read_renames
from weighbridge.domain.outline import Outline
from weighbridge.domain.register import Register
from weighbridge.domain.roles import Caller, Right
from weighbridge.domain.settings import place_prior, settings_in
from weighbridge.domain.shapes import to_json
from weighbridge.errors import ClashError, InputError, suggestion, within
from weighbridge.messages import joined, say
from weighbridge.vocabulary import MOVE_INSTRUCTIONS, bare
from weighbridge.wording import quoted

_MOST_VERSIONS_NAMED = 20
# Such as ("node", "E1") or ("setting", "budget").
_Topic = tuple[str, str]
# Settings that are read together, so that to change one is to change what the others mean.
_READ_WITH = {"prior": "priors", "propositions": "hypothesis"}


class Catalogue(Protocol):
    """The models that a case may be on."""

    def outline(self, pin: Pin) -> Outline: ...

    def find_model(self, name: str, revision: int | None) -> Pin: ...


class History(Catalogue, Protocol):
    """What the rules may look up about a case, wherever it is kept."""

    @property
    def version(self) -> int: ...

    @property
    def pin(self) -> Pin: ...

    def state(self, version: int | None = None) -> CaseState:
        """The caller must not change it."""

    def settings(self) -> CaseState:
        """The same, but it need not hold the findings."""

    def event(self, key: EventKey) -> Event | None: ...

    def events_after(self, version: int) -> Sequence[Event]: ...

    def codes(self, sender: str) -> Codes | None: ...


class Admission(NamedTuple):
    """An event with what it means; or, if it was sent before, the earlier one.

    For an update, `state` has the case's settings after it.
    """

    event: Event
    state: CaseState | None = None


def admit(
    case: History, caller: Caller, event: Event, seen: int | None = None, *, is_cloud: bool = False
) -> Admission:
    """`seen` is the version that the sender last looked at."""
    event = _check_rights(case, caller, event)
    if earlier := case.event(event.key):
        _check_repeat(caller, earlier, event, compare_time=not is_cloud)
        return Admission(earlier)
    check_time(event, "time" if is_cloud else "occurred_at")
    _refuse_if_changed(case, caller, event, seen)
    with within("data"):
        if event.type == UPDATED:
            return _admit_update(case, event)
        event = _resolve_result(case, caller, event)
    if "code" in event.data:  # Only now is it known which node that means.
        _refuse_if_changed(case, caller, event, seen)
    return Admission(event)


def _check_rights(case: History, caller: Caller, event: Event) -> Event:
    """Anyone can name any source, so what a reporter may withdraw goes by who really sent it."""
    withdrawn = event.withdraws()
    if event.key in withdrawn:
        raise InputError("An event cannot withdraw itself. Give it an id of its own.", "id")
    if caller.may(Right.MANAGE_CASES):
        return event
    if event.type in (UPDATED, SOURCE_UPDATED):
        caller.require(Right.MANAGE_CASES)
    for key in withdrawn:
        target = case.event(key)
        if target.principal != caller.principal if target else key.sender != event.sender:
            caller.require(Right.MANAGE_CASES)
    # The target may be yet to come, so the fold has to apply the same rule.
    return event.resolving(own_only=True) if withdrawn else event


def _check_repeat(caller: Caller, earlier: Event, event: Event, *, compare_time: bool) -> None:
    """CloudEvents libraries stamp the time anew on each retry, so theirs is not compared."""
    if earlier.principal != caller.principal and not caller.may(Right.READ):
        # To say whether it is the same would let a reporter test a guess at another's result.
        raise ClashError(
            f"Another principal has sent an event {quoted(event.id)} as this source.", "id"
        )
    for name in ("type", "data", "performed_by", *["occurred_at"] * compare_time):
        if getattr(earlier, name) != getattr(event, name):
            problem = say("event-id-used", event=event.id, version=earlier.version, field=name)
            raise ClashError(problem, "id", versions=[earlier.version])


def check_time(event: Event, field: str) -> None:
    if event.occurred_at and event.date is None:
        sent, now = (each[:16].replace("T", " ") for each in (event.occurred_at, event.recorded_at))
        raise InputError(say("in-the-future", sent=sent, now=now), field)


@dataclass(frozen=True)
class Vocabulary:
    """The names in which one sender may give results. `shown` has the nodes that it may know of."""

    model: str
    outline: Outline
    shown: Outline
    codes: Codes | None

    @classmethod
    def of(cls, case: History, caller: Caller, codes: Codes | None) -> Self:
        """An examiner stays blind: the names of hypotheses could say who is suspected."""
        outline = case.outline(case.pin)
        shown = outline if caller.may(Right.READ) else tests_only(outline, case.settings().fields)
        return cls(case.pin.name, outline, shown, codes)

    def meaning(self, sent: FindingRecorded) -> Resolution:
        """What a result's codes and names mean, where that is not as sent."""
        may_be_hidden = sent.code and self.shown is not self.outline
        if (
            may_be_hidden
            and self.codes
            and self.codes.entry(self.model, sent).node not in self.shown.nodes
        ):
            try:
                return self._meaning(self.outline, sent)
            except InputError:
                problem = f"As it is mapped, code {quoted(sent.code)} cannot have this result."
                raise InputError(problem, "code") from None
        return self._meaning(self.shown, sent)

    def _meaning(self, outline: Outline, sent: FindingRecorded) -> Resolution:
        meaning = translate(self.codes, self.model, outline, sent) if sent.code else Resolution()
        meant = meaning if sent.code else sent
        name, given = ("state", meant.state) if meant.state else ("likelihood", meant.likelihood)
        with within("node"):
            node = outline.node(str(meant.node))
        with within("result" if sent.code else name):
            result = read_finding(outline, node.id, given).result
        return meaning if result == given else meaning.replace(**{name: result})


@cached(
    LRUCache(500_000, lambda outline: len(outline.nodes) + 100),
    key=lambda outline, fields: (outline, to_json([fields.get("hypothesis"), fields.get("tests")])),
    lock=Lock(),
)
def tests_only(outline: Outline, fields: CaseFields) -> Outline:
    hypotheses = outline.choose_hypotheses(fields.get("hypothesis"))
    tests = outline.choose_tests(fields.get("tests"), hypotheses)
    return replace(outline, nodes={test.id: outline.nodes[test.id] for test in tests})


def _resolve_result(case: History, caller: Caller, event: Event) -> Event:
    """Check anything but an update of the case, and add what it means."""
    codes = case.codes(event.sender) if "code" in event.data else None
    vocabulary = Vocabulary.of(case, caller, codes)
    outline, shown, body = vocabulary.outline, vocabulary.shown, event.body
    if isinstance(body, FindingRecorded):
        meaning = vocabulary.meaning(body).replace(own_only=event.resolved.own_only)
        event = event if meaning == event.resolved else event.replace(resolved=meaning)
        if not body.supersedes:  # The usual event, which needs no fold.
            return event
    state = case.state()
    match body:
        case TestUpdated():
            if body.code:
                meaning = vocabulary.meaning(FindingRecorded(code=body.code, exhibit=body.exhibit))
                event = event.resolving(test=meaning.node, mapping=meaning.mapping)
            tests = tests_only(outline, state.fields).nodes
            if (event.resolved.test or body.test) not in tests:
                name = str(body.code or body.test)
                raise InputError(joined(say("no-test", test=name), suggestion(name, tests)), "test")
        case SourceReported():
            if shown is not outline:
                own = {k: v for k, v in outline.sources.items() if bare(k) == bare(body.source)}
                shown = replace(shown, sources=own)
            event = event.resolving(node=body.indicator)
            state.finding(shown, RecordedFinding.of(event))
            event = event.resolving(state=outline.nodes[body.indicator].state(body.state))
        case SourceUpdated():
            # New rates must make sense by themselves, and for what the source has already said.
            check_rates(outline, body.rates, body.indicator)
            state.after(event).findings(outline)
    return _with_effects(outline, state, event, is_blind=not caller.may(Right.READ))


def _with_effects(outline: Outline, before: CaseState, event: Event, *, is_blind: bool) -> Event:
    """They are kept with the event, so that sending it again gets the same answer."""
    idle = list(idle_parts(outline, before, event, is_blind=is_blind))
    return event.resolving(no_effect=idle) if idle else event


def admit_opening(models: Catalogue, event: Event) -> tuple[Event, CaseState]:
    _check_readers(event)
    pin = models.find_model(str(event.move.model), event.move.revision)
    event, after = _apply_settings(models.outline(pin), CaseState(), event.resolving(pin=pin), None)
    return event, after.state


def _check_readers(event: Event) -> None:
    if event.principal not in (event.data.get("restricted_to") or [event.principal]):
        raise InputError(say("not-on-the-list", principal=event.principal), "restricted_to")


def _admit_update(case: History, event: Event) -> Admission:
    _check_readers(event)
    move, needs_findings = event.move, event.move.is_asked or "tests" in event.data
    state = case.state() if needs_findings else case.settings()
    before = Side(case.outline(state.pin), state)
    if move.is_asked:
        pin = case.find_model(move.model or state.pin.name, move.revision)
        if state.would_move(event):
            event = event.resolving(pin=pin)
        elif given := next(filter(event.data.get, MOVE_INSTRUCTIONS), None):
            raise ClashError(say("move-overridden"), given)
    if event.resolved.pin:
        event, after = _move(before, case.outline(event.resolved.pin), event)
    else:
        event, after = _apply_settings(before.outline, state, event, None)
    if needs_findings:
        check_spending(before, after, event)
    return Admission(_with_effects(after.outline, state, event, is_blind=False), after.state)


def _move(before: Side, outline: Outline, event: Event) -> tuple[Event, Side]:
    event = event.resolving(rename=read_renames(before, outline, event))
    try:
        event, after = _apply_settings(outline, before.state, event, before)
    except InputError as error:
        if {error.path[0], f"{error.path[0]}s"} & event.data.keys():
            raise
        problem = joined(say("setting-misfits", field=error.path[0]), error.message)
        raise ClashError(problem, error.path[0]) from None
    check_carried(before, after, event)
    return event, after


def _apply_settings(
    outline: Outline, state: CaseState, event: Event, leaving: Side | None
) -> tuple[Event, Side]:
    """`leaving` is the case before it, if the event is a move."""
    stated = cast(CaseFields, event.data)
    instructions = {name: event.data[name] for name in MOVE_INSTRUCTIONS if name in event.data}
    carried = state.after(event.replace(data=instructions)).fields
    hypothesis = stated.get("hypothesis", carried.get("hypothesis"))
    if "prior" in stated:
        kept = stated.get("priors") or carried.get("priors") or {}
        if leaving and not stated.get("priors"):
            # It takes the place of the old hypothesis's prior, which may no longer fit.
            [old, *_] = leaving.outline.choose_hypotheses(leaving.state.fields.get("hypothesis"))
            kept = {name: prior for name, prior in kept.items() if name != old}
        event = event.resolving(priors=place_prior(outline, hypothesis, kept, stated["prior"]))
    if pair := stated.get("propositions"):  # Like a prior, they stay with the hypothesis of now.
        with within("hypothesis"):
            event = event.resolving(propositions={outline.choose_hypotheses(hypothesis)[0]: pair})
    # An update that a later one overrides is stored all the same, so it must make sense too.
    posed(outline, settings_in({"hypothesis": hypothesis, **event.meant}))
    after = state.after(event)
    after.question(outline)
    return event, Side(outline, after)


def _refuse_if_changed(case: History, caller: Caller, event: Event, seen: int | None) -> None:
    """If what the event acts on has changed since its sender looked at the case."""
    if seen is None or seen == case.version:
        return
    if seen > case.version:
        raise InputError(f"The case is only at version {case.version}.", "seen_version")
    register, is_blind = case.state().register, not caller.may(Right.READ)
    own, versions = set(_topics(register, event)), []
    # Any test that was ordered or done meanwhile may be what took the sample or the budget.
    is_crowded_out = not is_blind and _no_longer_fits(case, event, seen)
    for later in case.events_after(seen):
        theirs = set(_topics(register, later))
        if is_blind and not _concerns_a_reporter(register, later, event):
            theirs = set()
        if is_crowded_out or own & theirs or _reaches(later, own) or _reaches(event, theirs):
            versions.append(later.version)
    if versions:
        problem = say("changed-since", seen=seen)
        raise ClashError(problem, "seen_version", versions=versions[-_MOST_VERSIONS_NAMED:])


def _topics(register: Register, event: Event) -> Iterator[_Topic]:
    match event.body:
        case CaseUpdated():
            yield from (("setting", _READ_WITH.get(name, name)) for name in event.data)
        case SourceUpdated(source=source):
            yield "source", bare(source)
        case (
            FindingRecorded(node=str(node))
            | TestUpdated(test=str(node))
            | SourceReported(indicator=node)
        ):
            yield "node", node
    for key in event.withdraws():
        if key in register.entries:
            yield "node", register.entries[key].finding.node


def _reaches(event: Event, topics: set[_Topic]) -> bool:
    """A move may change what any name of the model stands for."""
    unnamed = (*Description.__annotations__, "budget", "deadline", "priority")
    is_named = any(kind != "setting" or name not in unnamed for kind, name in topics)
    return event.move.is_asked and is_named


def _no_longer_fits(case: History, event: Event, seen: int) -> bool:
    def fits(test: str, state: CaseState) -> bool:
        outline = case.outline(state.pin)
        available = Availability(outline, state.question(outline), state.findings(outline))
        return available.statuses.get(test) == "open" and available.fits(test)

    match event.body:
        case TestUpdated(test=str(test), status="ordered"):
            return not fits(test, case.state()) and fits(test, case.state(seen))
    return False


def _concerns_a_reporter(register: Register, later: Event, own: Event) -> bool:
    """A refusal must not tell an examiner that someone else has a result."""
    line = [each for target in own.withdraws() for each in register.lineage(target)]
    retracts_it = later.type == RETRACTED and later.withdraws()[0] in line
    return later.principal == own.principal or retracts_it
