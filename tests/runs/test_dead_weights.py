"""Errors from a nested run's weights alone, against the scatter of perfect runs."""

import numpy as np
import pytest

import cosmotension as ct
from cosmotension.runs.info import RunInfo

DIMENSIONS, NLIVE, RADIUS = 20, 60, 12


def perfect(rng):
    deaths = np.arange(1, 45 * NLIVE)
    log_x = -rng.exponential(1 / NLIVE, len(deaths)).cumsum()
    log_l = -(RADIUS**2) * np.exp(2 * log_x / DIMENSIONS) / 2
    return log_l, np.exp(log_l - deaths / NLIVE) / NLIVE


def dead_points(rng):
    log_l, weights = perfect(rng)
    return ct.WeightedRun(log_l=log_l, weights=weights)


def equal_weights(rng):
    log_l, weights = perfect(rng)
    log_z = np.log(weights.sum())
    logged = ct.Estimate(log_z, np.sqrt((np.average(log_l, weights=weights) - log_z) / NLIVE))
    kept = rng.random(len(log_l)) < weights / weights.max()
    info = RunInfo(logged_log_z=logged, from_nested_sampler=True)
    return ct.WeightedRun(log_l=log_l[kept], info=info, independent=True)


def importance_samples(rng):
    log_l = -1.3 * rng.chisquare(DIMENSIONS, 2000) / 2
    return ct.WeightedRun(log_l=log_l, weights=np.exp(log_l * (1 - 1 / 1.3)))


@pytest.mark.parametrize("make", [dead_points, equal_weights, importance_samples])
def test_errors_match_the_scatter(make):
    rng = np.random.default_rng(0)
    stats = [make(rng).stats(draws=200) for _ in range(150)]
    for name, truth in ("mean_log_l", -DIMENSIONS / 2), ("d", DIMENSIONS):
        values, errors = np.array([(getattr(s, name).value, getattr(s, name).error) for s in stats]).T
        assert np.mean((values - truth) ** 2) ** 0.5 == pytest.approx(np.mean(errors**2) ** 0.5, rel=0.2)
