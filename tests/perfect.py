"""A perfect nested sampler for Gaussian likelihoods, and Eqs. 28 and 29 point by point."""

import numpy as np
from scipy.special import gammaln, logsumexp

import cosmotension as ct


def threads(nlive, depth, rng):
    """(log X at death, log X at birth) of `nlive` single-point runs, stopped at log X = -depth."""
    steps = rng.exponential(size=(nlive, int(depth + 8 * depth**0.5 + 20)))
    deaths = -np.cumsum(steps, axis=1)
    births = np.column_stack([np.zeros(nlive), deaths[:, :-1]])
    return deaths[births > -depth], births[births > -depth]


def gaussian_run(dim, log_volume, *, log_l_max=0.0, nlive=500, seed=0, depth=None):
    """A run on a Gaussian likelihood in a top-hat prior of volume exp(log_volume) sqrt(det Σ)."""
    log_ball = dim / 2 * np.log(np.pi) - gammaln(dim / 2 + 1)
    depth = depth or log_volume - log_ball + 10
    deaths, births = threads(nlive, depth, np.random.default_rng(seed))

    def log_l(log_x):
        return log_l_max - 0.5 * np.exp(2 / dim * (log_x + log_volume - log_ball))

    return ct.NestedRun(log_l=log_l(deaths), log_l_birth=np.where(births == 0, -np.inf, log_l(births)))


def gaussian_truth(dim, log_volume, log_l_max=0.0):
    """Eqs. 18 and 19: (log Z, D, d)."""
    log_norm = dim / 2 * np.log(2 * np.pi)
    return log_l_max + log_norm - log_volume, log_volume - dim / 2 - log_norm, dim


def point_by_point(run, draws, rng):
    """Draws of (log Z, D, d), with one t_i of Eq. 29 for every point."""
    log_x = np.cumsum(np.log(rng.random((draws, len(run)))) / run.nlive, axis=1)
    x = np.column_stack([np.ones(draws), np.exp(log_x), np.zeros(draws)])
    alive = run.log_l > -1e29
    log_l = run.log_l[alive]
    log_w = log_l + np.log((x[:, :-2] - x[:, 2:]) / 2)[:, alive]
    log_z = logsumexp(log_w, axis=1, keepdims=True)
    w = np.exp(log_w - log_z)
    d_kl = np.sum(w * (log_l - log_z), axis=1, keepdims=True)
    return log_z[:, 0], d_kl[:, 0], 2 * np.sum(w * (log_l - log_z - d_kl) ** 2, axis=1)


def within(estimate, truth, errors=4):
    return abs(estimate.value - truth) <= errors * estimate.error + 1e-9
