"""Importance sampling with a polynomial fit of log L as its control variate.

The sums over the true likelihood are those over the fit, which costs no calls and so gets many draws,
plus the difference between the two at the draws where both are known. A poor fit makes the errors
larger, but cannot bias the result: each half of the draws is set against a fit to the other half.
"""

import itertools
import math

import numpy as np
from numpy.random import Generator
from scipy.linalg import lstsq

from cosmotension.core.arrays import Floats
from cosmotension.runs.draws import Moments
from cosmotension.runs.noise import influence
from cosmotension.sampling import tuning
from cosmotension.sampling.bridge import Batch
from cosmotension.sampling.optimiser import Peak, precision
from cosmotension.sampling.proposal.density import Proposal
from cosmotension.sampling.space import Space

ROWS_AT_ONCE = 4096


def quadratic(space: Space, peak: Peak, z: Floats) -> Floats:
    """The optimiser's model of log L, at points (n, d)."""
    offsets = space.offsets(z, peak.z)
    return np.asarray(peak.log_l + offsets @ peak.slope - np.vecdot(offsets @ peak.curvature, offsets) / 2)


class Surrogate:
    """The optimiser's quadratic, plus a polynomial of the highest degree that the draws can support."""

    def __init__(self, space: Space, peak: Peak, draws: Batch) -> None:
        self._space, self._peak = space, peak
        self._whiten = np.linalg.cholesky(precision(space, peak))
        z, log_l, log_weight = (column[draws.log_weight > -np.inf] for column in draws)
        d, most = space.dimensions, min(len(z) / 2, tuning.MAX_SURROGATE_TERMS)
        degree = max((k for k in (1, 2, 3) if math.comb(d + k, k) <= most), default=1)
        self._terms = np.array(list(itertools.combinations_with_replacement(range(d + 1), degree)))
        # Far out in the tails a polynomial fails, and the draws there matter little.
        scales = np.exp(np.minimum(log_weight - np.median(log_weight), 0) / 2)
        left = log_l - quadratic(space, peak, z)
        self._coefficients = lstsq((self._features(z) * scales).T, left * scales, lapack_driver="gelsy")[0]
        self._highest = max(peak.log_l, log_l.max()) + 1

    def __call__(self, z: Floats) -> Floats:
        parts = np.array_split(z, len(z) // ROWS_AT_ONCE + 1)
        polynomial = np.concatenate([self._coefficients @ self._features(part) for part in parts])
        return np.asarray(np.minimum(quadratic(self._space, self._peak, z) + polynomial, self._highest))

    def _features(self, z: Floats) -> Floats:
        white = self._space.offsets(z, self._peak.z) @ self._whiten
        factors = np.vstack([white.T, np.ones(len(z))])
        return np.asarray(math.prod(factors[column] for column in self._terms.T))


def estimate(q: Proposal, peak: Peak, draws: Batch, rng: Generator) -> Moments:
    """log Z, ⟨log L⟩ and d, from independent draws from q. Those of zero weight count too."""
    space, log_unit = q.space, float(np.median(draws.log_weight[draws.log_weight > -np.inf]))
    log_cap = log_unit + math.log(tuning.HEAVY_WEIGHT)

    def fitted(surrogate: Surrogate, z: Floats, log_ratio: Floats) -> tuple[Floats, Floats]:
        inside, log_l = log_ratio > -np.inf, np.zeros(len(z))
        log_l[inside] = surrogate(z[inside])
        return np.exp(np.minimum(log_ratio + log_l, log_cap) - log_unit), log_l

    halves = [Batch(*(column[start::2] for column in draws)) for start in (0, 1)]
    weights, log_ls = [], []
    for own, other in (halves, halves[::-1]):
        surrogate = Surrogate(space, peak, other)
        twin_weights, twin_log_l = fitted(surrogate, own.z, allowed_log_ratio(q, own.z))
        z, log_ratio, _ = q.draw(tuning.FREE_DRAWS * len(own.z), rng)
        free_weights, free_log_l = fitted(surrogate, z, np.where(space.allows(z), log_ratio, -np.inf))
        weights += [np.exp(own.log_weight - log_unit), -twin_weights, free_weights / tuning.FREE_DRAWS]
        log_ls += [own.log_l, twin_log_l, free_log_l]

    total = sum(part.sum() for part in weights)
    (mean_log_l, d), terms = influence(np.concatenate(weights) / total, np.concatenate(log_ls))
    parts = np.split(terms, np.cumsum([len(part) for part in weights])[:-1], axis=1)
    independent = [parts[0] + parts[1], parts[2], parts[3] + parts[4], parts[5]]
    covariance = sum(np.cov(part) * part.shape[1] for part in independent)
    log_z = log_unit + math.log(total / len(draws.z))
    return Moments(np.array([log_z, mean_log_l, d]), np.asarray(covariance))


def allowed_log_ratio(q: Proposal, z: Floats) -> Floats:
    """log(π / q), and −inf outside the prior or in its cut."""
    allowed, log_ratio = q.space.allows(z), np.full(len(z), -np.inf)
    log_ratio[allowed] = q.log_ratio(z[allowed])
    return log_ratio
