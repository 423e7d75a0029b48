"""The best set of tests to send together, when none can wait for another's result."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from services.reasoning.limits import Limits, Used
from services.reasoning.outline import FREE
from services.reasoning.planning.live import MOST_COMBINATIONS
from services.reasoning.planning.lookahead import NOTHING, Prospect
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
    limits = setting.available.within(budget, deadline)
    batches, complete = frontier(
        setting, limits, size or LARGEST_BATCH, setting.most_looks, progress=progress
    )
    best = batches[-1]
    return {
        **{"hypothesis": setting.hypothesis.id, "tests": best.tests, "expected_gain": best.gain},
        **{
            "cost": best.cost,
            "turnaround": best.turnaround,
            "optimal": complete,
            "exact": best.exact,
        },
    }


def frontier(
    setting: Setting,
    limits: Limits,
    size: int,
    most_looks: int,
    *,
    only: Collection[str] | None = None,
    least_worth: float = 0,
    progress: Progress = unwatched,
) -> tuple[list[Batch], bool]:
    """The batches that no cheaper one matches, cheapest first; and whether all were weighed.

    If they were not, a batch stops growing once no test adds `least_worth` for a unit of cost.
    """
    ahead, available = setting.ahead, setting.available
    finished = available.used.tests - set(available.ordered)
    tests = [
        test.id
        for test in available.open
        if ahead.bears_on(test.id)
        and finished.issuperset(test.requires)
        and (only is None or test.id in only)
    ]
    start = available.used._replace(tests=available.used.tests - set(tests))
    most_tests = len(start.tests) + size
    most_worlds = min(MOST_COMBINATIONS, max(27, most_looks // 50))
    base, first_look, found = (
        Prospect.of(ahead, available.ordered, most_worlds),
        ahead.looks,
        [Batch()],
    )

    def weigh(
        batch: Batch, used: Used, prospect: Prospect, candidates: Sequence[str]
    ) -> list[tuple[Batch, Used]]:
        progress(min(0.99, (ahead.looks - first_look) / most_looks))
        gains = prospect.gains().tolist()
        larger = [
            (
                Batch(
                    (*batch.tests, name),
                    batch.gain + ahead.gain(gains, name),
                    after.cost - start.cost,
                    after.time,
                    prospect.exact,
                ),
                after,
            )
            for name, after in fitting(limits, used, candidates, at_once=True)
        ]
        found[:] = _undominated([*found, *(each for each, _ in larger)])
        return larger

    def goes_on(used: Used, candidates: Sequence[str]) -> bool:
        return len(used.tests) < most_tests and any(
            fitting(limits, used, [name], at_once=True) for name in candidates
        )

    def every_batch(
        batch: Batch, used: Used, prospect: Prospect, candidates: Sequence[str]
    ) -> None:
        for larger, after in weigh(batch, used, prospect, candidates):
            later = candidates[candidates.index(larger.tests[-1]) + 1 :]
            if goes_on(after, later):
                every_batch(
                    larger, after, prospect.with_test(ahead, larger.tests[-1], most_looks), later
                )

    def greedy(*, per_cost: bool) -> None:
        batch, used, prospect = Batch(), start, base

        def worth(option: tuple[Batch, Used]) -> float:
            return (option[0].gain - batch.gain) / (
                max(option[0].cost - batch.cost, FREE) if per_cost else 1
            )

        while options := [
            each
            for each in weigh(batch, used, prospect, tests)
            if each[0].gain - batch.gain > NOTHING + least_worth * (each[0].cost - batch.cost)
        ]:
            batch, used = max(options, key=worth)
            if not goes_on(used, tests):
                return
            prospect = prospect.with_test(ahead, batch.tests[-1], most_worlds)

    def extended(used: Used) -> list[Used]:
        options = (
            fitting(limits, used, tests, at_once=True) if len(used.tests) + 1 < most_tests else ()
        )
        return [after for _, after in options if goes_on(after, tests)]

    complete = (
        base.exact and fits_exactly(ahead, start, extended, most_looks // len(base.worlds)) > 0
    )
    if complete:
        every_batch(Batch(), start, base, tests)
    else:
        greedy(per_cost=False)
        greedy(per_cost=True)
    return found, complete


def _undominated(batches: list[Batch]) -> list[Batch]:
    kept = [Batch()]
    for batch in sorted(batches, key=lambda each: (each.cost, len(each.tests))):
        if batch.gain > kept[-1].gain + NOTHING:
            kept[len(kept) - (batch.cost == kept[-1].cost) :] = [batch]
    return kept
