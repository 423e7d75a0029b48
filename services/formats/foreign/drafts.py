"""Nodes as a reader finds them, and the checks that every format needs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from math import fsum, prod
from typing import Any

import numpy as np

from services.errors import InputError, TooLargeError, suggestion
from services.formats.text import MOST_VALUES
from services.reasoning.probabilities import rescale_rows
from services.wording import quoted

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
class Draft:
    """`values` is the flat table: the node's own state changes fastest, then its last parent."""

    id: str
    line: int | None
    states: Sequence[str] = ()
    parents: Sequence[str] = ()
    values: Sequence[float] | None = None
    fields: dict[str, Any] = field(default_factory=dict)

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


class Drafts(dict[str, Draft]):
    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []

    def add(self, draft: Draft) -> Draft:
        if self.setdefault(draft.id, draft) is not draft:
            raise draft.refusal("it is defined twice.")
        return draft

    def find(self, name: str, line: int | None, user: str) -> Draft:
        if name not in self:
            raise refusal(
                line, user, f"variable {quoted(name)} is not defined. {suggestion(name, self)}"
            )
        return self[name]

    def give_table(self, name: str, line: int, parents: Sequence[str]) -> Draft:
        """For formats that define a table apart from its node."""
        draft = self.find(name, line, name)
        if draft.values is not None:
            raise refusal(line, name, "it has two tables.")
        draft.line, draft.parents = line, parents
        return draft

    def document(
        self, heading: Mapping[str, Any], *, allow_weights: bool = False
    ) -> dict[str, Any]:
        """`allow_weights` is for programs that let a row hold counts or odds, and normalise it."""
        nodes = [self._node(draft, allow_weights) for draft in self.values()]
        return finished({**heading, "nodes": nodes}, self.notes)

    def _node(self, draft: Draft, allow_weights: bool) -> dict[str, Any]:
        if not draft.states:
            raise draft.refusal("it has no states.")
        if draft.values is None:
            raise draft.refusal("it has no table. Have its program fill one in, and save it again.")
        width = len(draft.states)
        needed = width * prod(
            len(self.find(name, draft.line, draft.id).states) for name in draft.parents
        )
        if len(draft.values) != needed and needed:
            shown = f"{needed:,}" if needed < 1e18 else "far more"
            raise draft.refusal(f"there are {len(draft.values):,} numbers, but {shown} are needed.")
        rows = [list(draft.values[at : at + width]) for at in range(0, needed, width)]
        weighted = [row for row in rows if allow_weights and _is_weights(row)]
        for row in weighted:
            total = fsum(row)
            row[:] = [weight / total for weight in row]
        if weighted:
            self.notes.append(
                f"{len(weighted)} rows of {quoted(draft.id)} held weights, and were normalised."
            )
        rescale_rows(
            np.array(rows).reshape(-1, width), lambda row: draft.refusal(f"row {row + 1}").message
        )
        return {
            "id": draft.id,
            "states": list(draft.states),
            "parents": list(draft.parents),
            "table": rows,
            **draft.fields,
        }


def _is_weights(row: Sequence[float]) -> bool:
    """A sum just off 1 is more likely a slip, and is left to be refused."""
    return all(0 <= weight < 1e300 for weight in row) and (
        sum(row) >= 1.5 or (len(set(row)) == 1 and 0 < sum(row) < 0.9)
    )


def finished(document: Mapping[str, Any], notes: Sequence[str]) -> dict[str, Any]:
    more = [f"There are {len(notes) - MOST_NOTES:,} more notes like these."] * (
        len(notes) > MOST_NOTES
    )
    whole = {**document, "notes": [*notes[:MOST_NOTES], *more]}
    return {name: value for name, value in whole.items() if value or name == "nodes"}
