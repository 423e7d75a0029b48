"""What a framework's entries turn into, while it is being compiled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from services.errors import InputError, suggestion
from services.messages import joined, say
from services.reasoning.engine.network import Floats
from services.reasoning.outline import Node
from services.reasoning.typed import Scale, Subject, distribution
from services.wording import quoted


class Variable(NamedTuple):
    """A hypothesis, or one intermediate variable of an indicator.

    It depends on the `linked` hypotheses, and the indicators that it comes `after` in a joint.
    """

    id: str
    linked: tuple[str, ...]
    table: Floats
    after: tuple[str, ...] = ()


@dataclass
class Draft:
    scale: Scale
    nodes: dict[str, Node] = field(default_factory=dict)
    variables: list[Variable] = field(default_factory=list)
    group_of: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def node(self, name: str) -> Node:
        if name not in self.nodes:
            raise InputError(joined(say("not-defined", node=name), suggestion(name, self.nodes)))
        return self.nodes[name]

    def row(self, name: str, typed: Any, what: Subject) -> list[float]:
        return distribution(self.nodes[name], typed, self.scale, self.notes, what)

    def add(self, name: str, linked: Sequence[str], rows: Any) -> None:
        self.variables.append(Variable(name, tuple(linked), np.array(rows, np.float64)))


def link_rows(
    draft: Draft, indicator: str, hypothesis: Node, link: Any
) -> Mapping[str, list[float]]:
    """The rows that a link gives, by the hypothesis's state. Its keys are `if_` and a state."""
    if not isinstance(link, Mapping):
        raise InputError('A link is like {"if_true": 0.9, "if_false": 0.1}.')
    rows = {}
    for key, typed in link.items():
        try:
            if key[:3].lower() != "if_":
                keys = (f"if_{state}" for state in hypothesis.states)
                raise InputError(f"Unknown field. {suggestion(key, keys)}")
            state = hypothesis.state(key[3:])
            if state in rows:
                raise InputError(f"State {quoted(state)} is given twice.")
            what = partial(say, "link-row", node=indicator, claim=[hypothesis.id, state])
            rows[state] = draft.row(indicator, typed, what)
        except InputError as error:
            place = say("in-link", hypothesis=hypothesis.id, indicator=indicator)
            raise InputError(joined(place, error.message), key) from None
    return rows
