"""Whether a case can take an event, and what the event means. Nothing here writes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import orjson
from cachetools import LRUCache, cached
from sqlalchemy import Connection

from services.access.roles import Caller, Right
from services.cases import moves
from services.cases.effects import idle_parts
from services.cases.event import RECORDED, REPORTED, SOURCE_UPDATED, TEST_UPDATED, UPDATED, Event
from services.cases.folding import SETTING_EVENTS, state_at
from services.cases.records import find_event, pin_of
from services.cases.state import SETTINGS, CaseState
from services.errors import ClashError, InputError, suggestion, within
from services.messages import coded, joined, say
from services.models import library
from services.models.codes import Codes, mapped_node, translate
from services.models.mappings import find_mapping
from services.reasoning.findings import read_finding
from services.reasoning.outline import Outline
from services.reasoning.question import pose
from services.reasoning.sources import check_rates
from services.storage.database import Row
from services.vocabulary import MOVE_INSTRUCTIONS, bare
from services.wording import quoted


def check_rights(connection: Connection, caller: Caller, case: Row, event: Event) -> dict[str, Any]:
    """Anyone can name any source, so what a reporter may withdraw goes by who really sent it."""
    withdrawn = event.withdraws()
    if event.reference in withdrawn:
        raise InputError("An event cannot withdraw itself. Give it an id of its own.", "id")
    if caller.may(Right.MANAGE_CASES):
        return {}
    if event.type in (UPDATED, SOURCE_UPDATED):
        caller.require(Right.MANAGE_CASES)
    for reference in withdrawn:
        target = find_event(connection, case, reference)
        if target.principal != caller.principal if target else reference.sender != event.sender:
            caller.require(Right.MANAGE_CASES)
    # The target may be yet to come, so the fold has to apply the same rule.
    return {"own_only": True} if withdrawn else {}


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

    def meaning(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """What a finding's or a test update's codes and names mean, where that is not as sent."""
        if "code" in data and self.codes and self.shown is not self.outline:
            if mapped_node(self.codes, self.model, data) in self.shown.nodes:
                return self._meaning(self.shown, data)
            try:
                return self._meaning(self.outline, data)
            except InputError:
                problem = f"As it is mapped, code {quoted(data['code'])} cannot have this result."
                raise InputError(problem, "code") from None
        return self._meaning(self.shown, data)

    def _meaning(self, outline: Outline, data: Mapping[str, Any]) -> dict[str, Any]:
        resolved = translate(self.codes, self.model, outline, data) if "code" in data else {}
        meant = {**data, **resolved}
        field = "state" if "state" in meant else "likelihood"
        with within("node"):
            outline.node(meant["node"])
        with within("result" if resolved else field):
            result = read_finding(outline, meant["node"], meant.get(field)).result
        return resolved | ({field: result} if result != meant.get(field) else {})


def shown_to(caller: Caller, outline: Outline, settings: Callable[[], CaseState]) -> Outline:
    """An examiner stays blind: the names of hypotheses could say who is suspected."""
    return outline if caller.may(Right.READ) else tests_only(outline, settings())


@cached(
    LRUCache(500_000, lambda outline: len(outline.nodes) + 100),
    key=lambda outline, state: (outline, orjson.dumps([*map(state.get, ("hypothesis", "tests"))])),
)
def tests_only(outline: Outline, state: CaseState) -> Outline:
    hypotheses = outline.choose_hypotheses(state.get("hypothesis"))
    tests = outline.choose_tests(state.get("tests"), hypotheses)
    return replace(outline, nodes={test.id: outline.nodes[test.id] for test in tests})


def resolve_result(connection: Connection, caller: Caller, case: Row, event: Event) -> Event:
    """Check anything but an update of the case, and add what it means."""
    data, outline = event.data, library.outline_of(connection, case.agency, pin_of(case))
    shown = shown_to(
        caller, outline, lambda: state_at(connection, case, case.version, SETTING_EVENTS)
    )
    codes = find_mapping(connection, case.agency, event.sender) if "code" in data else None
    vocabulary, resolved = Vocabulary(case.model, outline, shown, codes), dict(event.resolved)
    if event.type == RECORDED:
        resolved |= vocabulary.meaning(data)
        if not event.withdraws():  # The usual event, which needs no fold.
            return event._replace(resolved=resolved)

    state = state_at(connection, case, case.version)
    if event.type == TEST_UPDATED:
        if "code" in data:
            resolved |= vocabulary.meaning(data)
            resolved["test"] = resolved.pop("node")
        tests = tests_only(outline, state).nodes
        if {**data, **resolved}["test"] not in tests:
            name = data.get("code") or data["test"]
            raise InputError(joined(say("no-test", test=name), suggestion(name, tests)), "test")
    if event.type == REPORTED:
        if shown is not outline:
            own = {k: v for k, v in outline.sources.items() if bare(k) == bare(data["source"])}
            shown = replace(shown, sources=own)
        resolved["node"] = data["indicator"]
        state.finding(shown, {**data, **resolved})
        resolved["state"] = outline.nodes[data["indicator"]].state(data["state"])
    if event.type == SOURCE_UPDATED:
        _check_rates(outline, state.copy(), event)
    event = event._replace(resolved=resolved)
    return _with_effects(outline, state, event, is_blind=not caller.may(Right.READ))


def _with_effects(outline: Outline, before: CaseState, event: Event, *, is_blind: bool) -> Event:
    """They are kept with the event, so that sending it again gets the same answer."""
    idle = [
        {**part._asdict(), "messages": coded(part.reason)}
        for part in idle_parts(outline, before, event, is_blind=is_blind)
    ]
    return event._replace(resolved={**event.resolved, "no_effect": idle}) if idle else event


def _check_rates(outline: Outline, state: CaseState, event: Event) -> None:
    """New rates must make sense by themselves, and for what the source has already said."""
    check_rates(outline, event.data, event.data.get("indicator"))
    state.apply(event)
    state.findings(outline)


def needs_findings(update: Mapping[str, Any]) -> bool:
    return moves.is_move(update) or "tests" in update


def resolve_update(connection: Connection, agency: str, state: CaseState, event: Event) -> Event:
    """Check the opening or an update of a case, and apply it to `state`.

    If the update `needs_findings`, then `state` must hold them.
    """
    data, resolved, before = event.data, dict[str, Any](), None
    if event.principal not in (data.get("restricted_to") or [event.principal]):
        raise InputError(say("not-on-the-list", principal=event.principal), "restricted_to")
    if event.version > 1:
        before = moves.Side(library.outline_of(connection, agency, state.pin), state.copy())
    if moves.is_move(data):
        pin = library.pin(
            connection, agency, data.get("model") or state.pin.name, data.get("revision")
        )
        if state.would_move(event):
            resolved["pin"] = pin._asdict()
        for field in () if resolved else filter(data.get, MOVE_INSTRUCTIONS):
            raise ClashError(say("move-overridden"), field)
    outline = library.outline_of(connection, agency, pin if resolved else state.pin)
    is_moving = before is not None and "pin" in resolved
    if before and is_moving:
        resolved["rename"] = moves.read_renames(before, outline, event)

    try:
        event = _resolve_settings(outline, state, event._replace(resolved=resolved), before)
    except InputError as error:
        if not is_moving or {error.path[0], f"{error.path[0]}s"} & data.keys():
            raise
        problem = joined(say("setting-misfits", field=error.path[0]), error.message)
        raise ClashError(problem, error.path[0]) from None
    if before is None:
        return event
    if is_moving:
        moves.check_carried(before, moves.Side(outline, state), event)
    if needs_findings(data):
        moves.check_spending(before, moves.Side(outline, state), event)
    return _with_effects(outline, before.state, event, is_blind=False)


def _resolve_settings(
    outline: Outline, state: CaseState, event: Event, before: moves.Side | None
) -> Event:
    data, resolved, carried = event.data, dict(event.resolved), state.copy()
    carried.apply(event._replace(data={k: data[k] for k in MOVE_INSTRUCTIONS if k in data}))
    hypothesis = data.get("hypothesis", carried.get("hypothesis"))
    if "prior" in data:
        kept = data.get("priors") or carried.get("priors", {})
        if before and "pin" in resolved and not data.get("priors"):
            # It takes the place of the old hypothesis's prior, which may no longer fit.
            [old, *_] = before.outline.choose_hypotheses(before.state.get("hypothesis"))
            kept = {name: prior for name, prior in kept.items() if name != old}
        resolved["priors"] = place_prior(outline, hypothesis, kept, data["prior"])
    if data.get("propositions"):  # Like a prior, they stay with the hypothesis of the moment.
        with within("hypothesis"):
            resolved["propositions"] = {
                outline.choose_hypotheses(hypothesis)[0]: data["propositions"]
            }
    event = event._replace(resolved=resolved)
    # An update that a later one overrides is stored all the same, so it must make sense too.
    own = {field: value for field, value in {**data, **resolved}.items() if field in SETTINGS}
    pose(outline, {"hypothesis": hypothesis, **own})
    state.apply(event)
    state.question(outline)
    return event


def place_prior(
    outline: Outline, hypothesis: Any, priors: Mapping[str, Any], prior: Any
) -> dict[str, Any]:
    """A prior is for the hypothesis of the moment, and stays with that node. Null clears all."""
    if prior is None:
        return {}
    with within("hypothesis"):
        return {**priors, outline.choose_hypotheses(hypothesis)[0]: prior}
