"""The advice, batch, plan and triage against each other, and against a plain brute force.

The brute force shares no code with the product, and works in 70 digits, so that it is exact even
when a hypothesis is within 1e-25 of certainty.
"""

from decimal import Decimal, localcontext
from functools import cache
from itertools import combinations, product
from math import inf, prod
from random import Random

import pytest

from tests.answers import Assessor, best_batch, plan, pose, triage
from tests.support import model_from, node
from weighbridge.analysis.situation import Situation
from weighbridge.domain.findings import Finding

STATES = ("true", "false")
TESTS = ("A", "B", "C", "D", "E")
SWAB, KIT = 4, 2


@pytest.fixture(autouse=True)
def _many_digits():
    with localcontext(prec=70):
        yield


class Case:
    def __init__(self, seed):
        random = Random(seed)

        def row():
            chance = random.choice((random.uniform(0.02, 0.98),) * 5 + (1e-7,))
            return random.choice(([chance, 1 - chance], [1 - chance, chance]))

        prior = random.choice((0.5, 0.3, 1e-4, 1e-18, 1e-25))
        self.nodes = [node("H", [[prior, 1 - prior][:: random.choice((1, -1))]])]
        self.nodes.append(node("K", [row(), row()], ["H"]))
        for name in TESTS:
            parents = random.choice((["H"], ["H"], ["K"], ["K"], ["H", "K"], []))
            self.nodes.append(node(name, [row() for _ in range(2 ** len(parents))], parents))
        self.hypotheses = random.choice((["H"], ["H"], ["H"], ["H", "K"]))
        self.tests = {
            name: {
                **{"id": name, "cost": random.randint(0, 4), "turnaround": random.randint(0, 3)},
                "samples": {"swab": random.choice((0, 0, 1, 2))},
                "requires": random.sample(TESTS[:at], min(at, random.choice((0, 0, 0, 1, 2)))),
                **({"setup": "kit"} if random.random() < 0.3 else {}),
            }
            for at, name in enumerate(TESTS)
        }
        self.rivals = random.sample(TESTS, 2) if random.random() < 0.4 else []
        fates = {name: random.choice(["open"] * 6 + ["ordered", "kept", "done"]) for name in TESTS}
        self.ordered, self.kept, self.done = (
            [name for name in TESTS if fates[name] == fate] for fate in ("ordered", "kept", "done")
        )
        self.begun = {*self.ordered, *self.kept, *self.done}
        self.findings = [Finding(name, random.choice(STATES)) for name in self.done] + [
            Finding(name, dict(zip(STATES, row(), strict=True)), keep_open=True)
            for name in self.kept
        ]
        self.budget = random.choice((inf, self.cost(()) + random.randint(0, 9)))
        self.deadline = random.choice((inf, inf, random.randint(2, 7)))
        self.min_gain = random.choice((0.001, 0.001, 0.05, 0.3))
        self.priority = random.choice((1, 2, 5))
        self.worlds = self._worlds()
        self.doubt = cache(self._doubt)

    def setting(self):
        limits = {"samples": {"swab": SWAB}, "setups": {"kit": KIT}, "exclusive": [self.rivals]}
        model = model_from({"nodes": self.nodes, "tests": list(self.tests.values()), **limits})
        settings = {
            **{"hypothesis": self.hypotheses, "ordered": self.ordered},
            **{"min_gain": self.min_gain, "priority": self.priority},
            **{k: getattr(self, k) for k in ("budget", "deadline") if getattr(self, k) < inf},
        }
        return Situation(model, pose(model.outline, settings), self.findings)

    def _worlds(self):
        worlds = []
        for states in product(STATES, repeat=len(self.nodes)):
            world = {each["id"]: state for each, state in zip(self.nodes, states, strict=True)}
            factors = []
            for each in self.nodes:
                rows = list(product(STATES, repeat=len(each["parents"])))
                row = each["table"][rows.index(tuple(world[p] for p in each["parents"]))]
                factors.append(
                    Decimal(row[STATES.index(world[each["id"]])]) / sum(map(Decimal, row))
                )
            for name, result, *_ in self.findings:
                seen = result == world[name] if isinstance(result, str) else result[world[name]]
                factors.append(Decimal(seen))
            worlds += [(world, prod(factors))] * all(factors)
        total = sum(weight for _, weight in worlds)
        return [(world, weight / total) for world, weight in worlds]

    def _doubt(self, results):
        """The entropy left after these results, times their chance."""
        fitting = [(w, p) for w, p in self.worlds if all(w[t] == state for t, state in results)]
        total = sum(p for _, p in fitting)
        shares = [
            sum(p for world, p in fitting if world[name] == state)
            for name in self.hypotheses
            for state in STATES
        ]
        return -sum(p * (p / total).ln() for p in shares if p) / Decimal(2).ln()

    def doubt_after(self, tests):
        outcomes = product(*([(test, state) for state in STATES] for test in tests))
        return sum(self.doubt(frozenset(results)) for results in outcomes)

    def gain(self, tests):
        return float(self.doubt_after(self.ordered) - self.doubt_after([*self.ordered, *tests]))

    def cost(self, new):
        every = [self.tests[name] for name in (*self.begun, *new)]
        return sum(test["cost"] for test in every) + KIT * any("setup" in test for test in every)

    def possible(self, new):
        """Whatever the money and the time. A test that was kept open can be done again."""
        every = [*self.begun, *new]
        return (
            set(new).isdisjoint([*self.ordered, *self.done])
            and sum(self.tests[name]["samples"]["swab"] for name in every) <= SWAB
            and not (self.rivals and set(self.rivals) <= set(every) and set(self.rivals) & set(new))
        )

    def affordable(self, new, time):
        return self.possible(new) and self.cost(new) <= self.budget and time <= self.deadline

    def time(self, tests):
        return sum(self.tests[name]["turnaround"] for name in tests)

    def route(self, name):
        needed = (
            self.route(each) for each in self.tests[name]["requires"] if each not in self.begun
        )
        return sorted({name}.union(*needed))

    def is_ready(self, name, finished=()):
        return set(self.tests[name]["requires"]) <= {*self.kept, *self.done, *finished}

    def least_doubt(self, results):
        so_far = [test for test, _ in results]
        options = [
            sum(self.least_doubt(results | {(name, state)}) for state in STATES)
            for name in TESTS
            if name not in so_far and self.allows_next(so_far, name)
        ]
        return min([self.doubt(results), *options])

    def allows_next(self, so_far, name):
        new = [each for each in (*so_far, name) if each not in self.ordered]
        return (
            self.time([*so_far, name]) <= self.deadline
            and (name in self.ordered or self.is_ready(name, so_far))
            and (not new or self.affordable(new, 0))
        )

    def doubt_in(self, tree, results=frozenset()):
        if tree is None:
            return self.doubt(results)
        assert self.allows_next([test for test, _ in results], tree["test"])
        return sum(
            self.doubt_in(then, results | {(tree["test"], state)})
            for state, then in tree["outcomes"].items()
        )

    def is_in_time_after_waiting(self, name):
        needed = {each for step in self.route(name) for each in self.tests[step]["requires"]}
        return self.time([*self.route(name), *needed.intersection(self.ordered)]) <= self.deadline

    def leaves_room(self, tests, goal):
        return self.affordable({*tests, *self.route(goal)}, 0)

    def batches(self):
        """Not those that would cost the case a better test which the advice is working towards."""
        advice = self.setting().advice
        goals = [goal for goal in (advice.leads_to, advice.keeps_room_for) if goal]
        ready = list(filter(self.is_ready, TESTS))
        every = (names for size in range(1, 6) for names in combinations(ready, size))
        return {(): (0, 0.0)} | {
            names: (self.cost(names) - self.cost(()), self.gain(names))
            for names in every
            if self.affordable(names, max(self.time([name]) for name in names))
            and all(self.leaves_room(names, g) or self.gain(names) >= self.gain([g]) for g in goals)
        }

    def close_to(self, gain):
        return pytest.approx(float(gain), rel=1e-8, abs=1e-12 * float(self.doubt_after(())))


def cases(seeds):
    """Those whose past has used no more sample than there is."""
    return [seed for seed in seeds if Case(seed).possible(())]


@pytest.mark.parametrize("seed", cases(range(120)))
def test_the_advice_the_plan_and_the_batch_agree_with_brute_force(seed):
    case = Case(seed)
    setting = case.setting()
    assessment = Assessor(setting.model, setting.question).assess(case.findings)
    advice, entries = assessment["advice"], {e["test"]: e for e in assessment["ranking"]}
    reachable = [name for name in TESTS if case.possible(case.route(name))]
    assert set(entries) == {*reachable, *case.kept}
    for name in reachable:
        route = case.route(name)
        lost = [each for each in reachable if not case.possible({*route, *case.route(each)})]
        assert (sorted(entries[name]["needs"]), entries[name]["rules_out"]) == (route[:-1], lost)
        assert entries[name]["full_cost"] == case.cost(route) - case.cost(())

    floor = case.min_gain * float(case.doubt_after(()))
    fitting = {
        name: case.gain([name])
        for name in reachable
        if case.affordable(case.route(name), case.time(case.route(name)))
    }
    gains = {
        name: gain for name, gain in fitting.items() if any(map(case.is_ready, case.route(name)))
    }
    in_time = [name for name in fitting if name in gains or case.is_in_time_after_waiting(name)]
    best = max(in_time, key=fitting.get, default=None)
    if best and best not in gains and fitting[best] > floor:
        assert advice["keeps_room_for"] == best
        gains = {name: gains[name] for name in gains if case.leaves_room(case.route(name), best)}
    if max(gains.values(), default=0) > floor:
        assert advice["action"] == "test"
        goal = advice.get("leads_to", advice["test"])
        assert gains[goal] == case.close_to(max(gains.values()))
        assert advice["test"] in case.route(goal)
        assert case.is_ready(advice["test"])
    elif "pair" in advice:
        assert case.gain(advice["pair"]) > floor
    else:
        assert advice["action"] == ("wait" if case.ordered else "stop")

    found, start = plan(case.setting(), None, None), case.doubt(frozenset())
    assert found["optimal"]
    assert found["expected_gain"] == case.close_to(start - case.doubt_in(found["tree"]))
    if advice["action"] != "stop":
        assert found["expected_gain"] == case.close_to(start - case.least_doubt(frozenset()))

    batch, batches = best_batch(case.setting(), None, None, None), case.batches()
    assert batch["optimal"]
    assert batch["expected_gain"] == case.close_to(batches[tuple(sorted(batch["tests"]))][1])
    if advice["action"] == "test":
        assert batch["tests"]
        assert batch["expected_gain"] == case.close_to(max(gain for _, gain in batches.values()))
    elif batch["tests"]:
        assert batch["expected_gain"] > max(floor, 2 * sum(fitting[t] for t in batch["tests"]))
    if advice["action"] == "stop":
        assert (found["tree"], batch["tests"]) == (None, [])


@pytest.mark.parametrize("seed", range(15))
def test_triage_shares_capacity_best_among_the_cases_whose_advice_is_to_test(seed):
    every = {name: Case(name) for name in cases(f"{seed}-{n}" for n in range(4))}
    live = {name: case for name, case in every.items() if case.setting().advice.action == "test"}
    found = triage({name: case.setting for name, case in every.items()}, 6)
    assert {each["case"] for each in found["skipped"]} == every.keys() - live.keys()
    best = max(
        sum(case.priority * gain for case, (_, gain) in zip(live.values(), picks, strict=True))
        for picks in product(*(case.batches().values() for case in live.values()))
        if sum(cost for cost, _ in picks) <= 6
    )
    assert (found["optimal"], found["cost"] <= 6) == (True, True)
    assert found["weighted_gain"] == pytest.approx(best, rel=1e-8, abs=1e-40)

    ample = triage({name: case.setting for name, case in every.items()}, 1_000)
    assert {item["case"] for item in ample["items"]} == live.keys()
