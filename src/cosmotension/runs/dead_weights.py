"""The errors of a nested sampler's posterior, where a file gives only weights and log L.

Its points are not independent: each dead point's uncertain volume shifts all the later ones (Eq. 29).
Taking them as independent would make the errors too small by about √d.
"""

import numpy as np

from cosmotension.core.arrays import Floats

_LAG, _STEADY, _SHARE = 32, 0.05, 0.4
_SMALLEST = 1e-12  # of the greatest weight: the points below this add nothing


def covariance_of_weighted(terms: Floats, log_l: Floats, weights: Floats, nlive: float) -> Floats:
    """The covariance of the sums of terms (k, n), for points that are not a Markov chain's.

    Dead points show their own live count. Other points are independent draws, from a posterior whose
    volumes were measured with `nlive` live points: infinitely many, if no nested sampler made it.
    """
    rows = np.flatnonzero(weights > _SMALLEST * weights.max())
    rows = rows[np.argsort(log_l[rows], kind="stable")]
    log_dx = np.log(weights[rows]) - log_l[rows]
    log_x = np.logaddexp.accumulate(log_dx[::-1])[::-1]
    log_n = log_x - log_dx
    own = terms[:, rows]
    later = own.sum(axis=1, keepdims=True) - own.cumsum(axis=1)
    if _are_dead_points(log_n, log_x, weights[rows]):
        noise = own - later * np.exp(-log_n)
        return np.asarray(noise @ noise.T)
    return np.asarray(terms @ terms.T + (later * np.exp(-log_n) / nlive) @ later.T)


def _are_dead_points(log_n: Floats, log_x: Floats, weights: Floats) -> bool:
    """Whether the live count n = X/ΔX holds steady over `_LAG` points, to a small part of the change in X.

    For independent draws it wanders by 1/√`_LAG` of that change.
    """
    steady = np.abs(log_n[_LAG:] - log_n[:-_LAG]) < _STEADY * (log_x[:-_LAG] - log_x[_LAG:])
    return len(weights) >= 4 * _LAG and bool(weights[:-_LAG] @ steady > _SHARE)
