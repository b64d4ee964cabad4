"""Parameters on which the prediction depends linearly, and which are integrated out in closed form.

A pool of points loses half of its effective size with each direction that the data constrain. So it is left
only the parameters that bend the prediction or reach an edge of the prior. A Gaussian prior on a linear
parameter counts as one more residual, so that the best fit over them all is a projection.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.moments import whitener
from cosmotension.tension.calibration import tuning
from cosmotension.tension.calibration.simulator import Simulator

_SLOPE_POINTS, _BEND_POINTS = 16, 48


@dataclass(frozen=True, eq=False)
class LinearPart:
    """The linear parameters, and the slopes ∂r/∂z of all parameters.

    Attributes:
        is_linear: Which parameters are integrated out.
        is_gaussian: Which parameters have a Gaussian prior in z, not a uniform one.
        prior_precision: 1 over the variance of each prior.
        jacobian: The slopes, (k, d).
    """

    is_linear: Bools
    is_gaussian: Bools
    prior_precision: Floats
    jacobian: Floats

    def extend(self, residuals: Floats, z: Floats | None = None) -> Floats:
        """The residuals, followed by those of the linear parameters' Gaussian priors (zero without z)."""
        has_prior = self.is_linear & self.is_gaussian
        priors = np.zeros((len(residuals), has_prior.sum())) if z is None else z[:, has_prior]
        return np.hstack([residuals, priors])

    @cached_property
    def axes(self) -> Floats:
        """Orthonormal columns that span the extended residuals' changes with the linear parameters."""
        slopes = self.extend(self.jacobian.T, np.eye(len(self.is_linear)))[self.is_linear]
        return np.asarray(np.linalg.qr(slopes.T).Q)

    def unfitted(self, extended: Floats) -> Floats:
        """What is left of extended residuals at the best fit of the linear parameters."""
        return np.asarray(extended - extended @ self.axes @ self.axes.T)

    @property
    def mean_chi2(self) -> float:
        """What the linear parameters' scatter about their best fit adds to the data's ⟨χ²⟩."""
        return float(np.square(self.axes[: len(self.jacobian)]).sum())

    def without(self, parameter: int) -> "LinearPart":
        """The same, with one parameter left to the pool."""
        is_linear = self.is_linear & (np.arange(len(self.is_linear)) != parameter)
        return replace(self, is_linear=is_linear)

    @property
    def directions_left(self) -> float:
        """About how many directions the data constrain among the other parameters."""
        slopes = self.jacobian[:, ~self.is_linear] / np.sqrt(self.prior_precision[~self.is_linear])
        strengths = np.linalg.svdvals(self.unfitted(self.extend(slopes.T))) ** 2
        return float(np.sum(strengths / (1 + strengths)))

    def steps(self, white: Floats) -> Floats:
        """Unit Gaussians (n, d), as the linear parameters' scatter with the others held fixed."""
        slopes = self.jacobian[:, self.is_linear]
        precision = slopes.T @ slopes + np.diag(self.prior_precision[self.is_linear])
        steps = np.zeros_like(white)
        steps[:, self.is_linear] = white[:, self.is_linear] @ whitener(precision).T
        return steps


def find_linear_part(simulator: Simulator, z: Floats, rng: Generator) -> LinearPart:
    """Start with every parameter, and give up the least linear until the rest pass, at posterior points z."""
    is_gaussian = ~simulator.space.bounded
    jacobian = simulator.jacobian(z[:_SLOPE_POINTS])
    none = LinearPart(np.zeros_like(is_gaussian), is_gaussian, simulator.prior_precision, jacobian)
    if none.directions_left < tuning.FEW_DIRECTIONS:
        return none

    part, white = replace(none, is_linear=~none.is_linear), rng.standard_normal(z.shape)
    while part.is_linear.any():
        moved = z + 2 * part.steps(white)
        outside = (np.abs(moved - 0.5) > 0.5).mean(axis=0) * ~is_gaussian
        if outside.max() <= tuning.AT_EDGE:
            break
        part = part.without(int(outside.argmax()))

    def misfit(part: LinearPart) -> float:
        return _misfit(simulator, part, z, white)

    current = misfit(part)
    while current > tuning.SLIGHT_BEND:
        fewer = [part.without(int(i)) for i in np.flatnonzero(part.is_linear)]
        misfits = [misfit(each) for each in fewer]
        best = fewer[int(np.argmin(misfits))]
        if current < tuning.ROUGH_BEND and best.directions_left > tuning.MANY_DIRECTIONS:
            break
        part, current = best, min(misfits)
    return part


def _misfit(simulator: Simulator, part: LinearPart, z: Floats, white: Floats) -> float:
    """The mean χ² between the true prediction and a linear one, with a penalty for meeting a cut."""
    if not part.is_linear.any():
        return 0.0
    steps = part.steps(white)
    cut_off = 1 - simulator.allows(z + 2 * steps).mean()
    z, steps = z[:_BEND_POINTS], steps[:_BEND_POINTS]
    points = np.vstack([z, z + steps, z - steps])
    residuals, rest = simulator.evaluate(points)
    here, ahead, behind = np.split(part.extend(residuals, points), 3)
    rest = rest.reshape(3, -1)
    usable = (rest > -np.inf).all(axis=0)
    if not usable.any():
        return np.inf
    bend = np.square((ahead + behind) / 2 - here).sum(axis=1)
    turn = np.square(part.unfitted(ahead - behind) / 2).sum(axis=1)
    fall_off = np.square(rest[1, usable] - rest[0, usable])
    cut_off = max(cut_off, 1 - usable.mean())
    penalty = tuning.ROUGH_BEND * cut_off / tuning.AT_EDGE if cut_off > tuning.AT_EDGE else 0
    return float(np.mean((bend + turn)[usable] + fall_off) + penalty)
