"""The nodes and weights of the background's integrals."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.polynomial import legendre

from cosmotension.core.arrays import Floats

NODES_PER_E_FOLD = 3  # of z + SHARPEST_TURN
SHARPEST_TURN = 0.002  # where Ω_m is far above 1, H(z) turns this close to z = 0


def gauss(count: int, power: float = 1, low: float = 0, high: float = 1) -> Floats:
    """Rows of nodes and weights for ∫ dx, by Gauss's rule in x^(1 / power)."""
    nodes, weights = legendre.leggauss(count)
    start, end = low ** (1 / power), high ** (1 / power)
    root = start + (end - start) * (nodes + 1) / 2
    return np.array([root**power, (end - start) / 2 * weights * power * root ** (power - 1)])


def in_redshift(count: int, start: float, end: float) -> Floats:
    """Rows of scale factors and weights for ∫ dz. In √a, the integrand of a distance is nearly flat."""
    a, weights = gauss(count, 2, 1 / (1 + end), 1 / (1 + start))
    return np.array([a, weights / a**2])


@lru_cache(maxsize=64)
def to_each_redshift(z: tuple[float, ...], density: int = 1) -> tuple[Floats, Floats]:
    """Falling scale factors, and the weights (nodes, len(z)) for ∫ dz from 0 to each z, gap by gap."""
    nodes, weights = [], []
    for start, end in pairwise(np.unique([0, *z])):
        e_folds = np.log((end + SHARPEST_TURN) / (start + SHARPEST_TURN))
        a, weight = in_redshift(density * (2 + round(NODES_PER_E_FOLD * e_folds)), start, end)
        nodes += a[::-1].tolist()
        weights += np.outer(weight[::-1], np.array(z) >= end).tolist()
    return np.array(nodes), np.reshape(weights, (-1, len(z)))
