"""Two experts' edits of one revision."""

import random
from copy import deepcopy

import pytest

from services.errors import ClashError
from services.reasoning.authoring.editing import apply_edit
from services.reasoning.authoring.keyed import from_keyed, to_keyed
from services.reasoning.authoring.rebasing import Choices, rebase
from services.reasoning.building import build_model
from tests.framework.frameworks import framework, indicator, link
from tests.support import child, network, node

BASE = to_keyed(
    framework(
        ["A", {"id": "B", "alternative_to": "A"}, "C"],
        indicator("E", A=link(0.9, 0.1), C=link(0.6, 0.4)),
        indicator("F", C=link(0.7, 0.5)),
        exclusions=[{"id": "who", "hypotheses": ["A", "B"]}],
        sources=[{"id": "guest", "indicators": {"E": {"true_positive": 1, "false_positive": 0}}}],
    )
)
NET = to_keyed(network(child("E", 0.9, 0.1)))


def cell(name, hypothesis, **rows):
    return {"indicators": {name: {"links": {hypothesis: rows}}}}


def conflicts(base, mine, theirs):
    try:
        rebase(base, apply_edit(base, mine), apply_edit(base, theirs))
    except ClashError as error:
        return error.details["conflicts"]
    return []


def merged(base, mine, theirs, side="keep_yours"):
    choices = Choices(**{side: [each["id"] for each in conflicts(base, mine, theirs)]})
    return rebase(base, apply_edit(base, mine), apply_edit(base, theirs), choices)


@pytest.mark.parametrize(
    "spelling", ["1.1%", "11 in 1000", [0.011, 0.989], {"true": "1.1%", "false": 0.989}]
)
def test_one_number_in_two_spellings_is_no_conflict(spelling):
    assert conflicts(BASE, cell("E", "C", if_true=spelling), cell("E", "C", if_true=0.011)) == []
    assert conflicts(BASE, cell("E", "C", if_true=spelling), cell("E", "C", if_true=0.0111))


REMOVE_A = {"hypotheses": {"A": None, "B": {"alternative_to": None}}, "exclusions": {"who": None}}


@pytest.mark.parametrize(
    ("removal", "edit"),
    [
        ({"indicators": {"E": None}}, cell("E", "C", if_true=0.5)),
        ({"indicators": {"E": None}}, {"tests": {"E": {"cost": 9}}}),
        ({"hypotheses": {"C": None}}, cell("E", "C", if_true=0.5)),
        ({"hypotheses": {"C": None}}, {"indicators": {"G": {"links": {"C": link(0.2, 0.1)}}}}),
        (REMOVE_A, cell("E", "A", if_true=0.5)),
    ],
)
def test_a_removal_that_meets_an_edit_is_one_choice_and_either_gives_a_whole_model(removal, edit):
    for mine, theirs, keeps in ((edit, removal, "keep_yours"), (removal, edit, "keep_current")):
        assert len(conflicts(BASE, mine, theirs)) == 1
        assert merged(BASE, mine, theirs, keeps) == apply_edit(BASE, edit)
        drops = ({"keep_yours", "keep_current"} - {keeps}).pop()
        model = build_model(from_keyed(merged(BASE, mine, theirs, drops)))
        [name] = [n for n, e in next(iter(removal.values())).items() if e is None]
        assert name not in model.outline.nodes


def test_both_experts_rivals_join_an_exclusion():
    def rival(name):
        return {"hypotheses": {name: {}}, "exclusions": {"who": {"hypotheses": ["A", "B", name]}}}

    assert merged(BASE, rival("X"), rival("Y"))["exclusions"]["who"]["hypotheses"] == [*"ABYX"]


def test_a_new_indicator_is_a_test_though_a_colleague_gave_the_first_cost():
    found = merged(BASE, {"indicators": {"G": {}}}, {"tests": {"E": {"cost": 9}}})
    assert found["tests"] == {"E": {"cost": 9}, "F": {}, "G": {}}


def test_a_row_is_never_merged_into_a_table_whose_states_have_changed():
    row = {"nodes": {"E": {"table": {"0": ["80%", 0.2]}}}}
    swapped = {"states": ["false", "true"], "table": [[0.1, 0.9], [0.9, 0.1]]}
    [conflict] = conflicts(NET, row, {"nodes": {"E": swapped}})
    assert conflict["path"] == ("nodes", "E")
    parent = {"H": {"states": ["false", "true"]}, "E": {"table": swapped["table"]}}
    with pytest.raises(ClashError, match="for different states of 'H'"):
        rebase(NET, apply_edit(NET, row), apply_edit(NET, {"nodes": parent}))


@pytest.mark.parametrize("seed", range(40))
def test_edits_of_different_cells_are_all_kept_in_either_order(seed):
    draw = random.Random(seed)
    base = to_keyed(network(*(node(f"E{n}", [[0.5, 0.5]] * 2, ["H"]) for n in range(4))))
    documents, expected = [deepcopy(base), deepcopy(base)], deepcopy(base)
    for name, row in draw.sample([(f"E{n}", row) for n in range(4) for row in (0, 1)], 5):
        chance = draw.random()
        for document in (draw.choice(documents), expected):
            table = document["nodes"][name]["table"] = list(document["nodes"][name]["table"])
            table[row] = [chance, 1 - chance]
    assert rebase(base, *documents) == rebase(base, *documents[::-1]) == expected
