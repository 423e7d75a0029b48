"""Whether an event acts on something that has changed since its sender looked at the case."""

from collections.abc import Iterator

from sqlalchemy import Connection

from services.access.roles import Caller, Right
from services.cases.event import RETRACTED, SOURCE_UPDATED, UPDATED, Event
from services.cases.folding import events_between, state_at
from services.cases.moves import is_move
from services.cases.register import Register
from services.errors import ClashError, InputError
from services.messages import say
from services.models.library import outline_of
from services.reasoning.availability import Availability
from services.storage.database import Row
from services.vocabulary import bare

MOST_NAMED = 20
# Such as ("node", "E1") or ("setting", "budget").
Subject = tuple[str, str]
# Settings that are read together, so that to change one is to change what the others mean.
_READ_WITH = {"prior": "priors", "propositions": "hypothesis"}


def refuse_if_changed(
    connection: Connection, caller: Caller, case: Row, event: Event, seen: int | None
) -> None:
    """`case` must be fresh and locked."""
    if seen is None or seen == case.version:
        return
    if seen > case.version:
        raise InputError(f"The case is only at version {case.version}.", "seen_version")
    register = state_at(connection, case, case.version).register
    is_blind = not caller.may(Right.READ)
    own, versions = set(_subjects(register, event)), []
    # Any test that was ordered or done meanwhile may be what took the sample or the budget.
    is_crowded_out = not is_blind and _no_longer_fits(connection, case, event, seen)
    for later in events_between(connection, case, seen + 1, case.version):
        theirs = set(_subjects(register, later))
        if is_blind and not _concerns_a_reporter(register, later, event):
            theirs = set()
        if is_crowded_out or own & theirs or _reaches(later, own) or _reaches(event, theirs):
            versions.append(later.version)
    if versions:
        problem = say("changed-since", seen=seen)
        raise ClashError(problem, "seen_version", versions=versions[-MOST_NAMED:])


def _subjects(register: Register, event: Event) -> Iterator[Subject]:
    data = {**event.data, **event.resolved}
    if event.type == UPDATED:
        yield from (("setting", _READ_WITH.get(field, field)) for field in event.data)
    elif event.type == SOURCE_UPDATED:
        yield "source", bare(data["source"])
    elif node := data.get("node") or data.get("indicator") or data.get("test"):
        yield "node", node
    for reference in event.withdraws():
        if reference in register.entries:
            yield "node", register.entries[reference].data["node"]


def _reaches(event: Event, subjects: set[Subject]) -> bool:
    """A move may change what any name of the model stands for."""
    unnamed = ("title", "reference", "status", "restricted_to", "budget", "deadline", "priority")
    is_named = any(kind != "setting" or name not in unnamed for kind, name in subjects)
    return event.type == UPDATED and is_move(event.data) and is_named


def _no_longer_fits(connection: Connection, case: Row, event: Event, seen: int) -> bool:
    def fits(version: int) -> bool:
        state = state_at(connection, case, version)
        outline = outline_of(connection, case.agency, state.pin)
        available = Availability(outline, state.question(outline), state.findings(outline))
        test = event.resolved.get("test") or event.data.get("test", "")
        return available.statuses.get(test) == "open" and available.fits(test)

    return event.data.get("status") == "ordered" and not fits(case.version) and fits(seen)


def _concerns_a_reporter(register: Register, later: Event, own: Event) -> bool:
    """A refusal must not tell an examiner that someone else has a result."""
    line = [each for target in own.withdraws() for each in register.lineage(target)]
    retracts_it = later.type == RETRACTED and later.withdraws()[0] in line
    return later.principal == own.principal or retracts_it
