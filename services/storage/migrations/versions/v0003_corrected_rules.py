"""Brings what was derived from the ledger under the rules of 0.2.0, and has cases assessed again.

No event, model document or published assessment is changed.
"""

import json
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_JSON = sa.JSON(none_as_null=True)
_NAMES = ("id", "name", "title", "reference", "status", "plain_name", "plain_reference")
cases = sa.table(
    "cases",
    *map(sa.column, (*_NAMES, "due_at", "attempts")),
    sa.column("restricted", sa.Boolean),
)
events = sa.table(
    "events",
    *map(sa.column, ("case_id", "version", "type", "occurred_at", "recorded_at")),
    sa.column("data", _JSON),
)
readers = sa.table("readers", sa.column("case_id"), sa.column("principal"))
revisions = sa.table(
    "revisions",
    *map(sa.column, ("model_id", "revision", "kind", "document")),
    sa.column("outline", _JSON),
)


def upgrade() -> None:
    connection = op.get_bind()
    _describe_cases_again(connection)
    for name in ("plain_name", "plain_reference"):
        op.add_column("cases", sa.Column(name, sa.Text(), nullable=True))
    _fill_plain_names(connection)
    for name in ("plain_name", "plain_reference"):
        op.create_index(f"ix_cases_agency_{name}", "cases", ["agency", name])
    _weigh_alternatives(connection)
    connection.execute(
        cases.update().where(cases.c.status != "closed").values(due_at=0, attempts=0)
    )


def _describe_cases_again(connection: sa.Connection) -> None:
    """Access now follows the ledger's order, and no update is later than its arrival."""
    dated = sa.select(events.c.case_id).where(
        events.c.type == "case.updated", events.c.occurred_at.is_not(None)
    )
    rows = connection.execute(
        sa.select(events)
        .where(events.c.type.in_(("case.opened", "case.updated")), events.c.case_id.in_(dated))
        .order_by(events.c.case_id, events.c.version)
    ).all()
    for case_id, group in groupby(rows, lambda row: row.case_id):
        opening, *updates = group
        in_ledger_order = _merged(opening, updates)
        updates.sort(key=lambda row: min(row.occurred_at or row.recorded_at, row.recorded_at))
        by_time, principals = _merged(opening, updates), in_ledger_order.get("restricted_to") or ()
        connection.execute(
            cases.update()
            .where(cases.c.id == case_id)
            .values(
                title=by_time.get("title"),
                reference=by_time.get("reference"),
                status=by_time.get("status", "open"),
                restricted=bool(principals),
            )
        )
        connection.execute(readers.delete().where(readers.c.case_id == case_id))
        for principal in set(principals):
            connection.execute(readers.insert().values(case_id=case_id, principal=principal))


def _merged(opening: Any, updates: list[Any]) -> dict[str, Any]:
    return {field: value for row in (opening, *updates) for field, value in row.data.items()}


def _fill_plain_names(connection: sa.Connection) -> None:
    connection.execute(cases.update().values(plain_name=sa.func.lower(cases.c.name)))
    referenced = sa.select(cases.c.id, cases.c.reference).where(cases.c.reference.is_not(None))
    values = [
        {"case": case_id, "plain_reference": " ".join(reference.casefold().split()) or None}
        for case_id, reference in connection.execute(referenced)
    ]
    if values:
        connection.execute(cases.update().where(cases.c.id == sa.bindparam("case")), values)


def _weigh_alternatives(connection: sa.Connection) -> None:
    """A framework that names no hypothesis now weighs its alternatives too, after the others."""
    keys = sa.select(revisions.c.model_id, revisions.c.revision).filter_by(kind="framework")
    for model_id, number in connection.execute(keys).all():
        this = (revisions.c.model_id == model_id, revisions.c.revision == number)
        row = connection.execute(sa.select(revisions).where(*this)).one()
        if "hypothesis" in json.loads(row.document):
            continue
        outline = row.outline
        parents = {node["id"]: node["parents"] for node in outline["nodes"]}
        indicators = set(outline["indicators"])
        # A member of an exclusion is weighed through its group, which is its only parent.
        every = [(parents[h] or [h])[0] for h in outline["hypotheses"] if h not in indicators]
        weighed = list(dict.fromkeys([*outline["hypothesis"], *every]))
        connection.execute(
            revisions.update().where(*this).values(outline={**outline, "hypothesis": weighed})
        )
