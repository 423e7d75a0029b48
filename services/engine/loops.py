"""One propagation, compiled: enter the findings, send the messages, read the answers."""

import math
from typing import Any

from weighbridge.engine.jit import entry_point, loop
from weighbridge.engine.messages import Array, keep_in_range, send
from weighbridge.engine.numbers import Number, add, like, logarithm, multiply, share

DONE, IMPOSSIBLE, OUT_OF_RANGE = range(3)


@entry_point
def propagate(
    values: Array,
    findings: Array,
    steps: Array,
    tables: Array,
    nodes: Array,
    targets: Array,
    offsets: Array,
    slots: Array,
    constants: Array,
    root: int,
    panel: int,
    states: Array,
    observed: int,
    likelihoods: Array,
    answers: Array,
) -> int:
    """Fill `answers` as `Beliefs` describes.

    `states` has the slot of each hard finding. Those after the first `observed` are only assumed,
    so their nodes are still answered. `likelihoods` has a node and then its weights, repeatedly.
    `values` and `tables` keep every message between calls, and only the stale ones are sent again.
    """
    if not tables[0].current and not _load_constants(values, tables, constants):
        return OUT_OF_RANGE
    if not _enter(values, findings, tables, nodes, slots, states, observed, likelihoods):
        return OUT_OF_RANGE

    for table in tables:
        table.wanted = table.always
    for target in targets:
        if not nodes[target.node].observed:
            tables[target.joint].wanted = True
    for step in steps:
        result = tables[step.result]
        result.changed = tables[step.left].changed | tables[step.right].changed
        result.current &= not result.changed
    for index in range(len(steps) - 1, -1, -1):
        step = steps[index]
        if tables[step.result].wanted and not tables[step.result].current:
            tables[step.left].wanted = tables[step.right].wanted = True
    for step in steps:
        result = tables[step.result]
        if result.wanted and not result.current:
            if not send(values, offsets, step, tables, panel):
                return OUT_OF_RANGE
            result.current = True

    hypotheses = tables[root].size
    if _normalise(values, tables[root].start, 1, answers, 0, hypotheses).real == 0:
        return IMPOSSIBLE
    for index in range(hypotheses):
        joint = values[tables[root].start + index]
        log_joint = logarithm(joint, tables[root].exponent) if joint.real > 0 else -math.inf
        answers[len(answers) - hypotheses + index] = log_joint
    outcomes = hypotheses + len(targets)
    for index, target in enumerate(targets):
        node = nodes[target.node]
        first = outcomes + target.first_outcome * (hypotheses + 1)
        _read_target(values, tables, slots, node, target, hypotheses, answers, first)
        informs = target.hypothesis_stride > 0 and not node.observed
        answers[hypotheses + index] = _gain(
            answers, hypotheses, first, node.states if informs else 0
        )
    return DONE


@loop
def _load_constants(values: Array, tables: Array, constants: Array) -> bool:
    for index, constant in enumerate(constants):
        values[index] = like(values[0], constant)
    for table in tables:
        table.current = table.start < len(constants)
        table.low = table.exponent = 0.0
        if table.current and not keep_in_range(values, table):
            tables[0].current = False
            return False
    return True


@loop
def _enter(
    values: Array,
    findings: Array,
    tables: Array,
    nodes: Array,
    slots: Array,
    states: Array,
    observed: int,
    likelihoods: Array,
) -> bool:
    """Write each node's findings, and mark those that differ from the last call's."""
    one, zero = like(values[0], 1.0), like(values[0], 0.0)
    for slot in range(len(slots)):
        findings[slot] = one
    for node in nodes:
        node.observed = False
    for index, chosen in enumerate(states):
        node = nodes[slots[chosen, 0]]
        node.observed |= index < observed
        for slot in range(node.first_slot, node.first_slot + node.states):
            if slot != chosen:
                findings[slot] = zero
    index = 0
    while index < len(likelihoods):
        node = nodes[int(likelihoods[index])]
        for state in range(node.states):
            weight, before = likelihoods[index + 1 + state], findings[node.first_slot + state]
            after = multiply(before, like(one, weight))
            if weight > 0 and before.real > 0 and not 1e-140 < after.real < 1e140:
                return False
            findings[node.first_slot + state] = after
        index += 1 + node.states

    for node in nodes:
        if node.findings >= 0:
            table = tables[node.findings]
            table.changed = not table.current
            table.current = True
            table.low = table.high = 1.0
            for slot in range(node.first_slot, node.first_slot + node.states):
                if slots[slot, 1] >= 0:
                    value = findings[slot]
                    table.changed |= values[table.start + slots[slot, 1]] != value
                    values[table.start + slots[slot, 1]] = value
                    table.high = max(table.high, value.real)
                    table.low = min(table.low, value.real if value.real > 0 else 1.0)
    return True


@loop
def _total(values: Array, start: int, stride: int, count: int) -> Number:
    total = values[start]
    for index in range(1, count):
        total = add(total, values[start + index * stride])
    return total


@loop
def _normalise(values: Array, start: int, stride: int, out: Array, at: int, count: int) -> Number:
    total = _total(values, start, stride, count)
    for index in range(count):
        out[at + index] = share(values[start + index * stride], total)
    return total


@loop
def _read_target(
    values: Array,
    tables: Array,
    slots: Array,
    node: Any,
    target: Any,
    hypotheses: int,
    answers: Array,
    first: int,
) -> None:
    """Write a row for each outcome: its probability, then the posterior that it would give."""
    joint, own = tables[target.joint].start, tables[node.findings].start
    across = target.hypothesis_stride
    everything = like(values[0], 0.0)
    if not node.observed:
        for place in range(tables[node.findings].size):
            weight = _total(values, joint + place * target.state_stride, across, hypotheses)
            everything = add(everything, multiply(weight, values[own + place]))
    for state in range(node.states):
        row, place = first + state * (hypotheses + 1), slots[node.first_slot + state, 1]
        if place < 0 or node.observed:
            answers[row] = place >= 0 and values[own + place].real > 0
            for index in range(hypotheses):
                answers[row + 1 + index] = 0.0
            continue
        start = joint + place * target.state_stride
        weight = _normalise(values, start, across, answers, row + 1, hypotheses)
        answers[row] = share(multiply(weight, values[own + place]), everything)
        if across == 0 and weight.real > 0:
            for index in range(hypotheses):
                answers[row + 1 + index] = answers[index]


@loop
def _gain(answers: Array, hypotheses: int, first: int, outcomes: int) -> float:
    """Mutual information, summed from terms that are each at least 0.

    Adding `before - after`, which sums to 0, to each `after * log(after / before)` leaves only
    second-order rounding, and that is dropped. An irrelevant test then scores 0, not 1e-16, which
    would outweigh a real gain when the hypothesis is almost certain.
    """
    gain = 0.0
    for row in range(first, first + outcomes * (hypotheses + 1), hypotheses + 1):
        divergence = 0.0
        for index in range(hypotheses if answers[row] > 0 else 0):
            before, after = max(answers[index], 1e-300), answers[row + 1 + index]
            if after > 1e-300:
                ratio = after / before
                if abs(ratio - 1) > 1e-12:
                    divergence += after * (math.log(ratio) - (ratio - 1) / ratio)
            elif before > 1e-300:
                divergence += before
        gain += answers[row] * divergence
    return gain / math.log(hypotheses) if gain > 0 else 0.0
