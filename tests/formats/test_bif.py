import json
from random import Random

import pytest

from tests.subjects import load
from tests.support import model_from, shared
from weighbridge.analysis.inference import Reasoner
from weighbridge.domain.findings import Evidence
from weighbridge.errors import InputError

VARIABLES = """network demo { property made = "by hand; twice"; }
variable A { type discrete [ 2 ] { yes, no }; property position = (1, 2); }
variable B { type discrete [ 2 ] { <5, 5+ }; }
variable C { type discrete [ 2 ] { table, default }; }
probability ( A ) { table 0.2, 0.8; }
probability ( B ) { table 0.5, 0.5; }
"""
ROWS = "(yes, <5) 0.1, 0.9; (yes, 5+) 0.2, 0.8; (no, <5) 0.3, 0.7; (no, 5+) 0.4, 0.6;"


def read(body, head="C | A, B", before=VARIABLES):
    return model_from(f"{before}probability ( {head} ) {{ {body} }}", "bif")


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("C | A, B", ROWS),
        ("C | A, B", "(no, 5+) .4 .6; (no, <5) 3e-1 0.7; (yes, 5+) 0.2 0.8; (yes, <5) 0.1 0.9;"),
        ('"C" "A" "B"', "table 0.1 0.2 0.3 0.4 0.9 0.8 0.7 0.6;"),
        ("C|A,B", 'default 0.3, 0.7; (yes <5) 0.1 0.9; ("yes" "5+") 0.2 0.8; (no,5+) 0.4 0.6;'),
        ("C | A, B", ROWS.replace(";", "; // table 1;\r\n").replace("0.1,", "0.1, /* (x) 0.5; */")),
    ],
    ids=["rows", "any order", "flat table", "default row", "comments"],
)
def test_each_way_to_write_a_table_gives_the_same_numbers(head, body):
    model = read(body, head)
    assert model.network.tables[2][..., 0].ravel() == pytest.approx([0.1, 0.2, 0.3, 0.4])
    assert (model.name, model.outline.nodes["C"].parents) == ("demo", ("A", "B"))


def test_state_names_may_hold_spaces_and_intervals():
    text = """variable A { type discrete[3] { very low, (0,5], "a, b" }; }
    variable B { type discrete[1] { x }; } probability (A) { table 0.2 0.3 0.5; }
    probability (B | A) { (very low) 1; ((0,5]) 1; ("a, b") 1; }"""
    assert model_from(text, "bif").outline.nodes["A"].states == ("very low", "(0,5]", "a, b")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            ROWS.replace("(no, 5+) 0.4, 0.6;", ""),
            r"Line 7, node 'C': 1 of 4 rows are missing, first \(no, 5\+\)",
        ),
        (ROWS + "(no, 5+) 0.4, 0.6;", r"row for \(no, 5\+\) is given twice"),
        (ROWS.replace("(no, <5)", "(noo, <5)"), "parent 'A' has no state 'noo'. Did you mean 'no'"),
        (ROWS.replace("(no, <5)", "(no)"), "names 1 states for 2 parents"),
        (ROWS.replace("0.1, 0.9", "0,1 0,9"), "4 numbers, but 2 are needed"),
        (ROWS.replace("0.1", "O.1"), "'O.1' is not a number"),
        (ROWS.replace("0.1", "nan"), "node 'C' holds NaN"),
        (ROWS[:-1], "Not valid BIF at line 7"),
    ],
)
def test_a_bad_table_is_refused_with_its_node_and_cause(body, message):
    with pytest.raises(InputError, match=message):
        read(body)


def test_every_variable_needs_exactly_one_table():
    with pytest.raises(InputError, match="Node 'C' has no probability block"):
        model_from(VARIABLES, "bif")
    with pytest.raises(InputError, match="node 'A': it has two probability blocks"):
        read("table 0.5 0.5;", "A")


def test_a_default_row_cannot_stand_for_a_vast_table():
    names = [f"P{index}" for index in range(30)]
    variables = "".join(
        f"variable {name} {{ type discrete[2] {{a, b}}; }}" for name in [*names, "C"]
    )
    with pytest.raises(InputError, match="node 'C': its table takes the model past the limit"):
        read("default 0.5 0.5;", f"C | {', '.join(names)}", variables)


def test_a_damaged_file_is_read_or_refused_but_never_crashes_the_reader():
    random, whole, refused = Random(0), f"{VARIABLES}probability ( C | A, B ) {{ {ROWS} }}", 0
    for _ in range(1500):
        at = random.randrange(len(whole))
        text = (
            whole[:at] + random.choice(["", *'(){};,|"/*0a\n']) + whole[at + random.randrange(9) :]
        )
        try:
            model_from(text, "bif")
        except InputError:
            refused += 1
    assert 1000 < refused < 1500


@pytest.mark.parametrize("name", ["bnlearn/asia.bif", "bnlearn/child.bif"])
def test_marginals_match_the_reference(name):
    model = load(shared(f"networks/{name}")).model
    reasoner = Reasoner(model, (), list(model.outline.nodes), {})
    found = reasoner.marginals(reasoner.beliefs(Evidence()), list(model.outline.nodes))
    for each, expected in json.loads(shared("expected/marginals.json").read_text())[name].items():
        assert list(found[each].values()) == pytest.approx(expected, abs=1e-5)


def test_a_public_file_with_missing_rows_is_refused():
    with pytest.raises(InputError, match="node 'N5': 1 of 4 rows are missing"):
        load(shared("networks/agrum/carpo.bif"))
