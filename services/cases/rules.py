"""Whether a case can take an event. Runs in the transaction that gives the event its version."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from services.access.roles import Caller, Right
from services.cases.event import (
    RECORDED,
    REPORTED,
    SOURCE_UPDATED,
    TEST_UPDATED,
    UPDATED,
    Event,
    Reference,
)
from services.cases.folding import SETTING_EVENTS, state_at
from services.cases.records import find_event, pin_of
from services.cases.state import SETTINGS, CaseState
from services.errors import (
    ClashError,
    InputError,
    listed,
    quoted,
    suggestion,
    within,
)
from services.models import library
from services.models.codes import translate
from services.models.mappings import find_mapping
from services.reasoning.outline import Outline
from services.reasoning.question import pose
from services.reasoning.sources import check_rates
from services.storage.database import Row


def check_rights(connection: Connection, caller: Caller, case: Row, event: Event) -> dict[str, Any]:
    """Anyone can name any source, so what a reporter may withdraw goes by who really sent it."""
    withdrawn = event.withdraws()
    if Reference(event.sender, event.id) in withdrawn:
        raise InputError("An event cannot withdraw itself. Give it an id of its own.", "id")
    if caller.may(Right.MANAGE_CASES):
        return {}
    targets = (find_event(connection, case, reference) for reference in withdrawn)
    if (
        event.type in (UPDATED, SOURCE_UPDATED)
        or any(reference.sender != event.sender for reference in withdrawn)
        or any(target and target.principal != caller.principal for target in targets)
    ):
        caller.require(Right.MANAGE_CASES)
    # The target may be yet to come, so the fold has to apply the same rule.
    return {"own_only": True} if withdrawn else {}


def resolve_result(connection: Connection, case: Row, event: Event) -> dict[str, Any]:
    """Check anything but an update of the case. Return what its codes and names mean."""
    outline, resolved = library.outline_of(connection, case.agency, pin_of(case)), {}
    if "code" in event.data:
        resolved = translate(
            find_mapping(connection, case.agency, event.sender), case.model, outline, event.data
        )
        if event.type == TEST_UPDATED:
            resolved["test"] = resolved.pop("node")
    data = {**event.data, **resolved}

    if event.type == TEST_UPDATED:
        state = state_at(connection, case, case.version, SETTING_EVENTS)
        tests = [test.id for test in state.question(outline).tests]
        if data["test"] not in tests:
            problem = f"This case has no test {quoted(data['test'])}."
            raise InputError(f"{problem} {suggestion(data['test'], tests)}", "test")
    if event.type == REPORTED:
        resolved["node"] = data["indicator"]
        state_at(connection, case, case.version, (SOURCE_UPDATED,)).finding(
            outline, data | resolved
        )
        resolved["state"] = outline.nodes[data["indicator"]].state(data["state"])
    if event.type == SOURCE_UPDATED:
        _check_rates(outline, state_at(connection, case, case.version), event)
    if event.type == RECORDED:
        with within("node"):
            outline.node(data["node"])
        field = "state" if "state" in data else "likelihood"
        with within("result" if resolved else field):
            result = CaseState().finding(outline, data).result
        if result != data.get(field):
            resolved[field] = result
    return resolved


def _check_rates(outline: Outline, state: CaseState, event: Event) -> None:
    """New rates must make sense by themselves, and for what the source has already said."""
    check_rates(outline, event.data, event.data.get("indicator"))
    state.apply(event)
    state.findings(outline)


def resolve_update(connection: Connection, agency: str, state: CaseState, event: Event) -> Event:
    """Check the opening or an update of a case, and apply it to `state`.

    For a move to another model, `state` must hold the case's findings.
    """
    data, resolved = event.data, {}
    if event.principal not in (data.get("restricted_to") or [event.principal]):
        problem = f"The list must include you, {quoted(event.principal)}, or nobody might undo it."
        raise InputError(problem, "restricted_to")
    names_model = is_move(data)
    if names_model:
        name = data.get("model") or state.pin.name
        resolved["pin"] = library.pin(connection, agency, name, data.get("revision"))._asdict()
    moves = names_model and state.would_set("pin", event)
    _check_mappings(state, event, moves=moves)
    pin = library.Pin(**resolved["pin"]) if moves else state.pin
    outline = library.outline_of(connection, agency, pin)

    hypothesis = data.get("hypothesis", state.get("hypothesis"))
    try:
        if "prior" in data:
            kept = data.get("priors") or ({} if moves else state.get("priors", {}))
            resolved["priors"] = place_prior(outline, hypothesis, kept, data["prior"])
        if data.get("propositions"):  # Like a prior, they stay with the hypothesis of the moment.
            with within("hypothesis"):
                node = outline.choose_hypotheses(hypothesis)[0]
            resolved["propositions"] = {node: data["propositions"]}
        event = event._replace(resolved=resolved)
        # An update that a later one overrides is stored all the same, so it must make sense too.
        own = {field: value for field, value in {**data, **resolved}.items() if field in SETTINGS}
        pose(outline, {"hypothesis": hypothesis, **own})
        state.apply(event)
        state.question(outline)
    except InputError as error:
        if not moves or event.version == 1 or {error.path[0], f"{error.path[0]}s"} & data.keys():
            raise
        raise ClashError(
            f"The case's `{error.path[0]}` would not fit that model; set it in the same event. "
            + error.message,
            error.path[0],
        ) from None
    if moves:
        _check_findings_fit(outline, state)
    return event


def is_move(data: Mapping[str, Any]) -> bool:
    return "model" in data or "revision" in data


def place_prior(
    outline: Outline, hypothesis: Any, priors: Mapping[str, Any], prior: Any
) -> dict[str, Any]:
    """A prior is for the hypothesis of the moment, and stays with that node. Null clears all."""
    if prior is None:
        return {}
    with within("hypothesis"):
        return {**priors, outline.choose_hypotheses(hypothesis)[0]: prior}


def _check_mappings(state: CaseState, event: Event, *, moves: bool) -> None:
    for field in ("map", "retract"):
        in_force = state.in_force if event.data.get(field) else {}
        for index, entry in enumerate(event.data.get(field, ())):
            if not moves:
                raise ClashError("A move with a later `occurred_at` overrides this one.", field)
            reference = event.refers_to(entry)
            if reference not in in_force:
                raise InputError(
                    f"{quoted(reference.sender)} has no finding {quoted(reference.id)} in force.",
                    *(field, index),
                )


def _check_findings_fit(outline: Outline, state: CaseState) -> None:
    misfits = []
    for reference, data in state.in_force.items():
        try:
            state.finding(outline, data)
        except InputError as error:
            whose = {"event": reference.id, "sender": reference.sender}
            misfits.append({**whose, "node": data["node"], "detail": error.message})
    if misfits:
        raise ClashError(
            f"These findings would not fit that model: {listed(m['event'] for m in misfits)}. "
            "List each under `map` or `retract` in the same event.",
            findings=misfits,
        )
