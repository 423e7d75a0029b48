"""GeNIe's noisy-max nodes: each parent, and a leak, proposes a state, and the earliest wins."""

from math import prod

import numpy as np

from services.errors import TooLargeError
from services.formats.foreign.drafts import Draft, Drafts
from services.reasoning.engine.network import Floats
from services.reasoning.probabilities import rescale_rows
from services.wording import quoted

# A larger table is never built: the node becomes a chain, which takes one parent at a time.
MOST_ROWS = 4_096
MOST_NUMBERS = 2**20


def read(drafts: Drafts, draft: Draft, strengths: list[str], parameters: list[float]) -> None:
    """For each parent, `strengths` says which of its states each row of parameters is for."""
    sizes = [len(drafts.find(name, draft.line, draft.id).states) for name in draft.parents]
    width = len(draft.states)
    if not width or len(parameters) != width * (sum(sizes) + 1) or len(strengths) != sum(sizes):
        raise draft.refusal(
            f"it needs {sum(sizes)} strengths and {width * (sum(sizes) + 1)} parameters."
        )
    rows, _ = rescale_rows(
        np.reshape(parameters, (-1, width)),
        lambda row: draft.refusal(f"parameter row {row + 1}").message,
    )
    proposals, start = [], 0
    for size in sizes:
        order = strengths[start : start + size]
        if sorted(order) != sorted(map(str, range(size))):
            raise draft.refusal("its strengths must list each state of each parent once.")
        proposals.append(rows[start : start + size][np.argsort(list(map(int, order)))])
        start += size

    is_whole = prod(sizes) <= MOST_ROWS or len(sizes) == 1
    if (prod(sizes) * width if is_whole else sum(sizes) * width**2) > MOST_NUMBERS:
        raise TooLargeError(
            draft.refusal(f"its tables would have over {MOST_NUMBERS:,} numbers.").message
        )
    if is_whole:
        table = rows[-1:]
        for proposal in proposals:
            table = _earliest(table, proposal)
        draft.values = table.ravel().tolist()
        return
    parents, before, table = list(draft.parents), list[str](), rows[-1:]
    for number, (parent, proposal) in enumerate(zip(parents, proposals, strict=True), 1):
        link = (
            draft
            if number == len(parents)
            else drafts.add(Draft(f"{draft.id}__{number}", draft.line, draft.states))
        )
        link.parents, link.values = [*before, parent], _earliest(table, proposal).ravel().tolist()
        before, table = [link.id], np.eye(width)
    drafts.notes.append(
        f"The noisy-max node {quoted(draft.id)} is split, with {len(parents) - 1} helper nodes."
    )


def _earliest(one: Floats, other: Floats) -> Floats:
    """For each pair of rows. It never subtracts, so a tiny probability keeps its digits."""

    def later(rows: Floats) -> Floats:
        return np.pad(rows[:, :0:-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))

    pairs: Floats = one[:, None] * (other + later(other)) + later(one)[:, None] * other
    return pairs.reshape(-1, one.shape[1])
