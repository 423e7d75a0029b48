"""The compiled loops that compute messages and keep them in range."""

import math
from typing import Any

from numpy import uint64

from services.reasoning.engine.jit import loop
from services.reasoning.engine.numbers import add, like, multiply

Array = Any

# While every table's non-zero entries lie within this factor of 1, no product or sum of two
# tables can underflow or overflow.
RANGE = 2.0**480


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
        factor = math.ldexp(1.0, -(math.frexp(low)[1] + math.frexp(high)[1]) // 2)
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
    """Copy each block of `right` into order first, so that the inner loop is vectorised."""
    right_n, columns = uint64(step.right_n), uint64(step.n)
    zero = like(values[0], 0.0)
    for b in range(step.b):
        left_block = uint64(left) + offsets[uint64(step.left_b + b)]
        right_block = uint64(right) + offsets[uint64(step.right_b + b)]
        for k in range(step.k):
            source = right_block + offsets[uint64(step.right_k + k)]
            line = uint64(panel + k * step.n)
            for n in range(columns):
                values[line + n] = values[source + offsets[right_n + n]]
        for m in range(step.m):
            row = left_block + offsets[uint64(step.left_m + m)]
            target = uint64(out + (b * step.m + m) * step.n)
            for n in range(columns):
                values[target + n] = zero
            for k in range(step.k):
                weight = values[row + offsets[uint64(step.left_k + k)]]
                if weight.real > 0:
                    line = uint64(panel + k * step.n)
                    for n in range(columns):
                        values[target + n] = add(
                            values[target + n], multiply(weight, values[line + n])
                        )
