"""From the bytes of a results file, in any format, to its results."""

from collections.abc import Mapping
from typing import Any

from services.errors import InputError
from services.formats import case_uco, lab_table, sheets
from services.formats.results import Results
from services.formats.text import decode


def read_results(content: bytes, options: Mapping[str, Any]) -> Results:
    if options["format"] == "case-uco":
        results = case_uco.read(decode(content))
    elif options["format"] == "xlsx":
        results = lab_table.read(sheets.from_xlsx(content), options)
    else:
        results = lab_table.read([sheets.from_csv(decode(content), lab_table.is_header)], options)
    if not results.rows and not results.faults:
        raise InputError("The file holds no results.")
    return results
