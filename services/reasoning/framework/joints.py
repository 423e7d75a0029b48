"""Joint tables: for indicators that depend on each other, or on several hypotheses at once."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from services.errors import InputError, TooLargeError, within
from services.reasoning.framework.variables import Draft, Variable
from services.reasoning.network_model import MOST_PARENTS
from services.reasoning.typed import probability, summing_to_one
from services.wording import listed, quoted


def add_joint(draft: Draft, entry: Mapping[str, Any], indicators: Mapping[str, Any]) -> None:
    """The table is split by the chain rule, so each indicator still has a variable of its own."""
    members, given, table = entry["indicators"], tuple(entry["hypotheses"]), entry["table"]
    if len({*members, *given}) < len(members) + len(given):
        raise InputError("It names something twice.")
    if len(members) + len(given) > MOST_PARENTS:
        raise TooLargeError(f"It names over {MOST_PARENTS} indicators and hypotheses.")
    across, down = ([len(draft.node(name).states) for name in names] for names in (members, given))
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
                    draft, members, prod(across), typed, f"Row {index + 1} of {quoted(entry['id'])}"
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
        draft.variables.append(Variable(name, given, conditional, tuple(members[:count])))


def _row(draft: Draft, members: Sequence[str], width: int, typed: Any, what: str) -> list[float]:
    if len(members) == 1:
        return draft.row(members[0], typed, lambda: what)
    if not isinstance(typed, list) or len(typed) != width:
        raise InputError(
            f"{what} needs {width} numbers: one for each combination of {listed(members)}."
        )
    return summing_to_one(
        [probability(each, draft.scale) for each in typed], draft.notes, lambda: what
    )
