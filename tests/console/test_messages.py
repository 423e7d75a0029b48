"""Errors and advice as codes with arguments."""

import re
from string import Formatter

import pytest

from tests.support import ROOT, child, network
from weighbridge.messages import BY_ID
from weighbridge.sentences import FOR_PEOPLE, FOR_PROGRAMS


def without_names(template):
    return "".join(words for words, *_ in Formatter().parse(template))


def test_no_sentence_for_people_speaks_of_the_api():
    jargon = re.compile(r"`|_|\bdata\b|supersedes|PATCH|header|[Ee]vent |principal")
    assert [code for code, words in FOR_PEOPLE.items() if jargon.search(without_names(words))] == []
    templates = (*FOR_PEOPLE.values(), *FOR_PROGRAMS.values())
    assert {part[2] or "" for each in templates for part in Formatter().parse(each)} <= BY_ID.keys()


def test_every_code_that_the_source_says_has_a_sentence():
    source = "".join(path.read_text() for path in (ROOT / "services").rglob("*.py"))
    said = set(re.findall(r'say[(,]\s*"([a-z-]+)"', source))
    assert len(said) > 100
    assert said <= FOR_PROGRAMS.keys()


def test_advice_and_errors_give_their_names_as_arguments(admin):
    admin.put_model(network(child("it's = 'odd'", 0.9, 0.1)), "odd")
    admin.update(model="odd")
    [advice] = admin.assessment()["advice"]["messages"]
    arguments = {"test": "it's = 'odd'", "hypotheses": ["H"], "share": pytest.approx(0.531, 1e-3)}
    assert advice == {"code": "test-gains", "arguments": arguments}
    assert admin.record("H", "ture", expect=422)["errors"][0]["messages"] == [
        {"code": "no-state", "arguments": {"node": "H", "state": "ture"}},
        {"code": "did-you-mean", "arguments": {"name": "true"}},
    ]
    refusal = admin.put_model(network(child("E", 2, 0.1)), "wrong", 422)
    assert refusal["messages"][0]["arguments"]["what"][0]["arguments"]["given"] == [["H", "true"]]
