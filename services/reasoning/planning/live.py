"""The short searches that run within an assessment."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from services.reasoning.availability import Availability
from services.reasoning.planning.lookahead import Lookahead, Prospect

SECONDS = 0.1
LEAST_LOOKS = 27
MOST_COMBINATIONS = 2_187


def allowance(ahead: Lookahead) -> int:
    return max(LEAST_LOOKS, ahead.looks_in(SECONDS))


def add_marginal_scores(
    views: Sequence[Lookahead], available: Availability, ranking: Sequence[dict[str, Any]]
) -> bool:
    """Give each test its information gain beyond the ordered tests. Return whether it is exact."""
    exact = True
    for entry in ranking:
        entry["marginal_score"] = 0.0
    for ahead in views:
        ordered = list(filter(ahead.bears_on, available.ordered))
        most = min(MOST_COMBINATIONS, allowance(ahead))
        if ahead.combinations(ordered) > most:  # A sample is redrawn for each ordered test.
            most = max(LEAST_LOOKS, most // len(ordered))
        prospect = Prospect.of(ahead, ordered, most)
        gains, exact = prospect.gains.tolist(), exact and prospect.exact
        for entry in ranking:
            entry["marginal_score"] += ahead.gain(gains, entry["test"])
    return exact


class PairSearch(NamedTuple):
    pair: tuple[str, str] | None
    gain: float
    complete: bool


def telling_pair(
    views: Sequence[Lookahead], available: Availability, tests: Sequence[str], floor: float
) -> PairSearch:
    """The best partner for the first of `tests` that has one with which it gains over `floor`."""
    starts = {ahead: Prospect.of(ahead, (), 1) for ahead in views}
    tests = [t for t in tests if any(a.bears_on(t) for a in views) and available.can_start(t)]
    first_look = [ahead.looks for ahead in views]
    for place, first in enumerate(tests[:-1], 1):
        if any(
            a.looks - before >= allowance(a) // len(views) > 0
            for a, before in zip(views, first_look, strict=True)
        ):
            return PairSearch(None, 0.0, complete=False)
        together = dict.fromkeys(tests[place:], 0.0)
        for ahead, start in starts.items():
            alone = ahead.gain(start.gains.tolist(), first)
            gains = start.with_test(ahead, first, MOST_COMBINATIONS).gains.tolist()
            for second in together:
                together[second] += alone + ahead.gain(gains, second)
        for second in sorted(
            (t for t in together if together[t] > floor), key=lambda t: -together[t]
        ):
            if available.leaves_room(available.routes.reach(first), second):
                return PairSearch((first, second), float(together[second]), complete=True)
    return PairSearch(None, 0.0, complete=True)
