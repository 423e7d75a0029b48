"""The expert's matrix: a row for each indicator, and a column for each state of each hypothesis."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from weighbridge.authoring.addresses import from_keyed, to_keyed
from weighbridge.domain.documents import ModelFile
from weighbridge.domain.outline import read_node
from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError
from weighbridge.formats.sheets import (
    ROWS_ABOVE_HEADER,
    Cell,
    Sheet,
    cell_number,
    cell_text,
    squash,
)
from weighbridge.formats.text import parse_json
from weighbridge.wording import quoted

BOOLEAN = ["true", "false"]
HEADINGS = ("Indicator", "Label", "Category", "State")
PRIOR, LABEL, ALTERNATIVE, REST = "(prior)", "(label)", "(alternative to)", "(other parts)"
_COLUMN = re.compile(r"(.*?)[\s:|,]*(?<![^\s:|,])if[\s_]+(.+)", re.IGNORECASE)
_CELL_LENGTH = 30_000  # A spreadsheet's cell holds 32,767 characters.
Columns = dict[int, tuple[str, str]]


def is_header(row: Sequence[Cell]) -> bool:
    return len(row) > 1 and any(squash(cell) in ("indicator", "indicators") for cell in row)


def write(document: ModelFile) -> list[list[Cell]]:
    """Whatever has no cell of its own goes in the last row, so that nothing is lost."""
    if document.get("kind") != "framework":
        raise InputError("Only a framework can be written as a matrix.")
    rest = to_keyed(document)
    hypotheses, indicators = rest.get("hypotheses", {}), rest.get("indicators", {})
    links = {name: entry.pop("links", {}) for name, entry in indicators.items()}
    states = {name: list(entry.pop("states", BOOLEAN)) for name, entry in hypotheses.items()}
    # A sub-hypothesis or a group gets the columns that its links use.
    for name, link in (pair for each in links.values() for pair in each.items()):
        known = states.setdefault(name, [])
        known += [key[3:] for key in link if _spelling(key[3:], known) is None]
    columns = [(name, state) for name in states for state in states[name]]

    def line(start: Sequence[Cell], values: Mapping[tuple[str, str], Cell]) -> list[Cell]:
        return [*start, *[""] * (len(HEADINGS) - len(start)), *(values.get(c, "") for c in columns)]

    def first_column(field: str) -> dict[tuple[str, str], Cell]:
        return {
            (name, states[name][0]): e.pop(field) for name, e in hypotheses.items() if field in e
        }

    priors = {
        (name, state): typed
        for name, entry in hypotheses.items()
        for state, typed in _by_state(entry.pop("prior", {}), states[name], entry).items()
    }
    rows = [
        line(HEADINGS, {c: f"{c[0]}: if {c[1]}" for c in columns}),
        line([LABEL], first_column("label")),
    ]
    rows += [line([ALTERNATIVE], first_column("alternative_to")), line([PRIOR], priors)]
    for name, entry in indicators.items():
        own = entry.pop("states", BOOLEAN)
        given = {
            (hypothesis, _spelling(key[3:], states[hypothesis]) or key[3:]): _by_state(
                typed, own, entry
            )
            for hypothesis, link in links[name].items()
            for key, typed in link.items()
        }
        start = [name, entry.pop("label", ""), entry.pop("category", "")]
        is_plain = list(own) == BOOLEAN and all(each.keys() == {"true"} for each in given.values())
        for state in own[:1] if is_plain else own:
            values = {column: each[state] for column, each in given.items() if state in each}
            rows.append(line([*start, "" if is_plain else state], values))

    for section in ("hypotheses", "indicators"):
        rest[section] = {name: entry for name, entry in rest.get(section, {}).items() if entry}
    text = json.dumps(rest)
    return [
        *rows,
        [REST, *(f"|{text[at : at + _CELL_LENGTH]}|" for at in range(0, len(text), _CELL_LENGTH))],
    ]


def _spelling(state: str, states: Sequence[str]) -> str | None:
    return (
        state
        if state in states
        else next((s for s in states if s.casefold() == state.casefold()), None)
    )


def _by_state(typed: Any, states: Sequence[str], entry: Mapping[str, Any]) -> Document:
    if isinstance(typed, list):
        return dict(zip(states, typed, strict=False))
    if isinstance(typed, dict):
        return {_spelling(state, states) or state: each for state, each in typed.items()}
    return {_single_state(states, entry): typed}


def _single_state(states: Sequence[str], entry: Mapping[str, Any]) -> str:
    """The state that a lone number is for."""
    return read_node({"id": "", **entry, "states": states}).positive or states[0]


def read(sheets: Iterable[Sheet]) -> ModelFile:
    found = [matrix for sheet in sheets if (matrix := _read_sheet(sheet))]
    if len(found) != 1:
        raise InputError(
            f"Exactly one sheet must have a header, in its first {ROWS_ABOVE_HEADER} rows, with "
            f"the column `Indicator` and columns like `speeding: if true`. {len(found)} do."
        )
    return found[0]


def _read_sheet(sheet: Sheet) -> ModelFile | None:
    above: Sequence[Cell] = []
    for _, header in islice(sheet.rows, ROWS_ABOVE_HEADER):
        if is_header(header):
            break
        above = header
    else:
        return None
    matrix = _Matrix(header, above)
    for number, row in sheet.rows:
        try:
            if row != header:
                matrix.add(row)
        except InputError as error:
            raise InputError(f"Row {number}: {error}") from None
    return matrix.document()


class _Matrix:
    def __init__(self, header: Sequence[Cell], above: Sequence[Cell]) -> None:
        """A hypothesis is named in its columns' headings, or in a cell above them."""
        self._header, self._fields, self._columns = header, dict[str, int](), Columns()
        over = ""
        for at, cell in enumerate(header):
            over = (cell_text(above[at]) if at < len(above) else "") or over
            field = squash(cell).removesuffix("s").replace("categorie", "category")
            if field in map(squash, HEADINGS) and field not in self._fields:
                self._fields[field] = at
            elif (column := _COLUMN.fullmatch(" ".join(str(cell).split()))) and (column[1] or over):
                state = _spelling(column[2], BOOLEAN) or column[2]
                if (column[1] or over, state) in self._columns.values():
                    raise InputError(f"There are two columns for {column[1] or over}: if {state}.")
                self._columns[at] = (column[1] or over, state)
            elif cell != "":
                raise InputError(
                    f"The heading {quoted(cell)} is not one of {', '.join(HEADINGS)}, "
                    "nor like `speeding: if true`."
                )
        self._special: dict[str, dict[tuple[str, str], Any]] = {}
        self._indicators: dict[str, Document] = {}
        self._rows: dict[str, dict[str, dict[tuple[str, str], Any]]] = {}
        self._rest: Any = {}
        self._last = ""

    def add(self, row: Sequence[Cell]) -> None:
        named = {
            field: cell_text(row[at])
            for field, at in self._fields.items()
            if at < len(row) and row[at] != ""
        }
        # The rows of one indicator's states may leave its name out after the first.
        name = named.get("indicator") or (self._last if "state" in named else "")
        if name.casefold() == REST:
            chunks = (cell_text(cell)[1:-1] for cell in row if cell != name)
            self._rest = None  # Refused later, unless the row is whole.
            with suppress(InputError):
                self._rest = parse_json("".join(chunks))
            return
        if any(
            cell != "" and at not in self._columns and at not in self._fields.values()
            for at, cell in enumerate(row)
        ):
            raise InputError("It has a cell under no heading. Is a separator in a cell unquoted?")
        if not name:
            raise InputError("It names no indicator.")
        values = {
            column: row[at]
            for at, column in self._columns.items()
            if at < len(row) and row[at] != ""
        }
        special = (
            PRIOR
            if squash(name) in ("prior", "priors") and not named.keys() - {"indicator"}
            else name.casefold()
        )
        if special in (PRIOR, LABEL, ALTERNATIVE):
            if self._special.setdefault(special, values) is not values:
                raise InputError(f"There are two {special} rows.")
            return
        self._last, state = name, named.get("state", "")
        rows = self._rows.setdefault(name, {})
        if state in rows or (rows and "" in (state, *rows)):
            raise InputError(f"{quoted(name)} is given twice.")
        rows[state] = {column: _typed(cell) for column, cell in values.items()}
        described = {field: named[field] for field in ("label", "category") if field in named}
        self._indicators[name] = described | self._indicators.get(name, {})

    def document(self) -> ModelFile:
        rest = self._rest
        if not isinstance(rest, dict) or not all(
            isinstance(section := rest.get(name, {}), dict)
            and all(isinstance(e, dict) for e in section.values())
            for name in ("hypotheses", "indicators", "exclusions")
        ):
            raise InputError(f"The {REST} row is damaged. Export the matrix again.")
        states: dict[str, list[str]] = {}
        for name, state in self._columns.values():
            if name not in self._indicators and name not in rest.get("exclusions", ()):
                states.setdefault(name, []).append(state)
        hypotheses = {
            name: self._hypothesis(name, own, rest.get("hypotheses", {}).get(name, {}))
            for name, own in states.items()
        }
        indicators = {
            name: self._indicator(name, rest.get("indicators", {}).get(name, {}))
            for name in self._indicators
        }
        return from_keyed(
            {**rest, "kind": "framework", "hypotheses": hypotheses, "indicators": indicators}
        )

    def _hypothesis(self, name: str, states: list[str], more: Document) -> Document:
        entry = more | ({} if sorted(states) == sorted(BOOLEAN) else {"states": states})
        given = {
            row: {
                state: cell
                for (owner, state), cell in self._special.get(row, {}).items()
                if owner == name
            }
            for row in (PRIOR, LABEL, ALTERNATIVE)
        }
        for field, row in (("label", LABEL), ("alternative_to", ALTERNATIVE)):
            if given[row]:
                entry[field] = cell_text(next(iter(given[row].values())))
        if given[PRIOR]:
            entry["prior"] = _compact(
                {state: _typed(cell) for state, cell in given[PRIOR].items()}, entry
            )
        return entry

    def _indicator(self, name: str, more: Document) -> Document:
        rows, entry = self._rows[name], more | self._indicators[name]
        if "" not in rows and [state.casefold() for state in rows] not in (BOOLEAN, BOOLEAN[:1]):
            entry["states"] = list(rows)
        links: dict[str, Document] = {}
        for hypothesis, state in self._columns.values():
            if given := {
                own or "true": row[hypothesis, state]
                for own, row in rows.items()
                if (hypothesis, state) in row
            }:
                links.setdefault(hypothesis, {})[f"if_{state}"] = _compact(given, entry)
        return entry | ({"links": links} if links else {})


def _compact(given: Document, entry: Mapping[str, Any]) -> Any:
    states = entry.get("states", BOOLEAN)
    is_single = len(states) == 2 and [_spelling(s, states) for s in given] == [
        _single_state(states, entry)
    ]
    return next(iter(given.values())) if is_single else given


def _typed(cell: Cell) -> float | str:
    if isinstance(cell, str):
        with suppress(InputError):
            return cell_number(cell, ".,")
        return cell
    return cell_number(cell, ".")
