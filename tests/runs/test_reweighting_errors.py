"""Over many seeds, a reweighted run's errors match its scatter about the closed form, or it is refused."""

import numpy as np
import pytest
from scipy.signal import lfilter

import cosmotension as ct
from cosmotension.runs.info import RunInfo

SEEDS = range(40)


def markov_chains(seed, dim, correlation):
    """Four chains on a unit Gaussian, with log Z = 0."""
    steps = np.random.default_rng(seed).standard_normal((4, 3000, dim))
    x = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], steps, axis=1)[:, 500:].reshape(-1, dim)
    info = RunInfo(logged_log_z=ct.Estimate(0, 0))
    return ct.WeightedRun(log_l=-0.5 * (x**2).sum(1), samples=x, chain=np.repeat(range(4), 2500), info=info)


def pulls(runs, mean, sd, log_z=0.0):
    """Of (log Z, ⟨log L⟩, d), for each run that can take a measurement of its first parameter."""
    dim, peak = len(runs[0].names), -0.5 * mean**2 / (1 + sd**2)
    truth = [log_z + peak + 0.5 * np.log(sd**2 / (1 + sd**2)), peak - dim / 2, dim]
    found = []
    for run in runs:
        try:
            stats = ct.reweight(run, add=lambda p: -0.5 * ((p["p0"] - mean) / sd) ** 2).stats()
        except ct.InputError:
            continue
        estimates = stats.log_z, stats.mean_log_l, stats.d
        found.append([(each.value - true) / each.error for each, true in zip(estimates, truth, strict=True)])
    return np.array(found)


def assert_honest(found):
    assert len(found) == len(SEEDS)
    assert 0.6 < np.sqrt(np.mean(found**2)) < 1.4


@pytest.mark.parametrize("dim", [2, 17])
def test_chains(dim):
    runs = [markov_chains(seed, dim, correlation=0.7) for seed in SEEDS]
    assert_honest(pulls(runs, 2, 1.4))
    assert len(pulls(runs, 6.8, 1.4)) == 0  # as Planck's chain is by SH0ES


def test_refined_runs():
    prior = ct.Prior({"p0": ct.Uniform(-10, 10), "p1": ct.Uniform(-10, 10)})
    runs = [ct.sample(lambda x: -0.5 * (x**2).sum(1), prior, nlive=50, seed=seed) for seed in SEEDS]
    assert_honest(pulls(runs, 2, 0.7, log_z=np.log(2 * np.pi / 400)))
