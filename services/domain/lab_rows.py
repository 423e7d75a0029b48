"""The rows of a lab's report, and what each is beside the versions of it that a case has."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import Annotated, Literal, NamedTuple, TypedDict, get_args
from zoneinfo import ZoneInfo

from weighbridge.domain.events import Event
from weighbridge.domain.register import Entry, Register, same_result
from weighbridge.domain.shapes import (
    Answer,
    Default,
    Document,
    Name,
    Phrase,
    Record,
    Weights,
    about,
    to_json,
)
from weighbridge.errors import InputError, TooLargeError
from weighbridge.vocabulary import ResultFormat, bare, plain
from weighbridge.wording import listed

MOST_RESULT_BYTES = 16 * 2**20
MOST_RESULTS = 5_000


RowStatus = Literal["added", "changed", "unchanged", "outdated"]
STATUSES: tuple[RowStatus, ...] = get_args(RowStatus)
ADDED, CHANGED, UNCHANGED, OUTDATED = STATUSES


class ImportOptions(TypedDict, total=False):
    format: Annotated[ResultFormat, Default(lambda: "csv")]
    source: Annotated[Name, about("The sender, whose mapping is used. Default: you.")]
    case: Annotated[Phrase, about("The id or reference of the case of every row.")]
    by_id: Annotated[bool, about("Read every name of a case as its id, not a reference.")]
    dry_run: Annotated[bool, Default(bool)]
    restore: Annotated[bool, Default(bool), about("Let a row undo its correction or retraction.")]
    decimal: Literal["point", "comma"]
    date_order: Literal["dmy", "mdy"]
    timezone: Annotated[str, about("Default: UTC.")]


class ImportedRow(Record):
    row: str
    case: str
    status: RowStatus
    event: str
    sender: str
    version: int
    node: str
    state: str | None
    likelihood: Weights | None


class ImportReport(Answer):
    dry_run: bool
    counts: dict[str, int]
    ignored_columns: list[str]
    rows: list[ImportedRow]

    @property
    def sentences(self) -> Iterator[str]:
        yield ", ".join(f"{count} {status}" for status, count in self.counts.items()) + "."
        if self.counts[OUTDATED]:
            yield (
                "Outdated rows were left out: a later report, a correction or a retraction stands. "
                "See --restore."
            )
        if self.ignored_columns:
            yield f"Ignored: {listed(self.ignored_columns, 50)}."
        if self.dry_run:
            yield "This was a dry run; nothing was recorded."


class LabRow(NamedTuple):
    """`data` is that of a coded finding. It is not yet checked."""

    number: int
    place: str
    case: str | None
    report: str
    data: Document
    occurred_at: datetime | None = None
    performed_by: str | None = None

    def fault(self, error: InputError) -> InputError:
        return fault_at(self.number, self.place, error)


class LabFile(NamedTuple):
    rows: Sequence[LabRow]
    faults: Sequence[InputError]
    ignored_columns: Sequence[str] = ()


def fault_at(number: int, place: str, error: InputError) -> InputError:
    field = f" ({error.path[-1]})".replace("_", " ") if error.path else ""
    return InputError(f"{place}{field}: {error.message}", "rows", number)


def refuse_if_too_many(count: int) -> None:
    if count > MOST_RESULTS:
        raise TooLargeError(f"The file has over {MOST_RESULTS:,} results. Send it in parts.")


# Two readings of one date, in zones that are not known, can be this far apart.
_ZONES_APART = timedelta(hours=26)
_SAYING = ("result", "likelihood_ratio", "confidence")


class Verdict(NamedTuple):
    """`earlier` is the version that the row repeats, yields to or follows.

    `outranked` has the versions in force whose other results it replaces.
    """

    status: RowStatus
    earlier: Entry | None = None
    restores: bool = False
    outranked: Sequence[Entry] = ()

    @property
    def is_recorded(self) -> bool:
        return self.status in (ADDED, CHANGED)


class RowIds:
    """A row is named by its report, code, exhibit and run.

    An exhibit enters only as its number among that test's. Even a digest of it would let the
    reader of a bundle that withholds it test a guess.
    """

    def __init__(self, register: Register) -> None:
        self._register, self._exhibits = register, dict[tuple[str, ...], dict[str, str]]()

    def of(self, result: LabRow) -> str:
        data = result.data
        report, code, exhibit, run = (
            plain(text)
            for text in (result.report, data["code"], data.get("exhibit", ""), data.get("run", ""))
        )

        def with_exhibit(which: str | int) -> str:
            digest = hashlib.sha256(to_json([report, code, which, run])).hexdigest()[:12]
            return f"{report[:100]}:{code[:100]}:{digest}"

        if not exhibit or self._register.versions_of(with_exhibit(exhibit)):  # As 0.1.0 named it.
            return with_exhibit(exhibit)
        known = self._exhibits.setdefault((report, code, run), {})
        while bare(exhibit) not in known:
            row = with_exhibit(len(known) + 1)
            first = next(iter(self._register.versions_of(row)), None)
            name = bare((first.finding.exhibit or "") if first else exhibit)
            known[row if name in known else name] = row
        return known[bare(exhibit)]


def content(event: Event) -> Document:
    """What a row says, as received but for letter case and spacing."""
    fields = {**event.data, "performed_by": event.performed_by, "occurred_at": event.occurred_at}
    return {
        name: plain(value) if isinstance(value, str) else value
        for name, value in fields.items()
        if name not in ("supersedes", "restore")
    }


def in_the_same_words(one: Event, other: Event) -> bool:
    first, second = content(one), content(other)
    return all(first.get(field) == second.get(field) for field in _SAYING)


def judge(
    register: Register,
    row: Entry,
    versions: Sequence[Entry],
    counts: Callable[[Entry], bool],
    *,
    restore: bool,
) -> Verdict:
    """The later report wins, and only `restore` brings back a result that was withdrawn."""
    # Another lab's row matters only as a withdrawn result, which no `source` may bring back.
    versions = [each for each in versions if _same_lab(row, each) or not counts(each)]
    alike = [each for each in versions if _says_the_same(row, each)]
    differing = [each for each in versions if each not in alike and _same_lab(row, each)]
    own = [each for each in versions if each.event.sender == row.event.sender]
    later = [] if restore else [each for each in differing if _is_later(each.event, row.event)]
    # With no dates to go by, a colleague's other result is a disagreement, not a correction.
    outranked = [
        each
        for each in filter(counts, () if later else differing)
        if restore or each in own or _is_later(row.event, each.event)
    ]
    if live := list(filter(counts, alike)):
        current = ([each for each in live if each in own] or live)[-1]
        is_confirmed = restore and register.is_doubted(current.event.key)
        if is_confirmed or (restore and outranked):
            return Verdict(CHANGED, current, is_confirmed, outranked)
        return Verdict(_beside(row, current, own, outranked, restore), current, False, outranked)
    if later:
        return Verdict(OUTDATED, later[0])
    if alike and not restore and not _is_reissued(register, row, alike, differing):
        return Verdict(OUTDATED, alike[-1])
    earlier = [*outranked, *(each for each in (*alike, *differing) if not counts(each))]
    if not earlier:
        return Verdict(ADDED)
    last = max(earlier, key=lambda each: (counts(each), each in own, each.event.version))
    return Verdict(CHANGED, last, restore or bool(alike), outranked)


def _beside(
    row: Entry, current: Entry, own: Sequence[Entry], outranked: Sequence[Entry], restore: bool
) -> RowStatus:
    """The status of a row whose result already counts."""
    if current not in own:
        is_newer = all(_is_later(row.event, each.event) for each in outranked or [current])
        return CHANGED if is_newer else UNCHANGED
    if content(current.event) == content(row.event):
        return UNCHANGED
    was_seen = any(content(each.event) == content(row.event) for each in own)
    is_older = _is_later(current.event, row.event, _ZONES_APART)
    return OUTDATED if (was_seen or is_older) and not restore else CHANGED


def judge_unseen(register: Register, row: Entry, own: Sequence[Entry], *, restore: bool) -> Verdict:
    """The verdict from a reporter's own versions alone, whatever others' have done to them."""

    def seems_to_count(entry: Entry) -> bool:
        return not restore and not register.withdrawals_of(entry.event.key)

    verdict = judge(register, row, own, seems_to_count, restore=restore)
    # Whether the newest report can bring a result back depends on what others have sent.
    if verdict.status == OUTDATED and all(_is_later(row.event, each.event) for each in own):
        return Verdict(CHANGED, own[-1])
    return verdict


def _says_the_same(row: Entry, other: Entry) -> bool:
    """In the same words, since a mapping may have changed; or in others that mean the same."""
    in_words = in_the_same_words(row.event, other.event)
    return (in_words and _same_lab(row, other)) or same_result(row.finding, other.finding)


def _same_lab(row: Entry, other: Entry) -> bool:
    """Two labs may number their reports alike. Only their `source` tells them apart."""
    events = (row.event, other.event)
    if plain(row.event.sender) == plain(other.event.sender):
        return True
    return row.finding.node == other.finding.node and any(e.sender == e.principal for e in events)


def _is_reissued(
    register: Register, row: Entry, alike: Sequence[Entry], differing: Sequence[Entry]
) -> bool:
    """The lab corrected the result, and has since gone back to it in a newer report."""
    return (
        bool(differing)
        and not any(register.is_retracted(each.event.key) for each in alike)
        and all(_is_later(row.event, each.event) for each in differing if each.event.date)
        and all(_is_later(row.event, each.event, _ZONES_APART) for each in alike)
    )


def _is_later(one: Event, other: Event, if_zone_unknown: timedelta = timedelta()) -> bool:
    """As instants and as written, so that another `timezone` never makes a report look newer."""
    first, second = one.date, other.date
    if first is None or second is None:
        return False
    marks = (each.resolved.imported for each in (one, other))
    zones = [each.timezone for each in marks if each and each.timezone]
    if len(zones) < 2:
        return first - second > if_zone_unknown
    written, other_written = (
        moment.astimezone(ZoneInfo(zone)).replace(tzinfo=None)
        for moment, zone in zip((first, second), zones, strict=True)
    )
    if other_written.time() == time():  # A date with no time of day stands for all of that day.
        return first > second and written.date() > other_written.date()
    return first > second and written > other_written
