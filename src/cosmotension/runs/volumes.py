"""Prior volumes of a nested run (Eqs. 28 and 29), and fast draws of them.

Eq. 28's trapezoid rule is summed here over shells: shell i lies between X_{i-1} and X_i, and holds
half of point i − 1 and half of point i. The last of the N + 1 shells reaches X = 0.
"""

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.runs.draws import Draws
from cosmotension.runs.tuning import BLOCK_LOG_L, BLOCK_LOG_X, NEGLIGIBLE_SHARE

_CHUNK = 2000  # draws at a time, which bounds the memory


def live_counts(log_l: Floats, log_l_birth: Floats) -> Ints:
    """n_i of Eq. 29, for points sorted by log L.

    A point is live from just above its birth contour. Tied points therefore all die before any is
    replaced, which is right for a plateau (Fowlie, Handley & Su 2021, arXiv:2010.13884).
    """
    births = np.sort(log_l_birth)
    from_prior = np.searchsorted(births, -np.inf, side="right")
    return np.maximum(np.searchsorted(births, log_l), from_prior) - np.arange(len(log_l))


def log_shells(nlive: Ints) -> Floats:
    """log(X_{i-1} − X_i) of the N + 1 shells, at the mean log X."""
    compression = np.append(1 / nlive, np.inf)
    log_x = np.append(0, -np.cumsum(compression[:-1]))
    return np.asarray(log_x + np.log(-np.expm1(-compression)))


def log_widths(nlive: Ints) -> Floats:
    """log ½(X_{i-1} − X_{i+1}) of each point, at the mean log X."""
    shells = log_shells(nlive)
    return np.asarray(np.logaddexp(shells[:-1], shells[1:]) - np.log(2))


class VolumeBlocks:
    """A run's shells in blocks, so that a draw costs one random number per block, not per point.

    Inside a block the volumes keep their mean proportions. Its compression, a sum of exponentials
    Σ E_i / n_i, is drawn from the gamma distribution with that sum's mean and variance.
    """

    def __init__(self, log_l: Floats, nlive: Ints, weights: Floats) -> None:
        first = int(np.searchsorted(np.cumsum(weights), NEGLIGIBLE_SHARE))
        stop = len(weights) - int(np.searchsorted(np.cumsum(weights[::-1]), NEGLIGIBLE_SHARE))
        steps = 1 / nlive
        compression = np.append(steps, np.inf)[first : stop + 1]
        shells = log_shells(nlive)[first : stop + 1]

        # Moments of log L about its mean keep their precision whatever the likelihood's normalisation.
        self._centre = float(weights[first:stop] @ log_l[first:stop])
        offset = log_l[first:stop] - self._centre
        outer, inner = shells[:-1] + offset, shells[1:] + offset
        self._log_scale = float(outer.max())
        moments = np.zeros((3, len(shells)))
        powers = np.array([np.ones_like(offset), offset, offset**2])
        moments[:, :-1] += np.exp(outer - self._log_scale) / 2 * powers
        moments[:, 1:] += np.exp(inner - self._log_scale) / 2 * powers

        starts = _block_starts(compression, offset)
        self._moments = np.add.reduceat(moments, starts, axis=1).T
        # The shells before the posterior make one more block, at the front.
        self._mean = np.append(steps[:first].sum(), np.add.reduceat(compression, starts))
        self._variance = np.append(steps[:first] @ steps[:first], np.add.reduceat(compression**2, starts))

    def draws(self, size: int, rng: np.random.Generator) -> Draws:
        chunks = np.array_split(np.arange(size), -(-size // _CHUNK))
        z, first, second = np.concatenate([self._sums(len(chunk), rng) for chunk in chunks]).T
        mean = first / z
        d = 2 * (second / z - mean**2).clip(0)
        return Draws(np.log(z) + self._log_scale + self._centre, mean + self._centre, d)

    def _sums(self, size: int, rng: np.random.Generator) -> Floats:
        """Σ w, Σ w log L and Σ w log² L for each of `size` draws of the volumes."""
        random = (self._mean > 0) & (self._mean < np.inf)
        mean = self._mean[random]
        gamma = rng.standard_gamma(mean**2 / self._variance[random], (size, len(mean)))
        compression = np.tile(self._mean, (size, 1))
        # Holding each block's sample mean at its true mean removes most of the seed's effect on the values.
        compression[:, random] = gamma * (mean / gamma.mean(axis=0))
        shift = np.cumsum(self._mean[:-1] - compression[:, :-1], axis=1)
        volume = np.exp(shift) * np.expm1(-compression[:, 1:]) / np.expm1(-self._mean[1:])
        return np.asarray(volume @ self._moments)


def _block_starts(compression: Floats, log_l: Floats) -> Ints:
    """Where blocks begin. The shell at each end, which holds half a point, is a block of its own."""
    level_x = np.cumsum(compression[:-1]) // BLOCK_LOG_X
    breaks = np.flatnonzero((np.diff(level_x) > 0) | (np.diff(log_l // BLOCK_LOG_L) > 0)) + 1
    return np.unique(np.concatenate([[0, 1, len(log_l)], breaks]))
