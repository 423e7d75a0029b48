"""A case as one file: its models, its events and its assessment, with chosen free text withheld."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import Connection, select

from services.cases.assessing import assess_snapshot
from services.cases.chain import conceal
from services.cases.records import describe_event
from services.cases.snapshot import take_snapshot
from services.errors import InputError
from services.models import library
from services.storage.clock import timestamp
from services.storage.database import Row
from services.storage.tables import assessments, events

FORMAT, FORMAT_VERSION = "weighbridge-bundle", 1


def export(
    connection: Connection, case: Row, version: int, withhold: Sequence[str] = ()
) -> dict[str, Any]:
    """`withhold` has fields such as `note`, or fields of one event, such as `7:note`."""
    ledger = select(events).where(events.c.case_id == case.id, events.c.version <= version)
    listed = [
        _withheld(describe_event(row), withhold)
        for row in connection.execute(ledger.order_by(events.c.version))
    ]
    held = {f"{event['version']}:{field}" for event in listed for field in event["withheld"]}
    for name in (name for name in withhold if ":" in name and name not in held):
        number, field = name.split(":")
        problem = (
            f"Version {number} has no `{field}`. The number is an event's version, not its id."
        )
        raise InputError(problem, "withhold")
    pins = {
        library.Pin(**event["resolved"]["pin"]) for event in listed if "pin" in event["resolved"]
    }

    published = select(assessments.c.document).filter_by(case_id=case.id, version=version)
    if stored := connection.scalar(published):
        assessment = orjson.loads(stored)
    else:
        assessment = assess_snapshot(take_snapshot(connection, case, version, {}), "recomputed")
    assessment.get("conflict", {}).pop("findings", None)  # They repeat free text.
    return {
        **{"format": FORMAT, "format_version": FORMAT_VERSION, "exported_at": timestamp()},
        **{
            "agency": case.agency,
            "case": case.name,
            "version": version,
            "head": listed[-1]["hash"],
        },
        "models": {
            pin.digest: library.document(connection, case.agency, pin) for pin in sorted(pins)
        },
        "events": listed,
        "assessment": assessment,
    }


def _withheld(event: dict[str, Any], withhold: Sequence[str]) -> dict[str, Any]:
    """The salt goes too: with it, short text could be found by guessing."""
    chosen = [
        field
        for field in event["salts"]
        if field in withhold or f"{event['version']}:{field}" in withhold
    ]
    hidden: Mapping[str, Any] = conceal(event, {field: event["salts"][field] for field in chosen})
    salts = {field: salt for field, salt in event["salts"].items() if field not in chosen}
    return {**hidden, "salts": salts, "withheld": chosen}
