"""Turns a lab's rows into events: all of them, or none.

Every row is checked before any case is locked, so a dry run or a bad file holds nobody up.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import cast

import msgspec

from weighbridge.domain.events import (
    RECORDED,
    Event,
    FindingRecorded,
    ImportMarks,
    NewEvent,
    RecordedFinding,
    Reference,
    Resolution,
    StoredEvent,
)
from weighbridge.domain.findings import read_finding
from weighbridge.domain.lab_rows import (
    OUTDATED,
    STATUSES,
    ImportedRow,
    ImportOptions,
    ImportReport,
    LabFile,
    LabRow,
    RowIds,
    RowStatus,
    Verdict,
    content,
    in_the_same_words,
    judge,
    judge_unseen,
)
from weighbridge.domain.register import Entry, same_result
from weighbridge.domain.roles import Caller, Right
from weighbridge.domain.rules import Vocabulary, check_time
from weighbridge.errors import MOST_FAULTS, FaultsError, InputError
from weighbridge.formats import case_uco, lab_table, sheets
from weighbridge.formats.text import decode
from weighbridge.schemas.loader import load
from weighbridge.service.ledger import Ledger
from weighbridge.storage.cases import CaseRecord, Namesake, find_case, namesakes
from weighbridge.storage.database import Connection
from weighbridge.storage.mappings import find_mapping
from weighbridge.vocabulary import plain
from weighbridge.wording import listed, quoted


def read_results(content: bytes, options: ImportOptions) -> LabFile:
    if options["format"] == "case-uco":
        results = case_uco.read(decode(content))
    elif options["format"] == "xlsx":
        results = lab_table.read(sheets.from_xlsx(content), options)
    else:
        results = lab_table.read([sheets.from_csv(decode(content), lab_table.is_header)], options)
    if not results.rows and not results.faults:
        raise InputError("The file holds no results.")
    return results


class CaseNames:
    """Finds the case that a row is for, by its id or its reference.

    Restricted cases are looked at too: a row for one must never land on its namesake.
    """

    def __init__(
        self, connection: Connection, caller: Caller, texts: Iterable[str], *, by_id: bool
    ) -> None:
        self._by_id, self._candidates = by_id, dict[str, set[Namesake]]()
        for case in namesakes(connection, caller, sorted(set(map(plain, texts))), by_id=by_id):
            self._candidates.setdefault(case.plain, set()).add(case.replace(plain=""))

    def find(self, in_row: str | None, in_option: str | None) -> str:
        """The id of the one case that fits both."""
        texts = [text for text in (in_row, in_option) if text]
        if not texts:
            raise InputError("It names no case. Name one in the file, or with the `case` option.")
        found = set.intersection(*map(self._matching, texts))
        names = sorted(case.name for case in found if case.is_visible)
        if not names:
            raise InputError(f"It is for case {quoted(in_row)}, not {quoted(in_option)}.")
        if len(found) > 1:
            raise InputError(self._ambiguous(texts[0], names if len(names) == len(found) else ()))
        return names[0]

    def _matching(self, text: str) -> set[Namesake]:
        """In another letter case only if nothing matches exactly, or the case is out of sight."""
        loose = self._candidates.get(plain(text), set())
        exact = {c for c in loose if text == c.name or (text == c.reference and not self._by_id)}
        unseen = {c for c in loose if not c.is_visible and plain(c.reference or "") == plain(text)}
        found = (exact or loose) | (set() if self._by_id else unseen)
        if not any(case.is_visible for case in found):
            kind = "id" if self._by_id else "id or reference"
            raise InputError(f"No case has the {kind} {quoted(text)}.")
        return found

    @staticmethod
    def _ambiguous(text: str, names: Sequence[str]) -> str:
        which = f"any of the cases {listed(names)}" if names else "more than one case"
        return (
            f"{quoted(text)} could be {which}. Give the case's id, in the file or with the `case` "
            "option. If that id is also a reference, add `by_id`."
        )


_MOVED = (
    "A move has put this report's earlier result on another node. Keep the code, and map it to "
    "that node; or send the correction as an event."
)


@dataclass
class _Additions:
    """What an import would add to one case, as that case stood."""

    case: CaseRecord
    entries: list[StoredEvent] = field(default_factory=list)
    answers: dict[int, ImportedRow] = field(default_factory=dict)


class Import:
    def __init__(
        self,
        connection: Connection,
        caller: Caller,
        sender: str,
        results: LabFile,
        options: ImportOptions,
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
        self._additions = {
            name: self._draft(connection, find_case(connection, caller, name))
            for name in self._rows_of
        }
        self._refuse_if_faulty()

    def record(self, connection: Connection) -> ImportReport:
        """Locking cases in one order keeps imports from deadlock."""
        for name in () if self.options["dry_run"] else sorted(self._additions):
            case = find_case(connection, self.caller, name, lock=True)
            if case.head != self._additions[name].case.head:
                self._additions[name] = self._draft(connection, case)
                self._refuse_if_faulty()
            if entries := self._additions[name].entries:
                Ledger(connection, case).store(entries)
                self.changed_cases.append(case.id)
        answers = {
            at: row
            for additions in self._additions.values()
            for at, row in additions.answers.items()
        }
        counts = Counter(row.status for row in answers.values())
        return ImportReport(
            dry_run=self.options["dry_run"],
            counts={status: counts[status] for status in STATUSES},
            ignored_columns=list(self._results.ignored_columns),
            rows=[answers[at] for at in sorted(answers)],
        )

    def _refuse_if_faulty(self) -> None:
        if self._faults:
            raise FaultsError(sorted(self._faults, key=lambda fault: fault.path))

    def _draft(self, connection: Connection, case: CaseRecord) -> _Additions:
        intake = _Intake(self, connection, case)
        for at in self._rows_of[case.name]:
            if len(self._faults) >= MOST_FAULTS:
                break
            result = self._results.rows[at]
            try:
                intake.additions.answers[at] = intake.take(result)
            except InputError as error:
                self._faults.append(result.fault(error))
        return intake.additions


class _Intake:
    """One case's rows, in turn."""

    def __init__(self, file: Import, connection: Connection, case: CaseRecord) -> None:
        self._file, self._ledger, self.additions = file, Ledger(connection, case), _Additions(case)
        self._vocabulary = Vocabulary.of(self._ledger, file.caller, file.codes)
        self._register, self._is_blind = (
            self._ledger.state().register.copy(),
            not file.caller.may(Right.READ),
        )
        self._ids = RowIds(self._register)
        self._seen: dict[str, tuple[LabRow, Event]] = {}

    def take(self, result: LabRow) -> ImportedRow:
        event = self._read(result)
        first, earlier = self._seen.setdefault(event.id, (result, event))
        if content(earlier) != content(event):
            raise InputError(f"{first.place} has the same report and test, but differs.")
        register, restore = self._register, self._file.options["restore"]
        versions = register.versions_of(event.id)
        known = [e for e in versions if not self._is_blind or e.event.principal == event.principal]
        marks = ImportMarks(self._file.options.get("timezone", "UTC"))
        event = event.replace(resolved=self._meaning(event, known).replace(imported=marks))
        row = Entry(event, RecordedFinding.of(event))
        verdict = judge(register, row, versions, self._counts, restore=restore)
        if len(known) < len(versions):
            verdict, marks = self._unseen(row, versions, verdict, marks)
        if verdict.earlier and not verdict.is_recorded:
            return self._describe(result, verdict.status, verdict.earlier.event)
        return self._describe(result, verdict.status, self._add(row, verdict, marks))

    def _meaning(self, event: Event, known: Sequence[Entry]) -> Resolution:
        """A row that was imported before goes where any move has since put it."""
        same = [each for each in known if in_the_same_words(each.event, event)]
        firsts = [(_result_of(RecordedFinding.of(each.event)), each) for each in known]
        moved = [(first.node, each) for first, each in firsts if first != _result_of(each.finding)]
        try:
            meaning = self._vocabulary.meaning(cast(FindingRecorded, event.body))
        except InputError:
            if same:  # The mapping or the model may have changed since.
                return _result_of(same[-1].finding)
            if any(node != each.finding.node for node, each in moved):
                raise InputError(_MOVED) from None
            raise
        for each in (each for node, each in moved if node == meaning.node):
            if each in same:
                return _result_of(each.finding)
            if each.finding.node != meaning.node:
                raise InputError(_MOVED)
        return meaning

    def _counts(self, entry: Entry) -> bool:
        return entry.event.key in self._register.in_force

    def _read(self, result: LabRow) -> Event:
        sent = {"id": self._ids.of(result), "type": RECORDED, "data": result.data}
        new = load(NewEvent, {**sent, "performed_by": result.performed_by}).replace(
            occurred_at=result.occurred_at
        )
        file, entries = self._file, self.additions.entries
        event = self._ledger.next_event(file.caller, entries, sender=file.sender, **new.stated())
        check_time(event, "date")
        return event

    def _unseen(
        self, row: Entry, versions: Sequence[Entry], actual: Verdict, marks: ImportMarks
    ) -> tuple[Verdict, ImportMarks]:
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
            return verdict, marks
        if actual.status == OUTDATED:
            return Verdict(verdict.status), marks.replace(outdated=True)
        outranked = [each for each in actual.outranked if each in own]
        verdict = verdict._replace(restores=actual.restores, outranked=outranked)
        original = actual.earlier
        if original and not actual.restores and same_result(original.finding, row.finding):
            return verdict, marks.replace(copy_of=_naming(original.event))
        return verdict, marks

    def _add(self, row: Entry, verdict: Verdict, marks: ImportMarks) -> Event:
        event, finding = row
        try:
            read_finding(
                self._vocabulary.outline, finding.node, finding.state or finding.likelihood
            )
        except InputError:
            raise InputError("Its result no longer fits the case's model.") from None
        data, number = dict(event.data), 1
        while self._register.has_seen(event.key):
            event = event.replace(id=f"{row.event.id}#{(number := number + 1)}")
        if verdict.earlier:
            old = verdict.earlier.event
            data["supersedes"] = old.id if old.sender == event.sender else _naming(old).to_dict()
        others = [_naming(each.event) for each in verdict.outranked if each is not verdict.earlier]
        if verdict.restores:
            data["restore"] = True
        event = event.replace(data=data).resolving(imported=marks.replace(replaces=others))
        self.additions.entries.append(self._ledger.sealed(event, self.additions.entries))
        self._register.apply(event)
        return event

    def _describe(self, result: LabRow, status: RowStatus, event: Event) -> ImportedRow:
        said = RecordedFinding.of(event)
        if self._is_blind and said.node not in self._vocabulary.shown.nodes:
            said = said.replace(
                node=said.code, state=str(said.result or said.likelihood_ratio), likelihood=None
            )
        where = (
            result.place,
            self.additions.case.name,
            status,
            event.id,
            event.sender,
            event.version,
        )
        return ImportedRow(*where, said.node, said.state, said.likelihood)


def _result_of(finding: RecordedFinding) -> Resolution:
    return msgspec.convert(finding, Resolution, from_attributes=True)


def _naming(event: Event) -> Reference:
    return Reference(event.id, event.sender)
