"""Turns a lab's rows into events: all of them, or none."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import orjson
from sqlalchemy import Connection, func, or_, select

from schemas.events import NewEventSchema
from schemas.fields import load
from services.access.roles import Caller
from services.access.visibility import visible_to
from services.cases.event import RECORDED, Reference
from services.cases.folding import state_at
from services.cases.ledger import append_to
from services.cases.records import find_case, find_event
from services.cases.state import CaseState
from services.errors import FaultsError, InputError, listed, quoted
from services.formats.results import Result, Results
from services.models.codes import plain
from services.storage.clock import timestamp
from services.storage.database import Row
from services.storage.tables import cases

_EVENT = NewEventSchema()
STATUSES = ("added", "changed", "unchanged", "outdated")


def import_results(
    caller: Caller,
    sender: str,
    results: Results,
    options: Mapping[str, Any],
    changed_cases: set[int],
    connection: Connection,
) -> dict[str, Any]:
    faults, rows, seen = list(results.faults), [], dict[tuple[str, str], Result]()
    before: dict[str, CaseState] = {}
    names = _lock_cases(connection, caller, results.rows, options.get("case"))
    # A dry run does everything but keep it, so that it finds every fault that a real one would.
    with connection.begin_nested() as attempt:
        for result in results.rows:
            try:
                name = names[result.case]
                if isinstance(name, InputError):
                    raise name
                first = seen.setdefault((name, _event_id(result)), result)
                if _content(first.event) != _content(result.event):
                    raise InputError(f"{first.place} has the same report and test, but differs.")
                case = find_case(connection, caller, name)
                if name not in before:
                    before[name] = state_at(connection, case, case.version)
                restore = options["restore"]
                done = _import(connection, caller, case, before[name], sender, result, restore)
                rows.append({"row": result.place, "case": name, **done})
                changed_cases.add(case.id)
            except InputError as error:
                faults.append(result.fault(error))
        if faults:
            changed_cases.clear()
            raise FaultsError(sorted(faults, key=lambda fault: fault.path))
        if options["dry_run"]:
            changed_cases.clear()
            attempt.rollback()

    counts = Counter(row["status"] for row in rows)
    return {
        "dry_run": options["dry_run"],
        "counts": {status: counts[status] for status in STATUSES},
        "ignored_columns": results.ignored_columns,
        "rows": rows,
    }


def _lock_cases(
    connection: Connection, caller: Caller, rows: Sequence[Result], only: str | None
) -> dict[str | None, str | InputError]:
    """The id of each case that the rows name. Locking in one order keeps imports from deadlock."""
    names: dict[str | None, str | InputError] = {}
    for text in {row.case for row in rows}:
        try:
            names[text] = _case_named(connection, caller, text or only)
            if only and names[text] != _case_named(connection, caller, only):
                raise InputError(f"It is for case {quoted(text)}, not {quoted(only)}.")
        except InputError as error:
            names[text] = error
    for name in sorted({name for name in names.values() if isinstance(name, str)}):
        find_case(connection, caller, name, lock=True)
    return names


def _case_named(connection: Connection, caller: Caller, text: str | None) -> str:
    """By its id or its reference; in another letter case only if nothing matches exactly."""
    if text is None:
        raise InputError("It names no case. Name one in the file, or with the `case` option.")
    query = select(cases.c.name).filter_by(agency=caller.agency).where(visible_to(caller.principal))
    columns = (cases.c.name, cases.c.reference)
    exactly = [
        name for column in columns for name in connection.scalars(query.where(column == text))
    ]
    loosely = or_(*(func.lower(column) == func.lower(text) for column in columns))
    found = sorted(set(exactly or connection.scalars(query.where(loosely))))
    if len(found) > 1:
        raise InputError(f"{quoted(text)} could be any of the cases {listed(found)}.")
    if not found:
        raise InputError(f"No case has the id or reference {quoted(text)}.")
    return str(found[0])


def _event_id(result: Result) -> str:
    """The exhibit is part of what names a test. It is free text, so it enters only the digest."""
    data = result.event["data"]
    report, code, *rest = (
        plain(text)
        for text in (result.report, data["code"], data.get("exhibit", ""), data.get("run", ""))
    )
    digest = hashlib.sha256(orjson.dumps([report, code, *rest])).hexdigest()[:12]
    return f"{report[:100]}:{code[:100]}:{digest}"


def _content(event: Mapping[str, Any]) -> dict[str, Any]:
    """What a row says, as received but for letter case and spacing."""
    moment = event.get("occurred_at")
    fields = {
        **event["data"],
        "supersedes": None,
        "performed_by": event.get("performed_by"),
        "occurred_at": moment if isinstance(moment, str | None) else timestamp(moment),
    }
    return {
        name: plain(value) if isinstance(value, str) else value for name, value in fields.items()
    }


def _import(
    connection: Connection,
    caller: Caller,
    case: Row,
    before: CaseState,
    sender: str,
    result: Result,
    restore: bool,
) -> dict[str, Any]:
    """A row's first version has the plain id. Each correction adds `#2`, `#3` and so on."""
    versions: list[Row] = []
    for number in count(1):
        event_id = _event_id(result) + (f"#{number}" if number > 1 else "")
        if (stored := find_event(connection, case, Reference(sender, event_id))) is None:
            break
        versions.append(stored)

    same = [each for each in versions if _content(each._asdict()) == _content(result.event)]
    if (
        same
        and same[-1] is versions[-1]
        and not before.is_withdrawn(Reference(sender, same[-1].id))
    ):
        return _describe("unchanged", same[-1])
    if same and not restore:  # An old file, sent again, must not undo a correction or retraction.
        return _describe("outdated", same[-1])

    data = result.event["data"] | ({"supersedes": versions[-1].id} if versions else {})
    event = load(
        _EVENT,
        {
            "id": event_id,
            "type": RECORDED,
            "data": data,
            "performed_by": result.event.get("performed_by"),
        },
    )
    append_to(connection, caller, case, {**result.event, **event, "source": sender})
    stored = find_event(connection, case, Reference(sender, event_id))
    return _describe("changed" if versions else "added", stored)


def _describe(status: str, event: Row) -> dict[str, Any]:
    meaning = {name: event.resolved.get(name) for name in ("node", "state", "likelihood")}
    return {"status": status, "event": event.id, "version": event.version, **meaning}
