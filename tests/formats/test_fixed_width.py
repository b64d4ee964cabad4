import numpy as np
import pytest

from cosmotension.formats.fixed_width import FixedWidth


@pytest.mark.parametrize("decimals", [1, 7, 14, 15, 16, 17, 18, 19, 24])
def test_numbers_are_rounded_exactly_as_python_rounds_them(decimals):
    rng, size = np.random.default_rng(decimals), 30_000
    digits = rng.integers(10, size=(size, decimals + 1)).astype("S1").view(f"S{decimals + 1}").ravel()
    signs, powers = rng.choice([b" ", b"-"], size), rng.integers(-30, 45, size)
    words = [b" %s%s.%sE%+03d" % (s, d[:1], d[1:], p) for s, d, p in zip(signs, digits, powers, strict=True)]
    values = FixedWidth(1, [0]).read(b"\n".join(words) + b"\n")
    assert values[:, 0].tolist() == [float(word) for word in words]
