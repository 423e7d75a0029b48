"""What an examiner may know of a case: its tests, and what they themselves have sent."""

from typing import Any

from sqlalchemy import Connection

from services.cases.event import RECORDED, RETRACTED, UPDATED
from services.cases.folding import state_at
from services.cases.rules import tests_only
from services.models.library import outline_of
from services.storage.database import Row


def describe_worksheet(connection: Connection, case: Row, principal: str) -> dict[str, Any]:
    """Nothing here depends on what others found. A finding's correction shows only if retracted."""
    state = state_at(connection, case, case.version)
    tests = tests_only(outline_of(connection, case.agency, state.pin), state).nodes
    sent = []
    for reference, entry in state.register.entries.items():
        event, withdrawals = entry.event, state.register.withdrawals_of(reference)
        is_own = event.type == RECORDED and event.principal == principal
        if is_own and all(each.principal != principal for each in withdrawals):
            found = entry.describe()
            if found["node"] not in tests:  # A mapping put it there, and its node stays unseen.
                hidden = ("node", "state", "likelihood", "inconclusive")
                found = {k: v for k, v in found.items() if k not in hidden} | dict(event.data)
            later = map(state.register.withdrawals_of, state.register.lineage(reference))
            retracted = any(
                each.type in (RETRACTED, UPDATED) for events in later for each in events
            )
            sent.append({**found, "recorded_at": event.recorded_at, "retracted": retracted})
    return {
        "id": case.name,
        "version": case.version,
        "tests": [{"id": n.id, "label": n.label, "states": n.states} for n in tests.values()],
        "sent": sent,
    }
