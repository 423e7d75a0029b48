from math import log10

import pytest

from tests.answers import explain
from tests.reasoning.test_planning import set_up
from tests.support import child, model_from, network
from weighbridge.wording import amount, decimal, times


@pytest.mark.parametrize(
    ("ratio", "shown"),
    [
        (1e9, "1 \u00d7 10^9 times"),
        (9.97e8, "1 \u00d7 10^9 times"),
        (2.54e7, "2.5 \u00d7 10^7 times"),
        (1e6, "1 \u00d7 10^6 times"),
        (999_999.9, "999,999.9 times"),
        (123_456, "123,000 times"),
        (99_999.9, "100,000 times"),
        (999.7, "999.7 times"),
        (110, "110 times"),
        (1.9996, "1.9996 times"),
    ],
)
def test_a_ratio_is_never_rounded_into_another_band_of_the_scale(ratio, shown):
    model = model_from(network(child("A", 0.5, 0.5 / ratio)))
    found = explain(set_up(model, {"A": "true"}), entries=0)
    assert found["likelihood_ratio"]["text"].startswith(f"The findings are {shown}")


def test_rounding_carries_into_the_exponent():
    assert times(log10(999_999.9)) == "1 \u00d7 10^6"
    assert times(3600 - 1e-11) == "1 \u00d7 10^3600"


def test_only_certainty_is_written_as_1():
    shown = [decimal(each) for each in (0, 1e-9, 0.123456, 0.999999999, 1)]
    assert shown == ["0", "1e-09", "0.1235", "0.999999999", "1"]


def test_an_amount_keeps_its_digits():
    assert [amount(each) for each in (1_234_567.5, 0.1 + 0.2)] == ["1,234,567.5", "0.3"]
