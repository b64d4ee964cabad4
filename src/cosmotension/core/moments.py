"""Small statistics of weighted points and of Gaussians, which many packages need."""

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats


def effective_size(weights: Floats) -> float:
    """Kish's effective sample size: the number of equal weights that would average as well."""
    return float(weights.sum() ** 2 / (weights @ weights))


def mean_and_covariance(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean (d,) and covariance (d, d) of points (n, d)."""
    shares = weights / weights.sum()
    mean = shares @ points
    offsets = points - mean
    return mean, (offsets.T * shares) @ offsets


def whitener(covariance: ArrayLike) -> Floats:
    """The matrix W for which `residuals @ W` are independent unit Gaussians."""
    lower = np.linalg.cholesky(np.asarray(covariance, dtype=float))
    return np.asarray(np.linalg.inv(lower).T)
