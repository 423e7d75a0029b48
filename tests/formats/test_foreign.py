"""The files of Hugin, GeNIe, Netica and AgenaRisk, and BIF and XMLBIF beside them."""

import json
from itertools import product
from math import prod
from random import Random

import numpy as np
import pytest

from tests import peers
from tests.support import assess, child, network, node, shared
from weighbridge.analysis.inference import Reasoner
from weighbridge.authoring.compiler import build_model
from weighbridge.domain.findings import Evidence
from weighbridge.errors import InputError
from weighbridge.formats.exports import write
from weighbridge.formats.model_files import check_document, format_of, read_document

HUGIN = """% potential (Ghost) { data = (1); }\r
net { HR_Desc = "node X { data = 100% \\"sure\\"; }"; }\r
potential (T | G) { data = (( 0.9 % G=yes\r\n 0.1 ) ( 1 3 )); experience = (5 5); }\r
discrete node G { label = "Coupable à Orléans"; position = (10 20); states = ("a b" "(0,5]"); }\r
node T { subtype = interval; position = (0 90); state_values = (0 5 inf); states = ("" ""); }\r
potential (G) { data = ( 3e-20 1 ); }\r
"""
NETICA = """// ~->[DNET-1]->~
bnet Case { comment = "node X { probs = (1); }; \\
\tstill text";
define node Flag { kind = NATURE; states = (yes, no); };
node Title { kind = CONSTANT; title = "A heading"; };
node G (Flag) { probs = /* yes, no */ (0.25, 0.75); evidence = yes;
visual V1 { center = (3, 4); }; };
node Not (Flag) { parents = (G); functable = (no, #0); };
node Size { discrete = FALSE; levels = (0, 5, 10); parents = (G); functable = (7.5, 0); };
};
"""
GENIE = """<?xml version="1.0" encoding="ISO-8859-1"?><smile id="S"><nodes>
<cpt id="G" diagtype="target"><state id="a"/><state id="b" fault="true"/>
<probabilities>0.5 0.5</probabilities></cpt>
<deterministic id="T" diagtype="observation"><state id="x"/><state id="y"/><parents>G</parents>
<resultingstates>y x</resultingstates></deterministic></nodes>
<observationcost><node id="T"><cost>120</cost></node></observationcost>
<cases><case name="c"><evidence node="T" state="x"/></case></cases>
<extensions><genie><submodel><node id="G"><name>Café</name>
<position>0 0 10 20</position></node></submodel></genie></extensions></smile>"""
AGENA = json.dumps(
    {
        "model": {
            "networks": [
                {
                    "nodes": [
                        {"id": "G", "configuration": {"table": {"probabilities": [[0.25], [0.75]]}}}
                    ]
                }
            ]
        }
    }
)
WRITTEN = ("json", "bif", "xmlbif", "net", "xdsl")


def read(text, file_format):
    return read_document(text.encode("latin-1" if file_format == "xdsl" else "utf-8"), file_format)


def opened(path):
    return build_model({"name": "m", **read_document(path.read_bytes(), format_of(path))})


def marginals(model, **findings):
    reasoner = Reasoner(model, (), list(model.outline.nodes), {})
    return reasoner.marginals(reasoner.beliefs(Evidence(findings)), list(model.outline.nodes))


def test_every_reference_file_gives_its_marginals():
    for path, expected in json.loads(shared("expected/marginals.json").read_text()).items():
        found = marginals(opened(shared(f"networks/{path}")))
        assert found.keys() == expected.keys(), path
        for name, chances in expected.items():
            assert list(found[name].values()) == pytest.approx(chances, abs=1e-5), (path, name)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("amidst/huginNetworkFromAMIDST.net", r"Line \d+, node 'C'.*continuous"),
        ("agena_api/Biased_Coin_Flip_Experiment.cmpx", "Node '.+continuous"),
        ("agena_py/CarCosts.cmpx", "Node 'maintenance_cost'.*continuous"),
        ("unbbayes/mildew3.net", r"Line \d+, node '.+(decision|utility)"),
        ("rnetica/CostOfTesting.dne", r"Line \d+, node '.+decision"),
        ("make_believe/Bunce_s_Farm.xdsl", r"Line \d+, node '.+(decision|utility)"),
        ("agrum/carpo.bif", r"Line \d+, node '.+missing"),
    ],
)
def test_what_cannot_be_represented_is_refused_with_its_cause(path, cause):
    with pytest.raises(InputError, match=cause):
        opened(shared(f"networks/{path}"))


def test_hugin_as_it_is_written():
    document = read(HUGIN, "net")
    guilt, test = document["nodes"]
    assert document["description"] == 'node X { data = 100% "sure"; }'
    assert (guilt["label"], guilt["position"], guilt["states"]) == (
        "Coupable à Orléans",
        [10, 90],
        ["a b", "(0,5]"],
    )
    assert (test["states"], test["table"]) == (["0 to 5", "5 to inf"], [[0.9, 0.1], [0.25, 0.75]])
    assert "normalised" in document["notes"][0]


def test_netica_as_it_is_written():
    document = read(NETICA, "dne")
    assert {each["id"]: each["table"] for each in document["nodes"]} == {
        "G": [[0.25, 0.75]],
        "Not": [[0, 1], [1, 0]],
        "Size": [[0, 1], [1, 0]],
    }
    assert document["description"].endswith("; still text")
    assert document["notes"] == ["The file saved the finding 'yes' for 'G'. It is not applied."]


@pytest.mark.parametrize(
    ("text", "file_format"), [(HUGIN, "net"), (NETICA.replace("\\\n", ""), "dne")]
)
def test_a_comment_ends_at_any_kind_of_line_end(text, file_format):
    assert read(text.replace("\n", "\r"), file_format) == read(text, file_format)


def test_genies_annotations_become_the_hypothesis_tests_and_costs():
    document = read(GENIE, "xdsl")
    assert (document["hypothesis"], document["tests"]) == ("G", [{"id": "T", "cost": 120}])
    assert [document["nodes"][0][field] for field in ("label", "positive", "position")] == [
        "Café",
        "b",
        [5, 10],
    ]
    assert "not applied" in document["notes"][0]
    assert assess(build_model(document))["posteriors"]["G"]["a"] == 0.5


@pytest.mark.parametrize(
    ("text", "file_format", "cause"),
    [
        (HUGIN.replace("data = ( 3e-20 1 );", ""), "net", "'G': it has no table"),
        (HUGIN.replace("( 1 3 )", "( 0.5 0.4 )"), "net", "Line 3, node 'T': row 2 sums to 0.9"),
        (HUGIN.replace("( 1 3 )", "( 1 )"), "net", "3 numbers, but 4"),
        (HUGIN + "instance I : C (a = b) { }", "net", "object-oriented"),
        (NETICA.replace("0.25", "@undef"), "dne", "'@undef' is not a number"),
        (NETICA.replace("levels = (0, 5, 10);", ""), "dne", "'Size'.*continuous"),
        (GENIE.replace("deterministic", "noisyadder"), "xdsl", "Line 4, node 'T'.*noisyadder"),
        (GENIE.replace("120", "1 2"), "xdsl", "one cost"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><BIF>&b;</BIF>', "xmlbif", "entities"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "other.xml">]><BIF>&b;</BIF>', "xmlbif", "entities"),
    ],
)
def test_nothing_is_guessed(text, file_format, cause):
    with pytest.raises(InputError, match=cause):
        read(text, file_format)


@pytest.mark.parametrize("causes", [3, 30])
def test_noisy_max_whole_or_factored(causes):
    names = [f"C{index}" for index in range(causes)]
    states = '<state id="on"/><state id="off"/>'
    roots = "".join(
        f'<cpt id="{name}">{states}<probabilities>0.1 0.9</probabilities></cpt>' for name in names
    )
    gate = (
        f'<noisymax id="E"><state id="high"/><state id="low"/><state id="none"/>'
        f"<parents>{' '.join(names)}</parents>"
        f"<strengths>{'1 0 ' * causes}</strengths>"
        f"<parameters>{'0.02 0.03 0.95 0 0 1 ' * causes}3e-20 0 1</parameters></noisymax>"
    )
    model = build_model(read(f'<smile id="S"><nodes>{roots}{gate}</nodes></smile>', "xdsl"))
    found = marginals(model)["E"]
    assert (found["high"], found["none"]) == pytest.approx(
        (1 - (1 - 0.9 * 0.02) ** causes, (1 - 0.9 * 0.05) ** causes)
    )
    assert marginals(model, **dict.fromkeys(names, "on"))["E"]["high"] == pytest.approx(
        3e-20, rel=1e-12, abs=0
    )


def awkward_network(random):
    words = [
        "plain",
        "Other_1",
        "two words",
        "two_words",
        "été",
        "(0,5]",
        'say "x"',
        "a<b&c",
        "1",
        "x//y",
        "50%",
        "a--b",
        "table",
        "back\\",
    ]
    nodes = []
    for name in random.sample(words, 5):
        parents, states = (
            random.sample(nodes, min(len(nodes), random.randint(0, 3))),
            random.sample(words, random.randint(2, 4)),
        )
        rows = [
            [random.choice((3e-20, 0, random.random() / 4)) for _ in states[1:]]
            for _ in range(prod(len(each["states"]) for each in parents))
        ]
        described = {
            "label": "Trace d'ADN; <é> 100%",
            "description": "node {x} // y",
            "position": [random.randint(0, 99), random.randint(0, 99)],
        }
        nodes.append(
            node(
                name,
                [[*row, 1 - sum(row)] for row in rows],
                [each["id"] for each in parents],
                states,
                **described,
            )
        )
    return check_document({"name": "m", "nodes": nodes})


@pytest.mark.parametrize(("seed", "file_format"), list(product(range(25), WRITTEN)))
def test_a_round_trip_keeps_every_digit_and_keeps_or_reports_every_name(seed, file_format):
    original = awkward_network(Random(seed))
    _, content, notes = write(original, file_format)
    again = {each["id"]: each for each in read_document(content, file_format)["nodes"]}

    def written(name, prefix, among):
        start = f"{prefix} {name!r} is written as "
        [new] = [each for each in among if f"{start}{each!r}." in notes] or [name]
        return new

    for before in original["nodes"]:
        after = again[written(before["id"], "Node", again)]
        assert after["parents"] == [written(name, "Node", again) for name in before["parents"]]
        assert after["states"] == [
            written(name, f"In {before['id']!r}, state", after["states"])
            for name in before["states"]
        ]
        assert all(
            after[field] == before[field] for field in ("table", "label", "description", "position")
        )


@pytest.mark.parametrize("file_format", ["bif", "xmlbif", "net"])
def test_pyagrum_reads_what_we_write(file_format, tmp_path):
    table = [[0.9, 0.1], [0.7, 0.3], [0.4, 0.6], [0.2, 0.8]]
    document = check_document(
        network(child("A", 0.9, 0.2), node("B", table, ["H", "A"]), prior=0.3)
    )
    path = tmp_path / f"m.{file_format.replace('xmlbif', 'bifxml')}"
    path.write_bytes(write(document, file_format)[1])
    theirs = peers.gum.getPosterior(peers.gum.loadBN(str(path)), target="B").toarray()
    assert np.allclose(theirs, list(marginals(build_model(document))["B"].values()))


@pytest.mark.parametrize("file_format", ["net", "dne", "xdsl", "cmpx", "xmlbif", "bif"])
def test_a_damaged_file_opens_or_gets_a_clear_error(file_format):
    random, refused = Random(file_format), 0
    sample = {"net": HUGIN, "dne": NETICA, "xdsl": GENIE, "cmpx": AGENA}.get(file_format)
    content = sample.encode() if sample else write(awkward_network(random), file_format)[1]
    pieces = [
        b"",
        b"",
        b'"',
        b"(",
        b")",
        b"{",
        b"}",
        b";",
        b"=",
        b"-1",
        b"nan",
        b"1e999",
        b"\0",
        b"\xff",
        b" ",
        b"|",
        b"[]",
    ]
    for _ in range(1_000):
        at, other = random.randrange(len(content)), random.randrange(len(content))
        piece = random.choice([*pieces, content[other : other + 40]])
        try:
            build_model(
                {
                    "name": "m",
                    **read_document(
                        content[:at] + piece + content[at + random.choice((0, 1, 3, 12)) :],
                        file_format,
                    ),
                }
            )
        except InputError:
            refused += 1
    assert 100 < refused < 1_000
