"""From a model's document to the bytes of a file."""

import csv
import io
import re
from collections.abc import Callable
from typing import Any

import msgspec
import yaml

from weighbridge.domain.documents import ModelFile
from weighbridge.domain.shapes import to_document, to_json
from weighbridge.formats import matrix
from weighbridge.formats.foreign import writers
from weighbridge.formats.sheets import FORMULA_START, Cell
from weighbridge.formats.text import NOT_IN_XML


def _csv(document: ModelFile) -> bytes:
    def as_text(cell: Cell) -> Cell:
        """CSV has no types, so an apostrophe is what stops a spreadsheet from running a formula."""
        return (
            f"'{cell}"
            if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_START)
            else cell
        )

    csv.writer(text := io.StringIO()).writerows(map(as_text, row) for row in matrix.write(document))
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read it as UTF-8.


def _xlsx(document: ModelFile) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book, rows = Workbook(write_only=True), matrix.write(document)
    sheet, bold = book.create_sheet("Matrix"), Font(bold=True)
    sheet.freeze_panes = "B2"
    for column, heading in enumerate(rows[0], 1):
        sheet.column_dimensions[get_column_letter(column)].width = max(
            len(str(heading)) + 2, 36 if column == 2 else 18
        )

    def written(value: Cell, *, is_heading: bool) -> Any:
        # openpyxl writes 16 digits, and a float may need 17.
        if isinstance(value, int | float) and float(f"{value:.16g}") == value:
            return value
        cell = WriteOnlyCell(sheet, NOT_IN_XML.sub(" ", str(value)))
        cell.data_type = "s"  # Or text that starts with `=` would be a formula.
        if is_heading:
            cell.font = bold
        return cell if value != "" else None

    for number, row in enumerate(rows):
        sheet.append([written(value, is_heading=number == 0) for value in row])
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def _json(document: ModelFile) -> bytes:
    indented = msgspec.json.format(to_json(document), indent=2) + b"\n"
    # A row of numbers goes on one line. No string holds a raw line break, so none is touched.
    return re.sub(
        rb"\[\n[-+0-9.e,\s]+\]", lambda row: b"[%s]" % b" ".join(row[0][1:-1].split()), indented
    )


def _yaml(document: ModelFile) -> bytes:
    plain = to_document(document)
    return yaml.dump(
        plain, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, default_flow_style=None
    ).encode()


WRITERS: dict[str, tuple[str, Callable[[ModelFile], bytes]]] = {
    "json": ("application/json", _json),
    "yaml": ("application/yaml", _yaml),
    "csv": ("text/csv; charset=utf-8", _csv),
    "xlsx": ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _xlsx),
}


def write(document: ModelFile, file_format: str) -> tuple[str, bytes, list[str]]:
    """Return the content type, the file, and notes on what it could not keep."""
    if file_format in WRITERS:
        return WRITERS[file_format][0], WRITERS[file_format][1](document), []
    content_type = (
        "application/xml" if file_format in ("xmlbif", "xdsl") else "text/plain; charset=utf-8"
    )
    return content_type, *writers.write(document, file_format)
