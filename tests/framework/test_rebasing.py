"""Two experts' edits of one revision."""

import random
from copy import deepcopy

import pytest

from tests.framework.frameworks import framework, indicator, link
from tests.support import child, network, node
from weighbridge.authoring import mentions
from weighbridge.authoring.addresses import from_keyed, to_keyed
from weighbridge.authoring.compiler import build_model
from weighbridge.authoring.edits import apply_edit
from weighbridge.authoring.rebase import Choices, rebase
from weighbridge.errors import ClashError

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


def test_a_member_comes_back_in_its_place_with_its_cell_of_the_exclusion():
    base = apply_edit(BASE, {"exclusions": {"who": {"hypotheses": [*"ABC"]}}})
    base = apply_edit(base, {"indicators": {"E": {"links": {"C": None, "who": {"if_B": 0.6}}}}})
    removal = {"hypotheses": {"B": None}, "exclusions": {"who": {"hypotheses": [*"AC"]}}}
    removal |= cell("E", "who", if_B=None)
    for edit in ({"hypotheses": {"B": {"prior": 0.3}}}, cell("E", "who", if_B=0.7)):
        found = merged(base, edit, removal)
        assert (found, list(found["hypotheses"])) == (apply_edit(base, edit), [*"ABC"])


def test_the_same_label_added_by_both_is_stored_once():
    mine, theirs = ({"indicators": {name: {"label": name.title()}}} for name in ("shoe", "SHOE"))
    [conflict] = conflicts(BASE, mine | {"tests": {"shoe": {"cost": 50}}}, theirs)
    assert conflict["also"] == [{"path": ("tests", "shoe"), "yours": {"cost": 50}, "current": None}]
    assert list(merged(BASE, mine, theirs)["indicators"]) == ["E", "F", "shoe"]
    assert list(merged(BASE, mine, theirs, "keep_current")["indicators"]) == ["E", "F", "SHOE"]


ROW = {"nodes": {"E": {"table": {"0": ["80%", 0.2]}}}}
SWAPPED = {"states": ["false", "true"], "table": [[0.1, 0.9], [0.9, 0.1]]}
MORE_STATES = {"indicators": {"E": {"states": [*"xyz"], "links": None}}}


@pytest.mark.parametrize(
    ("base", "numbers", "states"),
    [
        (NET, ROW, {"nodes": {"E": SWAPPED}}),
        (
            NET,
            ROW,
            {"nodes": {"H": {"states": SWAPPED["states"]}, "E": {"table": SWAPPED["table"]}}},
        ),
        (
            BASE,
            cell("E", "C", if_true=0.5),
            MORE_STATES | {"sources": {"guest": {"indicators": {"E": None}}}},
        ),
    ],
)
def test_states_are_kept_or_dropped_with_every_number_given_for_them(base, numbers, states):
    assert len(conflicts(base, numbers, states)) == 1
    assert merged(base, numbers, states) == apply_edit(base, numbers)
    assert merged(base, numbers, states, "keep_current") == apply_edit(base, states)


def test_no_choices_give_a_table_for_other_states_than_its_parents_have():
    rows = [[chance, 1 - chance] for chance in (0.1, 0.2, 0.3, 0.4)]
    base = to_keyed(network(node("G", [[0.5, 0.5]]), node("E", rows, ["H", "G"])))
    ours, theirs = (
        apply_edit(base, {"nodes": {root: {"states": ["false", "true"]}, "E": {"table": table}}})
        for root, table in (("H", rows[2:] + rows[:2]), ("G", [rows[at] for at in (1, 0, 3, 2)]))
    )
    with pytest.raises(ClashError) as refusal:
        rebase(base, ours, theirs)
    first, second = (each["id"] for each in refusal.value.details["conflicts"])
    with pytest.raises(ClashError, match="would not fit its parents' states"):
        rebase(base, ours, theirs, Choices([first], [second]))
    assert rebase(base, ours, theirs, Choices([first, second])) == ours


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


def random_edit(draw, base, own):
    """One to three of what the matrix does, each leaving a valid model."""
    document = deepcopy(base)
    for step in range(draw.randint(1, 3)):
        name = draw.choice(list(document["indicators"]))
        entry, loose = document["indicators"][name], {"C", "D"} & document["hypotheses"].keys()
        hypothesis = draw.choice(sorted(loose)) if loose else "A"
        match draw.randrange(6):
            case 0 if len(document["indicators"]) > 1:
                mentions.remove([document], {name})
            case 1 if loose:
                mentions.remove([document], {hypothesis})
            case 2:
                document["indicators"][f"{own}{step}"] = {"links": {hypothesis: link(0.3, 0.2)}}
                mentions.put(document, ("tests", f"{own}{step}"), {})
            case 3:
                document = apply_edit(document, {"tests": {name: {"cost": draw.randint(2, 99)}}})
            case 4:
                entry.update(states=[*"xyz"], links={})
                mentions.put(document, ("sources", "guest", "indicators", name), None)
            case _ if "states" not in entry:
                entry["links"][hypothesis] = link(draw.random(), 0.5)
    return document


def test_any_choices_among_random_edits_give_a_valid_model():
    base = apply_edit(BASE, {"hypotheses": {"D": {}}} | cell("F", "D", if_true=1, if_false=0.5))
    clashing = 0
    for seed in range(300):
        draw = random.Random(seed)
        ours, theirs = (random_edit(draw, base, own) for own in ("mine", "theirs"))
        choices, found = Choices([], []), None
        while found is None:
            try:
                found = rebase(base, ours, theirs, choices)
            except ClashError as error:
                clashing += 1
                for conflict in error.details["conflicts"]:
                    draw.choice(choices).append(conflict["id"])
        tests = {test.id for test in build_model(from_keyed(found)).outline.tests}
        added = {*ours["indicators"], *theirs["indicators"]} - base["indicators"].keys()
        assert added <= tests == found["indicators"].keys(), seed
    assert clashing > 100
