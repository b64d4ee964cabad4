"""Carrying times between this processor and the 2.8 GHz Xeon on which NumCosmo was measured."""

import math

import numba

from benchmarks.common import cpu_seconds

XEON_STEP = 10.8e-9
"""Seconds a step of x = exp(−x) on that Xeon."""


@numba.njit
def _chain(steps):
    x = 0.5
    for _ in range(steps):
        x = math.exp(-x)
    return x


def step_seconds() -> float:
    """The same step here."""
    return cpu_seconds(lambda: _chain(10**7)) / 10**7
