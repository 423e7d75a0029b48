"""Plans against the reference sequences, and against exhaustive search over the whole joint."""

import json
from itertools import combinations, product
from math import inf
from random import Random

import numpy as np
import pytest

from tests.answers import best_batch, plan, pose, sequence, triage
from tests.reasoning.test_random_networks import joint, random_model
from tests.support import EXAMPLES, assess, child, model_from, network, node, shared
from weighbridge.analysis import lookahead
from weighbridge.analysis.situation import Situation
from weighbridge.analysis.thresholds import table_bound
from weighbridge.domain.findings import read_finding
from weighbridge.vocabulary import METHODS


def set_up(model, findings=(), **settings):
    read = [read_finding(model.outline, *each) for each in dict(findings).items()]
    return Situation(model, pose(model.outline, settings), read)


def file_sharing():
    return model_from(shared("models/file-sharing.json").read_text())


def entropy(table):
    """Of the first axis, given the others, and weighted by the table's total."""
    given = np.divide(table, table.sum(axis=0), out=np.ones_like(table), where=table > 0)
    return float(-(table * np.log(given)).sum() / np.log(len(table)))


class Limited:
    """A random case with every kind of limit, and a plain reading of those limits."""

    def __init__(self, seed):
        random = Random(seed)
        base = random_model(random, zeros=random.choice((0, 0, 0.3)))
        self.hypothesis, *names = list(base.outline.nodes)[:6]
        self.tests = {
            name: {
                **{"id": name, "cost": random.randint(0, 4), "turnaround": random.randint(0, 3)},
                "samples": {"swab": random.choice((0, 1, 2))},
                "requires": random.sample(names[:at], random.random() < 0.25) if at else [],
                **({"setup": "kit"} if random.random() < 0.4 else {}),
            }
            for at, name in enumerate(names)
        }
        self.rivals = random.sample(names, 2)
        self.budget, self.deadline = random.randint(2, 12), random.randint(2, 8)
        nodes = [
            node(
                n.id,
                base.parts[0].table(n.id).reshape(-1, len(n.states)).tolist(),
                n.parents,
                n.states,
            )
            for n in base.outline.nodes.values()
        ]
        limits = {"exclusive": [self.rivals], "samples": {"swab": 3}, "setups": {"kit": 2}}
        self.model = model_from(
            {
                "nodes": nodes,
                "hypothesis": self.hypothesis,
                "tests": list(self.tests.values()),
                **limits,
            }
        )

    def cost(self, names):
        return sum(self.tests[n]["cost"] for n in names) + 2 * any(
            "setup" in self.tests[n] for n in names
        )

    def allows(self, names, time=sum):
        tests = [self.tests[name] for name in names]
        return (
            self.cost(names) <= self.budget
            and time([0, *(test["turnaround"] for test in tests)]) <= self.deadline
            and sum(test["samples"]["swab"] for test in tests) <= 3
            and not set(self.rivals) <= set(names)
            and all(set(test["requires"]) <= set(names[:at]) for at, test in enumerate(tests))
        )

    def doubt(self, results, *more):
        return entropy(joint(self.model, results.items(), self.hypothesis, *more))

    def least_doubt(self, results):
        nodes = self.model.outline.nodes
        options = [
            sum(self.least_doubt({**results, name: state}) for state in nodes[name].states)
            for name in self.tests
            if name not in results and self.allows([*results, name])
        ]
        return min([self.doubt(results), *options])

    def doubt_after(self, tree, results):
        assert self.allows(list(results))
        if tree is None:
            return self.doubt(results)
        return sum(
            self.doubt_after(then, {**results, tree["test"]: state})
            for state, then in tree["outcomes"].items()
        )

    def route(self, name):
        return {name}.union(*map(self.route, self.tests[name]["requires"]))

    def spares(self, names, goal):
        every = {*names, *self.route(goal)}
        has_sample = sum(self.tests[name]["samples"]["swab"] for name in every) <= 3
        is_better = self.doubt({}, *names) <= self.doubt({}, goal)
        return is_better or (has_sample and not set(self.rivals) <= every)

    def batches(self):
        """But for those that would rule out a better test which the advice leads to."""
        limits = (None if each == inf else each for each in (self.budget, self.deadline))
        goal = set_up(self.model, min_gain=0).within(*limits).advice.leads_to
        free = [name for name, test in self.tests.items() if not test["requires"]]
        every = (list(names) for size in range(len(free) + 1) for names in combinations(free, size))
        return [
            (self.cost(names), self.doubt({}) - self.doubt({}, *names))
            for names in every
            if self.allows(names, max) and (goal is None or self.spares(names, goal))
        ]


@pytest.mark.parametrize("method", METHODS)
def test_the_papers_sequences(method):
    expected = json.loads(shared("expected/file-sharing-sequences.json").read_text())[method]
    setting = set_up(file_sharing(), method=method)
    found = sequence(setting, "positive")
    assert [step["test"] for step in found["steps"]] == [step["test"] for step in expected]
    for ours, theirs in zip(found["steps"], expected, strict=True):
        assert ours["score"] == pytest.approx(theirs["score"], abs=1e-9)
        assert ours["posterior"][setting.hypothesis.positive] == pytest.approx(
            theirs["posterior"], abs=1e-9
        )
    assert found["ceiling"] == pytest.approx(expected[-1]["posterior"], abs=1e-9)


def test_a_sequence_stops_once_a_step_is_small():
    model = model_from(network(child("A", 0.9, 0.1), child("B", 0.5, 0.4999), child("C", 0.8, 0.2)))
    for assume, ceiling in (("positive", 36 / 37), ("negative", 1 / 37)):
        found = sequence(set_up(model), assume)
        assert [step["test"] for step in found["steps"]] == ["A", "C", "B"]
        assert (found["stop_after"], found["ceiling"]) == (3, pytest.approx(ceiling, abs=1e-4))
    assert sequence(set_up(model, method="tornado"), "positive")["stop_after"] == 2


@pytest.mark.parametrize("seed", range(60))
def test_plans_and_batches_equal_exhaustive_search_and_keep_every_limit(seed):
    case = Limited(seed)
    start, found = case.doubt({}), plan(set_up(case.model, min_gain=0), case.budget, case.deadline)
    assert found["optimal"]
    assert found["expected_gain"] == pytest.approx(start - case.least_doubt({}), abs=1e-11)
    assert found["expected_gain"] == pytest.approx(
        start - case.doubt_after(found["tree"], {}), abs=1e-11
    )

    hurried = plan(set_up(case.model, min_gain=0), case.budget, case.deadline, most_looks=3)
    assert hurried["expected_gain"] == pytest.approx(
        start - case.doubt_after(hurried["tree"], {}), abs=1e-11
    )

    batch = best_batch(set_up(case.model, min_gain=0), case.budget, case.deadline, None)
    assert batch["optimal"]
    assert case.allows(batch["tests"], max)
    assert batch["expected_gain"] == pytest.approx(
        max(gain for _, gain in case.batches()), abs=1e-11
    )


@pytest.mark.parametrize("seed", range(10))
def test_triage_equals_exhaustive_search(seed):
    cases = {str(priority): Limited(f"{seed}-{priority}") for priority in (1, 2, 5)}
    for case in cases.values():
        case.budget = case.deadline = inf
    best = max(
        sum(int(priority) * gain for priority, (_, gain) in zip(cases, picks, strict=True))
        for picks in product(*(case.batches() for case in cases.values()))
        if sum(cost for cost, _ in picks) <= 7
    )
    found = triage(
        {
            name: lambda name=name: set_up(cases[name].model, priority=int(name), min_gain=0)
            for name in cases
        },
        7,
    )
    assert found["optimal"]
    assert found["cost"] <= 7
    assert found["weighted_gain"] == pytest.approx(best, abs=1e-11)


def test_eighteen_three_state_tests_at_depth_four_are_searched_exactly():
    model = file_sharing()
    assert [len(model.outline.nodes[t.id].states) for t in set_up(model).question.tests] == [3] * 18
    found = plan(set_up(model), 4, None)
    assert found["optimal"]
    assert (
        found["expected_gain"]
        >= plan(set_up(model), 4, None, most_looks=500)["expected_gain"] - 1e-12
    )


def test_past_the_limit_a_plan_is_marked_and_is_no_worse_than_greedy():
    model = file_sharing()

    def greedy(results):
        ranking = assess(model, results)["ranking"]
        best = next(entry for entry in ranking if entry["test"] not in results)
        later = [
            (state, each["probability"])
            for state, each in best["outcomes"].items()
            if each["probability"] and len(results) < 4
        ]
        return best["score"] + sum(
            p * greedy({**results, best["test"]: state}) for state, p in later
        )

    found = plan(set_up(model), 5, None, most_looks=2_000)
    assert not found["optimal"]
    assert found["expected_gain"] >= greedy({}) - 1e-12


def test_a_pair_that_tells_only_together_is_advised_and_planned():
    model = model_from(shared("models/telling-pair.json").read_text())
    advice = assess(model, tests=[{"id": "A"}, {"id": "B"}])["advice"]
    assert (advice["action"], sorted(advice["pair"])) == ("test", ["A", "B"])
    assert "pair" not in assess(model)["advice"]
    assert plan(set_up(model), 2, None)["expected_gain"] == pytest.approx(1)


def test_advice_says_when_the_search_for_pairs_was_cut_short(monkeypatch):
    useless = model_from(network(*(child(f"T{index}", 0.5, 0.5001) for index in range(40))))
    assert assess(useless)["advice"]["pair_search"] == "complete"
    monkeypatch.setattr(lookahead, "SECONDS", 0)
    advice = assess(useless)["advice"]
    assert (advice["action"], advice["pair_search"]) == ("stop", "cut-short")
    assert "cut short" in advice["reason"]


@pytest.mark.parametrize("seed", range(40))
def test_marginal_scores_and_the_bound_for_dropping_agree_with_enumeration(seed):
    random = Random(seed)
    model = random_model(random, zeros=random.choice((0, 0.3)))
    hypothesis, *tests = list(model.outline.nodes)[:6]
    ordered, settings = (
        tests[: len(tests) // 2],
        {"hypothesis": hypothesis, "tests": [{"id": name} for name in tests]},
    )
    found = assess(model, **settings, ordered=ordered)
    assert found["marginal_exact"]
    assert {entry["test"] for entry in found["ranking"]} == set(tests) - set(ordered)
    for entry in found["ranking"]:
        before, after = (
            entropy(joint(model, [], hypothesis, *ordered, *more)) for more in ([], [entry["test"]])
        )
        assert entry["marginal_score"] == pytest.approx(before - after, abs=1e-11)

    table = joint(model, [], hypothesis, *tests).reshape(
        len(model.outline.nodes[hypothesis].states), -1
    )
    highest = (table[0] / table.sum(axis=0).clip(1e-300)).max()
    assert (
        table_bound(model.parts[0], hypothesis, set_up(model, **settings).evidence, {}, tests, 0)
        >= highest - 1e-12
    )
    for probability in (highest * 0.999, highest * 1.001) if 0 < highest < 0.99 else ():
        threshold = {"node": hypothesis, "state": "yes", "probability": float(probability)}
        action = assess(model, **settings, thresholds=[threshold])["advice"]["action"]
        assert (action == "drop") == (probability > highest)


def test_a_case_is_not_dropped_when_a_negative_result_could_reach_the_threshold():
    threshold = {"node": "H", "state": "true", "probability": 0.95}
    model = network(child("Alibi", 0.1, 0.9), child("Print", 0.9, 0.1))
    assert assess(model, thresholds=[threshold])["advice"]["action"] == "test"


def test_one_small_sample_allows_a_profile_or_a_haplotype():
    model = model_from((EXAMPLES / "dna-or-y.yaml").read_text(), "yaml")
    found = assess(model)
    assert {entry["test"]: entry.get("rules_out", []) for entry in found["ranking"]} == {
        "Profile": ["Y"],
        "Y": ["Profile"],
        "Quantity": [],
    }
    assert "rules out" in found["advice"]["reason"]
    tree = plan(set_up(model), 500, None)["tree"]
    assert tree["test"] == "Quantity"
    assert {state: then["test"] for state, then in tree["outcomes"].items()} == {
        "high": "Profile",
        "low": "Y",
    }


def test_ranking_by_gain_for_the_cost():
    model = network(
        child("A", 0.9, 0.1),
        child("B", 0.8, 0.2),
        tests=[{"id": "A", "cost": 10}, {"id": "B", "cost": 1}],
    )
    assert [assess(model, per_cost=each)["advice"]["test"] for each in (False, True)] == ["A", "B"]


def test_many_ordered_tests_give_a_sampled_marginal_score():
    names = [f"T{index}" for index in range(14)]
    model = network(*(child(name, 0.6, 0.4) for name in names))
    found, built = assess(model, ordered=names[1:]), model_from(model)
    exact = entropy(joint(built, [], "H", *names[1:])) - entropy(joint(built, [], "H", *names))
    assert not found["marginal_exact"]
    assert found["ranking"][0]["marginal_score"] == pytest.approx(exact, rel=0.1)
