"""Moving a case to another model. A move carries all that the case holds, or is refused."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import isclose
from typing import Any, NamedTuple

from weighbridge.domain.case import CaseState, Renames
from weighbridge.domain.events import Event, MovedFinding, RecordedFinding, Reference
from weighbridge.domain.findings import check_rates
from weighbridge.domain.limits import Availability
from weighbridge.domain.outline import Outline
from weighbridge.domain.shapes import Document
from weighbridge.errors import ClashError, InputError, suggestion, within
from weighbridge.messages import say
from weighbridge.vocabulary import bare
from weighbridge.wording import quoted


class Side(NamedTuple):
    """A case just before an update, or just after it."""

    outline: Outline
    state: CaseState


def read_renames(before: Side, outline: Outline, move: Event) -> Renames:
    """Check a move's instructions. Return the nodes that it renames, outright or by its `map`."""
    state, asked = before.state, move.move
    named: dict[str, Sequence[str | Reference]] = {"map": asked.map, "retract": asked.retract}
    for field, entries in named.items():
        for index, entry in enumerate(entries):
            reference = move.refers_to(entry)
            with within(field, index):
                if reference not in state.register.in_force:
                    whose = quoted(reference.sender)
                    raise InputError(f"{whose} has no finding {quoted(reference.id)} in force.")
                is_report = state.register.in_force[reference].source
                if is_report and isinstance(entry, MovedFinding) and entry.likelihood is not None:
                    raise InputError(
                        "A report's weight follows its source's rates, so map it to a `state`. "
                        "For a fixed likelihood, retract it and record a finding.",
                        "likelihood",
                    )

    known = {*before.outline.nodes, *(field.node for field in state.updates if field.node)}
    for old, new in asked.rename.items():
        with within("rename", old):
            if old not in known:
                raise InputError(f"The case has no node {quoted(old)}. {suggestion(old, known)}")
            if new is not None:
                outline.node(new)
    sources = {*map(bare, before.outline.sources), *(f.source for f in state.updates if f.source)}
    for old in (name for name in asked.rename_sources if bare(name) not in sources):
        problem = f"The case has no source {quoted(old)}. {suggestion(old, sources)}"
        raise InputError(problem, "rename_sources", old)

    # Findings may go to another node while theirs stays. Then its order and its settings stay too.
    mapped = state.renamed_by_mapping(move)
    implied = {old: new for old, new in mapped.items() if old not in outline.nodes}
    return {**implied, **asked.rename}


def check_carried(before: Side, after: Side, move: Event) -> None:
    _check_findings(before, after, move.resolved.rename or {})
    held = {field.node for field in before.state.updates} - before.outline.nodes.keys()
    lost = [name for name in _orphans(after) if name not in held]
    if lost:
        raise ClashError(say("nodes-lost", nodes=lost), "rename", nodes=lost)
    stocks: Document = dict(after.state.fields)
    for field in ("samples", "setups"):
        gone = _replaced(getattr(before.outline, field), getattr(after.outline, field))
        if field not in move.data and (lost := sorted(gone.intersection(stocks.get(field) or ()))):
            raise ClashError(say("stock-lost", names=lost, field=field), field)
    old, new = ({bare(name): name for name in side.outline.sources} for side in (before, after))
    gone = _replaced(old, new) - set(map(bare, move.move.rename_sources))
    rated = {field.source for field in after.state.updates}
    if lost := [old[name] for name in sorted(gone) if name in rated]:
        raise ClashError(say("sources-lost", sources=lost), "rename_sources", sources=lost)


def _replaced(old: Mapping[str, Any], new: Mapping[str, Any]) -> set[str]:
    """Names that are gone, if others have come that could be the same things."""
    return old.keys() - new.keys() if new.keys() - old.keys() else set()


def _orphans(side: Side) -> list[str]:
    """The nodes that the case holds something about which its model has no place for."""
    lost = []
    for field, update in side.state.updates.items():
        if field.node is None or update.value in (None, "open"):
            continue
        if field.node not in side.outline.nodes:
            lost.append(field.node)
        elif field.source:
            try:
                check_rates(side.outline, update.value, field.node)
            except InputError:
                lost.append(field.node)
    return list(dict.fromkeys(lost))


def left_behind(outline: Outline, state: CaseState) -> list[str]:
    """Orders and rates that a move under 0.1.0 left on nodes that are gone."""
    return sorted(
        {
            field.node
            for field, update in state.updates.items()
            if field.node
            and field.node not in outline.nodes
            and not update.has_heir
            and (field.source or update.value in ("ordered", "done"))
        }
    )


def _check_findings(before: Side, after: Side, renames: Renames) -> None:
    misfits = []
    for reference, finding in after.state.register.in_force.items():
        try:
            after.state.finding(after.outline, finding)
            was = before.state.register.in_force[reference]
            if was.source and renames.get(was.node, "") is not None:
                _check_weight(before, was, after, finding)
        except InputError as error:
            whose = {"event": reference.id, "sender": reference.sender}
            misfits.append({**whose, "node": finding.node, "detail": error.message})
    if misfits:
        events, nodes = [m["event"] for m in misfits], dict.fromkeys(m["node"] for m in misfits)
        raise ClashError(say("findings-misfit", events=events, nodes=nodes), findings=misfits)


def _check_weight(before: Side, was: RecordedFinding, after: Side, now: RecordedFinding) -> None:
    """Rates that the case gave for one indicator are tied to the meaning of its states."""
    field = before.state.rates_for(str(was.source), was.node)
    if field and field.node:
        old, new = (
            sorted(side.state.finding(side.outline, data).weights)
            for side, data in ((before, was), (after, now))
        )
        if len(old) != len(new) or not all(map(isclose, old, new)):
            raise InputError(
                "The case's own rates for its source would give it another weight. Retract it, "
                "and send the rates and the report again after the move."
            )


def check_spending(before: Side, after: Side, event: Event) -> None:
    """A test that has begun must stay among the case's tests, or what it took would be refunded."""
    renames, question = event.resolved.rename or {}, after.state.question(after.outline)
    kept = after.state.register.in_force
    findings = [
        before.state.finding(before.outline, data)
        for reference, data in before.state.register.in_force.items()
        if reference in kept
    ]
    try:
        earlier = before.state.question(before.outline)
    except InputError:  # This update repairs the case's settings, and must not be refused for them.
        return
    begun = Availability(before.outline, earlier, findings).begun
    targets = {
        test.id: renames.get(test.id, test.id)
        for test in earlier.tests
        if test.id in begun and (test.samples or question.budget is not None)
    }
    split = {
        each.node for each in findings if each.node not in after.outline.nodes
    } - renames.keys()
    places = Counter(test.id for test in question.tests) + Counter([*question.hypotheses])
    claims = Counter(targets.values())
    lost = [
        old
        for old, new in targets.items()
        if new and old not in split and claims[new] > places[new]
    ]
    if lost:
        raise ClashError(say("refunded", tests=lost), "tests", nodes=lost)
