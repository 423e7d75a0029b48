"""What counts as a row of probabilities, and how much rounding is forgiven."""

from collections.abc import Callable

import numpy as np

from services.errors import InputError
from services.messages import say
from services.reasoning.engine.network import Floats

# Binary arithmetic alone puts a row such as (0.333, 0.333, 0.333) this far past its bound.
_NOISE = 1e-12


def rescale_rows(rows: Floats, describe: Callable[[int], str]) -> tuple[Floats, str | None]:
    """Return the rows, each summing to 1, and a note if any was rounded. Refuse a worse one.

    A row may be off by 0.001. It may be off by up to 0.01 only if that is within a tenth of its
    smallest non-zero entry: otherwise the likely cause is a slipped digit, as in (0.99, 0.001).
    """
    valid = (rows >= 0) & (rows <= 1.01 + _NOISE)
    if not valid.all():
        row, column = map(int, np.argwhere(~valid)[0])
        value = rows[row, column]
        shown = "NaN" if np.isnan(value) else f"the {'negative ' * bool(value < 0)}number {value:g}"
        raise InputError(say("out-of-range", what=describe(row), value=shown))

    sums = rows.sum(axis=1)
    off = np.abs(sums - 1)
    smallest = np.where(rows > 0, rows, 1).min(axis=1)
    refused = off > np.clip(smallest / 10, 0.001, 0.01) + _NOISE
    if refused.any():
        row = int(refused.argmax())
        raise InputError(say("wrong-sum", what=describe(row), total=f"{sums[row]:.10g}"))

    note = None
    if rounded := int((off > _NOISE).sum()):
        row = int(off.argmax())
        about = {"what": describe(row), "total": f"{sums[row]:.13g}"}
        note = (
            say("rescaled-rows", **about, more=rounded - 1)
            if rounded > 1
            else say("rescaled", **about)
        )
    return rows / sums[:, None], note
