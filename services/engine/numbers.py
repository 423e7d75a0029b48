"""The two kinds of number that the loops run on.

Rescaling a table keeps its largest entry in range, but not its smallest: forty findings of 1e-9
against one state would round it to 0, and a later finding could never bring it back. So when one
table spans more than a float can hold, the same loops run again on wide numbers. A wide number is
stored as a complex one, and means `real * BASE ** imag`.
"""

import math
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import overload

from weighbridge.engine.jit import OPTIONS, loop

Number = Any  # A float or a wide number, fixed when a loop is compiled.
BASE = 2.0**256
SMALLEST = 5e-324


def _by_kind(plain: Callable[..., Any], wide: Callable[..., Any]) -> Callable[[Any, Any], Any]:
    """An operation that compiles to `plain` or `wide`, by the type of its first operand."""

    def operation(a: Number, b: Number) -> Number:
        raise TypeError("Only compiled loops may call this.")

    @overload(operation, jit_options=OPTIONS, strict=False)
    def choose(a: Any, b: Any) -> Callable[..., Any]:
        return wide if isinstance(a, types.Complex) else plain

    return operation


@loop
def widen(value: float, exponent: float) -> complex:
    while value > BASE:
        value /= BASE
        exponent += 1
    while 0 < value < 1 / BASE:
        value *= BASE
        exponent -= 1
    return complex(value, exponent)


@loop
def _shift(value: float, exponent: float) -> float:
    while exponent < 0 and value > 0:
        value /= BASE
        exponent += 1
    while exponent > 0 and value > 0:
        value *= BASE
        exponent -= 1
    return value


def _add_wide(a: complex, b: complex) -> complex:
    if a.real == 0 or b.real == 0:
        return b if a.real == 0 else a
    if a.imag < b.imag:
        a, b = b, a
    return widen(a.real + _shift(b.real, b.imag - a.imag), a.imag)


add = _by_kind(lambda a, b: a + b, _add_wide)
multiply = _by_kind(lambda a, b: a * b, lambda a, b: widen(a.real * b.real, a.imag + b.imag))
# The float `b` as a number of the same kind as `a`.
like = _by_kind(lambda a, b: b, lambda a, b: widen(b, 0.0))
_divide = _by_kind(lambda a, b: a / b, lambda a, b: _shift(a.real / b.real, a.imag - b.imag))
# The natural logarithm of a * 2**b.
logarithm = _by_kind(
    lambda a, b: math.log(a) + b * math.log(2),
    lambda a, b: math.log(a.real) + (256 * a.imag + b) * math.log(2),
)


@loop
def share(part: Number, whole: Number) -> float:
    """`part / whole` as a float that is 0 only if `part` is."""
    return max(_divide(part, whole), SMALLEST) if part.real > 0 else 0.0
