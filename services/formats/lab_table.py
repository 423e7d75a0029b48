"""A lab's results as a table: a header, then a row for each result."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from weighbridge.domain.lab_rows import ImportOptions, LabFile, LabRow, fault_at, refuse_if_too_many
from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError, within
from weighbridge.formats.sheets import (
    ROWS_ABOVE_HEADER,
    Cell,
    Sheet,
    cell_moment,
    cell_number,
    cell_text,
    squash,
)
from weighbridge.wording import listed, quoted

HEADINGS = {
    "case": ("case", "case id", "case number", "case no", "case reference", "case ref"),
    "report": (
        "report",
        "report id",
        "report number",
        "report no",
        "report reference",
        "report ref",
    ),
    "code": ("test", "test code", "code"),
    "result": ("result", "outcome"),
    "likelihood_ratio": ("likelihood ratio", "lr"),
    "confidence": ("confidence",),
    "exhibit": (
        "exhibit",
        "exhibit id",
        "exhibit number",
        "exhibit no",
        "exhibit reference",
        "exhibit ref",
    ),
    "run": ("run",),
    "occurred_at": ("date", "occurred at", "result date", "test date"),
    "performed_by": ("performed by", "examiner", "analyst"),
    "note": ("note", "notes", "comment", "comments"),
}


_FIELDS = {squash(heading): field for field, headings in HEADINGS.items() for heading in headings}


def _fields(row: Sequence[Cell]) -> list[str | None]:
    return [_FIELDS.get(squash(cell)) for cell in row]


def is_header(row: Sequence[Cell]) -> bool:
    found = set(_fields(row))
    return "code" in found and not found.isdisjoint({"result", "likelihood_ratio"})


def read(sheets: Iterable[Sheet], options: ImportOptions) -> LabFile:
    """Read every sheet that has a header. Any other sheet is listed with the ignored columns."""
    rows: list[LabRow] = []
    faults: list[InputError] = []
    ignored: list[str] = []
    has_header = False
    for sheet in sheets:
        above = []
        for _, header in islice(sheet.rows, ROWS_ABOVE_HEADER):
            if is_header(header):
                break
            above.append(header)
        else:
            ignored += [f"the whole sheet {quoted(sheet.name)}"] if above else []
            continue
        has_header, fields = True, _check_header(header)
        ignored += [
            str(cell) for cell, field in zip(header, fields, strict=True) if cell and not field
        ]
        for number, row in sheet.rows:
            place = f"Row {number}" + (f" of sheet {quoted(sheet.name)}" if sheet.name else "")
            refuse_if_too_many(len(rows) + len(faults) + 1)
            try:
                if _fields(row) != fields or not is_header(
                    row
                ):  # A long report repeats its header.
                    rows.append(_read_row(number, place, fields, row, sheet, options))
            except InputError as error:
                faults.append(fault_at(number, place, error))
    if not has_header:
        raise InputError(
            f"No header was found in the first {ROWS_ABOVE_HEADER} rows. It needs the columns "
            "`report`, `test`, and `result` or `likelihood ratio`."
        )
    return LabFile(rows, faults, list(dict.fromkeys(ignored)))


def _check_header(header: Sequence[Cell]) -> list[str | None]:
    fields = _fields(header)
    for field in filter(None, fields):
        alike = [cell for cell, other in zip(header, fields, strict=True) if other == field]
        if len(alike) > 1:
            raise InputError(f"The columns {listed(alike)} mean the same. Rename or remove one.")
    if "report" not in fields:
        raise InputError(
            "The header needs a `report` column, so that a row sent twice counts once."
        )
    return fields


def _read_row(
    number: int,
    place: str,
    fields: Sequence[str | None],
    row: Sequence[Cell],
    sheet: Sheet,
    options: ImportOptions,
) -> LabRow:
    if len(row) > len(fields):
        raise InputError("It has more cells than the header. Is a separator in a cell unquoted?")
    values: Document = {}
    for field, cell in zip(fields, row, strict=False):
        if field and cell != "":
            with within(HEADINGS[field][0]):
                values[field] = _read_cell(field, cell, sheet, options)
    for field in ("report", "code", *["result"] * ("likelihood_ratio" not in values)):
        if field not in values:
            raise InputError(f"It has no {HEADINGS[field][0]}.")
    case, report = values.pop("case", None), values.pop("report")
    occurred_at, performed_by = values.pop("occurred_at", None), values.pop("performed_by", None)
    return LabRow(number, place, case, report, values, occurred_at, performed_by)


def _read_cell(field: str, cell: Cell, sheet: Sheet, options: ImportOptions) -> Any:
    if field == "occurred_at":
        return cell_moment(
            cell, options.get("date_order"), ZoneInfo(options.get("timezone", "UTC"))
        )
    if field not in ("likelihood_ratio", "confidence"):
        if "\0" in (text := cell_text(cell)):
            raise InputError("It holds the NUL character.")
        return text
    marks = {"point": ".", "comma": ","}.get(options.get("decimal", ""), ".,")
    # A program that parts cells with commas does not group thousands with points.
    if marks == ".," and sheet.separator == "," and "," not in str(cell):
        marks = "."
    return cell_number(cell, marks)
