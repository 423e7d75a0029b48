"""Numbers and dates as people type them. Where a cell could mean two things, it is refused."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo

from dateutil import parser

from services.errors import InputError
from services.formats.sheets import Cell
from services.wording import quoted

_PLACEHOLDERS = (datetime(2001, 1, 1), datetime(2002, 2, 2))  # noqa: DTZ001


def text(cell: Cell) -> str:
    if isinstance(cell, datetime):
        raise InputError(f"The spreadsheet has made it a date, {cell:%Y-%m-%d}. Format it as text.")
    return cell if isinstance(cell, str) else f"{cell!r}".removesuffix(".0")


def number(cell: Cell, decimal_marks: str) -> float:
    """`decimal_marks` holds the marks that the file may be using: `.`, `,` or both."""
    if isinstance(cell, int | float):
        return float(cell)
    written, readings = text(cell), set()
    for mark in decimal_marks:
        grouping = "[\\s'\u2019" + ("," if mark == "." else ".") + "]"
        whole = rf"[1-9]\d{{0,2}}(?:{grouping}\d{{3}})+|\d*"
        if re.fullmatch(rf"[+-]?(?:{whole})(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?", written):
            with suppress(ValueError):
                readings.add(float(re.sub(grouping, "", written).replace(mark, ".")))
    if len(readings) > 1:
        low, high = sorted(readings)
        raise InputError(
            f"{quoted(written)} could be {low:g} or {high:g}. Give the `decimal` option."
        )
    if not readings:
        raise InputError(f"{quoted(written)} is not a number.")
    return readings.pop()


def moment(cell: Cell, date_order: str | None, zone: tzinfo) -> datetime:
    """`date_order` is `dmy`, `mdy` or None. A time with no zone of its own is in `zone`."""
    try:
        found = cell if isinstance(cell, datetime) else _parse_date(text(cell), date_order)
        return (found if found.tzinfo else found.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f"{quoted(cell)} is not a full date. Write it like 2027-01-31.") from None


def _parse_date(written: str, date_order: str | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(written)
    if re.match(r"\d{4}\D", written):
        day_first = [False]
    elif date_order or re.match(r"\d+\.\d+\.", written):  # Dates with dots put the day first.
        day_first = [date_order != "mdy"]
    else:
        day_first = [True, False]

    def read(first: bool, placeholder: datetime) -> datetime:
        return parser.parse(written, dayfirst=first, default=placeholder, tzinfos=_known_zone)

    # dateutil fills in any part that is missing, which two different placeholders reveal.
    if len({read(day_first[0], placeholder) for placeholder in _PLACEHOLDERS}) > 1:
        raise ValueError
    readings = sorted({read(first, _PLACEHOLDERS[0]) for first in day_first})
    if len(readings) > 1:
        either = " or ".join(f"{reading:%Y-%m-%d}" for reading in readings)
        raise InputError(f"{quoted(written)} could be {either}. Give the `date_order` option.")
    return readings[0]


def _known_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise InputError(f"The zone {quoted(name)} is ambiguous. Write an offset, like +01:00.")
    return offset
