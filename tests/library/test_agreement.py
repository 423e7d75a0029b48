"""Python, the command and the service give the same answers, of the same types."""

import warnings
from random import Random

import pytest

import weighbridge
from tests.support import EXAMPLES

FRAMEWORK = EXAMPLES / "car-accident.yaml"
QUESTIONS = {
    "assess": ({}, ["rank"]),
    "audit": ({}, ["audit"]),
    "sequence": ({"assume": "negative"}, ["plan", "--assume", "negative"]),
    "plan": ({"budget": 2, "deadline": 4}, ["plan", "--budget", "2", "--deadline", "4"]),
    "batch": ({"size": 2}, ["batch", "--size", "2"]),
    "explain": ({"entries": 2}, ["explain", "--entries", "2"]),
}


def anywhere(answer):
    """Without what only a stored case has."""
    found = answer.to_dict()
    for name in ("case", "version", "head", "origin", "model"):
        found.pop(name, None)
    return found | ({"conflict": found["conflict"]["nodes"]} if "conflict" in found else {})


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_question_has_one_answer_everywhere(question, client, run):
    model, (options, (command, *flags)) = weighbridge.load(FRAMEWORK), QUESTIONS[question]
    client.put_model("car", FRAMEWORK)
    local, remote = weighbridge.Case(model), client.open_case("c2", "car")
    found, ordered = (test.id for test in local.tests[:2])
    for case in (local, remote):
        case.record(found, "true")
        case.update_test(ordered, status="ordered")
    here, there = (getattr(case, question)(**options) for case in (local, remote))
    printed = run(
        command, FRAMEWORK, "--finding", f"{found}=true", "--ordered", ordered, "--json", *flags
    )
    assert here.to_dict() == printed.json
    assert (type(there), anywhere(there), there.case) == (type(here), anywhere(here), "c2")


def test_a_budget_that_the_service_refuses_is_refused_by_the_command_too(admin, run):
    refusal = admin.call("POST", "/v1/cases/c1/plan", {"budget": 1e20}, 422).json["detail"]
    done = run("plan", EXAMPLES / "two-tests.json", "--budget", "1e20")
    assert (done.status, done.err) == (2, f"Error: {refusal}\n")


@pytest.mark.parametrize("seed", range(3))
def test_a_local_case_and_a_stored_one_agree_after_any_events(seed, client):
    random, model = Random(seed), weighbridge.load(EXAMPLES / "file-sharing.json")
    client.put_model("film", model)
    cases = weighbridge.Case(model), client.open_case("c2", "film")
    tests, sent = [test.id for test in cases[0].tests[:5]], []

    def next_step():
        test, state = random.choice(tests), random.choice(["yes", "no"])
        weights = {"yes": random.randint(1, 4), "no": 1, "uncertain": 1}
        weights = {each: weights.get(each, 1) for each in model.nodes[test].states}
        earlier, how = random.choice(sent) if sent else None, random.random()
        return random.choice(
            [
                lambda case, at: case.record(test, state),
                lambda case, at: case.record(test, None),
                lambda case, at: case.record(test, weights, run=str(how < 0.5), keep_open=True),
                lambda case, at: case.record(test, state, supersedes=earlier and earlier[at]),
                lambda case, at: (
                    case.retract(earlier[at]) if earlier else case.update(watch=[test])
                ),
                lambda case, at: case.update_test(test, status="ordered", cost=how),
                lambda case, at: case.update(budget=None if how < 0.3 else 9 * how, per_cost=True),
            ]
        )

    for _ in range(12):
        step = next_step()
        with warnings.catch_warnings(action="ignore", category=weighbridge.NoEffectWarning):
            sent.append([step(case, at) for at, case in enumerate(cases)])
        here, there = (case.assess() for case in cases)
        assert (here.posteriors, here.ranking) == (there.posteriors, there.ranking)
        assert (here.advice.action, here.advice.test) == (there.advice.action, there.advice.test)
    assert [t.to_dict() for t in cases[0].tests] == [t.to_dict() for t in cases[1].tests]
