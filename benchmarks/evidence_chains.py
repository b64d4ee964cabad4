"""Markov chains on curved posteriors with a known evidence."""

import numpy as np
from scipy.signal import lfilter

import cosmotension as ct

HALF_WIDTH = 30
CHAINS = 4


def curved_chain(dimensions, seed, rows=20_000, correlation=0.8):
    """A run with no evidence, its prior and its true log Z.

    A unit Gaussian chain is bent by maps of unit Jacobian: bananas, waves, and a shear that mixes them.
    """
    rng = np.random.default_rng(seed)
    steps = rng.standard_normal((CHAINS, rows // CHAINS + 100, dimensions))
    latent = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], steps, axis=1)[:, 100:]
    latent = latent.reshape(-1, dimensions)
    theta = latent.copy()
    for i in range(0, dimensions - 2, 3):
        theta[:, i + 1] += 0.5 * (latent[:, i] ** 2 - 1)
        theta[:, i + 2] += np.sin(latent[:, i]) + 0.3 * latent[:, i] * latent[:, i + 1]
    theta[:, 1:] += 0.4 * theta[:, :-1].copy()
    names = [f"x{i}" for i in range(dimensions)]
    chain = np.repeat(range(CHAINS), rows // CHAINS)
    run = ct.WeightedRun(log_l=-0.5 * (latent**2).sum(axis=1), samples=theta, names=names, chain=chain)
    prior = ct.Prior(dict.fromkeys(names, ct.Uniform(-HALF_WIDTH, HALF_WIDTH)))
    return run, prior, dimensions * np.log(np.sqrt(2 * np.pi) / (2 * HALF_WIDTH))
