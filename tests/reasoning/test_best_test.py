"""The advice names the best test where features meet, and the planners follow it."""

from random import Random

import pytest

from tests.answers import Assessor, audit, best_batch, check, explain, plan, pose, sequence, triage
from tests.framework.frameworks import framework, indicator, link
from tests.reasoning.test_planning import set_up
from tests.support import ROOT, assess, child, model_from, network, node, scores
from weighbridge.analysis import trees
from weighbridge.analysis.ranking import MOST_NAMED
from weighbridge.analysis.situation import Situation
from weighbridge.domain.findings import Finding
from weighbridge.domain.limits import Limits
from weighbridge.vocabulary import METHODS

RIVAL_FINDINGS = {"glass-A": "true", "glass-B": "false", "cctv-tall": "true"}


def sample(name):
    return model_from((ROOT / f"tests/inputs/{name}.yaml").read_text(), "yaml")


@pytest.mark.parametrize("per_cost", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_a_test_that_repeats_an_ordered_one_is_not_advised(method, per_cost):
    found = assess(sample("ordered"), ordered=["LabA"], method=method, per_cost=per_cost)
    assert found["advice"]["test"] == "CCTV"
    marginal = {entry["test"]: entry["marginal_score"] for entry in found["ranking"]}
    assert marginal == pytest.approx({"LabB": 0.001, "CCTV": 0.199}, abs=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_near_certainty_does_not_hide_the_stronger_test(method):
    setting = set_up(sample("tiny"), {"DNA": "yes"}, method=method)
    assert setting.advice.test == "Strong"
    assert plan(setting, 1, None)["tree"]["test"] == "Strong"
    assert best_batch(setting, 1, None, None)["tests"] == ["Strong"]
    assert triage({"case": lambda: setting}, 1)["items"][0]["tests"] == ["Strong"]
    assert sequence(setting, "positive")["steps"][0]["test"] == "Strong"


def test_advice_says_when_too_little_doubt_is_left_to_compute_with():
    found = assess(network(child("E", 0.9, 0.1), prior=1e-305))["advice"]
    assert (found["action"], "too little" in found["reason"]) == ("stop", True)


@pytest.mark.parametrize("method", METHODS[1:])
def test_information_gain_decides_where_a_method_has_no_score(method):
    colour = node("Colour", [[0.9, 0.1], [0.1, 0.9]], ["H"], ("red", "blue"))
    document = network(child("Weak", 0.6, 0.4), colour, child("Fair", 0.7, 0.3))
    found = assess(document, method=method)
    assert (list(scores(found)), found["advice"]["test"]) == (["Fair", "Weak", "Colour"], "Colour")

    document["nodes"][0]["states"] = ["A", "B"]
    found = assess(document, method=method)
    assert list(scores(found).items()) == [("Colour", None), ("Fair", None), ("Weak", None)]
    assert found["advice"]["test"] == "Colour"


def test_scores_for_two_rivals_do_not_cancel_in_the_order():
    document = framework(
        ["A", {"id": "B", "alternative_to": "A"}],
        indicator("weak", A=link(0.6, 0.4)),
        indicator("apart", A=link(0.9, 0.1), B=link(0.1, 0.9)),
    )
    found = assess(document, method="tornado")
    assert (list(scores(found)), found["advice"]["test"]) == (["apart", "weak"], "apart")


def test_a_test_that_was_kept_open_serves_those_that_need_it():
    model = sample("sample")
    findings = [Finding("Quantity", {"yes": 2.0, "no": 1.0}, keep_open=True)]
    setting = Situation(model, pose(model.outline, {}), findings)
    assert setting.advice.test == plan(setting, 5, None)["tree"]["test"] == "Profile"
    assert best_batch(setting, 5, None, None)["tests"] == ["Profile"]


def test_a_step_that_only_paves_the_way_is_sent_when_nothing_else_gains():
    tests = ["Extract", {"id": "Profile", "requires": ["Extract"]}]
    document = network(child("Extract", 0.5, 0.5), child("Profile", 0.9, 0.1), tests=tests)
    setting = set_up(model_from(document))
    assert (setting.advice.test, setting.advice.leads_to) == ("Extract", "Profile")
    assert best_batch(setting, 5, None, None)["tests"] == ["Extract"]
    assert triage({"case": lambda: setting}, 5)["items"][0]["tests"] == ["Extract"]
    assert triage({"case": lambda: setting}, 5, only=["Profile"])["items"] == []


@pytest.mark.parametrize("scarce", ["sample", "money"])
def test_a_weak_test_does_not_take_what_a_better_one_is_waiting_to_use(scarce):
    takes = {"samples": {"swab": 1}} if scarce == "sample" else {"cost": 10}
    tests = [
        "Extract",
        {"id": "Profile", "requires": ["Extract"], **takes},
        {"id": "Weak", **takes},
    ]
    nodes = (child("Extract", 0.5, 0.5), child("Profile", 0.999, 0.001), child("Weak", 0.6, 0.4))
    model = model_from(network(*nodes, tests=tests, samples={"swab": 1}))
    setting = set_up(model, budget=11)
    assert best_batch(setting, None, None, None)["tests"] == ["Extract"]
    assert triage({"case": lambda: setting}, 99)["items"][0]["tests"] == ["Extract"]
    waiting = set_up(model, budget=11, ordered=["Extract"])
    assert (waiting.advice.action, waiting.advice.keeps_room_for) == ("wait", "Profile")
    assert best_batch(waiting, None, None, None)["tests"] == []
    if scarce == "money":
        assert best_batch(set_up(model), 11, None, None)["tests"] == ["Weak", "Extract"]


@pytest.mark.parametrize(("probability", "action"), [(0.5, "stop"), (0.9999, "drop")])
@pytest.mark.parametrize(("node", "state"), [("culprit", "A"), ("A", "true")])
def test_a_threshold_on_a_member_settles_a_case_and_names_its_rival(
    node, state, probability, action
):
    threshold = {"node": node, "state": state, "probability": probability}
    found = assess(sample("new-rival"), RIVAL_FINDINGS, thresholds=[threshold])["advice"]
    assert (found["action"], found["reason"].endswith("still tell about 'C'.")) == (action, True)


def test_triage_names_a_test_that_no_case_has():
    found = triage({"case": lambda: set_up(sample("tiny"))}, 5, only=["Weak", "Week"])
    assert found["unknown_tests"] == ["Week"]


def test_an_explanation_names_the_findings_that_it_leaves_out():
    setting = set_up(sample("new-rival"), {"glass-A": "true", "glass-C": "true"})
    assert explain(setting, entries=0)["unlinked"] == ["glass-C"]


def test_a_sources_rates_are_among_the_numbers_that_matter():
    model = model_from(network(child("X", 0.99, 1e-9)))
    report = Finding("X", {"true": 0.9, "false": 0.001}, keep_open=True, source="w")
    top = explain(Situation(model, pose(model.outline, {}), [report]))["sensitivities"][0]
    assert (top["source"], top["given"], top["value"]) == ("w", {"X": "false"}, 0.001)
    ratios = [(0.891 + 0.01 * x) / (0.9e-9 + (1 - 1e-9) * x) for x in reversed(top["range"])]
    assert [10**each for each in top["log10_ratio_range"]] == pytest.approx(ratios)


def test_the_audit_of_many_suspects_makes_a_remark_for_each_and_not_for_each_pair():
    names = [f"S{number}" for number in range(20)]
    document = framework(
        [{"id": name, "prior": 0.01} for name in names],
        *(indicator(f"glass-{name}", **{name: link(0.7, 0.02)}) for name in names),
        exclusions=[{"id": "culprit", "hypotheses": names}],
    )
    assert len(audited(model_from(document), Finding("glass-S0", "true"))[0]["remarks"]) < 30


def test_an_untested_alternative_keeps_a_case_and_its_plans_going():
    setting = set_up(sample("new-rival"), RIVAL_FINDINGS)
    assert setting.advice.test == "glass-C"
    found, score = plan(setting, 5, None), scores(assess(setting.model, RIVAL_FINDINGS))["glass-C"]
    assert (found["tree"]["test"], found["expected_gain"]) == ("glass-C", pytest.approx(score))
    assert best_batch(setting, 5, None, None)["tests"] == ["glass-C"]
    assert triage({"case": lambda: setting}, 5)["weighted_gain"] == pytest.approx(score)


def test_a_batch_gains_the_sum_of_what_it_gains_for_each_hypothesis():
    document = framework(
        "AB",
        indicator("both", A=link(0.8, 0.3), B=link(0.1, 0.6)),
        indicator("a", A=link(0.9, 0.2)),
        indicator("b", B=link(0.7, 0.4)),
    )
    whole, *parts = (
        best_batch(set_up(model_from(document), hypothesis=asked), 3, None, None)["expected_gain"]
        for asked in (["A", "B"], "A", "B")
    )
    assert whole == pytest.approx(sum(parts))


def test_a_plan_never_follows_a_result_that_one_hypothesis_rules_out():
    document = framework(
        "AB",
        indicator("proof", A=link(1, 0)),
        indicator("both", A=link(1, 0.5), B=link(0.2, 0.9)),
        indicator("b", B=link(0.7, 0.4)),
    )
    found = plan(set_up(model_from(document), {"proof": "true"}), 2, None)
    assert (found["tree"]["test"], found["tree"]["probabilities"]) == ("both", {"true": 1})


@pytest.mark.parametrize(
    ("settings", "action"),
    [
        ({"thresholds": [{"node": "H", "state": "true", "probability": 0.01}]}, "stop"),
        ({"thresholds": [{"node": "H", "state": "true", "probability": 0.999}]}, "drop"),
        ({"min_gain": 0.9}, "stop"),
    ],
)
def test_nothing_is_spent_on_a_case_whose_advice_is_to_stop(settings, action):
    setting = set_up(model_from(network(*(child(n, 0.8, 0.2) for n in "ABC"))), **settings)
    found, batch = plan(setting, 3, None), best_batch(setting, 3, None, None)
    assert (found["tree"], batch["tests"], found["advice"]["action"]) == (None, [], action)
    shared = triage({"case": lambda: setting}, 10)
    assert shared["items"] == []
    assert shared["skipped"][0]["reason"].startswith(f"Its advice is to {action}.")


def test_a_plan_with_more_money_than_the_case_has_goes_ahead():
    setting = set_up(model_from(network(child("A", 0.8, 0.2))), budget=0.5)
    assert (setting.advice.action, plan(setting, 1, None)["tree"]["test"]) == ("stop", "A")


def test_a_plan_still_finds_three_tests_that_tell_only_together():
    odd = [[(n.bit_count() + 1) % 2, n.bit_count() % 2] for n in range(8)]
    coins = [node(name, [[0.5, 0.5]]) for name in "AB"]
    document = network(*coins, node("C", odd, ["H", "A", "B"]), tests=list("ABC"))
    setting = set_up(model_from(document))
    assert setting.advice.action == "stop"
    assert plan(setting, 3, None)["expected_gain"] == pytest.approx(1)
    assert best_batch(setting, 3, None, None)["expected_gain"] == pytest.approx(1)


def test_check_names_leaves_that_are_not_tests():
    model = model_from(network(child("A", 0.9, 0.1), child("B", 0.8, 0.2), tests=["A"]))
    assert check(model, pose(model.outline, {}))["not_tests"] == ["B"]


def audited(model, *findings):
    found = audit(model, pose(model.outline, {}), findings)
    untested = [each["hypothesis"] for each in found["remarks"] if each["kind"] == "untested"]
    return found, untested


@pytest.mark.parametrize(
    ("findings", "favoured", "untested"),
    [
        (RIVAL_FINDINGS, "A", ["C"]),
        ({"glass-C": "true"}, "C", ["A", "B"]),
        ({"glass-A": "true", "glass-C": "false"}, "A", ["B"]),
        ({**RIVAL_FINDINGS, "glass-C": "false"}, "A", []),
    ],
)
def test_the_audit_names_an_untested_rival_whichever_is_favoured(findings, favoured, untested):
    found, named = audited(sample("new-rival"), *(Finding(*each) for each in findings.items()))
    assert (found["favoured"]["hypothesis"], named) == (favoured, untested)
    unweighed = [each["hypotheses"] for each in found["remarks"] if each["kind"] == "unweighed"]
    assert sorted(unweighed) == [["A", "C"], ["C", "A"]]


def test_the_audit_counts_a_sources_report_as_effort():
    report = Finding("glass-C", {"true": 0.8, "false": 0.2}, keep_open=True, source="neighbour")
    found, untested = audited(sample("new-rival"), report)
    [effort] = (each for each in found["remarks"] if each["kind"] == "effort")
    assert (effort["shares"]["C"], untested) == (pytest.approx(1), ["A", "B"])


def test_the_audit_favours_nobody_in_a_tie_but_tells_near_certainties_apart():
    found, _ = audited(sample("new-rival"))
    assert (found["favoured"], [each["hypothesis"] for each in found["tied"]]) == (None, ["A", "B"])
    document = framework("AB", indicator("E", A=link(0.9, 1e-20), B=link(0.9, 1e-30)))
    assert audited(model_from(document), Finding("E", "true"))[0]["favoured"]["hypothesis"] == "B"


@pytest.mark.parametrize("seed", range(25))
def test_what_a_test_rules_out_in_a_tangle_of_prerequisites_samples_and_rivals(seed):
    random, names = Random(seed), [f"T{index:02}" for index in range(16)]
    stocks = {"swab": random.randint(3, 9), "hair": random.randint(1, 5)}
    tests = {
        name: {
            "id": name,
            "requires": random.sample(names[:at], min(at, random.choice((0, 1, 1, 2, 3)))),
            "samples": {s: random.randint(0, 2) for s in stocks if random.random() < 0.6},
        }
        for at, name in enumerate(names)
    }
    groups = [random.sample(names, random.randint(2, 3)) for _ in range(2)]

    def route(name):
        return {name}.union(*map(route, tests[name]["requires"]))

    def possible(chosen):
        return all(len(chosen.intersection(group)) < 2 for group in groups) and all(
            sum(tests[name]["samples"].get(sample, 0) for name in chosen) <= stock
            for sample, stock in stocks.items()
        )

    nodes = (child(name, 0.7, 0.3) for name in names)
    found = assess(network(*nodes, tests=list(tests.values()), samples=stocks, exclusive=groups))
    reachable = [name for name in names if possible(route(name))]
    assert {entry["test"]: entry["rules_out"] for entry in found["ranking"]} == {
        name: [other for other in reachable if not possible(route(name) | route(other))]
        for name in reachable
    }


@pytest.mark.parametrize("stock", [100, 1_000])
def test_the_work_on_a_chain_of_prerequisites_grows_with_its_length(stock, monkeypatch):
    names, steps, add = [f"T{index}" for index in range(300)], [], Limits.add
    tests = [
        {"id": name, "requires": names[:at][-1:], "samples": {"swab": 1}}
        for at, name in enumerate(names)
    ]
    nodes = (child(name, 0.7, 0.3) for name in names)
    model = model_from(network(*nodes, tests=tests, samples={"swab": stock}))
    monkeypatch.setattr(Limits, "add", lambda *a, **k: steps.append(1) or add(*a, **k))
    last = Assessor(model, pose(model.outline, {})).assess([])["ranking"][-1]
    assert last["full_cost"] == min(stock, 300)
    assert last["needs"] == names[: min(stock - 1, MOST_NAMED)]
    assert len(steps) < 2 * len(names)


@pytest.mark.parametrize("budget", [3, 20])
def test_a_tree_is_cut_by_its_count_of_results_and_keeps_its_likeliest_paths(budget, monkeypatch):
    monkeypatch.setattr(trees, "MOST_BRANCHES", 200)
    rising = [(index + 1) / 55 for index in range(10)]
    nodes = (node(f"T{n}", [rising, rising[::-1]], ["H"], "abcdefghij") for n in range(budget + 1))

    def branches(tree):
        return sum(1 + branches(then) for then in tree["outcomes"].values()) if tree else 0

    found = plan(set_up(model_from(network(*nodes))), budget, None)
    assert (branches(found["tree"]), found["truncated"], found["optimal"]) == (200, True, False)
    assert 1 < found["expected_cost"] < budget
