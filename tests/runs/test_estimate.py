import pytest

from cosmotension import Estimate


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (68.571, 0.604, "68.57 ± 0.60"),
        (-3.64336, 0.000998, "-3.6434 ± 0.0010"),
        (2.86504, 0.0048, "2.865 ± 0.005"),
        (1.94e-4, 6.3e-6, "0.000194 ± 0.000006"),
        (3.19e-6, 2.1e-6, "(3.2 ± 2.1)e-6"),
        (2.0, 1e-15, "2.00 ± 0.00"),
        (0.0, 0.0, "0 ± 0"),
        (1.5, None, "1.5"),
    ],
)
def test_an_estimate_is_rounded_to_its_error(value, error, text):
    assert repr(Estimate(value, error)) == text
