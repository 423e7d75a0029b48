"""Our own format, as JSON and as YAML."""

import json

import pytest

from tests.support import child, model_from, network, node
from weighbridge.errors import InputError
from weighbridge.formats.model_files import read_document
from weighbridge.formats.text import MOST_MODEL_BYTES

NAN = float("nan")


def with_row(row):
    return network(node("E", [[0.5] * 2 + [0] * (len(row) - 2), row], ["H"], "abc"[: len(row)]))


@pytest.mark.parametrize(
    "row", [[0.333, 0.333, 0.333], [0.33, 0.33, 0.33], [0.9995, 0.0001], [0.5, 0.505], [0, 1.001]]
)
def test_a_rounded_row_is_rescaled_and_reported(row):
    model = model_from(with_row(row))
    assert model.network.tables[1][1] == pytest.approx([p / sum(row) for p in row], abs=1e-15)
    [note] = model.notes
    assert note.startswith("Row 2 (H=false) of node 'E' summed to")


@pytest.mark.parametrize("row", [[0.99, 0.001], [0.5, 0.48], [0.95, 0.045], [0, 0], [0.9, 0.9]])
def test_a_row_that_is_further_off_is_refused(row):
    with pytest.raises(InputError, match=r"Row 2 \(H=false\) of node 'E' sums to"):
        model_from(with_row(row))


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (network(child("A", 1, 0, "B"), child("B", 1, 0, "A")), "cycle: 'A' -> 'B' -> 'A'"),
        (network(child("A", 1, 0, "A")), "cycle: 'A' -> 'A'"),
        (network(child("E", 1, 0, "h")), "parent 'h' that is not defined. Did you mean 'H'"),
        (network(node("E", [[0.5, 0.5]], ["H"])), "node 'E' has 1 rows but needs 2"),
        (network(node("E", [[1, 0], [1]], ["H"])), r"Row 2 \(H=false\) of node 'E' has 1 numbers"),
        (network(node("E", [0.5, 0.5])), "node 'E': Must be a list of rows"),
        (with_row([NAN, 0.5]), r"Row 2 \(H=false\) of node 'E' holds NaN"),
        (with_row([float("inf"), 0.5]), "node 'E' holds the number inf"),
        (with_row([-0.1, 1.0]), "node 'E' holds the negative number -0.1"),
        (with_row([90, 10]), "holds the number 90; a probability is from 0 to 1"),
        (with_row([True, False]), "node 'E': Row 2 must hold only numbers"),
        (with_row([None, 10**400]), "node 'E': Row 2 must hold only numbers"),
        (network(child("E", 1, 0), child("E", 1, 0)), "Node 'E' is defined twice"),
        (network(node("E", [[1, 0]], states=["a", "a"])), "Node 'E' lists 'a' twice"),
        (network(node("E", [[1, 0]] * 4, ["H", "H"])), "Node 'E' lists 'H' twice"),
        (
            network(node("E", [[1, 0]], parent=["H"])),
            "node 'E': Unknown field. Did you mean 'parents'",
        ),
        (network(node("E", [[1, 0]], positive="ture")), "no state 'ture'. Did you mean 'true'"),
        (
            network(node("E", [[1, 0]], positive="true", negative="true")),
            "both positive and negative",
        ),
        (network(node("E\x1b", [[1, 0]])), "control characters"),
        (network(child("E1", 1, 0), tests=["E11"]), r"tests\[0\]: .* Did you mean 'E1'"),
        (network(child("E1", 1, 0), tests=[{"id": "E1", "cost": -1}]), r"tests\[0\].cost"),
        (network(child("E1", 1, 0), exclusive=[["E1", "E2"]]), r"exclusive\[0\]\[1\]: There is no"),
        (network(node("K", [[1]], states=["only"]), hypothesis="K"), "two or more"),
        ({"nodes": []}, "at least one node"),
        ([], "must be an object"),
        ('{"nodes": [{"id": "H", "table": 1, "table": 2}]}', "'table' is given twice in 'H'"),
        ('{"nodes": [\n}', "line 2, column 1"),
        ('{"name": "\\ud800"}', "surrogate"),
        ("[" * 33 + "]" * 33, "more than 32 levels"),
        ("[" * 1_000_000, "more than 32 levels"),
        ("  ", "empty"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_model_is_refused_with_its_cause(document, message):
    with pytest.raises(InputError, match=message):
        model_from(document)


def test_yaml_states_stay_the_text_that_was_written():
    model = model_from(
        """
        nodes:
          - &shared
            id: 1
            states: [yes, no, 1, 01, null, 1.50, On]
            table: [[1e-9, 1, 0, 0, 0, 0, 0]]
          - <<: *shared
            id: NO
            parents:
        """,
        "yaml",
    )
    states = ("yes", "no", "1", "01", "null", "1.50", "On")
    assert {name: each.states for name, each in model.outline.nodes.items()} == {
        "1": states,
        "NO": states,
    }
    assert model.network.tables[0][0] == pytest.approx(1e-9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\nname: b", "Line 2: duplicate key: 'name'"),
        ("nodes: [", "Not valid YAML.* line 2"),
        ("nodes: *missing", "alias 'missing' is not defined"),
        ("nodes: &a [*a]", "alias 'a' is not defined"),
        ("[a]: b", "a key must be text"),
        ("a: 1\n---\nb: 2", "one YAML document, not 2"),
        ("[" * 33 + "]" * 33, "more than 32 levels"),
        ("- " * 1_000_000, "more than 32 levels"),
        ("[" * 1_000_000, "more than 32 levels|maximum nesting depth"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(30)),
            "aliases",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        model_from(text, "yaml")


def test_a_file_saved_on_windows_reads_the_same():
    text = json.dumps(network(child("É", 1, 0)), indent=1, ensure_ascii=False)
    saved = text.replace("\n", "\r\n").encode("utf-8-sig")
    assert read_document(saved, "json") == read_document(text.encode(), "json")
    with pytest.raises(InputError, match=r"Line \d+ is not UTF-8"):
        read_document(text.encode("cp1252"), "json")


def test_a_file_past_the_size_limit_is_refused():
    with pytest.raises(InputError, match="32 MB"):
        read_document(b" " * (MOST_MODEL_BYTES + 1), "json")
