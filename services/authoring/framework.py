"""Turns a framework's matrix into networks: one for each group of hypotheses that are joined.

Hypotheses that exclude each other become the states of one, so that a finding counts once. A joint
table is for indicators that depend on each other, or on several hypotheses at once.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from math import fsum, prod
from typing import Any, NamedTuple

import numpy as np

from weighbridge.authoring.addresses import by_id
from weighbridge.domain.documents import (
    ExclusionEntry,
    HypothesisEntry,
    IndicatorEntry,
    JointEntry,
    ModelFile,
    Probabilities,
)
from weighbridge.domain.model import Part
from weighbridge.domain.outline import MOST_PARENTS, Node, Outline, Test, check_arcs, read_node
from weighbridge.domain.probabilities import (
    Scale,
    Subject,
    distribution,
    probability,
    read_scale,
    summing_to_one,
)
from weighbridge.domain.shapes import Document
from weighbridge.engine.network import Floats
from weighbridge.errors import InputError, TooLargeError, suggestion, within
from weighbridge.messages import joined, say
from weighbridge.wording import listed, quoted


class Variable(NamedTuple):
    """A hypothesis, or one intermediate variable of an indicator.

    It depends on the `linked` hypotheses, and the indicators that it comes `after` in a joint.
    """

    id: str
    linked: tuple[str, ...]
    table: Floats
    after: tuple[str, ...] = ()


@dataclass
class Builder:
    """What a framework's entries have turned into so far."""

    scale: Scale
    nodes: dict[str, Node] = field(default_factory=dict)
    variables: list[Variable] = field(default_factory=list)
    group_of: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def node(self, name: str) -> Node:
        if name not in self.nodes:
            raise InputError(joined(say("not-defined", node=name), suggestion(name, self.nodes)))
        return self.nodes[name]

    def row(self, name: str, typed: Probabilities, what: Subject) -> list[float]:
        return distribution(self.nodes[name], typed, self.scale, self.notes, what)

    def add(self, name: str, linked: Sequence[str], rows: Any) -> None:
        self.variables.append(Variable(name, tuple(linked), np.array(rows, np.float64)))


def link_rows(
    builder: Builder, indicator: str, hypothesis: Node, link: Probabilities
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
            rows[state] = builder.row(indicator, typed, what)
        except InputError as error:
            place = say("in-link", hypothesis=hypothesis.id, indicator=indicator)
            raise InputError(joined(place, error.message), key) from None
    return rows


NONE = "none"
Rows = Mapping[str, list[float]]


def add_group(
    builder: Builder, entry: ExclusionEntry, hypotheses: Mapping[str, HypothesisEntry]
) -> None:
    """Each member stays a node, which is true exactly when the group is in its state."""
    name, members = entry["id"], entry["hypotheses"]
    if len(members) < 2:  # A module may name just the one that it adds.
        raise InputError(say("group-too-small", group=name), "hypotheses")
    states = [*members, *[NONE] * (not entry.get("exhaustive", False))]
    builder.nodes[name] = read_node({"id": name, "states": states, "label": entry.get("label")})
    priors = {}
    for member in members:
        with within("hypotheses"):
            node = builder.node(member)
            if member not in hypotheses or len(node.states) != 2 or node.positive is None:
                raise InputError(say("member-not-boolean", node=member))
            if builder.group_of.setdefault(member, name) != name:
                raise InputError(
                    say("already-a-member", node=member, group=builder.group_of[member])
                )
            if "prior" in hypotheses[member]:
                row = builder.row(
                    member, hypotheses[member]["prior"], partial(say, "prior-of", node=member)
                )
                priors[member] = row[node.states.index(node.positive)]
        builder.add(
            member,
            [name],
            [[(s == node.positive) == (g == member) for s in node.states] for g in states],
        )

    # States with no prior of their own share what the others leave.
    rest = max(0, 1 - fsum(priors.values())) / max(1, len(states) - len(priors))
    row = [priors.get(state, rest) for state in states]
    builder.add(
        name,
        [],
        summing_to_one(row, builder.notes, lambda: say("prior-of-group", node=name)),
    )


def group_link(builder: Builder, indicator: str, group: str, links: Mapping[str, Rows]) -> Rows:
    """One link from an indicator's links to the group and to its members.

    A member's state takes that member's `if_true`. Any other takes what the members' `if_false`
    agree on; where they differ, no one number follows from them.
    """
    rows: dict[str, list[float]] = dict(links.get(group, {}))
    otherwise: list[list[float]] = []
    for member in [name for name in links if name != group]:
        if member in rows:
            raise InputError(say("linked-twice", node=member, group=group))
        given = builder.nodes[member].by_state(links[member])
        rows[member] = given.pop(str(builder.nodes[member].positive))
        otherwise += given.values()
    missing = [state for state in builder.nodes[group].states if state not in rows]
    if not missing:
        return rows
    if not otherwise or any(row != otherwise[0] for row in otherwise):
        gap = {"indicator": indicator, "group": group, "states": missing, "first": missing[0]}
        raise InputError(say("group-link-missing", **gap))
    return rows | dict.fromkeys(missing, otherwise[0])


def add_joint(builder: Builder, entry: JointEntry, indicators: Container[str]) -> None:
    """The table is split by the chain rule, so each indicator still has a variable of its own."""
    members, given, table = entry["indicators"], tuple(entry["hypotheses"]), entry["table"]
    if len({*members, *given}) < len(members) + len(given):
        raise InputError("It names something twice.")
    if len(members) + len(given) > MOST_PARENTS:
        raise TooLargeError(f"It names over {MOST_PARENTS} indicators and hypotheses.")
    across, down = (
        [len(builder.node(name).states) for name in names] for names in (members, given)
    )
    if strangers := [name for name in members if name not in indicators]:
        raise InputError(f"{listed(strangers)} must be an indicator.", "indicators")
    if not isinstance(table, list) or len(table) != prod(down):
        raise InputError(
            f"It needs {prod(down)} rows: one for each combination of {listed(given)}.", "table"
        )

    rows = []
    for index, typed in enumerate(table):
        with within("table", index):
            rows.append(
                _row(
                    builder,
                    members,
                    prod(across),
                    typed,
                    f"Row {index + 1} of {quoted(entry['id'])}",
                )
            )
    joint = np.array(rows).reshape(*down, *across)
    for count, name in enumerate(members):
        upto = joint.sum(axis=tuple(range(len(down) + count + 1, joint.ndim)))
        before = upto.sum(axis=-1, keepdims=True)
        # What follows a combination that cannot occur makes no difference.
        conditional = np.divide(
            upto, before, out=np.full_like(upto, 1 / across[count]), where=before > 0
        )
        builder.variables.append(Variable(name, given, conditional, tuple(members[:count])))


def _row(
    builder: Builder, members: Sequence[str], width: int, typed: Probabilities, what: str
) -> list[float]:
    if len(members) == 1:
        return builder.row(members[0], typed, lambda: what)
    if not isinstance(typed, list) or len(typed) != width:
        raise InputError(
            f"{what} needs {width} numbers: one for each combination of {listed(members)}."
        )
    return summing_to_one(
        [probability(each, builder.scale) for each in typed], builder.notes, lambda: what
    )


BOOLEAN = ("true", "false")
MOST_LINKS = 400_000


def compile_framework(document: ModelFile) -> tuple[Outline, list[Part], list[str]]:
    hypotheses = by_id(document.get("hypotheses", ()), "hypotheses")
    groups = by_id(document.get("exclusions", ()), "exclusions")
    indicators = by_id(document.get("indicators", ()), "indicators")
    if not hypotheses:
        raise InputError("A framework needs at least one hypothesis.", "hypotheses")
    if (links := sum(len(each.get("links", ())) for each in indicators.values())) > MOST_LINKS:
        raise TooLargeError(
            f"There are {links:,} links; the limit is {MOST_LINKS:,}.", "indicators"
        )
    for one, other in combinations((hypotheses.keys(), groups.keys(), indicators.keys()), 2):
        if twice := [name for name in one if name in other]:
            raise InputError(
                f"{listed(twice)} is defined twice. A sub-hypothesis is only an indicator."
            )

    builder = Builder(read_scale(document.get("scale", {})))
    for section, entries in (("hypotheses", hypotheses), ("indicators", indicators)):
        for index, entry in enumerate(entries.values()):
            with within(section, index):
                builder.nodes[entry["id"]] = read_node({"states": BOOLEAN, **entry})
    for index, group in enumerate(groups.values()):
        with within("exclusions", index):
            add_group(builder, group, hypotheses)
    for index, hypothesis in enumerate(hypotheses.values()):
        with within("hypotheses", index, "prior"):
            _add_prior(builder, hypothesis)
    for index, indicator in enumerate(indicators.values()):
        with within("indicators", index, "links"):
            _add_links(builder, indicator["id"], indicator.get("links", {}))
    for index, joint in enumerate(by_id(document.get("joints", ()), "joints").values()):
        with within("joints", index):
            add_joint(builder, joint, indicators)

    outline = _outline(builder, hypotheses, groups, indicators)
    parts = _split(builder, outline)
    separate = sum(not hypotheses.keys().isdisjoint(part.outline.nodes) for part in parts) > 1
    return replace(outline, has_separate_hypotheses=separate), parts, builder.notes


def _add_prior(builder: Builder, entry: HypothesisEntry) -> None:
    name = entry["id"]
    count = len(builder.nodes[name].states)
    if count < 2:
        raise InputError(say("one-state", node=name))
    if name not in builder.group_of:
        typed = entry.get("prior", [1 / count] * count)
        builder.add(name, [], builder.row(name, typed, lambda: say("prior-of", node=name)))


def _add_links(builder: Builder, indicator: str, links: Mapping[str, Probabilities]) -> None:
    by_parent: dict[str, Document] = {}
    for name, link in links.items():
        with within(name):
            rows = link_rows(builder, indicator, builder.node(name), link)
        by_parent.setdefault(builder.group_of.get(name, name), {})[name] = rows
    groups = set(builder.group_of.values())
    for parent, given in by_parent.items():
        with within(next(iter(given))):
            rows = (
                group_link(builder, indicator, parent, given) if parent in groups else given[parent]
            )
            builder.add(indicator, [parent], list(builder.nodes[parent].by_state(rows).values()))


def _outline(
    builder: Builder,
    hypotheses: Mapping[str, HypothesisEntry],
    groups: Mapping[str, ExclusionEntry],
    indicators: Mapping[str, IndicatorEntry],
) -> Outline:
    linked: dict[str, dict[str, None]] = {name: {} for name in builder.nodes}
    for variable in builder.variables:
        linked[variable.id].update(dict.fromkeys(variable.linked))
    for name in [name for name in indicators if not linked[name]]:
        count = len(builder.nodes[name].states)
        builder.add(name, [], [1 / count] * count)
        builder.notes.append(say("no-links", node=name))
    nodes = {
        name: node.replace(parents=tuple(linked[name])) for name, node in builder.nodes.items()
    }
    check_arcs(nodes, "indicators")

    with_indicators = {parent for parents in linked.values() for parent in parents}
    every = [*hypotheses, *groups, *(name for name in indicators if name in with_indicators)]
    rivals = [list(entry["hypotheses"]) for entry in groups.values()]
    for index, entry in enumerate(hypotheses.values()):
        if (other := entry.get("alternative_to")) is not None:
            if other == entry["id"] or other not in every:
                others = (name for name in every if name != entry["id"])
                raise InputError(
                    f"It must be one of {listed(others)}.", "hypotheses", index, "alternative_to"
                )
            rivals.append([other, entry["id"]])
    # Alternatives are weighed too, or a case would stop with a rival untested.
    weighed = sorted(hypotheses, key=lambda name: "alternative_to" in hypotheses[name])
    return Outline(
        nodes,
        hypothesis=list(dict.fromkeys(builder.group_of.get(name, name) for name in weighed)),
        tests=[Test(name) for name in indicators if name not in with_indicators],
        hypotheses=every,
        indicators=list(indicators),
        rivals=rivals,
    )


def _split(builder: Builder, outline: Outline) -> list[Part]:
    leader = {name: name for name in outline.hypotheses}

    def find(name: str) -> str:
        while leader.get(name, name) != name:
            leader[name] = leader[leader[name]]
            name = leader[name]
        return name

    seen: set[str] = set()
    for variable in builder.variables:
        is_hypothesis = variable.id in leader
        if is_hypothesis and variable.id in seen:
            raise InputError(say("needs-one-link", node=variable.id), "indicators")
        seen.add(variable.id)
        joined = [*variable.linked, *[variable.id] * is_hypothesis]
        for name in joined[1:]:
            leader[find(name)] = find(joined[0])

    members: dict[str, dict[str, Variable]] = {}
    for variable in builder.variables:
        part = members.setdefault(find(variable.linked[0] if variable.linked else variable.id), {})
        if (earlier := part.setdefault(variable.id, variable)) is not variable:
            tables = {"first": earlier.linked, "second": variable.linked}
            raise InputError(say("counts-twice", node=variable.id, **tables), "indicators")
    parts = [
        Part.of(
            {
                v.id: builder.nodes[v.id].replace(parents=(*v.linked, *v.after))
                for v in part.values()
            },
            [variable.table for variable in part.values()],
        )
        for part in members.values()
    ]
    for each in parts:
        check_arcs(each.outline.nodes, "joints")
    return parts
