"""A case's findings: which are in force, and which a withdrawal has taken with it.

But for imported rows, whose ids give their order, nothing here depends on the order of arrival.
Nothing depends on free text either, which a bundle may withhold, except the count of exhibits.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, product
from typing import Any, NamedTuple

import orjson

from services.cases.event import RECORDED, REPORTED, RETRACTED, Author, Event, Reference
from services.reasoning.findings import proportional
from services.vocabulary import bare

Data = Mapping[str, Any]
# The fields of a finding that bear on an assessment.
_SAYING = ("node", "source", "state", "likelihood", "run", "keep_open")
_BOOKKEEPING = ("own_only", "no_effect", "imported")


class Entry(NamedTuple):
    """`data` is the event's, with what it meant, as any moves have since mapped it."""

    event: Event
    data: Data

    def describe(self) -> dict[str, Any]:
        event = self.event
        about = {"performed_by": event.performed_by, "occurred_at": event.occurred_at}
        stated = {field: value for field, value in about.items() if value is not None}
        return {"event": event.id, "sender": event.sender, **self.data, **stated}


class Recall(NamedTuple):
    """Word that a result is wrong, on its way down the corrections that were made to it."""

    by: Author
    # It came from whoever sent the result.
    is_own: bool
    # It is a retraction, and not a correction to another result.
    retracts: bool
    # Every correction so far has repeated the result.
    repeats: bool = True


def same_result(one: Data, other: Data) -> bool:
    """Whatever their notes, exhibits and runs."""
    if one["node"] != other["node"] or one.get("state") != other.get("state"):
        return False
    if bare(one.get("source", "")) != bare(other.get("source", "")):
        return False
    first, second = one.get("likelihood", {}), other.get("likelihood", {})
    return first.keys() == second.keys() and (
        not first or proportional(list(first.values()), [second[state] for state in first])
    )


class Register:
    """Nothing that its collections hold is changed in place, so a copy need not be deep."""

    def __init__(self) -> None:
        self.entries: dict[Reference, Entry] = {}
        self.in_force: dict[Reference, Data] = {}
        # How many findings in force say each thing, so that repeats cost an assessment nothing.
        self.said: dict[bytes, int] = {}
        self.exhibits: dict[tuple[str, str], int] = {}
        self._others: set[Reference] = set()
        # Withdrawals that have had no effect yet, and those that have, by what they withdraw.
        self._idle: dict[Reference, tuple[Event, ...]] = {}
        self._withdrawals: dict[Reference, tuple[Event, ...]] = {}
        # The corrections and copies of each finding, and whether each repeats its result.
        self._followers: dict[Reference, tuple[tuple[Reference, bool], ...]] = {}
        # The other way: the finding that each one follows, and whether it repeats that result.
        self._originals: dict[Reference, tuple[Reference, bool]] = {}
        self._recalls: dict[Reference, frozenset[Recall]] = {}
        self._rows: dict[str, tuple[Reference, ...]] = {}

    def __len__(self) -> int:
        return len(self.entries) + len(self._others)

    def copy(self) -> "Register":
        twin = Register()
        vars(twin).update({name: part.copy() for name, part in vars(self).items()})
        return twin

    def apply(self, event: Event) -> None:
        this = event.reference
        if event.type in (RECORDED, REPORTED):
            self._enter(event)
        else:
            self._others.add(this)
        for target in event.withdraws():
            self._idle[target] = (*self._idle.get(target, ()), event)
            self._settle(target)
        self._settle(this)

    def _enter(self, event: Event) -> None:
        this, meant = event.reference, {**event.data, **event.resolved, "version": event.version}
        data = {field: meant[field] for field in meant if field not in _BOOKKEEPING}
        self.entries[this] = Entry(event, data)
        if row := event.row:
            self._rows[row] = (*self._rows.get(row, ()), this)
        imported = event.resolved.get("imported", {})
        if not imported.get("outdated"):
            self.in_force[this] = data
            self._count(data, 1)
        if "copy_of" in imported:
            self._link(event.refers_to(imported["copy_of"]), this, repeats=True)

    def _settle(self, target: Reference) -> None:
        """A finding and its withdrawal may come in either order."""
        if target not in self._idle or target not in self.entries:
            return
        original, waiting = self.entries[target], self._idle.pop(target)
        for event in waiting:
            if not event.resolved.get("own_only") or event.principal == original.event.principal:
                self._withdraw(original, event)
        if target not in self._withdrawals:
            self._idle[target] = waiting

    def _withdraw(self, original: Entry, event: Event) -> None:
        target, correction = original.event.reference, self.entries.get(event.reference)
        is_same = correction is not None and same_result(correction.data, original.data)
        if correction:
            repeats = is_same and not self._may_have_been_restored(correction.event, target)
            self._link(target, event.reference, repeats=repeats)
        self._withdrawals[target] = (*self._withdrawals.get(target, ()), event)
        self._remove(target)
        if not is_same:
            is_own = event.author == original.event.author
            self._spread(target, {Recall(event.author, is_own, retracts=correction is None)})

    def _may_have_been_restored(self, event: Event, target: Reference) -> bool:
        """Version 0.1.0 did not record whether an import that revived a row was meant to."""
        if not event.row or "imported" in event.resolved or target not in self._withdrawals:
            return False

        def outline(each: Event) -> tuple[Any, ...]:
            return each.occurred_at, each.data.keys() - {"supersedes"}, each.performed_by is None

        return any(outline(e.event) == outline(event) for e in self.versions_of(event.row)[:-1])

    def _link(self, original: Reference, follower: Reference, *, repeats: bool) -> None:
        self._followers[original] = (*self._followers.get(original, ()), (follower, repeats))
        self._spread(follower, self._passed_on(original, follower, repeats=repeats))
        if repeats or follower not in self._originals:
            self._originals[follower] = original, repeats
            if self._is_reissue(follower):
                self._spread(original, self._of_its_result(follower))

    def _is_reissue(self, reference: Reference) -> bool:
        original, repeats = self._originals.get(reference, (reference, False))
        is_own = repeats and original.sender == reference.sender
        return is_own and not self.entries[reference].data.get("restore")

    def _of_its_result(self, reference: Reference) -> set[Recall]:
        return {recall for recall in self._recalls.get(reference, ()) if recall.repeats}

    def _spread(self, start: Reference, recalls: set[Recall]) -> None:
        pending = [(start, recalls)]
        while pending:
            reference, arriving = pending.pop()
            known = self._recalls.get(reference, frozenset())
            if arriving <= known:
                continue
            self._recalls[reference] = known | arriving
            if any(recall.repeats for recall in arriving):
                self._remove(reference)
            pending += [
                (follower, self._passed_on(reference, follower, repeats=repeats))
                for follower, repeats in self._followers.get(reference, ())
            ]
            # Others may have repeated the result before its sender issued it again.
            if self._is_reissue(reference):
                pending.append((self._originals[reference][0], self._of_its_result(reference)))

    def _passed_on(self, original: Reference, follower: Reference, *, repeats: bool) -> set[Recall]:
        event, passed = self.entries[follower].event, set()
        for recall in () if event.data.get("restore") else self._recalls.get(original, ()):
            still_repeats = recall.repeats and repeats
            # Whoever made a correction knows of it, so withdrawing the original is only tidying up.
            # But an import makes its own corrections, and a note does not make a result yours.
            knows = event.author == recall.by and not event.row
            if knows and (recall.is_own or not still_repeats):
                continue
            if still_repeats or recall.retracts:
                passed.add(recall._replace(repeats=still_repeats))
        return passed

    def _remove(self, reference: Reference) -> None:
        if reference in self.in_force:
            self._count(self.in_force.pop(reference), -1)

    def _count(self, finding: Data, change: int) -> None:
        saying = orjson.dumps({field: finding[field] for field in _SAYING if field in finding})
        _tally(self.said, saying, change)
        if exhibit := exhibit_of(finding):
            _tally(self.exhibits, (finding["node"], exhibit), change)

    def map(self, reference: Reference, changes: Data) -> None:
        """Restate a finding for another model."""
        entry = self.entries[reference]
        data = dict(entry.data)
        if "state" in changes or "likelihood" in changes:
            for result in ("state", "likelihood", "inconclusive"):
                data.pop(result, None)
        data.update(changes)
        if "indicator" in data:
            data["indicator"] = data["node"]
        self.entries[reference] = entry._replace(data=data)
        if reference in self.in_force:
            self._count(entry.data, -1)
            self._count(data, 1)
            self.in_force[reference] = data

    def runs_kept_open(self) -> dict[str, list[Event]]:
        """For each test with a result that keeps it open: the first report of each run in force."""
        if not any(b'"keep_open":true' in saying for saying in self.said):
            return {}
        likelihoods = [each for each in self.in_force.values() if "likelihood" in each]
        tests = {each["node"] for each in likelihoods if each.get("keep_open")}
        runs = {_run_of(each) for each in likelihoods if each["node"] in tests}
        firsts: dict[str, list[Event]] = {}
        for event, data in self.entries.values():
            if "likelihood" in data and _run_of(data) in runs:
                runs.remove(_run_of(data))
                firsts.setdefault(data["node"], []).append(event)
        return firsts

    def versions_of(self, row: str) -> list[Entry]:
        """Every import of one row of a lab's report, from any sender, oldest first."""
        return [self.entries[reference] for reference in self._rows.get(row, ())]

    def withdrawals_of(self, reference: Reference) -> Sequence[Event]:
        """The retractions and corrections that name it."""
        return self._withdrawals.get(reference, ())

    def lineage(self, reference: Reference) -> list[Reference]:
        """A finding, the corrections that name it, theirs, and so on."""
        line, seen = [reference], {reference}
        for each in line:
            later = {event.reference for event in self.withdrawals_of(each)} - seen
            line += [correction for correction in later if correction in self.entries]
            seen |= later
        return line

    def is_retracted(self, reference: Reference) -> bool:
        """By name, or as a repeat of one that was."""
        return any(recall.retracts for recall in self._of_its_result(reference))

    def is_doubted(self, reference: Reference) -> bool:
        row = self.entries[reference].event.row or ""
        pairs = chain(self._twins(row), self._overtaken(row))
        return reference in self._recalls or any(e.event.reference == reference for e, _ in pairs)

    def has_seen(self, reference: Reference) -> bool:
        return reference in self.entries or reference in self._others

    @property
    def idle(self) -> Sequence[Reference]:
        """What withdrawals name that has not come, is no finding, or is not theirs to withdraw."""
        return list(self._idle)

    def doubted(self) -> Iterator[tuple[Entry, Entry]]:
        """Each finding in force that corrects or repeats a retracted result, with that result."""
        for reference in self._recalls:
            for follower, _ in self._followers.get(reference, ()):
                if follower in self.in_force and follower in self._recalls:
                    yield self.entries[follower], self.entries[reference]
        for row in self._rows_sent_again():
            yield from self._twins(row)

    def overtaken(self) -> Iterator[tuple[Entry, Entry]]:
        """Each row that 0.1.0 let replace a later report with another result, with that report."""
        return chain.from_iterable(map(self._overtaken, self._rows_sent_again()))

    def doubled(self) -> Iterator[tuple[Entry, Entry]]:
        """Pairs of corrections of one likelihood, which multiply since their runs differ."""
        first_of: dict[tuple[Reference, str], Entry] = {}
        for reference in (each for each in self._originals if each in self.in_force):
            entry, line = self.entries[reference], {reference}
            if "likelihood" not in entry.data:
                continue
            while (link := self._originals.get(reference)) and link[0] not in line:
                line.add(reference := link[0])
            first = first_of.setdefault((reference, entry.data["node"]), entry)
            if _run_of(first.data) != _run_of(entry.data):
                yield entry, first

    def _rows_sent_again(self) -> Iterator[str]:
        return (row for row, versions in self._rows.items() if len(versions) > 1)

    def _beside_others(self, row: str) -> Iterator[tuple[Entry, Entry]]:
        """Each version in force, with every version that no `restore` has since overruled."""
        versions = self.versions_of(row)
        live = [each for each in versions if each.event.reference in self.in_force]
        start = max((at for at, each in enumerate(versions) if each.data.get("restore")), default=0)
        return product(live, versions[start:])

    def _twins(self, row: str) -> Iterator[tuple[Entry, Entry]]:
        """A row counts, though its result was retracted in a copy or a correction by hand."""
        for one, other in self._beside_others(row):
            reference = other.event.reference
            is_copy = one.event.author != other.event.author and self.is_retracted(reference)
            by_hand = (
                self.entries[follower]
                for follower, _ in self._followers.get(reference, ())
                if any(each.type == RETRACTED for each in self.withdrawals_of(follower))
                and not self.entries[follower].event.row
            )
            for retracted in (*[other] * is_copy, *by_hand):
                if same_result(one.data, retracted.data):
                    yield one, retracted

    def _overtaken(self, row: str) -> Iterator[tuple[Entry, Entry]]:
        return (
            (one, other)
            for one, other in self._beside_others(row)
            if "imported" not in one.event.resolved
            and one.event.sender == other.event.sender
            and one.event.date
            and other.event.date
            and other.event.date > one.event.date
            and not same_result(one.data, other.data)
        )


def _run_of(finding: Data) -> tuple[str, str]:
    return finding["node"], bare(finding.get("run", ""))


def exhibit_of(finding: Data) -> str:
    """Empty if it names none, or says nothing of it."""
    return "" if finding.get("inconclusive") else bare(finding.get("exhibit", ""))


def _tally(counts: dict[Any, int], key: Any, change: int) -> None:
    counts[key] = counts.get(key, 0) + change
    if not counts[key]:
        del counts[key]
