"""What a row of a lab's report is, beside the versions of it that a case already has."""

import hashlib
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import orjson

from services.cases.event import Event
from services.cases.register import Entry, Register, same_result
from services.formats.results import Result
from services.vocabulary import plain

ADDED, CHANGED, UNCHANGED, OUTDATED = STATUSES = ("added", "changed", "unchanged", "outdated")
# Two readings of one date, in zones that are not known, can be this far apart.
_ZONES_APART = timedelta(hours=26)
_SAYING = ("result", "likelihood_ratio", "confidence")


class Verdict(NamedTuple):
    """`earlier` is the version that the row repeats, yields to or replaces."""

    status: str
    earlier: Entry | None = None
    restores: bool = False


def row_id(result: Result) -> str:
    """The exhibit is part of what names a test. It is free text, so it enters only the digest."""
    data = result.event["data"]
    report, code, *rest = (
        plain(text)
        for text in (result.report, data["code"], data.get("exhibit", ""), data.get("run", ""))
    )
    digest = hashlib.sha256(orjson.dumps([report, code, *rest])).hexdigest()[:12]
    return f"{report[:100]}:{code[:100]}:{digest}"


def content(event: Event) -> dict[str, Any]:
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
    if live := list(filter(counts, alike)):
        current = ([each for each in live if each in own] or live)[-1]
        if restore and register.is_doubted(current.event.reference):
            return Verdict(CHANGED, current, restores=True)
        if current not in own:
            return Verdict(CHANGED if _is_later(row.event, current.event) else UNCHANGED, current)
        if content(current.event) == content(row.event):
            return Verdict(UNCHANGED, current)
        was_seen = any(content(each.event) == content(row.event) for each in own)
        is_older = _is_later(current.event, row.event, _ZONES_APART)
        return Verdict(OUTDATED if (was_seen or is_older) and not restore else CHANGED, current)

    if not restore:
        for each in (each for each in differing if _is_later(each.event, row.event)):
            return Verdict(OUTDATED, each)
        if alike and not _is_reissued(register, row, alike, differing):
            return Verdict(OUTDATED, alike[-1])
    # With no dates to go by, a colleague's other result is a disagreement, not a correction.
    earlier = [
        each
        for each in (*alike, *differing)
        if each in own or restore or not counts(each) or _is_later(row.event, each.event)
    ]
    if not earlier:
        return Verdict(ADDED)
    replaced = max(earlier, key=lambda each: (counts(each), each.event.version))
    return Verdict(CHANGED, replaced, restores=restore or bool(alike))


def _says_the_same(row: Entry, other: Entry) -> bool:
    """In the same words, since a mapping may have changed; or in others that mean the same."""
    in_words = in_the_same_words(row.event, other.event)
    return (in_words and _same_lab(row, other)) or same_result(row.data, other.data)


def _same_lab(row: Entry, other: Entry) -> bool:
    """Two labs may number their reports alike. Only their `source` tells them apart."""
    events = (row.event, other.event)
    if plain(row.event.sender) == plain(other.event.sender):
        return True
    return row.data["node"] == other.data["node"] and any(e.sender == e.principal for e in events)


def _is_reissued(
    register: Register, row: Entry, alike: Sequence[Entry], differing: Sequence[Entry]
) -> bool:
    """The lab corrected the result, and has since gone back to it in a newer report."""
    return (
        bool(differing)
        and not any(register.is_retracted(each.event.reference) for each in alike)
        and all(_is_later(row.event, each.event) for each in differing if each.event.occurred_at)
        and all(_is_later(row.event, each.event, _ZONES_APART) for each in alike)
    )


def _is_later(one: Event, other: Event, if_zone_unknown: timedelta = timedelta()) -> bool:
    """As instants and as written, so that another `timezone` never makes a report look newer."""
    if not (one.occurred_at and other.occurred_at):
        return False
    first, second = (datetime.fromisoformat(each.time) for each in (one, other))
    zones = [each.resolved.get("imported", {}).get("timezone") for each in (one, other)]
    if None in zones:
        return first - second > if_zone_unknown
    first_offset, second_offset = (
        moment.astimezone(ZoneInfo(zone)).utcoffset() or timedelta()
        for moment, zone in zip((first, second), zones, strict=True)
    )
    return first - second > max(timedelta(), second_offset - first_offset)
