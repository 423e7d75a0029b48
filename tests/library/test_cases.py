"""A case's rules, with no HTTP and no database."""

import pickle
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

import weighbridge
from tests.support import EXAMPLES, child, network
from weighbridge import Case, InputError


def p_true(case, **what_if):
    return case.assess(**what_if).posteriors["H"]["true"]


def test_using_the_library_loads_nothing_of_the_service():
    code = f"""
import sys, weighbridge
weighbridge.Case(weighbridge.load({str(EXAMPLES / "two-tests.json")!r})).plan(budget=1)
assert all(getattr(weighbridge, name) for name in weighbridge.__all__)
print(*sys.modules)"""
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "numba" in loaded.stdout.split()
    assert not {"flask", "celery", "sqlalchemy", "pgmpy", "pandas"} & set(loaded.stdout.split())


def test_a_repeat_counts_once_and_a_contradiction_is_a_conflict(model):
    case = Case(model)
    case.record("E1", "true")
    case.record("E1", "TRUE")
    assert p_true(case) == pytest.approx(10 / 11)
    wrong = case.record("E1", False)
    assert (case.assess().status, case.assess().conflict.nodes) == ("conflict", ["E1"])
    assert case.beliefs().beliefs is None
    with pytest.raises(weighbridge.ConflictError) as refusal:
        case.plan(budget=1)
    assert refusal.value.assessment.advice.action == "resolve"
    case.retract(wrong)
    assert p_true(case) == pytest.approx(10 / 11)


def test_a_retraction_may_arrive_first_even_of_a_bare_result(model):
    case = Case(model)
    with pytest.warns(weighbridge.NoEffectWarning):
        case.retract("lab-1")
    assert case.assess().unmatched == ["lab-1"]
    case.record("E1", "true", id="lab-1")
    assert (p_true(case), case.assess().unmatched) == (0.5, [])
    with pytest.warns(weighbridge.NoEffectWarning):
        case.retract(f"event-{case.version + 2}")
    case.record("E2", "true")
    assert p_true(case) == pytest.approx(7 / 12)


def test_the_same_event_again_is_one_event_and_another_under_its_id_is_refused(model):
    case = Case(model)
    assert case.record("E1", "true", id="a") == case.record("E1", "true", id="a")
    with pytest.raises(weighbridge.ClashError):
        case.record("E1", "false", id="a")
    assert case.version == 2


def test_the_later_update_wins_whenever_it_arrives(model):
    case = Case(model)
    case.update_test("E1", cost=5, occurred_at=datetime(2020, 1, 2, tzinfo=UTC))
    with pytest.warns(weighbridge.NoEffectWarning):
        case.update_test("E1", cost=9, occurred_at=datetime(2020, 1, 1, tzinfo=UTC))
    assert case.tests[0].cost == 5


def test_two_exhibits_on_one_node_need_attention_in_every_answer(model):
    case = Case(model)
    case.record("E1", "true", exhibit="knife")
    case.record("E1", "true", exhibit="glove")
    case.record("E2", "true")
    for answer in (case.assess(), case.plan(budget=1), case.batch(size=1)):
        assert (answer.advice.action, answer.attention[0].code) == ("resolve", "several-exhibits")
    assert weighbridge.triage({"a": case}, 5).skipped[0].case == "a"
    assert case.assess(findings={"E1": "true"}).attention == []


def test_cases_that_open_alike_and_copies_share_nothing(model):
    one, other = Case(model, budget=3), Case(model, budget=3)
    one.record("E1", "true")
    twin = one.copy()
    one.record("E2", "true", note="Folded")
    twin.update(prior={"true": 0.2, "false": 0.8})
    assert [p_true(each) for each in (one, twin, other)] == pytest.approx([14 / 15, 5 / 7, 0.5])
    assert p_true(one, version=2) == pytest.approx(10 / 11)


def test_changing_an_answer_or_an_argument_changes_no_later_answer(model):
    prior = {"true": 0.2, "false": 0.8}
    case = Case(model, prior=prior)
    case.record("E1", {"true": 2, "false": 1})
    before, answer = case.assess().to_dict(), case.assess()
    prior["true"] = answer.prior["true"] = answer.posteriors["H"]["true"] = 0
    answer.notes.append("Mine")
    case.findings[0].likelihood["true"] = 0
    model.to_dict()["nodes"].clear()
    assert case.assess().to_dict() == before


def test_numpy_and_pandas_values_are_taken(model):
    case = Case(model, budget=np.int64(2), prior=pd.Series({"true": 0.5, "false": 0.5}))
    case.record(np.str_("E1"), {"true": np.float64(1), "false": np.float32(0)})
    case.record("E2", np.True_, occurred_at=pd.Timestamp("2026-01-01 01:00+01:00"), id=None)
    assert case.findings[1].occurred_at == "2026-01-01T00:00:00.000000Z"
    assert p_true(case) == pytest.approx(14 / 15)


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda case: case.record("E3", "true"), "'E3'"),
        (lambda case: case.record("E1", 0.5), "Give a state"),
        (lambda case: case.record("E1", "true", notes="x"), "Did you mean 'note'"),
        (lambda case: case.record("E1", "true", occurred_at=pd.NaT), "occurred_at"),
        (lambda case: case.update(model=case.model), "Model cannot"),
        (lambda case: case.model.diff("two-tests.json"), "load"),
        (lambda case: case.model.compare("two-tests.json"), "load"),
        (lambda case: weighbridge.merge(["two-tests.json"]), "load"),
        (lambda case: case.model.learn([{"H": "true"}]), "list"),
        (lambda case: case.model.learn(pd.DataFrame(), ignore="case"), "ignore"),
        (lambda case: case.model.save("absent/m.json"), "absent/m.json"),
        (lambda case: case.record("E1", {"true": float("nan"), "false": 1}), "finite"),
        (lambda case: case.record("E1", object()), "object"),
        (lambda case: case.record("E1", "true", colour="red"), "colour"),
        (lambda case: case.update(budget=float("nan")), "finite"),
        (lambda case: case.update(model="other"), "service"),
        (lambda case: case.update_test("H", status="ordered"), "'H'"),
        (lambda case: case.plan(budget=1e20), "at most"),
        (lambda case: case.plan(budgte=1), "'budget'"),
        (lambda case: case.assess(findings=["E1"]), "findings"),
        (lambda case: case.assess(findings={"E1": "true"}, keep_open=["E1"]), "likelihood"),
        (lambda case: case.assess(version=9), "version 1"),
        (lambda case: Case(case.model, hypothesis="h2"), "'h2'"),
        (lambda case: Case("two-tests.json"), "load"),
        (lambda case: weighbridge.load("absent.bif"), "absent.bif"),
        (lambda case: weighbridge.from_pgmpy({}), "pgmpy"),
        (lambda case: weighbridge.Model({"nodes": []}), "at least one node"),
        (lambda case: weighbridge.triage([case], 1), "dict"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(model, act, cause):
    case = Case(model)
    with pytest.raises(InputError, match=cause):
        act(case)
    assert (case.version, p_true(case)) == (1, 0.5)


def test_a_model_with_no_hypothesis_has_beliefs_until_it_is_given_one():
    document = network(child("A", 0.9, 0.1))
    del document["hypothesis"]
    case = Case(weighbridge.Model(document))
    case.record("A", "true")
    assert case.beliefs().beliefs["H"]["true"] == pytest.approx(0.9)
    with pytest.raises(InputError, match="hypothesis"):
        case.assess()
    case.update(hypothesis="H")
    assert p_true(case) == pytest.approx(0.9)


def test_a_supposed_likelihood_can_leave_its_test_open(model):
    case, findings = Case(model), {"E1": {"true": 2, "false": 1}, "E2": {"true": 1, "false": 3}}
    for keep_open, left in ((False, set()), (["E2"], {"E2"}), (True, {"E1", "E2"})):
        ranking = case.assess(findings=findings, keep_open=keep_open).ranking
        assert {each.test for each in ranking} == left


def test_the_leader_is_named_and_so_is_a_tie(model):
    case = Case(model)
    assert [each.state for each in case.assess().leading] == ["true", "false"]
    assert [each.state for each in case.assess(findings={"E1": "false"}).leading] == ["false"]


@pytest.mark.parametrize("options", [{}, {"id": "lab-1"}])
@pytest.mark.parametrize("own", [("E2", "true"), ("E1", "false")])
def test_another_cases_finding_withdraws_nothing_though_its_id_is_the_same(model, own, options):
    other = Case(model)
    case = other.copy()
    sent = other.record("E1", "true", **options)
    assert case.record(*own, **options).id == sent.id
    for foreign in (sent, other.findings[0]):
        with pytest.raises(InputError, match="another case"):
            case.retract(foreign)
        with pytest.raises(InputError, match="another case"):
            case.record("E1", "true", supersedes=foreign)
    assert [(each.node, each.state) for each in case.findings] == [own]
    twin = pickle.loads(pickle.dumps(other))
    twin.retract(sent)
    assert (twin.findings, len(other.findings)) == ([], 1)


@pytest.fixture(scope="module")
def one_swab():
    return weighbridge.load(EXAMPLES / "dna-or-y.yaml")


@pytest.mark.parametrize(
    "begin",
    [
        lambda case: case.record("Profile", None),
        lambda case: case.update_test("Profile", status="ordered"),
        lambda case: case.update_test("Profile", status="done"),
        lambda case: case.record(
            "Profile", {"match": 2, "excluded": 1, "inconclusive": 1}, keep_open=True
        ),
    ],
)
def test_a_what_if_with_fewer_tests_gets_no_sample_back(one_swab, begin):
    case = Case(one_swab)
    assert case.assess(tests=["Y"]).advice.test == "Y"
    begin(case)
    assert case.assess(tests=["Y"]).ranking == []
    assert case.batch(tests=["Y"], size=1).tests == []


def test_a_what_if_with_fewer_tests_gets_no_money_back_unless_it_removes_the_finding(model):
    case = Case(model, budget=1)
    case.record("E1", "true")
    assert case.assess(tests=["E2"]).advice.action == "stop"
    assert case.plan(tests=["E2"]).spent == 1
    found = case.assess(tests=["E2"], findings={"E1": None})
    assert ([each.test for each in found.ranking], found.advice.test) == (["E2"], "E2")


def test_nothing_that_a_case_hands_out_leads_back_to_its_model(one_swab):
    case, before = Case(one_swab), one_swab.to_dict()
    case.tests[-1].samples["swab"] = 5
    assert (one_swab.to_dict(), Case(one_swab).tests[-1].status) == (before, "open")
    for name in ("budget", "model"):
        with pytest.raises(AttributeError):
            setattr(case, name, None)


def test_a_conflict_names_the_findings_to_choose_between(model):
    case = Case(model)
    sent = [case.record("E1", state) for state in ("true", "false")]
    conflict = case.assess().conflict
    assert conflict.events == [each.id for each in sent]
    case.retract(conflict.findings[1])
    assert p_true(case) == pytest.approx(10 / 11)


def test_the_report_has_the_cases_history(model):
    case = Case(model, reference="12/27")
    case.record("E1", "true", note="Faint <band>", exhibit="EX9", performed_by="Biology")
    case.retract(case.record("E2", "true"), reason="Mislabelled")
    shown = ("12/27", "Faint &lt;band&gt;", "EX9", "Biology", "Mislabelled", "No hash chain")
    report = case.report()
    assert [text for text in shown if text not in report] == []


def test_triage_leaves_out_a_closed_case(model):
    found = weighbridge.triage({"a": Case(model, status="closed"), "b": Case(model)}, 5)
    assert [[each.case for each in part] for part in (found.items, found.skipped)] == [["b"], ["a"]]


@pytest.mark.parametrize(
    "act",
    [
        lambda case: case.plan(),
        lambda case: case.update(budjet=1, metod="tornado"),
        lambda case: case.record("E2", "false", id="event-2"),
        lambda case: case.assess(version=9),
    ],
)
def test_a_refusal_can_come_back_from_another_process(model, act):
    case = Case(model)
    case.record("E1", "true")
    case.record("E1", "false")
    with pytest.raises(InputError) as caught:
        act(case)
    sent, received = caught.value, pickle.loads(pickle.dumps(caught.value))
    assert (type(received), vars(received).keys()) == (type(sent), vars(sent).keys())
    assert list(map(str, received.faults)) == list(map(str, sent.faults))
