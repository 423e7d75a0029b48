"""CSV and XLSX files as numbered rows of cells, with the empty rows left out.

A cell's number or date is read as people type it. Where it could mean two things, it is refused.
"""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from itertools import islice
from typing import Any, NamedTuple
from zipfile import ZipFile

from dateutil import parser

from weighbridge.errors import InputError, TooLargeError
from weighbridge.wording import quoted

Cell = str | float | datetime
Rows = Iterator[tuple[int, list[Cell]]]
SEPARATORS = ",;\t|"
ROWS_ABOVE_HEADER = 50
FORMULA_START = ("=", "+", "-", "@", "'")
MOST_CELLS = 5_000_000
MOST_UNPACKED_BYTES = 64 * 2**20


class Sheet(NamedTuple):
    """`name` is None for CSV, and `separator` for XLSX."""

    name: str | None
    separator: str | None
    rows: Rows


def squash(heading: Cell) -> str:
    """Headings match whatever their letter case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", str(heading).casefold())


def from_csv(text: str, is_header: Callable[[Sequence[Cell]], bool]) -> Sheet:
    """The separator is the one under which a header comes first."""
    first_lines = [line for line in text[:100_000].splitlines() if line.strip()][:ROWS_ABOVE_HEADER]

    fitting = (
        each
        for line in first_lines
        for each in SEPARATORS
        if is_header(line.replace('"', "").split(each))
    )
    separator = next(fitting, ",")
    return Sheet(None, separator, _tidy(_csv_rows(text, separator)))


def _csv_rows(text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 0
    try:
        for row in reader:
            line = reader.line_num
            # An apostrophe is how a CSV file says that a cell is text, not a formula.
            yield [
                c[1:] if c[:1] == "'" and c[1:].lstrip().startswith(FORMULA_START) else c
                for c in row
            ]
    except csv.Error as error:
        raise InputError(
            f"Not valid CSV from line {line + 1}: {error}. Check its quotes."
        ) from None


def from_xlsx(content: bytes) -> list[Sheet]:
    from openpyxl import load_workbook

    try:
        with ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise TooLargeError(
                    f"The workbook unpacks to over {MOST_UNPACKED_BYTES // 2**20} MB."
                )
        # openpyxl warns of styles and extensions that it skips; only values matter here.
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(
                io.BytesIO(content), read_only=True, data_only=True, keep_links=False
            )
            return [
                Sheet(each.title, None, iter(list(_xlsx_rows(each)))) for each in book.worksheets
            ]
    except InputError:
        raise
    except Exception as error:  # A damaged workbook can raise almost anything.
        raise InputError(
            f"Not a readable XLSX workbook ({type(error).__name__}). "
            "Save it as .xlsx, with no password."
        ) from None


def _xlsx_rows(worksheet: Any) -> Rows:
    worksheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
    rows = islice(worksheet.iter_rows(values_only=True), 2**20)
    cells = 0

    def counted(row: Sequence[Any]) -> Sequence[Any]:
        nonlocal cells
        if (cells := cells + len(row)) > MOST_CELLS:
            raise TooLargeError(
                f"The sheet {quoted(worksheet.title)} spans over {MOST_CELLS:,} cells."
            )
        return row

    return _tidy(map(counted, rows))


def _tidy(rows: Iterable[Sequence[Any]]) -> Rows:
    for number, row in enumerate(rows, 1):
        cells = [_cell(value) for value in row]
        while cells and cells[-1] == "":
            cells.pop()
        if cells:
            yield number, cells


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | datetime):
        return value
    return "" if value is None else str(value).strip()


_PLACEHOLDERS = (datetime(2001, 1, 1), datetime(2002, 2, 2))  # noqa: DTZ001


def cell_text(cell: Cell) -> str:
    if isinstance(cell, datetime):
        raise InputError(f"The spreadsheet has made it a date, {cell:%Y-%m-%d}. Format it as text.")
    return cell if isinstance(cell, str) else f"{cell!r}".removesuffix(".0")


def cell_number(cell: Cell, decimal_marks: str) -> float:
    """`decimal_marks` holds the marks that the file may be using: `.`, `,` or both."""
    if isinstance(cell, int | float):
        return float(cell)
    written, readings = cell_text(cell), set()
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


def cell_moment(cell: Cell, date_order: str | None, zone: tzinfo) -> datetime:
    """`date_order` is `dmy`, `mdy` or None. A time with no zone of its own is in `zone`."""
    try:
        found = cell if isinstance(cell, datetime) else _parse_date(cell_text(cell), date_order)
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
