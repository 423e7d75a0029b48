"""A model's propositions last as long as their hypothesis, and no longer."""

import pytest

from tests.support import child, network
from weighbridge.authoring.addresses import subject, to_keyed
from weighbridge.authoring.compiler import build_model
from weighbridge.authoring.edits import apply_edit
from weighbridge.authoring.modules import merge
from weighbridge.authoring.rebase import rebase
from weighbridge.errors import ClashError
from weighbridge.formats.exports import write
from weighbridge.formats.model_files import check_document, read_document

GROUPED = {
    "name": "grouped",
    "propositions": ["B", ["A", "none"]],
    "hypotheses": [{"id": "A"}, {"id": "B"}],
    "exclusions": [{"id": "who", "hypotheses": ["A", "B"]}],
    "indicators": [{"id": "E", "links": {"A": {"if_true": 0.9, "if_false": 0.1}}}],
}
SEPARATE = {"propositions": ["false", "true"], "hypotheses": [{"id": "A"}, {"id": "B"}]}
NETWORK = network(child("A", 0.9, 0.1), child("B", 0.8, 0.3), propositions=["false", "true"])


@pytest.mark.parametrize(
    "document",
    [
        GROUPED,
        SEPARATE,
        NETWORK,
        {**SEPARATE, "hypothesis": ["B", "A"]},
        {"hypotheses": [{"id": "A", "alternative_to": "B"}, {"id": "B"}]},
    ],
)
def test_a_document_and_its_model_agree_on_the_first_hypothesis(document):
    outline = build_model({"name": "m", **check_document(document)}).outline
    assert subject(to_keyed(document)) == outline.choose_hypotheses(None)[0]


@pytest.mark.parametrize("file_format", ["json", "yaml", "csv", "xlsx"])
def test_they_survive_our_own_formats(file_format):
    _, content, _ = write(check_document(GROUPED), file_format)
    outline = build_model(read_document(content, file_format)).outline
    assert outline.propositions == ("B", ("A", "none"))


def test_another_programs_format_says_that_it_drops_them():
    assert "'propositions'" in write(check_document(NETWORK), "xdsl")[2][0]


def test_they_survive_flattening_and_deriving_for_the_same_hypothesis(service):
    client = service.client()
    client.put_model(GROUPED, "grouped")
    flat = client.get("/v1/models/grouped/export?format=json&as_network=true").json
    assert flat["propositions"] == GROUPED["propositions"]
    client.put_model(NETWORK)
    for asked, kept in (({}, ["false", "true"]), ({"hypotheses": ["A"]}, None)):
        derived = client.call("POST", "/v1/models/m/derivation", asked, 200).json
        assert derived.get("propositions") == kept


@pytest.mark.parametrize(
    ("edit", "kept"),
    [
        ({"hypotheses": {"B": None, "C": {}}}, ["false", "true"]),
        ({"hypothesis": "A"}, ["false", "true"]),
        ({"hypotheses": {"A": None}}, None),
        ({"hypothesis": "B"}, None),
        ({"hypothesis": "B", "propositions": ["true", "false"]}, ["true", "false"]),
    ],
)
def test_an_edit_drops_them_only_with_their_hypothesis(edit, kept):
    assert apply_edit(to_keyed(SEPARATE), edit).get("propositions") == kept


def test_new_propositions_clash_with_anothers_new_hypothesis():
    base = to_keyed({"hypotheses": SEPARATE["hypotheses"]})
    stated, moved = to_keyed(SEPARATE), {**base, "hypothesis": "B"}
    for ours, current in ((stated, moved), (moved, stated)):
        with pytest.raises(ClashError):
            rebase(base, ours, current)
    assert rebase(base, stated, {**base, "description": "x"})["propositions"] == ["false", "true"]


def test_a_merge_takes_the_first_that_are_about_its_hypothesis():
    def merged(*modules):
        document, disagreements = merge([("module", each) for each in modules])
        assert not disagreements
        return document.get("propositions")

    plain = {"hypotheses": [{"id": "A"}]}
    assert merged(plain, SEPARATE, {**plain, "propositions": ["true", "false"]}) == [
        "false",
        "true",
    ]
    assert merged({"hypotheses": [{"id": "B"}]}, SEPARATE) is None


def test_they_survive_a_repeated_group_that_brings_the_hypothesis():
    document = {
        **SEPARATE,
        "name": "m",
        "hypotheses": [{"id": "innocent", "alternative_to": "A"}],
        "repeat": [{"id": "each", "for_each": [{"who": "A"}], "hypotheses": [{"id": "{who}"}]}],
    }
    assert build_model(check_document(document)).outline.propositions == ("false", "true")
