"""A model's names without its numbers: enough to check a finding, and cheap to load."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from math import isfinite
from typing import Any, TypeVar

import msgspec

from weighbridge.domain.documents import Probabilities, SourceEntry, TestEntry
from weighbridge.domain.shapes import Document, FrozenRecord, to_document
from weighbridge.errors import InputError, TooLargeError, suggestion, within
from weighbridge.messages import joined, say
from weighbridge.wording import listed, quoted

DEFAULT_COST = 1.0
MOST_DEPENDENT_TESTS = 10_000
MOST_PARENTS = 32
POSITIVE_WORDS = frozenset({"true", "yes", "positive", "present", "1"})
NEGATIVE_WORDS = frozenset({"false", "no", "negative", "absent", "0"})
# Stands for a cost of 0 when a gain is divided by it.
FREE = 1e-300
Value = TypeVar("Value")


class Test(FrozenRecord, frozen=True, omit_defaults=False):
    id: str
    cost: float = DEFAULT_COST
    turnaround: float = 0.0
    samples: Mapping[str, float] = {}
    requires: Sequence[str] = ()
    setup: str | None = None


class Node(FrozenRecord, frozen=True, omit_defaults=False):
    id: str
    states: Sequence[str]
    parents: Sequence[str] = ()
    label: str | None = None
    positive: str | None = None
    negative: str | None = None

    def entry(self) -> Document:
        """As a model's document has it, but for its numbers."""
        return {name: value for name, value in self.to_dict().items() if value is not None}

    def state(self, name: str) -> str:
        """The model's spelling of a state, given in any letter case that is unambiguous."""
        if name in self.states:
            return name
        alike = [state for state in self.states if state.casefold() == name.casefold()]
        if len(alike) == 1:
            return alike[0]
        advice = f"It could be any of {listed(alike)}." if alike else suggestion(name, self.states)
        raise InputError(joined(say("no-state", node=self.id, state=name), advice))

    def spelled(self, names: Iterable[str]) -> list[str]:
        """`state` for many names, without a search through the states for each."""
        exact, names = set(self.states), list(names)
        if exact.issuperset(names):
            return names
        alike: dict[str, str | None] = {}
        for state in self.states:
            alike[state.casefold()] = None if state.casefold() in alike else state
        return [
            name if name in exact else alike.get(name.casefold()) or self.state(name)
            for name in names
        ]

    def by_state(self, given: Mapping[str, Value]) -> dict[str, Value]:
        """A value for every state, in the model's order and spelling."""
        values: dict[str, Value] = {}
        for state, value in zip(self.spelled(given), given.values(), strict=True):
            if state in values:
                raise InputError(f"State {quoted(state)} of node {quoted(self.id)} is given twice.")
            values[state] = value
        if missing := [state for state in self.states if state not in values]:
            raise InputError(say("states-missing", node=self.id, states=missing))
        return {state: values[state] for state in self.states}

    def weights(self, given: Mapping[str, float]) -> dict[str, float]:
        weights = {state: float(weight) for state, weight in self.by_state(given).items()}
        for state, weight in weights.items():
            if not isfinite(weight) or weight < 0:
                raise InputError(
                    f"State {quoted(state)} of node {quoted(self.id)} needs a finite number "
                    f"that is not negative, not {weight}."
                )
        if not any(weights.values()):
            raise InputError(say("all-zero", node=self.id))
        return weights


@dataclass(frozen=True, eq=False)
class Outline:
    nodes: Mapping[str, Node]
    hypothesis: str | Sequence[str] | None = None
    tests: Sequence[Test] | None = None
    exclusive: Sequence[Sequence[str]] = ()
    sources: Mapping[str, SourceEntry] = field(default_factory=dict)
    samples: Mapping[str, float] = field(default_factory=dict)
    setups: Mapping[str, float] = field(default_factory=dict)
    scale: Mapping[str, Probabilities] = field(default_factory=dict)
    # They are about the first of `hypothesis`.
    propositions: Sequence[str | Sequence[str]] | None = None
    # Only a framework has these. A sub-hypothesis is both a hypothesis and an indicator.
    hypotheses: Sequence[str] = ()
    indicators: Sequence[str] = ()
    rivals: Sequence[Sequence[str]] = ()
    has_separate_hypotheses: bool = False

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.nodes)}

    @cached_property
    def leaves(self) -> list[str]:
        parents = {parent for node in self.nodes.values() for parent in node.parents}
        return [name for name in self.nodes if name not in parents]

    def node(self, name: str) -> Node:
        if name not in self.nodes:
            raise InputError(joined(say("no-node", node=name), suggestion(name, self.nodes)))
        return self.nodes[name]

    def label(self, name: str) -> str:
        """An earlier event may name a node that this revision lacks."""
        return (self.nodes[name].label if name in self.nodes else None) or name

    def state_label(self, state: str) -> str:
        """The states of an exclusion are hypotheses, with labels of their own."""
        return self.label(state) if state in self._hypothesis_ids else state

    def source_label(self, name: str) -> str:
        return (self.sources[name].get("label") if name in self.sources else None) or name

    def _affirmation(self, name: str) -> str | None:
        """Of a yes-or-no node, the state that its label states."""
        node = self.nodes.get(name)
        positive = node.positive if node and len(node.states) == 2 else None
        return positive if positive and positive.lower() in ("true", "yes") else None

    def claim(self, name: str, state: str) -> str:
        if state == self._affirmation(name):
            return self.label(name)
        return f"{self.label(name)}: {self.state_label(state)}"

    def denies(self, name: str, state: str) -> bool:
        return self._affirmation(name) not in (None, state)

    @cached_property
    def _hypothesis_ids(self) -> frozenset[str]:
        return frozenset(self.hypotheses)

    @property
    def is_framework(self) -> bool:
        return bool(self.hypotheses)

    def group_of(self, name: str) -> str | None:
        """The exclusion that a framework's hypothesis is a member of."""
        parents = self.nodes[name].parents if self.is_framework else ()
        return next((each for each in parents if name in self.nodes[each].states), None)

    @cached_property
    def claims(self) -> list[tuple[str, str]]:
        """Each state in which one of a framework's main hypotheses asserts something.

        An exclusion's members speak for it.
        """
        spoken_for = {*map(self.group_of, self.hypotheses), *self.indicators}
        main = (self.nodes[name] for name in self.hypotheses if name not in spoken_for)
        return [(n.id, state) for n in main for state in ([n.positive] if n.positive else n.states)]

    def choose_hypotheses(self, given: str | Sequence[str] | None) -> tuple[str, ...]:
        given = self.hypothesis if given is None else given
        if given is None:
            roots = [node.id for node in self.nodes.values() if not node.parents]
            raise InputError(say("no-hypothesis", roots=roots))
        names = tuple(dict.fromkeys([given] if isinstance(given, str) else given))
        for name in names:
            if len(self.node(name).states) < 2:
                raise InputError(say("one-state", node=name))
            if self.is_framework and name not in self.hypotheses:
                raise InputError(say("not-a-hypothesis", node=name, hypotheses=self.hypotheses))
        return names

    def choose_tests(
        self, given: Iterable[TestEntry] | None, hypotheses: Sequence[str]
    ) -> tuple[Test, ...]:
        """The tests given, else the model's, else its leaves; always in the order of the nodes."""
        tests = {
            test.id: test for test in (map(Test, self.leaves) if self.tests is None else self.tests)
        }
        if given is not None:
            in_model, tests = tests, {}
            for index, entry in enumerate(given):
                with within(index):
                    name = self.node(entry["id"]).id
                    if name in hypotheses:
                        raise InputError(f"{quoted(name)} is the hypothesis, so it is not a test.")
                    if name in tests:
                        raise InputError(f"Test {quoted(name)} is listed twice.")
                tests[name] = in_model.get(name, Test(name)).replace(**entry)
        return tuple(
            tests[name]
            for name in sorted(tests.keys() - set(hypotheses), key=self.position.__getitem__)
        )

    def to_document(self) -> Document:
        members = {each.name: getattr(self, each.name) for each in fields(self)}
        return dict(to_document({**members, "nodes": list(self.nodes.values())}))

    @classmethod
    def from_document(cls, document: Document) -> "Outline":
        nodes, tests = msgspec.convert(document["nodes"], list[Node]), document["tests"]
        members: Document = {
            "nodes": {node.id: node for node in nodes},
            "tests": None if tests is None else msgspec.convert(tests, list[Test]),
        }
        return cls(**document | members)


def in_working_order(
    tests: Iterable[Test], samples: Mapping[str, float], setups: Mapping[str, float]
) -> dict[str, Test]:
    """Check what the tests need, and put each after those that it requires."""
    by_id = {test.id: test for test in tests}
    for test in by_id.values():
        wanted = (
            ("test", test.requires, by_id),
            ("sample", test.samples, samples),
            ("set-up", [test.setup] if test.setup else (), setups),
        )
        for kind, names, known in wanted:
            for name in (name for name in names if name not in known):
                problem = say("needs-unlisted", test=test.id, kind=kind, name=name)
                raise InputError(joined(problem, suggestion(name, known)))
    dependent = sum(bool(test.requires) for test in by_id.values())
    if not dependent:
        return by_id
    if dependent > MOST_DEPENDENT_TESTS:
        raise TooLargeError(
            f"{dependent:,} tests require others; the limit is {MOST_DEPENDENT_TESTS:,}."
        )
    try:
        order = list(
            TopologicalSorter({test.id: test.requires for test in by_id.values()}).static_order()
        )
    except CycleError as error:
        raise InputError(
            f"These tests each require the next: {listed(error.args[1][::-1])}."
        ) from None
    return {name: by_id[name] for name in order}


def _refuse_repeats(node: str, names: Iterable[str], field: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"Node {quoted(node)} lists {quoted(name)} twice.", field)


def read_node(entry: Mapping[str, Any]) -> Node:
    node = Node(
        entry["id"], tuple(entry["states"]), tuple(entry.get("parents", ())), entry.get("label")
    )
    _refuse_repeats(node.id, node.states, "states")
    _refuse_repeats(node.id, node.parents, "parents")
    if len(node.parents) > MOST_PARENTS:
        raise TooLargeError(
            f"Node {quoted(node.id)} has {len(node.parents)} parents; the limit is {MOST_PARENTS}.",
            "parents",
        )

    named = {}
    for sign in ("positive", "negative"):
        if sign in entry:
            with within(sign):
                named[sign] = node.state(entry[sign])
    unnamed = [state for state in node.states if state not in named.values()]
    if len(unnamed) + len(named) > len(node.states):
        raise InputError(f"Node {quoted(node.id)} has one state as both positive and negative.")

    def recognise(words: frozenset[str]) -> str | None:
        is_the_other_of_two = len(named) == len(unnamed) == 1
        found = [state for state in unnamed if is_the_other_of_two or state.casefold() in words]
        return found[0] if len(found) == 1 else None

    return node.replace(
        positive=named.get("positive") or recognise(POSITIVE_WORDS),
        negative=named.get("negative") or recognise(NEGATIVE_WORDS),
    )


def check_arcs(nodes: Mapping[str, Node], section: str) -> None:
    for index, node in enumerate(nodes.values()):
        for parent in node.parents:
            if parent not in nodes:
                raise InputError(
                    f"Node {quoted(node.id)} has a parent {quoted(parent)} that is not defined. "
                    + suggestion(parent, (name for name in nodes if name != node.id)),
                    *("nodes", index, "parents"),
                )
    try:
        TopologicalSorter({node.id: node.parents for node in nodes.values()}).prepare()
    except CycleError as error:
        cycle = " -> ".join(map(quoted, error.args[1][:30]))
        raise InputError(f"The arcs form a cycle: {cycle}.", section) from None
