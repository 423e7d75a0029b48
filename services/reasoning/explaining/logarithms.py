"""Sums of chances that are held as natural logarithms, so that none underflows."""

import numpy as np

from services.reasoning.engine.network import Floats


def log_of(chances: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(chances)


def log_sum(logs: Floats) -> float:
    return float(np.logaddexp.reduce(logs, axis=None, initial=-np.inf))


def log_sums_of_others(logs: Floats) -> Floats:
    """For each entry, the sum of the others along the last axis.

    It adds those before to those after. Taking the entry from the total would lose a small rest.
    """
    before, after = np.full_like(logs, -np.inf), np.full_like(logs, -np.inf)
    before[..., 1:] = np.logaddexp.accumulate(logs[..., :-1], axis=-1)
    after[..., :-1] = np.logaddexp.accumulate(logs[..., :0:-1], axis=-1)[..., ::-1]
    return np.logaddexp(before, after)
