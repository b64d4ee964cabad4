"""Tail probabilities in logs, finite where the probability itself underflows.

SciPy has no such χ² tail, and importing `scipy.special` would take a fifth of `compare`'s time.
"""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats

_STEP = 1 / 16
_UNDERFLOW = -700


def log_chi2_tail(chi2: ArrayLike, dof: ArrayLike) -> Floats:
    """log P(χ²_dof > chi2)."""
    a, x = np.broadcast_arrays(np.asarray(dof) / 2, np.maximum(chi2, 1e-280) / 2)
    whole = np.logaddexp(_log_side(a, a, 1), _log_side(a, a, -1))
    # Integrating away from the peak keeps the smaller side accurate.
    side = np.minimum(_log_side(a, x, np.where(x > a, 1, -1)) - whole, -1e-300)
    return np.where(x > a, side, np.log(-np.expm1(side)))


def _log_side(a: Floats, x: Floats, direction: ArrayLike) -> Floats:
    """log ∫ (t/a)^a e^(a − t) d log t, from x outward, by Takahasi and Mori's double-exponential rule."""
    width = 1 / (abs(x - a) + np.sqrt(x))
    total = np.zeros(x.shape)
    nodes = np.arange(-3.5, 6, _STEP).reshape(-1, *[1] * x.ndim)
    for some in np.array_split(nodes, min(1 + x.size // 100, len(nodes))):  # to bound the memory
        distance = width * np.exp(some - np.exp(-some))
        s = np.minimum(distance * direction, 50)
        total += np.sum(distance * (1 + np.exp(-some)) * np.exp(a * s - x * np.expm1(s)), axis=0)
    return np.asarray(a * np.log(x / a) + a - x + np.log(_STEP * total))


def sigma_of(log_p: ArrayLike) -> Floats:
    """The two-tailed Gaussian deviation with the same probability: √2 erfc⁻¹(p)."""
    near = np.vectorize(NormalDist().inv_cdf, otypes=[float])(np.exp(np.maximum(log_p, _UNDERFLOW)) / 2)
    square = leading = -2 * np.minimum(log_p, _UNDERFLOW)
    for _ in range(4):  # erfc's asymptotic series, solved for σ²
        square = leading - np.log(np.pi * square / 2) - 2 / square + 5 / square**2
    return np.asarray(np.where(np.less(log_p, _UNDERFLOW), np.sqrt(square), abs(near)))
