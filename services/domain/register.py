"""A case's findings: which are in force, and which a withdrawal has taken with it.

But for imported rows, whose ids give their order, nothing here depends on the order of arrival.
Nothing depends on free text either, which a bundle may withhold, except the count of exhibits.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, product
from typing import Any, NamedTuple, Self

from weighbridge.domain.events import (
    RECORDED,
    REPORTED,
    RETRACTED,
    Author,
    Event,
    EventKey,
    RecordedFinding,
)
from weighbridge.domain.findings import proportional
from weighbridge.vocabulary import bare


class Saying(NamedTuple):
    """What of a finding bears on an assessment."""

    node: str
    source: str | None
    state: str | None
    likelihood: tuple[tuple[str, float], ...] | None
    run: str | None
    keep_open: bool

    @classmethod
    def of(cls, finding: RecordedFinding) -> Self:
        weights = None if finding.likelihood is None else tuple(finding.likelihood.items())
        keep_open = bool(finding.keep_open)
        return cls(finding.node, finding.source, finding.state, weights, finding.run, keep_open)


class Entry(NamedTuple):
    """`finding` is the event's, as any moves have since mapped it."""

    event: Event
    finding: RecordedFinding


class Recall(NamedTuple):
    """Word that a result is wrong, on its way down the corrections that were made to it."""

    by: Author
    # It came from whoever sent the result.
    is_own: bool
    # It is a retraction, and not a correction to another result.
    retracts: bool
    # Every correction so far has repeated the result.
    repeats: bool = True


def same_result(one: RecordedFinding, other: RecordedFinding) -> bool:
    """Whatever their notes, exhibits and runs."""
    if (one.node, one.state) != (other.node, other.state):
        return False
    if bare(one.source or "") != bare(other.source or ""):
        return False
    first, second = one.likelihood or {}, other.likelihood or {}
    return first.keys() == second.keys() and (
        not first or proportional(list(first.values()), [second[state] for state in first])
    )


class Register:
    """Nothing that its collections hold is changed in place, so a copy need not be deep."""

    def __init__(self) -> None:
        self.entries: dict[EventKey, Entry] = {}
        self.in_force: dict[EventKey, RecordedFinding] = {}
        # How many findings in force say each thing, so that repeats cost an assessment nothing.
        self.said: dict[Saying, int] = {}
        self.exhibits: dict[tuple[str, str], int] = {}
        self._others: set[EventKey] = set()
        # Withdrawals that have had no effect yet, and those that have, by what they withdraw.
        self._idle: dict[EventKey, tuple[Event, ...]] = {}
        self._withdrawals: dict[EventKey, tuple[Event, ...]] = {}
        # The corrections and copies of each finding, and whether each repeats its result.
        self._followers: dict[EventKey, tuple[tuple[EventKey, bool], ...]] = {}
        # The other way: the finding that each one follows, and whether it repeats that result.
        self._originals: dict[EventKey, tuple[EventKey, bool]] = {}
        self._recalls: dict[EventKey, frozenset[Recall]] = {}
        self._rows: dict[str, tuple[EventKey, ...]] = {}

    def __len__(self) -> int:
        return len(self.entries) + len(self._others)

    def copy(self) -> "Register":
        twin = Register()
        vars(twin).update({name: part.copy() for name, part in vars(self).items()})
        return twin

    def apply(self, event: Event) -> None:
        this = event.key
        if event.type in (RECORDED, REPORTED):
            self._enter(event)
        else:
            self._others.add(this)
        for target in event.withdraws():
            self._idle[target] = (*self._idle.get(target, ()), event)
            self._settle(target)
        self._settle(this)

    def _enter(self, event: Event) -> None:
        this, finding, imported = event.key, RecordedFinding.of(event), event.resolved.imported
        self.entries[this] = Entry(event, finding)
        if row := event.row:
            self._rows[row] = (*self._rows.get(row, ()), this)
        if not (imported and imported.outdated):
            self.in_force[this] = finding
            self._count(finding, 1)
        if imported and imported.copy_of:
            self._link(event.refers_to(imported.copy_of), this, repeats=True)

    def _settle(self, target: EventKey) -> None:
        """A finding and its withdrawal may come in either order."""
        if target not in self._idle or target not in self.entries:
            return
        original, waiting = self.entries[target], self._idle.pop(target)
        for event in waiting:
            if not event.resolved.own_only or event.principal == original.event.principal:
                self._withdraw(original, event)
        if target not in self._withdrawals:
            self._idle[target] = waiting

    def _withdraw(self, original: Entry, event: Event) -> None:
        target, correction = original.event.key, self.entries.get(event.key)
        is_same = correction is not None and same_result(correction.finding, original.finding)
        if correction:
            repeats = is_same and not self._may_have_been_restored(correction.event, target)
            self._link(target, event.key, repeats=repeats)
        self._withdrawals[target] = (*self._withdrawals.get(target, ()), event)
        self._remove(target)
        if not is_same:
            is_own = event.author == original.event.author
            self._spread(target, {Recall(event.author, is_own, retracts=correction is None)})

    def _may_have_been_restored(self, event: Event, target: EventKey) -> bool:
        """Version 0.1.0 did not record whether an import that revived a row was meant to."""
        if not event.row or event.resolved.imported or target not in self._withdrawals:
            return False

        def outline(each: Event) -> tuple[Any, ...]:
            return each.occurred_at, each.data.keys() - {"supersedes"}, each.performed_by is None

        return any(outline(e.event) == outline(event) for e in self.versions_of(event.row)[:-1])

    def _link(self, original: EventKey, follower: EventKey, *, repeats: bool) -> None:
        self._followers[original] = (*self._followers.get(original, ()), (follower, repeats))
        self._spread(follower, self._passed_on(original, follower, repeats=repeats))
        if repeats or follower not in self._originals:
            self._originals[follower] = original, repeats
            if self._is_reissue(follower):
                self._spread(original, self._of_its_result(follower))

    def _is_reissue(self, reference: EventKey) -> bool:
        original, repeats = self._originals.get(reference, (reference, False))
        is_own = repeats and original.sender == reference.sender
        return is_own and not self.entries[reference].finding.restore

    def _of_its_result(self, reference: EventKey) -> set[Recall]:
        return {recall for recall in self._recalls.get(reference, ()) if recall.repeats}

    def _spread(self, start: EventKey, recalls: set[Recall]) -> None:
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

    def _passed_on(self, original: EventKey, follower: EventKey, *, repeats: bool) -> set[Recall]:
        (event, finding), passed = self.entries[follower], set()
        for recall in () if finding.restore else self._recalls.get(original, ()):
            still_repeats = recall.repeats and repeats
            # Whoever made a correction knows of it, so withdrawing the original is only tidying up.
            # But an import makes its own corrections, and a note does not make a result yours.
            knows = event.author == recall.by and not event.row
            if knows and (recall.is_own or not still_repeats):
                continue
            if still_repeats or recall.retracts:
                passed.add(recall._replace(repeats=still_repeats))
        return passed

    def _remove(self, reference: EventKey) -> None:
        if reference in self.in_force:
            self._count(self.in_force.pop(reference), -1)

    def _count(self, finding: RecordedFinding, change: int) -> None:
        _tally(self.said, Saying.of(finding), change)
        if exhibit := exhibit_of(finding):
            _tally(self.exhibits, (finding.node, exhibit), change)

    def restate(self, reference: EventKey, finding: RecordedFinding) -> None:
        """Put a finding in the terms of another model."""
        entry = self.entries[reference]
        self.entries[reference] = entry._replace(finding=finding)
        if reference in self.in_force:
            self._count(entry.finding, -1)
            self._count(finding, 1)
            self.in_force[reference] = finding

    def runs_kept_open(self) -> dict[str, list[Event]]:
        """For each test with a result that keeps it open: the first report of each run in force."""
        tests = {saying.node for saying in self.said if saying.keep_open and saying.likelihood}
        if not tests:
            return {}
        runs = {_run_of(f) for f in self.in_force.values() if f.likelihood and f.node in tests}
        firsts: dict[str, list[Event]] = {}
        for event, finding in self.entries.values():
            if finding.likelihood and _run_of(finding) in runs:
                runs.remove(_run_of(finding))
                firsts.setdefault(finding.node, []).append(event)
        return firsts

    def versions_of(self, row: str) -> list[Entry]:
        """Every import of one row of a lab's report, from any sender, oldest first."""
        return [self.entries[reference] for reference in self._rows.get(row, ())]

    def withdrawals_of(self, reference: EventKey) -> Sequence[Event]:
        """The retractions and corrections that name it."""
        return self._withdrawals.get(reference, ())

    def lineage(self, reference: EventKey) -> list[EventKey]:
        """A finding, the corrections that name it, theirs, and so on."""
        line, seen = [reference], {reference}
        for each in line:
            later = {event.key for event in self.withdrawals_of(each)} - seen
            line += [correction for correction in later if correction in self.entries]
            seen |= later
        return line

    def is_retracted(self, reference: EventKey) -> bool:
        """By name, or as a repeat of one that was."""
        return any(recall.retracts for recall in self._of_its_result(reference))

    def is_doubted(self, reference: EventKey) -> bool:
        row = self.entries[reference].event.row or ""
        pairs = chain(self._twins(row), self._overtaken(row))
        return reference in self._recalls or any(e.event.key == reference for e, _ in pairs)

    def has_seen(self, reference: EventKey) -> bool:
        return reference in self.entries or reference in self._others

    def is_named(self, reference: EventKey) -> bool:
        """It has come, or a withdrawal is waiting for it."""
        return reference in self._idle or self.has_seen(reference)

    @property
    def idle(self) -> Sequence[EventKey]:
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
        first_of: dict[tuple[EventKey, str], Entry] = {}
        for reference in (each for each in self._originals if each in self.in_force):
            entry, line = self.entries[reference], {reference}
            if not entry.finding.likelihood:
                continue
            while (link := self._originals.get(reference)) and link[0] not in line:
                line.add(reference := link[0])
            first = first_of.setdefault((reference, entry.finding.node), entry)
            if _run_of(first.finding) != _run_of(entry.finding):
                yield entry, first

    def _rows_sent_again(self) -> Iterator[str]:
        return (row for row, versions in self._rows.items() if len(versions) > 1)

    def _beside_others(self, row: str) -> Iterator[tuple[Entry, Entry]]:
        """Each version in force, with every version that no `restore` has since overruled."""
        versions = self.versions_of(row)
        live = [each for each in versions if each.event.key in self.in_force]
        start = max((at for at, each in enumerate(versions) if each.finding.restore), default=0)
        return product(live, versions[start:])

    def _twins(self, row: str) -> Iterator[tuple[Entry, Entry]]:
        """A row counts, though its result was retracted in a copy or a correction by hand."""
        for one, other in self._beside_others(row):
            reference = other.event.key
            is_copy = one.event.author != other.event.author and self.is_retracted(reference)
            by_hand = (
                self.entries[follower]
                for follower, _ in self._followers.get(reference, ())
                if any(each.type == RETRACTED for each in self.withdrawals_of(follower))
                and not self.entries[follower].event.row
            )
            for retracted in (*[other] * is_copy, *by_hand):
                if same_result(one.finding, retracted.finding):
                    yield one, retracted

    def _overtaken(self, row: str) -> Iterator[tuple[Entry, Entry]]:
        return (
            (one, other)
            for one, other in self._beside_others(row)
            if not one.event.resolved.imported
            and one.event.sender == other.event.sender
            and one.event.date
            and other.event.date
            and other.event.date > one.event.date
            and not same_result(one.finding, other.finding)
        )


def _run_of(finding: RecordedFinding) -> tuple[str, str]:
    return finding.node, bare(finding.run or "")


def exhibit_of(finding: RecordedFinding) -> str:
    """Empty if it names none, or says nothing of it."""
    return bare(finding.exhibit) if finding.exhibit and not finding.inconclusive else ""


def _tally(counts: dict[Any, int], key: Any, change: int) -> None:
    counts[key] = counts.get(key, 0) + change
    if not counts[key]:
        del counts[key]
