from math import log10

import pytest

from tests.answers import explain, pose
from tests.support import child, model_from, network
from weighbridge.analysis.situation import Situation
from weighbridge.domain.findings import read_finding


def score(*likelihoods):
    """Each is a node, its two weights and its run."""
    model = model_from(network(child("A", 0.9, 0.1), child("B", 0.8, 0.3)))
    findings = [
        read_finding(model.outline, name, {"true": true, "false": false}, run)
        for name, true, false, run in likelihoods
    ]
    return explain(Situation(model, pose(model.outline, {}), findings), entries=0)["conflict_score"]


@pytest.mark.parametrize("scale", [1e-200, 0.001, 1, 1000, 1e200])
def test_a_repeat_on_another_scale_counts_once(scale):
    first, repeat, other = (
        ("A", 1, 0.001, None),
        ("A", scale, scale / 1000, None),
        ("B", 1, 4, None),
    )
    assert score(first, repeat) == score(repeat, first) == 0
    assert score(first, other, repeat) == pytest.approx(score(first, other))


@pytest.mark.parametrize("scale", [1e-200, 1, 1000])
def test_two_runs_on_one_node_conflict_only_if_they_disagree(scale):
    first = ("A", 1, 0.001, "1")
    assert score(first, ("A", scale, scale / 1000, "2")) == pytest.approx(
        log10(0.5005**2 / 0.5000005)
    )
    assert score(first, ("A", scale / 1000, scale, "2")) == pytest.approx(log10(0.5005**2 / 0.001))
