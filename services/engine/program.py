"""A tree's messages, in an order in which they can be sent.

Messages go up to the root, and come down towards each target with the hypothesis as an extra
axis. One round trip so gives every target's joint table with the hypothesis. Nothing is ever
divided, so zeros need no special care.
"""

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from weighbridge.engine.messages import PANEL_WIDTH
from weighbridge.engine.network import Factor, Scope
from weighbridge.engine.tree import UNIT, Tree, Variables, join_all
from weighbridge.errors import TooLargeError


class Message(NamedTuple):
    left: int
    right: int
    result: int


class Schedule:
    def __init__(self, tree: Tree, targets: Sequence[int]) -> None:
        self.scopes = scopes = list(tree.scopes)
        # Depth first, so that a message is still in the processor's cache when it is next used.
        joins, pending = [], list(tree.roots)
        while pending:
            if (table := pending.pop()) in tree.children:
                joins.append(Message(*tree.children[table], table))
                pending += tree.children[table]
        self.messages = joins[::-1]

        # An impossible finding in a part that is not joined to the hypothesis must still show.
        self.root = join_all(tree.roots, lambda a, b: self._add(a, b, scopes[a] | scopes[b]))
        # A target's own part is enough, since its answer is normalised. A table's slope is not.
        if tree.to_tables:
            joins = self.messages[::-1]
        leads_down = [*tree.has_target, *[True] * (len(scopes) - len(tree.has_target))]

        # For each table above a target, the product of everything that is not below it.
        outside = dict.fromkeys([self.root] if tree.to_tables else tree.roots, UNIT)
        for left, right, result in joins:
            for child, sibling in ((left, right), (right, left)):
                if leads_down[child]:
                    above = outside[result]
                    scope = (scopes[above] | scopes[sibling]) & (scopes[child] | tree.kept)
                    outside[child] = self._add(above, sibling, scope)
        self.joint_of = {target: outside[tree.findings_of[target]] for target in targets}
        self.outside = outside
        self.entries: list[int] = [tree.size(scope) for scope in scopes]

    def _add(self, left: int, right: int, scope: Variables) -> int:
        self.scopes.append(scope)
        self.messages.append(Message(left, right, len(self.scopes) - 1))
        return len(self.scopes) - 1


# 1 GB in plain floats, and twice that on the rare findings that need wide numbers.
MOST_ENTRIES = 125_000_000


def _record(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int32) for field in fields])


# result[b, m, n] = sum over k of left[b, m, k] * right[b, k, n], where each letter stands for a
# group of variables. A field such as `left_b` says where in `offsets` that group's positions are.
STEP = _record(
    *("left", "right", "result", "b", "m", "k", "n"),
    *("left_b", "left_m", "left_k", "right_b", "right_k", "right_n"),
)
NODE = _record("first_slot", "states", "findings", "observed")
TARGET = _record("node", "joint", "state_stride", "hypothesis_stride", "first_outcome")
# `low` and `high` bound the table's non-zero entries. Its true values are 2**exponent times those.
TABLE = np.dtype(
    [
        *[(field, np.float64) for field in ("low", "high", "exponent")],
        *[(field, np.int32) for field in ("start", "size")],
        *[(field, np.bool_) for field in ("current", "changed", "wanted", "always")],
    ],
    align=True,
)


class Program(NamedTuple):
    steps: NDArray[np.void]
    tables: NDArray[np.void]
    nodes: NDArray[np.void]
    targets: NDArray[np.void]
    offsets: NDArray[np.uint32]
    # For each slot: its node, and its place among that node's possible states (-1 if impossible).
    slots: NDArray[np.int32]
    root: int
    panel_start: int
    entries: int
    # For a tree `to_tables`: the message that comes down to each node's table, and its strides.
    table_messages: Mapping[int, tuple[int, Mapping[int, int]]]


def lay_out(
    first_slot: Sequence[int], factors: Mapping[int, Factor], tree: Tree, targets: Sequence[int]
) -> Program:
    schedule = Schedule(tree, targets)
    _refuse_if_too_large(sum(schedule.entries))
    layout = _Layout(tree, schedule, factors)
    steps = np.array([layout.step(message) for message in schedule.messages], STEP)

    tables = np.zeros(len(schedule.entries), TABLE)
    tables["size"] = schedule.entries
    tables["start"] = np.cumsum(tables["size"]) - tables["size"]

    slots = np.full((first_slot[-1], 2), -1, np.int32)
    nodes = np.zeros(len(first_slot) - 1, NODE)
    nodes["first_slot"] = first_slot[:-1]
    nodes["states"] = np.diff(first_slot)
    slots[:, 0] = np.repeat(np.arange(len(nodes)), nodes["states"])
    nodes["findings"] = [tree.findings_of.get(node, -1) for node in range(len(nodes))]
    for node, factor in factors.items():
        slots[np.add(first_slot[node], factor.states), 1] = np.arange(len(factor.states))

    rows, outcomes = [], 0
    for target in targets:
        strides = layout.strides(schedule.joint_of[target])
        across = sum(strides.get(hypothesis, 0) for hypothesis in tree.kept)
        rows.append((target, schedule.joint_of[target], strides.get(target, 0), across, outcomes))
        outcomes += first_slot[target + 1] - first_slot[target]

    to_tables = {
        node: schedule.outside[t] for node, t in tree.table_of.items() if tree.has_target[t]
    }
    tables["always"][[schedule.root, *to_tables.values()]] = True
    panel_start = sum(schedule.entries)
    return Program(
        steps,
        tables,
        nodes,
        np.array(rows, TARGET),
        np.concatenate(layout.offsets).astype(np.uint32),
        slots,
        schedule.root,
        panel_start,
        panel_start
        + int((steps["k"] * steps["n"].clip(max=PANEL_WIDTH))[steps["m"] > 1].max(initial=0)),
        {node: (table, layout.strides(table)) for node, table in to_tables.items()},
    )


def _refuse_if_too_large(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise TooLargeError(
            f"Exact inference on this model needs {entries:,} table entries "
            f"({entries * 8 / 1e9:,.1f} GB); the limit is {MOST_ENTRIES:,} "
            f"({MOST_ENTRIES * 8 / 1e9:,.1f} GB). Name fewer tests, or give nodes fewer parents "
            "or states."
        )


class _Layout:
    """Chooses each message's axis order, and shares offset lists between steps of one shape."""

    def __init__(self, tree: Tree, schedule: Schedule, factors: Mapping[int, Factor]) -> None:
        self.sizes, self.schedule = tree.sizes, schedule
        self.axes: list[Scope] = [tuple(scope) for scope in schedule.scopes]
        for node, factor in factors.items():
            self.axes[tree.table_of[node]] = factor.scope
        self.offsets: list[NDArray[np.int32]] = []
        self._length = 0
        self._known: dict[tuple[tuple[int, int], ...], int] = {}

    def strides(self, table: int) -> dict[int, int]:
        strides, stride = {}, 1
        for variable in reversed(self.axes[table]):
            strides[variable] = stride
            stride *= self.sizes[variable]
        return strides

    def step(self, message: Message) -> tuple[int, ...]:
        left, right, result = message
        schedule = self.schedule
        if schedule.entries[left] > schedule.entries[right]:
            left, right = right, left
        # Groups follow the larger table's axes, so that it is read as nearly in order as can be.
        in_left, in_result = schedule.scopes[left], schedule.scopes[result]
        b = [v for v in self.axes[right] if v in in_left and v in in_result]
        k = [v for v in self.axes[right] if v not in in_result]
        n = [v for v in self.axes[right] if v not in in_left and v in in_result]
        m = [v for v in self.axes[left] if v not in schedule.scopes[right]]
        self.axes[result] = (*b, *m, *n)
        left_strides, right_strides = self.strides(left), self.strides(right)
        return (
            *(left, right, result),
            *(prod([self.sizes[v] for v in group]) for group in (b, m, k, n)),
            *(self._offsets(group, left_strides) for group in (b, m, k)),
            *(self._offsets(group, right_strides) for group in (b, k, n)),
        )

    def _offsets(self, group: list[int], strides: Mapping[int, int]) -> int:
        shape = tuple([(self.sizes[v], strides[v]) for v in group])
        if shape not in self._known:
            offsets = np.zeros(1, np.int32)
            for size, stride in shape:
                along = np.arange(0, size * stride, stride, dtype=np.int32)
                offsets = (offsets[:, None] + along).ravel()
            self._known[shape] = self._length
            self._length += len(offsets)
            self.offsets.append(offsets)
        return self._known[shape]
