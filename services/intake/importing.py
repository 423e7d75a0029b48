"""Turns a lab's rows into events: all of them, or none.

Every row is checked before any case is locked, so a dry run or a bad file holds nobody up.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from schemas.events import NewEventSchema
from schemas.fields import load
from services.access.roles import Caller, Right
from services.cases import ledger, rules
from services.cases.event import RECORDED, Event
from services.cases.folding import state_at
from services.cases.records import find_case, pin_of
from services.cases.register import Entry, same_result
from services.errors import MOST_FAULTS, FaultsError, InputError
from services.formats.results import Result, Results
from services.intake.case_names import CaseNames
from services.intake.row_versions import (
    OUTDATED,
    STATUSES,
    RowIds,
    Verdict,
    content,
    in_the_same_words,
    judge,
    judge_unseen,
)
from services.models import library
from services.models.mappings import find_mapping
from services.reasoning.findings import read_finding
from services.storage.database import Row
from services.wording import quoted

_EVENT = NewEventSchema()
_MOVED = (
    "A move has put this report's earlier result on another node. Keep the code, and map it to "
    "that node; or send the correction as an event."
)


@dataclass
class _Pages:
    """What an import would add to one case, as that case stood."""

    case: Row
    entries: list[ledger.Sealed] = field(default_factory=list)
    answers: dict[int, dict[str, Any]] = field(default_factory=dict)


class Import:
    def __init__(
        self,
        connection: Connection,
        caller: Caller,
        sender: str,
        results: Results,
        options: Mapping[str, Any],
    ) -> None:
        self.caller, self.sender, self.options, self._results = caller, sender, options, results
        self.codes = find_mapping(connection, caller.agency, sender)
        self.changed_cases: list[int] = []
        self._faults, self._rows_of = list(results.faults), dict[str, list[int]]()
        only = options.get("case")
        texts = filter(None, [only, *(row.case for row in results.rows)])
        names = CaseNames(connection, caller, texts, by_id=options.get("by_id", False))
        for at, row in enumerate(results.rows):
            try:
                self._rows_of.setdefault(names.find(row.case, only), []).append(at)
            except InputError as error:
                self._faults.append(row.fault(error))
        self._pages = {
            name: self._draft(connection, find_case(connection, caller, name))
            for name in self._rows_of
        }
        self._refuse_if_faulty()

    def record(self, connection: Connection) -> dict[str, Any]:
        """Locking cases in one order keeps imports from deadlock."""
        for name in () if self.options["dry_run"] else sorted(self._pages):
            case = find_case(connection, self.caller, name, lock=True)
            if case.head != self._pages[name].case.head:
                self._pages[name] = self._draft(connection, case)
                self._refuse_if_faulty()
            if entries := self._pages[name].entries:
                ledger.store(connection, case, entries)
                self.changed_cases.append(case.id)
        answers = {at: row for pages in self._pages.values() for at, row in pages.answers.items()}
        counts = Counter(row["status"] for row in answers.values())
        return {
            "dry_run": self.options["dry_run"],
            "counts": {status: counts[status] for status in STATUSES},
            "ignored_columns": self._results.ignored_columns,
            "rows": [answers[at] for at in sorted(answers)],
        }

    def _refuse_if_faulty(self) -> None:
        if self._faults:
            raise FaultsError(sorted(self._faults, key=lambda fault: fault.path))

    def _draft(self, connection: Connection, case: Row) -> _Pages:
        intake = _Intake(self, connection, case)
        for at in self._rows_of[case.name]:
            if len(self._faults) >= MOST_FAULTS:
                break
            result = self._results.rows[at]
            try:
                intake.pages.answers[at] = {"row": result.place, **intake.take(result)}
            except InputError as error:
                self._faults.append(result.fault(error))
        return intake.pages


class _Intake:
    """One case's rows, in turn."""

    def __init__(self, file: Import, connection: Connection, case: Row) -> None:
        self._file, self.pages = file, _Pages(case)
        state = state_at(connection, case, case.version)
        outline = library.outline_of(connection, case.agency, pin_of(case))
        shown = rules.shown_to(file.caller, outline, lambda: state)
        self._vocabulary = rules.Vocabulary(case.model, outline, shown, file.codes)
        self._register, self._is_blind = state.register, not file.caller.may(Right.READ)
        self._ids = RowIds(state.register)
        self._seen: dict[str, tuple[Result, Event]] = {}

    def take(self, result: Result) -> dict[str, Any]:
        event = self._read(result)
        first, earlier = self._seen.setdefault(event.id, (result, event))
        if content(earlier) != content(event):
            raise InputError(f"{first.place} has the same report and test, but differs.")
        register, restore = self._register, self._file.options["restore"]
        versions = register.versions_of(event.id)
        known = [e for e in versions if not self._is_blind or e.event.principal == event.principal]
        meaning = self._meaning(event, known)
        event = event._replace(resolved={**meaning, **event.resolved})
        row = Entry(event, {**event.data, **meaning})
        verdict = judge(register, row, versions, self._counts, restore=restore)
        marks: dict[str, Any] = {}
        if len(known) < len(versions):
            verdict, marks = self._unseen(row, versions, verdict)
        if verdict.earlier and not verdict.is_recorded:
            return self._describe(verdict.status, verdict.earlier.event)
        return self._describe(verdict.status, self._add(event, verdict, marks))

    def _meaning(self, event: Event, known: Sequence[Entry]) -> dict[str, Any]:
        """A row that was imported before goes where any move has since put it."""
        same = [each for each in known if in_the_same_words(each.event, event)]
        firsts = [(_result_of({**each.event.data, **each.event.resolved}), each) for each in known]
        moved = [(first["node"], each) for first, each in firsts if first != _result_of(each.data)]
        try:
            meaning = self._vocabulary.meaning(event.data)
        except InputError:
            if same:  # The mapping or the model may have changed since.
                return _result_of(same[-1].data)
            if any(node != each.data["node"] for node, each in moved):
                raise InputError(_MOVED) from None
            raise
        for each in (each for node, each in moved if node == meaning["node"]):
            if each in same:
                return _result_of(each.data)
            if each.data["node"] != meaning["node"]:
                raise InputError(_MOVED)
        return meaning

    def _counts(self, entry: Entry) -> bool:
        return entry.event.reference in self._register.in_force

    def _read(self, result: Result) -> Event:
        sent = {"id": self._ids.of(result), "type": RECORDED, "data": result.event["data"]}
        sent = load(_EVENT, {**sent, "performed_by": result.event.get("performed_by")})
        pages, sent = self.pages, {**result.event, **sent, "source": self._file.sender}
        event = ledger.next_event(self._file.caller, pages.case, sent, pages.entries)
        rules.check_time(event, "date")
        zone = self._file.options.get("timezone", "UTC")
        return event._replace(resolved={"imported": {"timezone": zone}})

    def _unseen(
        self, row: Entry, versions: Sequence[Entry], actual: Verdict
    ) -> tuple[Verdict, dict[str, Any]]:
        """A reporter's answer goes by its own rows alone, or it could test a guess at another's.

        What the others' rows mean for this one is recorded with it instead.
        """
        own = [each for each in versions if each.event.author == row.event.author]
        if not own and any(each.event.sender == row.event.sender for each in versions):
            raise InputError(
                f"Another principal has sent this report and test as {quoted(row.event.sender)}. "
                "Only they or an analyst may import it."
            )
        verdict = judge_unseen(self._register, row, own, restore=self._file.options["restore"])
        if not verdict.is_recorded:
            return verdict, {}
        if actual.status == OUTDATED:
            return Verdict(verdict.status), {"outdated": True}
        outranked = [each for each in actual.outranked if each in own]
        verdict = verdict._replace(restores=actual.restores, outranked=outranked)
        original = actual.earlier
        if original and not actual.restores and same_result(original.data, row.data):
            return verdict, {"copy_of": _naming(original.event)}
        return verdict, {}

    def _add(self, event: Event, verdict: Verdict, marks: Mapping[str, Any]) -> Event:
        meant = event.resolved
        try:
            read_finding(
                self._vocabulary.outline, meant["node"], meant.get("state", meant.get("likelihood"))
            )
        except InputError:
            raise InputError("Its result no longer fits the case's model.") from None
        data, imported, base, number = dict(event.data), {**meant["imported"], **marks}, event.id, 1
        while self._register.has_seen(event.reference):
            event = event._replace(id=f"{base}#{(number := number + 1)}")
        if verdict.earlier:
            old = verdict.earlier.event
            data["supersedes"] = old.id if old.sender == event.sender else _naming(old)
        if others := [each.event for each in verdict.outranked if each is not verdict.earlier]:
            imported["replaces"] = list(map(_naming, others))
        if verdict.restores:
            data["restore"] = True
        event = event._replace(data=data, resolved={**meant, "imported": imported})
        self.pages.entries.append(ledger.sealed(self.pages.case, event, self.pages.entries))
        self._register.apply(event)
        return event

    def _describe(self, status: str, event: Event) -> dict[str, Any]:
        meaning = {name: event.resolved.get(name) for name in ("node", "state", "likelihood")}
        if self._is_blind and meaning["node"] not in self._vocabulary.shown.nodes:
            said = str(event.data.get("result", event.data.get("likelihood_ratio")))
            meaning = {"node": event.data["code"], "state": said, "likelihood": None}
        names = {"case": self.pages.case.name, "event": event.id, "sender": event.sender}
        return {"status": status, **names, "version": event.version, **meaning}


def _result_of(data: Mapping[str, Any]) -> dict[str, Any]:
    fields = ("node", "state", "likelihood", "inconclusive", "mapping")
    return {field: data[field] for field in fields if field in data}


def _naming(event: Event) -> dict[str, str]:
    return {"event": event.id, "sender": event.sender}
