"""Why an event that was stored changes nothing, so that its answer can say so."""

from collections.abc import Iterator

from weighbridge.domain.case import CaseState, Field, fields_set_by
from weighbridge.domain.events import (
    RETRACTED,
    SOURCE_UPDATED,
    CaseUpdated,
    Event,
    NoEffect,
    TestUpdated,
)
from weighbridge.domain.limits import Availability
from weighbridge.domain.outline import Outline
from weighbridge.domain.register import Register, same_result
from weighbridge.messages import coded, say


def _idle(field: str, reason: str) -> NoEffect:
    return NoEffect(field, reason, coded(reason))


def idle_parts(
    outline: Outline, before: CaseState, event: Event, *, is_blind: bool
) -> Iterator[NoEffect]:
    """A blind sender is told nothing that depends on what others found."""
    yield from _overridden(before, event)
    match body := event.body:
        case CaseUpdated():
            if body.move.is_asked and not event.resolved.pin:
                yield _idle("model" if body.move.model else "revision", say("move-overridden"))
        case TestUpdated(test=str(test), status=str(status)):
            yield from _status(outline, before, event, test, status, is_blind=is_blind)
        case _ if event.withdraws():
            yield from _withdrawal(before.register, event, is_blind=is_blind)


def _overridden(before: CaseState, event: Event) -> Iterator[NoEffect]:
    for field in fields_set_by(event):
        rivals = [field]
        if event.type == SOURCE_UPDATED:
            rivals.append(field._replace(node=None))
        if field.name == "cost":
            priced = {test["id"] for test in before.fields.get("tests") or () if "cost" in test}
            rivals += [Field("tests")] * (field.node in priced)
        time, version = max(map(before.precedence, rivals))
        if field.name != "restricted_to" and (time, version) > event.precedence:
            name = {"rates": "source", "priors": "prior" if "prior" in event.data else "priors"}
            yield _idle(
                name.get(field.name, field.name), say("overridden", version=version, time=time)
            )


def _status(
    outline: Outline, before: CaseState, event: Event, test: str, status: str, *, is_blind: bool
) -> Iterator[NoEffect]:
    if status == "done" or before.precedence(Field("status", test)) > event.precedence:
        return
    after = before.after(event)
    actual = Availability(outline, after.question(outline), after.findings(outline)).statuses[test]
    # Whether a reporter's own row counts may depend on its matching another's result.
    seems_done = is_blind and any(
        entry.event.row
        and entry.event.principal == event.principal
        and entry.finding.node == test
        and not before.register.withdrawals_of(reference)
        for reference, entry in before.register.entries.items()
    )
    if actual == "done" or seems_done:
        yield _idle("status", say("stays-done"))
    elif actual == "open" != status:
        yield _idle("status", say("kept-open"))
    elif actual != status:
        yield _idle("status", say("excluded"))


def _withdrawal(before: Register, event: Event, *, is_blind: bool) -> Iterator[NoEffect]:
    [target], field = event.withdraws(), "event" if event.type == RETRACTED else "supersedes"
    if not before.has_seen(target):
        yield _idle(field, say("not-yet-sent", sender=target.sender, event=target.id))
        return
    if target not in before.entries:
        yield _idle(field, say("not-a-finding", event=target.id))
        return
    after = before.copy()
    after.apply(event)
    if event.type != RETRACTED:
        is_retracted = any(each.type == RETRACTED for each in before.withdrawals_of(target))
        if event.key not in after.in_force and (is_retracted or not is_blind):
            yield _idle(field, say("repeats-withdrawn", event=target.id))
        return

    def is_shown(each: Event) -> bool:
        return not is_blind or each.principal == event.principal

    corrections = [each for each in before.withdrawals_of(target) if each.key in after.in_force]
    result = before.entries[target].finding
    repeats = [
        reference.id
        for reference, finding in after.in_force.items()
        if is_shown(after.entries[reference].event) and same_result(finding, result)
    ]
    if repeats:
        yield _idle(field, say("still-counts", events=repeats))
    elif shown := [each.id for each in corrections if is_shown(each)]:
        yield _idle(field, say("correction-counts", event=target.id, events=shown))
    elif not is_blind and len(after.in_force) == len(before.in_force):
        yield _idle(field, say("already-withdrawn", event=target.id))
