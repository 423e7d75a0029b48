"""What each source has said in a case, and how far that is trusted."""

from typing import Any

from sqlalchemy import Connection

from services.cases.folding import state_at
from services.models.library import outline_of
from services.storage.database import Row


def describe_reports(connection: Connection, case: Row) -> list[dict[str, Any]]:
    state = state_at(connection, case, case.version)
    outline = outline_of(connection, case.agency, state.pin)
    return [
        {
            **{field: each[field] for field in ("event", "sender", "source", "indicator", "state")},
            "likelihood": state.finding(outline, each).result,
        }
        for each in state.describe_findings()
        if "source" in each
    ]
