"""Why an event that was stored changes nothing, so that its answer can say so."""

from collections.abc import Iterator
from typing import NamedTuple

from services.cases.event import RETRACTED, SOURCE_UPDATED, TEST_UPDATED, UPDATED, Event
from services.cases.moves import is_move
from services.cases.register import Register, same_result
from services.cases.state import CaseState, Field, fields_set_by
from services.errors import listed, quoted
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
        yield NoEffect(field, "A move with a later `occurred_at` overrides it.")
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
                name.get(field.name, field.name),
                f"Version {version} overrides it: {time} is later than its `occurred_at`.",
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
        reason = "The test has a result, so it stays done unless that is retracted."
        yield NoEffect("status", reason)
    elif actual == "open" != status:
        yield NoEffect("status", "The test has a later result, which was kept open.")
    elif actual != status:
        yield NoEffect("status", "The test is excluded, by a rival, its sample or a test it needs.")


def _withdrawal(before: Register, event: Event, *, is_blind: bool) -> Iterator[NoEffect]:
    [target], field = event.withdraws(), "event" if event.type == RETRACTED else "supersedes"
    name = quoted(target.id)
    if not before.has_seen(target):
        whose = quoted(target.sender)
        yield NoEffect(field, f"{whose} has sent no event {name}. If it comes, it is withdrawn.")
        return
    if target not in before.entries:
        yield NoEffect(field, f"Event {name} is not a finding.")
        return
    after = before.copy()
    after.apply(event)
    if event.type != RETRACTED:
        is_retracted = any(each.type == RETRACTED for each in before.withdrawals_of(target))
        if event.reference not in after.in_force and (is_retracted or not is_blind):
            reason = (
                f"It repeats the result of {name}, which was withdrawn, so it does not count. "
                "To bring that result back, send it with `restore`."
            )
            yield NoEffect(field, reason)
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
        yield NoEffect(field, f"The same result still counts, through {listed(repeats)}.")
    elif shown := [each.id for each in corrections if is_shown(each)]:
        yield NoEffect(field, f"Event {name} was corrected by {listed(shown)}, which still counts.")
    elif not is_blind and len(after.in_force) == len(before.in_force):
        yield NoEffect(field, f"Event {name} was already withdrawn.")
