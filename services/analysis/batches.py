"""The best set of tests to send together, when none can wait for another's result."""

from collections.abc import Collection, Sequence
from math import inf
from typing import NamedTuple

from weighbridge.analysis.lookahead import MOST_COMBINATIONS, Prospect
from weighbridge.analysis.ranking import per_cost
from weighbridge.analysis.situation import Situation, fits_exactly, fitting
from weighbridge.domain.limits import Availability, Limits, Used
from weighbridge.domain.operations import LARGEST_BATCH, Progress, unwatched
from weighbridge.domain.plans import Batch


class Selection(NamedTuple):
    """A batch under consideration. `gain` is beyond the ordered tests; if not `exact`, sampled."""

    tests: tuple[str, ...] = ()
    gain: float = 0.0
    cost: float = 0.0
    turnaround: float = 0.0
    exact: bool = True


def best_batch(
    situation: Situation,
    budget: float | None,
    deadline: float | None,
    size: int | None,
    progress: Progress = unwatched,
) -> Batch:
    case, situation = situation.available, situation.within(budget, deadline)
    limits, best, complete = situation.available.limits, Selection(), True
    if not situation.is_settled:
        batches, complete = frontier(
            situation, limits, size or LARGEST_BATCH, situation.most_looks, case, progress=progress
        )
        if situation.justifies(batches[-1].tests, batches[-1].gain):
            best = batches[-1]
            best = best if len(best.tests) == size else with_advised_step(situation, best)
    return Batch(
        hypothesis=situation.question.hypothesis,
        hypotheses=situation.question.several,
        tests=list(best.tests),
        expected_gain=best.gain,
        cost=best.cost,
        turnaround=best.turnaround,
        optimal=complete,
        exact=best.exact,
        advice=situation.advice,
    )


def with_advised_step(situation: Situation, batch: Selection) -> Selection:
    """Add the advised test if it fits. One that only paves the way is in no batch by its gain."""
    test, available = situation.advice.test, situation.available
    if test is None or test in batch.tests or (batch.tests and not situation.advice.leads_to):
        return batch
    tests = (*batch.tests, test)
    after = available.limits.after(available.used, tests, at_once=True)
    if after is None or not available.limits.affords(after):
        return batch
    return batch._replace(tests=tests, cost=after.cost - available.used.cost, turnaround=after.time)


def frontier(
    situation: Situation,
    limits: Limits,
    size: int,
    most_looks: int,
    case: Availability,
    *,
    only: Collection[str] | None = None,
    least_worth: float = 0,
    progress: Progress = unwatched,
) -> tuple[list[Selection], bool]:
    """The batches that no cheaper one matches, cheapest first; and whether all were weighed.

    If they were not, a batch stops growing once no test adds `least_worth` for a unit of cost.
    No batch takes from the `case` what a better test, which cannot start yet, will need.
    """
    outlook, available, start = situation.outlook, situation.available, situation.available.used
    views, rounding = outlook.views, situation.rounding
    tests = [
        test.id
        for test in available.open
        if outlook.bears_on(test.id)
        and not limits.missing(start, test.id)
        and not available.awaits_a_result(test.id)
        and (only is None or test.id in only)
    ]
    most_worlds = min(MOST_COMBINATIONS, max(27, most_looks // 50))
    first_look, found = views[0].looks, [Selection()]
    base = [Prospect.of(ahead, available.ordered, most_worlds) for ahead in views]

    def with_test(prospects: Sequence[Prospect], test: str, most: int) -> list[Prospect]:
        return [p.with_test(ahead, test, most) for p, ahead in zip(prospects, views, strict=True)]

    goals = {name: gain for name, gain in situation.goals.items() if case.fits(name)}

    def spares_goals(batch: Selection, used: Used) -> bool:
        untimed = used._replace(time=0)
        return all(batch.gain >= goals[name] or case.leaves_room(untimed, name) for name in goals)

    def weigh(
        batch: Selection, used: Used, prospects: Sequence[Prospect], candidates: Sequence[str]
    ) -> list[tuple[Selection, Used]]:
        progress(min(0.99, (views[0].looks - first_look) / most_looks))
        gains = outlook.total([prospect.gains for prospect in prospects]).tolist()
        exact = all(prospect.exact for prospect in prospects)
        larger = [
            (
                Selection(
                    (*batch.tests, name),
                    batch.gain + outlook.gain(gains, name),
                    after.cost - start.cost,
                    after.time,
                    exact,
                ),
                after,
            )
            for name, after in fitting(limits, used, candidates, at_once=True)
        ]
        allowed = (each for each, after in larger if spares_goals(each, after))
        found[:] = _undominated([*found, *allowed], rounding)
        return larger

    def goes_on(used: Used, candidates: Sequence[str]) -> bool:
        return used.chosen.bit_count() < size and any(
            fitting(limits, used, [name], at_once=True) for name in candidates
        )

    def every_batch(
        batch: Selection, used: Used, prospects: Sequence[Prospect], candidates: Sequence[str]
    ) -> None:
        for larger, after in weigh(batch, used, prospects, candidates):
            last = larger.tests[-1]
            later = candidates[candidates.index(last) + 1 :]
            if goes_on(after, later):
                every_batch(larger, after, with_test(prospects, last, most_looks), later)

    def greedy(*, for_the_cost: bool) -> None:
        batch, used, prospects = Selection(), start, base

        def worth(option: tuple[Selection, Used]) -> float:
            gain = option[0].gain - batch.gain
            return per_cost(gain, option[0].cost - batch.cost) if for_the_cost else gain

        while options := [
            each
            for each in weigh(batch, used, prospects, tests)
            if each[0].gain - batch.gain > rounding + least_worth * (each[0].cost - batch.cost)
            and spares_goals(*each)
        ]:
            batch, used = max(options, key=worth)
            if not goes_on(used, tests):
                return
            prospects = with_test(prospects, batch.tests[-1], most_worlds)

    def extended(used: Used) -> list[Used]:
        has_room = used.chosen.bit_count() + 1 < size
        options = fitting(limits, used, tests, at_once=True) if has_room else ()
        return [after for _, after in options if goes_on(after, tests)]

    def looks_for(used: Used) -> float:
        names, most = list(limits.names(used.chosen)), 0
        for ahead, prospect in zip(views, base, strict=True):
            worlds = len(prospect.worlds) * ahead.combinations(filter(ahead.bears_on, names))
            if worlds > ahead.most_worlds:
                return inf
            most = max(most, worlds)
        return most

    complete = all(prospect.exact for prospect in base) and (
        fits_exactly(start, extended, looks_for, most_looks) > 0
    )
    if complete:
        every_batch(Selection(), start, base, tests)
    else:
        greedy(for_the_cost=False)
        greedy(for_the_cost=True)
    return found, complete


def _undominated(batches: list[Selection], rounding: float) -> list[Selection]:
    kept = [Selection()]
    for batch in sorted(batches, key=lambda each: (each.cost, len(each.tests))):
        if batch.gain > kept[-1].gain + rounding:
            kept[len(kept) - (batch.cost == kept[-1].cost) :] = [batch]
    return kept
