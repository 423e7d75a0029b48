import pandas as pd
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

import weighbridge
from tests import peers
from tests.support import EXAMPLES, child, network, node


def test_a_pgmpy_table_may_list_its_parents_states_in_another_order():
    theirs = DiscreteBayesianNetwork([(0, "T"), ("B", "T")])
    names = {"T": ["x", "y"], "B": ["b", "a"], 0: [2, 0, 1]}
    row = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    theirs.add_cpds(
        TabularCPD(0, 3, [[0.2], [0.3], [0.5]]),
        TabularCPD("B", 2, [[1], [0]], state_names={"B": ["a", "b"]}),
        TabularCPD("T", 2, [row, [1 - p for p in row]], ["B", 0], [2, 3], names),
    )
    model = weighbridge.from_pgmpy(theirs)
    found = weighbridge.Case(model).beliefs(findings={"T": "x"}).beliefs["0"]
    joint = {"0": 0.2 * 0.5, "1": 0.3 * 0.6, "2": 0.5 * 0.4}
    assert found == pytest.approx({state: p / sum(joint.values()) for state, p in joint.items()})
    back = model.to_pgmpy()
    assert back.check_model()
    assert peers.VariableElimination(back).query(["0"], {"T": "x"}).values == pytest.approx(
        [*found.values()]
    )


def test_a_model_is_saved_compared_and_learned_from_a_frame(model, tmp_path):
    model.save(tmp_path / "m.yaml")
    differences = model.diff(weighbridge.load(tmp_path / "m.yaml"))
    assert (differences.items, bool(differences)) == ([], False)
    assert model.compare(model.derive()).hypotheses["H"].max_difference < 1e-12
    cases = pd.DataFrame({"H": ["true"] * 10, "E1": ["true"] * 10})
    learned, report = model.learn(cases, held_out=0, keep=["H"])
    [before, after] = (each.to_dict()["nodes"][1]["table"][0][0] for each in (model, learned))
    assert (report.cases, after) == (10, pytest.approx((10 * before + 10) / 20))


def test_modules_that_disagree_are_refused_unless_the_first_is_preferred():
    one, other = (weighbridge.Model(network(child("A", p, 0.1))) for p in (0.9, 0.8))
    with pytest.raises(weighbridge.ClashError, match="'A'"):
        weighbridge.merge([one, other])
    merged, [disagreement] = weighbridge.merge([one, other], prefer_first=True)
    assert (merged.diff(one).items, disagreement.path) == ([], ["nodes", "A", "table"])


def test_every_answer_has_a_frame_and_a_display_in_which_names_stay_text():
    name = "<script>x</script>"
    test = node(name, [[0.9, 0.1], [0.2, 0.8]], ["H"], ("yes", "<b>no</b>"))
    model = weighbridge.Model(network(test, child("B", 0.7, 0.4)))
    case, framework = weighbridge.Case(model), weighbridge.load(EXAMPLES / "car-accident.yaml")
    charted = [
        *(case.assess(), case.beliefs(), case.plan(budget=2), case.sequence()),
        *(case.explain(findings={name: "yes"}), weighbridge.triage({name: case}, 2)),
    ]
    plain = [case.batch(size=2), model.diff(framework), model.compare(model.derive())]
    for answer in (*charted, *plain, weighbridge.Case(framework).audit()):
        assert len(answer.to_frame())
        assert "<script>" not in answer._repr_html_()
    for answer in charted:
        assert all(part in answer._repr_html_() for part in ("<table", "<svg", "&lt;script&gt;"))
    for answer in (*charted[:-1], plain[0]):
        assert "are illustrative" in answer._repr_html_()
    assert "what-if" in case.assess(findings={"B": "true"})._repr_html_()
    assert "what-if" not in case.assess(version=1)._repr_html_()
    assert "<script>" not in model._repr_svg_()
    assert list(case.assess().to_frame()["test"]) == [name, "B"]
    case.record("B", "true")
    case.record("B", "false")
    assert ("resolve" in case.assess()._repr_html_(), len(case.assess().to_frame())) == (True, 0)


def test_a_blank_does_not_turn_a_frames_whole_numbers_into_other_states():
    model = weighbridge.Model(network(node("A", [[0.5, 0.5], [0.5, 0.5]], ["H"], ("0", "1"))))
    cases = pd.DataFrame({"H": [True, False] * 10, "A": [1, 0] * 9 + [None, 0]})
    learned, report = model.learn(cases, held_out=0.2)
    [if_true, if_false] = learned.to_dict()["nodes"][1]["table"]
    assert if_true[1] > 0.7 > 0.3 > if_false[1]
    assert all(word in report._repr_html_() for word in ("Experts", "Learned", "Brier"))
