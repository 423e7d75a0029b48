import tracemalloc

import pytest

from tests.subjects import load
from tests.support import assess, every_pair_tested, shared
from weighbridge.engine.propagator import Propagator
from weighbridge.errors import TooLargeError


@pytest.mark.parametrize(
    ("causes", "size"), [(30, r"needs [\d,]+ table entries"), (50, "8,000 GB")]
)
def test_a_tree_past_the_limit_is_refused_with_its_size_before_it_is_allocated(causes, size):
    document = every_pair_tested(causes)
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match=size):
            assess(document)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_tests_that_are_not_asked_for_cost_nothing():
    assert assess(every_pair_tested(50), tests=[{"id": "R1-R2"}])["status"] == "ok"


@pytest.mark.parametrize("name", ["barley", "diabetes", "link", "munin1"])
def test_the_largest_public_networks_fit_in_2_gb_even_on_wide_numbers(name):
    subject = load(shared(f"networks/bnlearn/{name}.bif"))
    position = subject.model.outline.position
    tests = [position[test] for test in subject.tests]
    assert (
        Propagator(subject.model.network, position[subject.hypothesis], tests).entries * 16 < 1.8e9
    )
