"""A sample of a run's prior, and the directions along which the posteriors do not improve on it."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import UnknownParameter
from cosmotension.core.prior import Prior
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.prior_change import has_hidden_cut
from cosmotension.runs.run import Run
from cosmotension.tension.points import Points
from cosmotension.tension.tuning import CONSTRAINED, FILLS_ITS_RANGE, GROUPS, PRIOR_POINTS, UNCONSTRAINED


def prior_points(run: Run, names: Sequence[str], rng: np.random.Generator) -> Points:
    """A sample of the run's prior. A column is NaN where the run does not know it."""
    prior = run.prior.stated or Prior({})
    theta = prior.transform(rng.random((PRIOR_POINTS, len(prior.names))))
    values = np.full((PRIOR_POINTS, len(names)), np.nan)
    for column, name in zip(values.T, names, strict=True):
        with suppress(UnknownParameter):
            column[:] = prior.columns(theta)[name]
    allowed = prior.allows(theta)
    exact = not (np.isnan(values[allowed]).any() or has_hidden_cut(run) or run.prior.limits_only)
    if isinstance(run, NestedRun) and not (exact and allowed.sum() > run.nlive[0]):
        rows = np.flatnonzero(run.log_widths > run.log_widths.max() - 8)
        values, weights = np.full((len(rows), len(names)), np.nan), np.exp(run.log_widths[rows])
        own = [name for name in names if name in run]
        values[:, np.isin(names, own)] = run.stored.columns(own)[rows]
    elif allowed.sum() > 100:
        values, weights = values[allowed], np.ones(allowed.sum())
    else:
        values, weights = values * np.nan, np.ones(PRIOR_POINTS)
    finite = np.isfinite(values)
    known = finite.mean(axis=0) > 0.5
    points = Points(np.where(known, values, np.nan), weights, np.arange(len(weights)) % GROUPS)
    return points.rows(finite[:, known].all(axis=1))


def with_evident_limits(prior: Points, posteriors: Sequence[Points], rng: np.random.Generator) -> Points:
    """The prior, taken as uniform in each unknown column that some posterior fills evenly from end to end.

    If another posterior lies outside those ends, they are a top-hat likelihood's, and not the prior's.
    """
    values = prior.values.copy()
    for place in np.flatnonzero(np.isnan(values[0])).tolist():
        columns = [points.within([place]) for points in posteriors if place in points.places]
        for column in columns:
            low, high = column.values.min(), column.values.max()
            share = 12 * column.covariance[0, 0] / (high - low) ** 2
            outside = max(
                each.weights @ ((each.values < low) | (each.values > high))[:, 0] for each in columns
            )
            if FILLS_ITS_RANGE < share < 1 / FILLS_ITS_RANGE and outside < 1 - FILLS_ITS_RANGE:
                values[:, place] = rng.uniform(low, high, len(values))
    return prior.with_values(values)


def prior_precision(prior: Points) -> tuple[Floats, Floats]:
    """The prior's inverse covariance and its mean, both zero where it is unknown."""
    size = prior.values.shape[1]
    known = np.flatnonzero(np.isfinite(prior.values[0]))
    part = prior.columns(known.tolist())
    precision, mean = np.zeros((size, size)), np.zeros(size)
    precision[np.ix_(known, known)] = np.linalg.pinv(part.correlation) / np.outer(part.sd, part.sd)
    mean[known] = part.mean
    return precision, mean


def prior_frame(posteriors: Sequence[Points], precision: Floats) -> tuple[Floats, Floats, Floats]:
    """Axes, as columns, along which the posteriors' variances sum to 1, and the prior's precision on each.

    The third array runs from 0 where every dataset constrains an axis to 1 where some dataset does not.
    """
    root = np.linalg.cholesky(sum(each.covariance for each in posteriors))
    spread, axes = np.linalg.eigh(root.T @ precision @ root)
    unconstrained = (spread - CONSTRAINED) / (UNCONSTRAINED - CONSTRAINED)
    return root @ axes, spread, unconstrained.clip(0, 1)
