"""What earlier runs and chains say of where a posterior lies."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.moments import mean_and_covariance
from cosmotension.formats.read import read
from cosmotension.runs.run import Run
from cosmotension.sampling import tuning
from cosmotension.sampling.space import Space

Start = Run | str | os.PathLike[str]

SAMPLES = 2000  # that give each run's mean and covariance


def as_runs(start: Start | Sequence[Start] | None) -> list[Run]:
    """`start` as a list of runs, with any paths read."""
    if start is None:
        return []
    given = start if isinstance(start, Sequence) and not isinstance(start, str) else [start]
    for each in given:
        if not isinstance(each, Run | str | os.PathLike):
            raise InputError(f"start takes runs, or paths of runs or chains, not {type(each).__name__}.")
    return [each if isinstance(each, Run) else read(each) for each in given]


def hints(runs: Sequence[Run], space: Space, rng: Generator) -> Floats:
    """Points (n, d) to try: the peak of the product of the runs' Gaussians, and samples of each run.

    A run need not have every parameter, nor this prior. Points that the prior rules out are dropped.
    """
    if not runs:
        return np.empty((0, space.dimensions))
    centre = np.where(space.bounded, 0.5, 0.0)
    prior_sd = np.where(space.bounded, 12**-0.5, 1.0)
    precision, pull = np.eye(space.dimensions), np.zeros(space.dimensions)  # in units of the prior's width
    samples = [_samples(run, space, centre, rng) for run in runs]
    for z in samples:
        known = np.flatnonzero(np.ptp(z, axis=0) > 0)
        mean, covariance = mean_and_covariance(((z - centre) / prior_sd)[:, known], np.ones(len(z)))
        variances, axes = np.linalg.eigh(covariance)
        own = 1 / variances.clip(1e-14, 1)
        precision[np.ix_(known, known)] += (axes * (own - 1)) @ axes.T  # the prior counts only once
        pull[known] += (axes * own) @ axes.T @ mean
    peak = centre + prior_sd * np.linalg.solve(precision, pull)
    tried = [np.where(np.ptp(z, axis=0) > 0, z[: tuning.POINTS_PER_START], peak) for z in samples]
    points = np.vstack([peak, *tried])
    points = np.where(space.bounded, points.clip(1e-6, 1 - 1e-6), points)
    return points[space.allows(points)]


def _samples(run: Run, space: Space, centre: Floats, rng: Generator) -> Floats:
    """The run's best point, then equally weighted samples. Parameters that it lacks are at `centre`."""
    posterior, names = run.posterior, space.prior.names
    if not set(names) & set(posterior.names):
        raise InputError(
            f"a run in `start` has none of the prior's parameters ({', '.join(names)}). "
            f"It has: {', '.join(posterior.names) or 'none'}."
        )
    rows = rng.choice(len(posterior), SAMPLES, p=posterior.weights)
    rows[0] = np.where(posterior.weights > 0, posterior.log_l, -np.inf).argmax()
    theta = np.repeat(space.parameters(centre[None]), SAMPLES, axis=0)
    for i, name in enumerate(names):
        if name in posterior.names and np.isfinite(posterior[name][rows]).all():
            theta[:, i] = posterior[name][rows]
    return space.wrapped(space.coordinates(theta))
