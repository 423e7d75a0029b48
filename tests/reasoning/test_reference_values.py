import json
from functools import cache

import pytest

from tests.subjects import load
from tests.support import SHARED, assess, scores, shared

_PATH = SHARED / "expected/rankings.json"
CASES = json.loads(_PATH.read_text()) if _PATH.exists() else [{"model": "models", "method": ""}]


@cache
def model(path):
    return load(shared(path)).model


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['model']}-{case['method']}")
def test_ranking_matches_the_reference(case):
    assessment = assess(
        model(case["model"]), case["findings"], hypothesis=case["hypothesis"], method=case["method"]
    )
    assert assessment["posteriors"][case["hypothesis"]] == pytest.approx(
        case["posterior"], abs=1e-9
    )
    assert scores(assessment) == pytest.approx(case["scores"], abs=1e-9)


@pytest.mark.parametrize("method", ["information-gain", "tornado", "missing-item"])
def test_taking_the_top_test_each_time_gives_the_reference_order(method):
    steps = json.loads(shared("expected/file-sharing-sequences.json").read_text())[method]
    findings = {}
    for step in steps:
        best = assess(model("models/file-sharing.json"), findings, method=method)["ranking"][0]
        assert (best["test"], best["score"]) == (
            step["test"],
            pytest.approx(step["score"], abs=1e-9),
        )
        findings[best["test"]] = "yes"
