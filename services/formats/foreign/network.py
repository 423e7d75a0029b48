"""Nodes as a reader finds them, and the checks that every format needs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from math import fsum, prod
from typing import Any

import numpy as np

from weighbridge.domain.probabilities import rescale_rows
from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError, TooLargeError, suggestion
from weighbridge.formats.text import MOST_VALUES
from weighbridge.wording import quoted

_PROPERTY = re.compile(r'"?(position|label|description)\s*=(.*)', re.IGNORECASE | re.DOTALL)
MOST_NOTES = 100


def refusal(line: int | None, node: str, problem: str) -> InputError:
    return InputError(f"{f'Line {line}, node' if line else 'Node'} {quoted(node)}: {problem}")


def numbers(line: int | None, node: str, words: Iterable[str], hint: str = "") -> list[float]:
    try:
        return list(map(float, words))
    except ValueError as error:
        word = str(error).partition(": ")[2][:40]
        raise refusal(line, node, f"{word} is not a number.{hint}") from None


def saved_finding(node: str, result: str) -> str:
    return f"The file saved the finding {quoted(result)} for {quoted(node)}. It is not applied."


def interval_names(edges: Sequence[str]) -> list[str]:
    return [f"{low} to {high}" for low, high in pairwise(edges)]


@dataclass
class ForeignNode:
    """`values` is the flat table: the node's own state changes fastest, then its last parent."""

    id: str
    line: int | None
    states: Sequence[str] = ()
    parents: Sequence[str] = ()
    values: Sequence[float] | None = None
    fields: Document = field(default_factory=dict)

    def refusal(self, problem: str) -> InputError:
        return refusal(self.line, self.id, problem)

    def unsupported(self, kind: str) -> InputError:
        return self.refusal(
            f"its kind is {quoted(kind.lower())}. "
            f"Only discrete chance nodes with tables can be read."
        )

    def numbers(self, words: Iterable[str]) -> list[float]:
        return numbers(self.line, self.id, words)

    def describe(
        self, label: str | None, description: str | None, position: Sequence[str] = ()
    ) -> None:
        self.fields |= {
            name: text for name, text in (("label", label), ("description", description)) if text
        }
        with suppress(ValueError):  # A model is no less whole without its layout.
            if len(place := list(map(float, position))) == 2 and all(
                abs(each) <= 1e9 for each in place
            ):
                self.fields["position"] = place

    def read_property(self, text: str) -> str | None:
        """BIF and XMLBIF have free-form properties. Return a note if this is a saved finding."""
        if found := _PROPERTY.match(text.strip()):
            name, value = found[1].lower(), found[2].strip().strip('"')
            position = value.strip("()").replace(",", " ").split() if name == "position" else ()
            self.describe(value * (name == "label"), value * (name == "description"), position)
        keyword, _, state = text.strip(' \t\r\n"').partition(" ")
        return saved_finding(self.id, state.strip()) if keyword == "observed" else None

    def set_results(self, places: Sequence[int]) -> None:
        """Make it deterministic, with the place of its state for each row."""
        if len(places) * len(self.states) > MOST_VALUES:
            raise TooLargeError(
                self.refusal(f"its table would have over {MOST_VALUES:,} numbers.").message
            )
        self.values = [float(at == place) for place in places for at in range(len(self.states))]

    def place(self, state: str) -> int:
        if state not in self.states:
            raise self.refusal(f"it has no state {quoted(state)}. {suggestion(state, self.states)}")
        return self.states.index(state)


class ForeignNetwork(dict[str, ForeignNode]):
    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []

    def add(self, variable: ForeignNode) -> ForeignNode:
        if self.setdefault(variable.id, variable) is not variable:
            raise variable.refusal("it is defined twice.")
        return variable

    def find(self, name: str, line: int | None, user: str) -> ForeignNode:
        if name not in self:
            raise refusal(
                line, user, f"variable {quoted(name)} is not defined. {suggestion(name, self)}"
            )
        return self[name]

    def give_table(self, name: str, line: int, parents: Sequence[str]) -> ForeignNode:
        """For formats that define a table apart from its node."""
        variable = self.find(name, line, name)
        if variable.values is not None:
            raise refusal(line, name, "it has two tables.")
        variable.line, variable.parents = line, parents
        return variable

    def document(self, heading: Mapping[str, Any], *, allow_weights: bool = False) -> Document:
        """`allow_weights` is for programs that let a row hold counts or odds, and normalise it."""
        nodes = [self._node(variable, allow_weights) for variable in self.values()]
        return finished({**heading, "nodes": nodes}, self.notes)

    def _node(self, variable: ForeignNode, allow_weights: bool) -> Document:
        if not variable.states:
            raise variable.refusal("it has no states.")
        if variable.values is None:
            raise variable.refusal(
                "it has no table. Have its program fill one in, and save it again."
            )
        width = len(variable.states)
        needed = width * prod(
            len(self.find(name, variable.line, variable.id).states) for name in variable.parents
        )
        if len(variable.values) != needed and needed:
            shown = f"{needed:,}" if needed < 1e18 else "far more"
            raise variable.refusal(
                f"there are {len(variable.values):,} numbers, but {shown} are needed."
            )
        rows = [list(variable.values[at : at + width]) for at in range(0, needed, width)]
        weighted = [row for row in rows if allow_weights and _is_weights(row)]
        for row in weighted:
            total = fsum(row)
            row[:] = [weight / total for weight in row]
        if weighted:
            self.notes.append(
                f"{len(weighted)} rows of {quoted(variable.id)} held weights, and were normalised."
            )
        rescale_rows(
            np.array(rows).reshape(-1, width),
            lambda row: variable.refusal(f"row {row + 1}").message,
        )
        return {
            "id": variable.id,
            "states": list(variable.states),
            "parents": list(variable.parents),
            "table": rows,
            **variable.fields,
        }


def _is_weights(row: Sequence[float]) -> bool:
    """A sum just off 1 is more likely a slip, and is left to be refused."""
    return all(0 <= weight < 1e300 for weight in row) and (
        sum(row) >= 1.5 or (len(set(row)) == 1 and 0 < sum(row) < 0.9)
    )


def finished(document: Mapping[str, Any], notes: Sequence[str]) -> Document:
    more = [f"There are {len(notes) - MOST_NOTES:,} more notes like these."] * (
        len(notes) > MOST_NOTES
    )
    whole = {**document, "notes": [*notes[:MOST_NOTES], *more]}
    return {name: value for name, value in whole.items() if value or name == "nodes"}
