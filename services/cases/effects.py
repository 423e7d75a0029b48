"""Why an event that was stored changes nothing, so that its answer can say so."""

from collections.abc import Iterator
from typing import NamedTuple

from services.cases.event import RETRACTED, SOURCE_UPDATED, TEST_UPDATED, UPDATED, Event
from services.cases.moves import is_move
from services.cases.register import Register, same_result
from services.cases.state import CaseState, Field, fields_set_by
from services.messages import say
from services.reasoning.availability import Availability
from services.reasoning.outline import Outline


class NoEffect(NamedTuple):
    """`field` is one of the event's `data`."""

    field: str
    reason: str


def idle_parts(
    outline: Outline, before: CaseState, event: Event, *, is_blind: bool
) -> Iterator[NoEffect]:
    """A blind sender is told nothing that depends on what others found."""
    yield from _overridden(before, event)
    if event.type == UPDATED and is_move(event.data) and "pin" not in event.resolved:
        field = "model" if "model" in event.data else "revision"
        yield NoEffect(field, say("move-overridden"))
    if event.type == TEST_UPDATED and "status" in event.data:
        yield from _status(outline, before, event, is_blind=is_blind)
    if event.type != UPDATED and event.withdraws():
        yield from _withdrawal(before.register, event, is_blind=is_blind)


def _overridden(before: CaseState, event: Event) -> Iterator[NoEffect]:
    for field in fields_set_by(event):
        rivals = [field]
        if event.type == SOURCE_UPDATED:
            rivals.append(field._replace(node=None))
        if field.name == "cost":
            priced = {test["id"] for test in before.get("tests", ()) if "cost" in test}
            rivals += [Field("tests")] * (field.node in priced)
        time, version = max(map(before.precedence, rivals))
        if field.name != "restricted_to" and (time, version) > event.precedence:
            name = {"rates": "source", "priors": "prior" if "prior" in event.data else "priors"}
            yield NoEffect(
                name.get(field.name, field.name), say("overridden", version=version, time=time)
            )


def _status(
    outline: Outline, before: CaseState, event: Event, *, is_blind: bool
) -> Iterator[NoEffect]:
    test, status = event.resolved.get("test") or event.data["test"], event.data["status"]
    if status == "done" or before.precedence(Field("status", test)) > event.precedence:
        return
    after = before.copy()
    after.apply(event)
    actual = Availability(outline, after.question(outline), after.findings(outline)).statuses[test]
    # Whether a reporter's own row counts may depend on its matching another's result.
    seems_done = is_blind and any(
        entry.event.row
        and entry.event.principal == event.principal
        and entry.data["node"] == test
        and not before.register.withdrawals_of(reference)
        for reference, entry in before.register.entries.items()
    )
    if actual == "done" or seems_done:
        yield NoEffect("status", say("stays-done"))
    elif actual == "open" != status:
        yield NoEffect("status", say("kept-open"))
    elif actual != status:
        yield NoEffect("status", say("excluded"))


def _withdrawal(before: Register, event: Event, *, is_blind: bool) -> Iterator[NoEffect]:
    [target], field = event.withdraws(), "event" if event.type == RETRACTED else "supersedes"
    if not before.has_seen(target):
        yield NoEffect(field, say("not-yet-sent", sender=target.sender, event=target.id))
        return
    if target not in before.entries:
        yield NoEffect(field, say("not-a-finding", event=target.id))
        return
    after = before.copy()
    after.apply(event)
    if event.type != RETRACTED:
        is_retracted = any(each.type == RETRACTED for each in before.withdrawals_of(target))
        if event.reference not in after.in_force and (is_retracted or not is_blind):
            yield NoEffect(field, say("repeats-withdrawn", event=target.id))
        return

    def is_shown(each: Event) -> bool:
        return not is_blind or each.principal == event.principal

    corrections = [
        each for each in before.withdrawals_of(target) if each.reference in after.in_force
    ]
    result = before.entries[target].data
    repeats = [
        reference.id
        for reference, data in after.in_force.items()
        if is_shown(after.entries[reference].event) and same_result(data, result)
    ]
    if repeats:
        yield NoEffect(field, say("still-counts", events=repeats))
    elif shown := [each.id for each in corrections if is_shown(each)]:
        yield NoEffect(field, say("correction-counts", event=target.id, events=shown))
    elif not is_blind and len(after.in_force) == len(before.in_force):
        yield NoEffect(field, say("already-withdrawn", event=target.id))
