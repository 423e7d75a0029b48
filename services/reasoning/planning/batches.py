"""The best set of tests to send together, when none can wait for another's result."""

from collections.abc import Collection, Sequence
from math import inf
from typing import Any, NamedTuple

from services.reasoning.availability import Availability
from services.reasoning.gains import per_cost
from services.reasoning.limits import Limits, Used
from services.reasoning.planning.live import MOST_COMBINATIONS
from services.reasoning.planning.lookahead import Prospect
from services.reasoning.planning.setting import Setting, fits_exactly, fitting
from services.reasoning.progress import Progress, unwatched

LARGEST_BATCH = 60


class Batch(NamedTuple):
    """`gain` is beyond what the ordered tests will give. If not `exact`, it is from a sample."""

    tests: tuple[str, ...] = ()
    gain: float = 0.0
    cost: float = 0.0
    turnaround: float = 0.0
    exact: bool = True


def best_batch(
    setting: Setting,
    budget: float | None,
    deadline: float | None,
    size: int | None,
    progress: Progress = unwatched,
) -> dict[str, Any]:
    case, setting = setting.available, setting.within(budget, deadline)
    limits, best, complete = setting.available.limits, Batch(), True
    if not setting.is_settled:
        batches, complete = frontier(
            setting, limits, size or LARGEST_BATCH, setting.most_looks, case, progress=progress
        )
        if setting.justifies(batches[-1].tests, batches[-1].gain):
            best = batches[-1]
            best = best if len(best.tests) == size else with_advised_step(setting, best)
    return {
        **setting.heading,
        **{"tests": best.tests, "expected_gain": best.gain, "cost": best.cost},
        **{"turnaround": best.turnaround, "optimal": complete, "exact": best.exact},
        "advice": setting.advice,
    }


def with_advised_step(setting: Setting, batch: Batch) -> Batch:
    """Add the advised test if it fits. One that only paves the way is in no batch by its gain."""
    test, available = setting.advice["test"], setting.available
    if test is None or test in batch.tests or (batch.tests and "leads_to" not in setting.advice):
        return batch
    tests = (*batch.tests, test)
    after = available.limits.after(available.used, tests, at_once=True)
    if after is None or not available.limits.affords(after):
        return batch
    return batch._replace(tests=tests, cost=after.cost - available.used.cost, turnaround=after.time)


def frontier(
    setting: Setting,
    limits: Limits,
    size: int,
    most_looks: int,
    case: Availability,
    *,
    only: Collection[str] | None = None,
    least_worth: float = 0,
    progress: Progress = unwatched,
) -> tuple[list[Batch], bool]:
    """The batches that no cheaper one matches, cheapest first; and whether all were weighed.

    If they were not, a batch stops growing once no test adds `least_worth` for a unit of cost.
    No batch takes from the `case` what a better test, which cannot start yet, will need.
    """
    outlook, available, start = setting.outlook, setting.available, setting.available.used
    views, rounding = outlook.views, setting.rounding
    tests = [
        test.id
        for test in available.open
        if outlook.bears_on(test.id)
        and not limits.missing(start, test.id)
        and not available.awaits_a_result(test.id)
        and (only is None or test.id in only)
    ]
    most_worlds = min(MOST_COMBINATIONS, max(27, most_looks // 50))
    first_look, found = views[0].looks, [Batch()]
    base = [Prospect.of(ahead, available.ordered, most_worlds) for ahead in views]

    def with_test(prospects: Sequence[Prospect], test: str, most: int) -> list[Prospect]:
        return [p.with_test(ahead, test, most) for p, ahead in zip(prospects, views, strict=True)]

    goals = {name: gain for name, gain in setting.goals.items() if case.fits(name)}

    def spares_goals(batch: Batch, used: Used) -> bool:
        untimed = used._replace(time=0)
        return all(batch.gain >= goals[name] or case.leaves_room(untimed, name) for name in goals)

    def weigh(
        batch: Batch, used: Used, prospects: Sequence[Prospect], candidates: Sequence[str]
    ) -> list[tuple[Batch, Used]]:
        progress(min(0.99, (views[0].looks - first_look) / most_looks))
        gains = outlook.total([prospect.gains for prospect in prospects]).tolist()
        exact = all(prospect.exact for prospect in prospects)
        larger = [
            (
                Batch(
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
        batch: Batch, used: Used, prospects: Sequence[Prospect], candidates: Sequence[str]
    ) -> None:
        for larger, after in weigh(batch, used, prospects, candidates):
            last = larger.tests[-1]
            later = candidates[candidates.index(last) + 1 :]
            if goes_on(after, later):
                every_batch(larger, after, with_test(prospects, last, most_looks), later)

    def greedy(*, for_the_cost: bool) -> None:
        batch, used, prospects = Batch(), start, base

        def worth(option: tuple[Batch, Used]) -> float:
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
        every_batch(Batch(), start, base, tests)
    else:
        greedy(for_the_cost=False)
        greedy(for_the_cost=True)
    return found, complete


def _undominated(batches: list[Batch], rounding: float) -> list[Batch]:
    kept = [Batch()]
    for batch in sorted(batches, key=lambda each: (each.cost, len(each.tests))):
        if batch.gain > kept[-1].gain + rounding:
            kept[len(kept) - (batch.cost == kept[-1].cost) :] = [batch]
    return kept
