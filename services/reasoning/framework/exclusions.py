"""Hypotheses that exclude each other become the states of one, so that a finding counts once."""

from collections.abc import Mapping
from functools import partial
from math import fsum
from typing import Any

from services.errors import InputError, within
from services.messages import say
from services.reasoning.framework.variables import Draft
from services.reasoning.network_model import read_node
from services.reasoning.typed import summing_to_one

NONE = "none"
Rows = Mapping[str, list[float]]


def add_group(
    draft: Draft, entry: Mapping[str, Any], hypotheses: Mapping[str, Mapping[str, Any]]
) -> None:
    """Each member stays a node, which is true exactly when the group is in its state."""
    name, members = entry["id"], entry["hypotheses"]
    if len(members) < 2:  # A module may name just the one that it adds.
        raise InputError(say("group-too-small", group=name), "hypotheses")
    states = [*members, *[NONE] * (not entry.get("exhaustive", False))]
    draft.nodes[name] = read_node({"id": name, "states": states, "label": entry.get("label")})
    priors = {}
    for member in members:
        with within("hypotheses"):
            node = draft.node(member)
            if member not in hypotheses or len(node.states) != 2 or node.positive is None:
                raise InputError(say("member-not-boolean", node=member))
            if draft.group_of.setdefault(member, name) != name:
                raise InputError(say("already-a-member", node=member, group=draft.group_of[member]))
            if "prior" in hypotheses[member]:
                row = draft.row(
                    member, hypotheses[member]["prior"], partial(say, "prior-of", node=member)
                )
                priors[member] = row[node.states.index(node.positive)]
        draft.add(
            member,
            [name],
            [[(s == node.positive) == (g == member) for s in node.states] for g in states],
        )

    # States with no prior of their own share what the others leave.
    rest = max(0, 1 - fsum(priors.values())) / max(1, len(states) - len(priors))
    row = [priors.get(state, rest) for state in states]
    draft.add(
        name,
        [],
        summing_to_one(row, draft.notes, lambda: say("prior-of-group", node=name)),
    )


def group_link(draft: Draft, indicator: str, group: str, links: Mapping[str, Rows]) -> Rows:
    """One link from an indicator's links to the group and to its members.

    A member's state takes that member's `if_true`. Any other takes what the members' `if_false`
    agree on; where they differ, no one number follows from them.
    """
    rows: dict[str, list[float]] = dict(links.get(group, {}))
    otherwise: list[list[float]] = []
    for member in [name for name in links if name != group]:
        if member in rows:
            raise InputError(say("linked-twice", node=member, group=group))
        given = draft.nodes[member].by_state(links[member])
        rows[member] = given.pop(str(draft.nodes[member].positive))
        otherwise += given.values()
    missing = [state for state in draft.nodes[group].states if state not in rows]
    if not missing:
        return rows
    if not otherwise or any(row != otherwise[0] for row in otherwise):
        gap = {"indicator": indicator, "group": group, "states": missing, "first": missing[0]}
        raise InputError(say("group-link-missing", **gap))
    return rows | dict.fromkeys(missing, otherwise[0])
