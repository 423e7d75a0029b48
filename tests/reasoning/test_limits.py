import tracemalloc

import pytest

from services.errors import TooLargeError
from tests.support import assess, every_pair_tested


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
