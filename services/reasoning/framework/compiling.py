"""Turns a framework's matrix into networks: one for each group of hypotheses that are joined."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

from services.errors import InputError, TooLargeError, within
from services.messages import say
from services.reasoning.authoring.keyed import by_id
from services.reasoning.framework.exclusions import add_group, group_link
from services.reasoning.framework.joints import add_joint
from services.reasoning.framework.variables import Draft, Variable, link_rows
from services.reasoning.model import Part
from services.reasoning.network_model import check_arcs, read_node
from services.reasoning.outline import Outline, Test
from services.reasoning.typed import read_scale
from services.wording import listed

BOOLEAN = ("true", "false")
MOST_LINKS = 400_000
Entries = Mapping[str, Mapping[str, Any]]


def compile_framework(document: Mapping[str, Any]) -> tuple[Outline, list[Part], list[str]]:
    hypotheses, groups, indicators = (
        by_id(document, s) for s in ("hypotheses", "exclusions", "indicators")
    )
    if not hypotheses:
        raise InputError("A framework needs at least one hypothesis.", "hypotheses")
    if (links := sum(len(each.get("links", ())) for each in indicators.values())) > MOST_LINKS:
        raise TooLargeError(
            f"There are {links:,} links; the limit is {MOST_LINKS:,}.", "indicators"
        )
    for one, other in combinations((hypotheses, groups, indicators), 2):
        if twice := [name for name in one if name in other]:
            raise InputError(
                f"{listed(twice)} is defined twice. A sub-hypothesis is only an indicator."
            )

    draft = Draft(read_scale(document.get("scale", {})))
    for section, entries in (("hypotheses", hypotheses), ("indicators", indicators)):
        for index, entry in enumerate(entries.values()):
            with within(section, index):
                draft.nodes[entry["id"]] = read_node({"states": BOOLEAN, **entry})
    for index, entry in enumerate(groups.values()):
        with within("exclusions", index):
            add_group(draft, entry, hypotheses)
    for index, entry in enumerate(hypotheses.values()):
        with within("hypotheses", index, "prior"):
            _add_prior(draft, entry)
    for index, entry in enumerate(indicators.values()):
        with within("indicators", index, "links"):
            _add_links(draft, entry["id"], entry.get("links", {}))
    for index, entry in enumerate(by_id(document, "joints").values()):
        with within("joints", index):
            add_joint(draft, entry, indicators)

    outline = _outline(draft, hypotheses, groups, indicators)
    parts = _split(draft, outline)
    separate = sum(not hypotheses.keys().isdisjoint(part.outline.nodes) for part in parts) > 1
    return replace(outline, has_separate_hypotheses=separate), parts, draft.notes


def _add_prior(draft: Draft, entry: Mapping[str, Any]) -> None:
    name = entry["id"]
    count = len(draft.nodes[name].states)
    if count < 2:
        raise InputError(say("one-state", node=name))
    if name not in draft.group_of:
        typed = entry.get("prior", [1 / count] * count)
        draft.add(name, [], draft.row(name, typed, lambda: say("prior-of", node=name)))


def _add_links(draft: Draft, indicator: str, links: Mapping[str, Any]) -> None:
    by_parent: dict[str, dict[str, Any]] = {}
    for name, link in links.items():
        with within(name):
            rows = link_rows(draft, indicator, draft.node(name), link)
        by_parent.setdefault(draft.group_of.get(name, name), {})[name] = rows
    groups = set(draft.group_of.values())
    for parent, given in by_parent.items():
        with within(next(iter(given))):
            rows = (
                group_link(draft, indicator, parent, given) if parent in groups else given[parent]
            )
            draft.add(indicator, [parent], list(draft.nodes[parent].by_state(rows).values()))


def _outline(draft: Draft, hypotheses: Entries, groups: Entries, indicators: Entries) -> Outline:
    linked: dict[str, dict[str, None]] = {name: {} for name in draft.nodes}
    for variable in draft.variables:
        linked[variable.id].update(dict.fromkeys(variable.linked))
    for name in [name for name in indicators if not linked[name]]:
        count = len(draft.nodes[name].states)
        draft.add(name, [], [1 / count] * count)
        draft.notes.append(say("no-links", node=name))
    nodes = {name: node._replace(parents=tuple(linked[name])) for name, node in draft.nodes.items()}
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
        hypothesis=list(dict.fromkeys(draft.group_of.get(name, name) for name in weighed)),
        tests=[Test(name) for name in indicators if name not in with_indicators],
        hypotheses=every,
        indicators=list(indicators),
        rivals=rivals,
    )


def _split(draft: Draft, outline: Outline) -> list[Part]:
    leader = {name: name for name in outline.hypotheses}

    def find(name: str) -> str:
        while leader.get(name, name) != name:
            leader[name] = leader[leader[name]]
            name = leader[name]
        return name

    seen: set[str] = set()
    for variable in draft.variables:
        is_hypothesis = variable.id in leader
        if is_hypothesis and variable.id in seen:
            raise InputError(say("needs-one-link", node=variable.id), "indicators")
        seen.add(variable.id)
        joined = [*variable.linked, *[variable.id] * is_hypothesis]
        for name in joined[1:]:
            leader[find(name)] = find(joined[0])

    members: dict[str, dict[str, Variable]] = {}
    for variable in draft.variables:
        part = members.setdefault(find(variable.linked[0] if variable.linked else variable.id), {})
        if (earlier := part.setdefault(variable.id, variable)) is not variable:
            tables = {"first": earlier.linked, "second": variable.linked}
            raise InputError(say("counts-twice", node=variable.id, **tables), "indicators")
    parts = [
        Part.of(
            {
                v.id: draft.nodes[v.id]._replace(parents=(*v.linked, *v.after))
                for v in part.values()
            },
            [variable.table for variable in part.values()],
        )
        for part in members.values()
    ]
    for each in parts:
        check_arcs(each.outline.nodes, "joints")
    return parts
