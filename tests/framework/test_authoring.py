import csv
import io
from itertools import product
from math import sqrt

import pytest
from openpyxl import load_workbook

from tests.answers import audit, compare, greatest_impacts, pose
from tests.framework.frameworks import RICH, chance, framework, indicator, link, shipped
from tests.subjects import load
from tests.support import assess, child, example, model_from, network, node, p_true, scores, shared
from weighbridge.analysis.derivation import derive
from weighbridge.authoring.addresses import to_keyed
from weighbridge.authoring.edits import differences
from weighbridge.authoring.modules import merge_modules
from weighbridge.domain.findings import Finding
from weighbridge.domain.shapes import to_document
from weighbridge.errors import InputError
from weighbridge.formats.exports import WRITERS
from weighbridge.formats.model_files import read_document

MATRIX = "Indicator,Category,H: if true,H: if false\n(prior),,0.2,\nE,Scene,0.9,0.125\n"


def checked(document):
    return read_document(WRITERS["json"][1](document), "json")


def merged(*documents, for_each=None):
    modules = [(f"file {n}", checked(each), for_each) for n, each in enumerate(documents, 1)]
    document, disagreements = merge_modules(modules, prefer_first=True)
    return document, to_document(disagreements)


def test_extending_the_car_accident_changes_no_existing_number():
    base = shipped("car-accident.yaml")
    extended, disagreements = merged(base, shipped("car-accident-extension.yaml"))
    changes = to_document([*differences(to_keyed(base), to_keyed(extended))])
    assert (disagreements, len(changes), {each["before"] for each in changes}) == ([], 6, {None})

    findings = dict.fromkeys(("testimony", "handbrake", "yaw-marks", "skid-marks"), "true")
    before, after = assess(base, findings), assess(extended, findings)
    assert before["model"]["illustrative"]
    assert chance(before, "passenger-pulled") > 0.99 > 0.5 > chance(before, "speeding")
    assert before["posteriors"].items() < after["posteriors"].items()


def test_a_merge_lists_real_disagreements_only():
    one = framework("H", indicator("E", H=link("75%", 0.1)))
    other = framework("HG", indicator("E", H=link("likely", 0.2), G=link(0.5, 0.4)))
    document, [disagreement] = merged(one, other)
    assert disagreement["text"] == "P(E | H=false) is 0.1 in file 1, but 0.2 in file 2."
    assert document["indicators"][0]["links"] == {"H": link("75%", 0.1), "G": link(0.5, 0.4)}


def test_each_experts_words_keep_that_experts_meaning():
    one = framework("H", indicator("E", H=link("likely", 0.25)))
    other = framework("H", indicator("F", H=link("likely", 0.4)), scale={"likely": 0.6})
    document, disagreements = merged(one, other)
    assert (disagreements, [p_true(assess(document, {name: "true"})) for name in "EF"]) == (
        [],
        pytest.approx([0.75, 0.6]),
    )


def test_a_module_that_lists_its_tests_does_not_hide_anothers():
    document, _ = merged(
        example("two-tests"),
        {"kind": "module", "nodes": [child("E3", 0.9, 0.1)], "tests": [{"id": "E3", "cost": 5}]},
    )
    assert {entry["test"]: entry["cost"] for entry in assess(document)["ranking"]} == {
        "E1": 1,
        "E2": 1,
        "E3": 5,
    }


def test_a_template_repeats_a_group_of_nodes_in_a_file_or_in_a_merge():
    nodes = [
        node("Lab", [[0.9, 0.1]]),
        child("On {exhibit}", 0.8, 0.1),
        node("DNA {exhibit}", [[1, 0], [0.5, 0.5], [0, 1], [0.5, 0.5]], ["On {exhibit}", "Lab"]),
    ]
    for_each = [{"exhibit": "knife"}, {"exhibit": "door"}]
    in_file = model_from(network(repeat=[{"id": "dna", "for_each": for_each, "nodes": nodes}]))
    assert list(in_file.outline.nodes) == [
        "H",
        "Lab",
        "On knife",
        "DNA knife",
        "On door",
        "DNA door",
    ]
    in_merge, _ = merged(network(), {"kind": "module", "nodes": nodes}, for_each=for_each)
    assert scores(assess(in_merge, {"DNA door": "true"})) == scores(
        assess(in_file, {"DNA door": "true"})
    )
    with pytest.raises(
        InputError, match=r"No value is given for \{exhibit\}. Did you mean 'exibit'"
    ):
        model_from(
            network(repeat=[{"id": "dna", "for_each": [{"exibit": "knife"}], "nodes": nodes}])
        )
    with pytest.raises(InputError, match="over 5,000,000 values"):
        model_from(
            network(repeat=[{"id": "dna", "for_each": for_each * 5000, "nodes": nodes * 20}])
        )


def test_a_template_repeats_hypotheses_and_their_links():
    group = {
        "id": "suspect",
        "for_each": [{"s": "A"}, {"s": "B"}],
        "hypotheses": [{"id": "{s}", "prior": 0.1}],
        "indicators": [indicator("seen", **{"{s}": link(0.9, 0.1)})],
    }
    found = assess({"kind": "framework", "repeat": [group]}, {"seen": "true"})
    assert [chance(found, name) for name in "AB"] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("file_format", WRITERS)
@pytest.mark.parametrize(
    "document", [RICH, shipped("car-accident.yaml"), example("asia-framework")], ids=range(3)
)
def test_a_framework_comes_back_whole_from_every_format(document, file_format):
    original = checked(document)
    assert read_document(WRITERS[file_format][1](original), file_format) == original


def test_text_written_to_a_spreadsheet_stays_text():
    cells = [
        cell
        for row in load_workbook(io.BytesIO(WRITERS["xlsx"][1](checked(RICH)))).active
        for cell in row
    ]
    assert [cell.data_type for cell in cells if cell.value == "=1+1"] == ["s"]
    texts = [
        cell
        for row in csv.reader(io.StringIO(WRITERS["csv"][1](checked(RICH)).decode()))
        for cell in row
    ]
    assert {"'=1+1", "'@cmd"} < set(texts)
    assert not any(text.startswith(("=", "+", "-", "@")) for text in texts)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + MATRIX.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Our matrix\n\n" + MATRIX.replace("\n", "\n,,,\n"),
        MATRIX.replace("Indicator,Category", "INDICATORS,categories")
        .replace(": if true", " If TRUE")
        .replace("(prior)", "Prior"),
        ",,H,\n" + MATRIX.replace("H: ", ""),
    ],
    ids=["semicolons", "title", "letter case", "two header rows"],
)
def test_a_matrix_reads_the_same_however_it_was_saved(text):
    expected = framework(
        [{"id": "H", "prior": 0.2}], indicator("E", H=link(0.9, 0.125)) | {"category": "Scene"}
    )
    assert read_document(text.encode(), "csv") | {"name": "f"} == checked(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MATRIX.replace("0.9,0.125", "0,9,0,125"), "Row 3: It has a cell under no heading"),
        (MATRIX + "E,,0.5,0.5", "Row 4: 'E' is given twice"),
        (MATRIX + ",,0.5,0.5", "Row 4: It names no indicator"),
        (MATRIX.replace("H: if false", "H false"), "The heading 'H false'"),
        (MATRIX.replace("false", "true"), "two columns for H: if true"),
        (MATRIX.replace("0.125", ""), "'E'.*none for 'false'|none for 'false'"),
        (MATRIX.replace("0.125", "n/a"), "from 'H' to 'E'"),
        (MATRIX + "(other parts),|[]|", "damaged"),
        ("a,b\n1,2", "must have a header"),
    ],
    ids=range(9),
)
def test_a_matrix_that_is_not_clear_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        model_from(text, "csv")


def test_asia_derives_to_21_numbers_and_differs_as_published_here():
    asia = load(shared("networks/bnlearn/asia.bif")).model
    derived = derive(asia, ["bronc", "lung", "tub"], ["smoke", "asia", "xray", "dysp"])
    links = {(each["id"], name) for each in derived["indicators"] for name in each["links"]}
    assert links == {
        (each["id"], name)
        for each in example("asia-framework")["indicators"]
        for name in each["links"]
    }
    assert 3 + 2 * len(links) == 21

    for document in (derived, example("asia-framework")):
        found = compare(asia, model_from(document))
        assert (found["scenarios"], found["exhaustive"]) == (81, True)
        figures = {
            name: (round(each["mean_difference"], 3), round(each["max_difference"], 3))
            for name, each in found["hypotheses"].items()
        }
        assert figures == {"bronc": (0.036, 0.308), "lung": (0.017, 0.209), "tub": (0.020, 0.193)}


def test_the_divergence_is_jensen_shannon_in_bits():
    same = compare(
        model_from(example("two-tests")),
        model_from(derive(model_from(example("two-tests")), None, None)),
    )
    assert same["hypotheses"]["H"]["max_divergence"] < 1e-15
    opposite = compare(
        model_from(network(child("E", 1, 0))),
        model_from(framework("H", indicator("E", H=link(0, 1)))),
    )
    assert opposite["hypotheses"]["H"] == pytest.approx(
        {
            "mean_difference": 2 / 3,
            "max_difference": 1,
            "mean_divergence": 2 / 3,
            "max_divergence": 1,
        }
    )


def audited(document, **findings):
    model = model_from(document)
    found = audit(model, pose(model.outline, {}), [Finding(*each) for each in findings.items()])
    return found, {
        kind: [r for r in found["remarks"] if r["kind"] == kind]
        for kind in {r["kind"] for r in found["remarks"]}
    }


def test_the_audit_names_what_has_no_rival_what_tells_nothing_and_where_the_effort_went():
    document = framework(
        ["guilt", {"id": "accident", "alternative_to": "guilt"}, {"id": "lone", "prior": 0.1}],
        indicator("both", guilt=link(0.8, 0.2), accident=link(0.8, 0.2)),
        indicator("own", guilt=link(0.9, 0.1)),
        indicator("alibi", guilt=link(0.01, 0.5), accident=link(0.5, 0.5)),
        indicator("weak", guilt=link(0.55, 0.45), accident=link(0.2, 0.8)),
        tests=["both", {"id": "own", "cost": 3}, "alibi", "weak"],
    )
    found, remarks = audited(document, both="true", own="true")
    assert found["favoured"] == {
        "hypothesis": "guilt",
        "state": "true",
        "probability": pytest.approx(36 / 37),
    }
    assert [each["hypothesis"] for each in remarks["no-rival"]] == ["lone"]
    assert remarks["not-telling"][0]["ratios"] == {"both": pytest.approx(1)}
    assert remarks["unweighed"][0]["indicators"] == ["own"]
    assert remarks["effort"][0]["shares"] == pytest.approx(
        {"guilt": 3.5 / 4, "accident": 0.5 / 4, "lone": 0}
    )
    assert remarks["effort"][0]["text"].startswith("87.5% of the effort")
    first, second = remarks["could-overturn"]
    assert (first["indicator"], first["result"], first["posterior"]) == (
        "alibi",
        "true",
        pytest.approx(0.72 / 1.72),
    )
    assert second["indicator"] == "weak"


def test_the_audit_sets_the_members_of_a_group_against_each_other():
    document = framework(
        "AB",
        indicator("E", A=link(0.9, 0.1), B=link(0.8, 0.1)),
        indicator("F", A=link(0.7, 0.1), B=link(0.6, 0.1)),
        exclusions=[{"id": "c", "hypotheses": ["A", "B"]}],
    )
    _, remarks = audited(document)
    assert ("no-rival" in remarks, remarks["not-telling"][0]["ratios"]) == (
        False,
        {"F": pytest.approx(4 / 3)},
    )


def test_no_combination_of_findings_beats_the_greatest_impact_and_a_direct_link_reaches_it():
    model = model_from(RICH)
    impacts = {(each["indicator"], *each["hypotheses"]): each for each in greatest_impacts(model)}
    names = ["seen", "letter", "print", "palm"]
    for states in product(("true", "false", None), repeat=len(names)):
        found = assess(
            model, {name: state for name, state in zip(names, states, strict=True) if state}
        )
        for entry in (each for each in found["ranking"] if each["test"] in names):
            bound = max(each["shift"] for key, each in impacts.items() if key[0] == entry["test"])
            assert all(
                abs(o["posterior"]["true"] - chance(found, "A")) <= bound
                for o in entry["outcomes"].values()
            )

    direct = impacts["seen", "innocent"]
    prior = 1 / (1 + sqrt(direct["likelihood_ratio"]))
    after = assess(
        model, {"seen": "true"}, priors={"innocent": {"true": prior, "false": 1 - prior}}
    )
    assert (direct["exact"], chance(after, "innocent") - prior) == (
        True,
        pytest.approx(direct["shift"]),
    )


@pytest.mark.parametrize("separator", ",;\t")
def test_a_matrix_keeps_its_other_parts_with_any_separator_and_column_order(separator):
    original = checked(example("asia-framework") | {"description": "Diseases, indicators, links"})
    rows = list(csv.reader(io.StringIO(WRITERS["csv"][1](original).decode("utf-8-sig"))))
    moved = [[*row[1:], *[""] * (len(rows[0]) - len(row)), row[0]] for row in rows]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(moved)
    assert read_document(text.getvalue().encode(), "csv") == original


def test_the_audit_never_calls_a_near_certainty_certain():
    clues = [indicator(f"I{n}", A=link(0.9, 1e-12)) for n in range(2)]
    found, remarks = audited(
        framework(["A"], *clues, indicator("alibi", A=link(1e-30, 0.5))), I0="true", I1="true"
    )
    assert found["favoured"]["probability"] == 1
    assert "from >99.9999% to" in str(remarks["could-overturn"])


def test_a_module_adds_a_member_to_an_exclusion():
    base = framework(
        [{"id": name, "prior": 0.2} for name in "AB"],
        indicator("glass-A", A=link(0.7, 0.02)),
        exclusions=[{"id": "culprit", "hypotheses": ["A", "B"]}],
    )
    module = {
        "kind": "module",
        "hypotheses": [{"id": "C", "prior": 0.1}],
        "exclusions": [{"id": "culprit", "hypotheses": ["C"]}],
        "indicators": [indicator("glass-C", C=link(0.7, 0.02))],
    }
    document, disagreements = merged(base, module)
    assert (disagreements, document["exclusions"][0]["hypotheses"]) == ([], ["A", "B", "C"])
    assert chance(assess(document, {"glass-C": "true"}), "C") == pytest.approx(0.07 / 0.088)
    with pytest.raises(InputError, match="at least two"):
        model_from(base | {"exclusions": [{"id": "culprit", "hypotheses": ["A"]}]})
