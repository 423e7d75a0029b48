"""Where a case stands, in brief, for a listing."""

from typing import Any

from sqlalchemy import Connection

from services.cases.records import pin_of
from services.models.library import outline_of
from services.reasoning.leading import leaders
from services.storage.database import Row


def describe_standing(connection: Connection, case: Row) -> dict[str, Any]:
    """`case` has the `summary` of its current version, if any. Older figures are never given."""
    nothing = dict.fromkeys(("leading", "advice", "conflict"))
    if case.summary is None:
        return {"status": "failed" if case.failed_version == case.version else "pending", **nothing}
    summary, outline = case.summary, outline_of(connection, case.agency, pin_of(case))
    label, test = outline.label, summary["advice"]["test"]
    advice = {"action": summary["advice"]["action"], "test": test, "label": test and label(test)}
    found = {"status": summary["status"], **nothing, "advice": advice}
    if summary["status"] == "conflict":
        nodes = summary["conflict"]["nodes"]
        return found | {"conflict": [{"node": name, "label": label(name)} for name in nodes]}
    (name, state), *as_probable = leaders(outline, summary["posteriors"])
    return found | {
        "leading": {
            "hypothesis": name,
            "label": label(name),
            "state": state,
            "state_label": outline.state_label(state),
            "posterior": summary["posteriors"][name],
            "tied": bool(as_probable),
        }
    }
