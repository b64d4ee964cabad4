"""Coordinates for the cross-checks: straight ones, along the directions that both datasets constrain.

A direction that only the prior limits adds a degree of freedom and no signal, and a curved ridge looks thick
to a Gaussian. Either makes a tension read low.
"""

from collections.abc import Sequence

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.tension.points import Points, products
from cosmotension.tension.prior_points import prior_frame
from cosmotension.tension.tuning import CLEAR_GAIN, FIT_POINTS, FREE, MAX_SWAP_PARAMETERS


def constrained_frame(samples: Sequence[Points], prior_precision: Floats) -> tuple[Floats, int]:
    """Axes, as columns, from the best constrained to the least; and how many every posterior constrains."""
    frame, spread, _ = prior_frame(samples, prior_precision)
    back = np.linalg.inv(frame)
    kept_of_prior = spread * np.max([np.diag(back @ each.covariance @ back.T) for each in samples], axis=0)
    return frame[:, np.argsort(kept_of_prior)], int(np.sum(kept_of_prior < FREE))


def straightened(samples: Sequence[Points]) -> list[Points]:
    """The samples, with each column less the quadratic in the later ones that best unbends the first two.

    The change keeps volumes, and is the same for every sample. Put the thinnest directions first.
    """
    dimensions = len(samples[0].mean)
    if dimensions > MAX_SWAP_PARAMETERS:
        return list(samples)
    fitted = [points.thinned(FIT_POINTS) for points in samples[:2]]
    values = [points.values.copy() for points in samples]
    for column in range(dimensions - 1):
        bend = _common_bend(fitted, column)
        for own, points in zip(values, samples, strict=True):
            own[:, column] -= products(points.values[:, column + 1 :]) @ bend
    return [points.with_values(own) for points, own in zip(samples, values, strict=True)]


def _common_bend(samples: Sequence[Points], column: int) -> Floats:
    """The quadratic terms of one regression over all the samples, each with its own plane; or zeros."""
    designs, targets = [], []
    for points in samples:
        later, root = points.values[:, column + 1 :], np.sqrt(points.weights)[:, None]
        plane = np.linalg.qr(np.column_stack([np.ones(len(later)), later]) * root).Q
        curved = np.column_stack([points.values[:, column], products(later)]) * root
        curved -= plane @ (plane.T @ curved)
        curved /= np.linalg.norm(curved[:, 0])
        targets.append(curved[:, 0])
        designs.append(curved[:, 1:])
    design, target = np.vstack(designs), np.concatenate(targets)
    bend = np.linalg.lstsq(design, target)[0]
    gain = np.square(design @ bend).sum() * min(points.independent_size for points in samples)
    return np.asarray(bend * (gain > CLEAR_GAIN * len(bend)))
