"""Across many cases, the tests that make the best use of a lab's capacity."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from weighbridge.analysis.batches import Selection, frontier, with_advised_step
from weighbridge.analysis.ranking import per_cost
from weighbridge.analysis.situation import Situation
from weighbridge.domain.limits import MARGIN
from weighbridge.domain.operations import LARGEST_BATCH, Progress, unwatched
from weighbridge.domain.outline import FREE
from weighbridge.domain.plans import SkippedCase, Triage, TriageItem
from weighbridge.errors import InputError
from weighbridge.messages import coded, joined, say

SECONDS_IN_ALL = 20
LEAST_LOOKS_A_CASE = 200
MOST_TOTALS = 4_000
# Leaves room for a cheap test that fills a gap, or one that makes the next worth more.
_PRICE_MARGIN = 0.25


class _Offer(NamedTuple):
    """A case's batches, cheapest first, and each again with the advised test, where that fits."""

    priority: float
    batches: list[Selection]
    advised: list[Selection]


class _Market:
    """What a unit of capacity can earn in the cases seen so far. A test far below it is no use."""

    def __init__(self, capacity: float) -> None:
        self._spare, self._best, self.price = capacity, list[tuple[float, float]](), 0.0

    def offer(self, priority: float, batches: Sequence[Selection]) -> None:
        worth = inf
        for smaller, larger in pairwise(batches):
            cost = larger.cost - smaller.cost
            # A step can be taken only after those before it, so it is worth no more than they are.
            worth = min(worth, per_cost(priority * (larger.gain - smaller.gain), cost))
            heappush(self._best, (worth, cost))
            self._spare -= cost
        while self._best and self._spare + self._best[0][1] <= 0:
            worth, cost = heappop(self._best)
            self._spare += cost
            self.price = max(self.price, worth * _PRICE_MARGIN)


def share_capacity(
    cases: Mapping[str, Callable[[], Situation]],
    capacity: float,
    only: Collection[str] | None = None,
    progress: Progress = unwatched,
) -> Triage:
    """Choose a batch for each case, to maximise the sum of priority times expected gain."""
    options: dict[str, _Offer] = {}
    skipped, optimal, market = [], True, _Market(capacity)
    unknown = set(only or ())
    for done, (name, set_up) in enumerate(cases.items()):
        progress(0.9 * done / len(cases))
        try:
            situation = set_up()
        except InputError as error:
            skipped.append(SkippedCase(name, str(error), coded(error.message)))
            continue
        unknown -= {test.id for test in situation.question.tests}
        if (advice := situation.advice).action != "test":
            reason = joined(say("advice-is", action=advice.action), advice.reason)
            skipped.append(SkippedCase(name, reason, coded(reason)))
            continue
        limits = situation.available.limits
        limits = replace(
            limits, budget=min(limits.budget, situation.available.used.cost + capacity)
        )
        looks = min(
            situation.most_looks,
            max(LEAST_LOOKS_A_CASE, situation.outlook.looks_in(SECONDS_IN_ALL / len(cases))),
        )
        priority = situation.question.priority
        least = market.price / max(priority, FREE)
        batches, complete = frontier(
            situation,
            limits,
            LARGEST_BATCH,
            looks,
            situation.available,
            only=only,
            least_worth=least,
        )
        market.offer(priority, batches)
        is_done_here = only is None or advice.test in only
        advised = [with_advised_step(situation, each) if is_done_here else each for each in batches]
        options[name], optimal = _Offer(priority, batches, advised), optimal and complete

    picks, complete = _knapsack(list(options.values()), capacity)
    _fill(list(options.values()), picks, capacity)
    items = [
        TriageItem(name, offer.priority, list(batch.tests), batch.cost, batch.gain)
        for (name, offer), batch in zip(options.items(), picks, strict=True)
        if batch.tests
    ]
    items.sort(key=lambda item: -per_cost(item.priority * item.expected_gain, item.cost))
    return Triage(
        capacity=capacity,
        cost=sum(item.cost for item in items),
        weighted_gain=sum(item.priority * item.expected_gain for item in items),
        optimal=optimal and complete,
        items=items,
        skipped=skipped,
        unknown_tests=sorted(unknown),
    )


def _fill(options: Sequence[_Offer], picks: list[Selection], capacity: float) -> None:
    """Give spare capacity to gains too small to show in the sum, and to tests that pave the way."""
    spare = capacity * MARGIN - sum(batch.cost for batch in picks)
    for at in sorted(range(len(options)), key=lambda at: -options[at].priority):
        offer, room = options[at], spare + picks[at].cost
        fits = [pair for pair in zip(*offer[1:], strict=True) if pair[0].cost <= room]
        if offer.priority and fits:
            plain, advised = fits[-1]
            picks[at] = advised if advised.cost <= room else plain
            spare = room - picks[at].cost


def _knapsack(options: Sequence[_Offer], capacity: float) -> tuple[list[Selection], bool]:
    """Carry forward, case by case, only the totals that no cheaper one matches."""
    costs, values, trail, complete = np.zeros(1), np.zeros(1), [], True
    for priority, batches, _ in options:
        costs = np.add.outer(costs, [batch.cost for batch in batches]).ravel()
        values = np.add.outer(values, [priority * batch.gain for batch in batches]).ravel()
        kept = np.flatnonzero(costs <= capacity * MARGIN)
        kept = kept[np.lexsort((-values[kept], costs[kept]))]
        kept = kept[np.diff(np.maximum.accumulate(values[kept]), prepend=-1) > 0]
        if len(kept) > MOST_TOTALS:
            kept, complete = kept[np.linspace(0, len(kept) - 1, MOST_TOTALS).astype(int)], False
        costs, values = costs[kept], values[kept]
        trail.append(kept.astype(np.int32))

    picks, at = [], len(costs) - 1
    for kept, (_, batches, _) in zip(reversed(trail), reversed(options), strict=True):
        at, choice = divmod(int(kept[at]), len(batches))
        picks.append(batches[choice])
    return picks[::-1], complete
