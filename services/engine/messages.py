"""The compiled loops that compute messages and keep them in range."""

import math
from typing import Any

from numpy import uint64

from weighbridge.engine.jit import loop
from weighbridge.engine.numbers import add, like, multiply

Array = Any

# While every table's non-zero entries lie within this factor of 1, no product or sum of two
# tables can underflow or overflow.
RANGE = 2.0**480
# A panel this wide stays in the processor's cache. A power of two would make its lines collide.
PANEL_WIDTH = 264


@loop
def keep_in_range(values: Array, table: Any) -> bool:
    """Rescale a table whose bounds have drifted. Return False if floats cannot hold it."""
    if values.itemsize > 8 or (table.low >= 1 / RANGE and table.high <= RANGE):
        return True
    low, high = math.inf, 0.0
    for index in range(uint64(table.start), uint64(table.start + table.size)):
        value = values[index].real
        high = max(high, value)
        low = min(low, value if value > 0 else math.inf)
    if high == 0:
        low = high = 1.0
    elif low < 1 / RANGE**0.5 or high > RANGE**0.5:
        # A power of two changes no digit of any entry.
        shift = -(math.frexp(low)[1] + math.frexp(high)[1]) // 2
        factor = math.ldexp(1.0, shift)
        table.exponent -= shift
        low, high = low * factor, high * factor
        if low < 1 / RANGE or high > RANGE:
            return False
        for index in range(uint64(table.start), uint64(table.start + table.size)):
            values[index] *= factor
    table.low, table.high = low, high
    return True


@loop
def send(values: Array, offsets: Array, step: Any, tables: Array, panel: int) -> bool:
    """Compute one message. Return False if floats cannot hold it."""
    left, right, result = tables[step.left], tables[step.right], tables[step.result]
    if step.m > 1 and step.n >= 8:
        _by_rows(values, offsets, step, left.start, right.start, result.start, panel)
    else:
        _by_entries(values, offsets, step, left.start, right.start, result.start)
    result.exponent = left.exponent + right.exponent
    result.low = left.low * right.low
    result.high = left.high * right.high * step.k
    return keep_in_range(values, result)


# Indices are unsigned throughout, which spares Numba's test for negative ones.


@loop
def _by_entries(values: Array, offsets: Array, step: Any, left: int, right: int, out: int) -> None:
    left_k, right_k, right_n = uint64(step.left_k), uint64(step.right_k), uint64(step.right_n)
    terms, columns = uint64(step.k), uint64(step.n)
    for b in range(step.b):
        left_block = uint64(left) + offsets[uint64(step.left_b + b)]
        right_block = uint64(right) + offsets[uint64(step.right_b + b)]
        for m in range(step.m):
            row = left_block + offsets[uint64(step.left_m + m)]
            for n in range(columns):
                column = right_block + offsets[right_n + n]
                total = multiply(values[row], values[column])
                for k in range(uint64(1), terms):
                    term = multiply(
                        values[row + offsets[left_k + k]], values[column + offsets[right_k + k]]
                    )
                    total = add(total, term)
                values[uint64(out)] = total
                out += 1


@loop
def _by_rows(
    values: Array, offsets: Array, step: Any, left: int, right: int, out: int, panel: int
) -> None:
    """Copy `right` into order, a panel at a time, so that the inner loop is vectorised."""
    for b in range(step.b):
        left_block = uint64(left) + offsets[uint64(step.left_b + b)]
        right_block = uint64(right) + offsets[uint64(step.right_b + b)]
        for first in range(0, step.n, PANEL_WIDTH):
            right_n, width = uint64(step.right_n + first), uint64(min(PANEL_WIDTH, step.n - first))
            _fill_panel(values, offsets, step, right_block, right_n, uint64(panel), width)
            for m in range(step.m):
                row = left_block + offsets[uint64(step.left_m + m)]
                target = uint64(out + (b * step.m + m) * step.n + first)
                _weigh_lines(values, offsets, step, row, uint64(panel), width, target)


@loop
def _fill_panel(
    values: Array, offsets: Array, step: Any, block: Any, right_n: Any, panel: Any, width: Any
) -> None:
    """Read along whichever group lies in order in memory."""
    right_k, lines = uint64(step.right_k), uint64(step.k)
    if step.k >= 8 and offsets[step.right_k + 1] == 1:
        for n in range(width):
            source = block + offsets[right_n + n]
            for k in range(lines):
                values[panel + k * width + n] = values[source + offsets[right_k + k]]
    else:
        for k in range(lines):
            source = block + offsets[right_k + k]
            for n in range(width):
                values[panel + k * width + n] = values[source + offsets[right_n + n]]


@loop
def _weigh_lines(
    values: Array, offsets: Array, step: Any, row: Any, line: Any, width: Any, target: Any
) -> None:
    """Sum the panel's lines, each times its weight in `row`. Zero weights are skipped.

    Four lines are added at once, because the time goes on reading and writing the target.
    """
    for n in range(width):
        values[target + n] = like(values[0], 0.0)
    k = 0
    while k < step.k:
        w0 = values[row + offsets[uint64(step.left_k + k)]]
        if w0.real > 0 and k + 4 <= step.k:
            w1 = values[row + offsets[uint64(step.left_k + k + 1)]]
            w2 = values[row + offsets[uint64(step.left_k + k + 2)]]
            w3 = values[row + offsets[uint64(step.left_k + k + 3)]]
            l1, l2, l3 = line + width, line + width + width, line + width + width + width
            for n in range(width):
                first = add(multiply(w0, values[line + n]), multiply(w1, values[l1 + n]))
                second = add(multiply(w2, values[l2 + n]), multiply(w3, values[l3 + n]))
                values[target + n] = add(values[target + n], add(first, second))
            k, line = k + 4, l3 + width
        else:
            if w0.real > 0:
                for n in range(width):
                    values[target + n] = add(values[target + n], multiply(w0, values[line + n]))
            k, line = k + 1, line + width
