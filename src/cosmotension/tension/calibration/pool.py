"""A weighted sample of a run's parameters that covers every mock's posterior, so that no mock needs a run.

A mock is a vector y, and its residuals are r(θ) − y. So its log L at every point of the pool is one matrix
product, and its ⟨log L⟩ is a reweighting.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosmotension.core.arrays import Bools, Floats, Ints
from cosmotension.tension.calibration import tuning
from cosmotension.tension.calibration.linear import LinearPart

_CELLS = 250_000
"""Mocks times points that are reweighted at once, to stay in the processor's cache."""
_LOWEST_LOG_WEIGHT = -30.0


class Pool(NamedTuple):
    """Points that a mock weighs by exp(log_weight − |unfitted − its own unfitted part|²/2).

    Attributes:
        z: The points.
        unfitted: Their residuals about the mocks' centre, at the best fit of the linear parameters.
        rest: The part of log L that does not depend on the data.
        log_factor: The part of the weight that does not depend on how the points were drawn.
        log_ratio: log(π / q), where q is the density that they were drawn from.
    """

    z: Floats
    unfitted: Floats
    rest: Floats
    log_factor: Floats
    log_ratio: Floats

    @property
    def log_weight(self) -> Floats:
        return self.log_factor + self.log_ratio

    def take(self, rows: Ints | Bools) -> "Pool":
        return Pool(*(column[rows] for column in self))


class Averages(NamedTuple):
    """Each mock's ⟨log L⟩, the effective samples behind it, and the error of a typical one."""

    mean_log_l: Floats
    samples: Floats
    error: float


@dataclass(frozen=True, eq=False)
class MockPosteriors:
    """A pool under the weights of each of some mocks.

    Attributes:
        pool: The points.
        linear: The parameters that are integrated out.
        mocks: Each mock's unfitted part, (n, k).
    """

    pool: Pool
    linear: LinearPart
    mocks: Floats

    def averages(self) -> Averages:
        """⟨log L⟩ for each mock. Only the first `size` residuals are the data's; the others are priors'."""
        size, axes = len(self.linear.jacobian), self._moving_axes()
        own_log_l = self.pool.rest - np.square(self.pool.unfitted[:, :size]).sum(axis=1) / 2
        level = float(np.median(own_log_l))
        values = np.column_stack([np.ones(len(own_log_l)), own_log_l - level, self._offsets() @ axes])
        values = values.astype(np.float32)
        batches = [(weights @ values, np.vecdot(weights, weights)) for weights in self._weights(axes)]
        sums, squares = (np.concatenate(each, dtype=float) for each in zip(*batches, strict=True))

        means, data = sums / sums[:, :1], self.mocks[:, :size]
        mean_residuals = self.pool.unfitted.mean(axis=0)[:size] + means[:, 2:] @ axes[:size].T
        mean_log_l = (
            level + means[:, 1] + np.vecdot(data, mean_residuals - data / 2) - self.linear.mean_chi2 / 2
        )
        samples = sums[:, 0] ** 2 / squares
        return Averages(
            mean_log_l, samples, float(self.linear.directions_left / 2 / np.median(samples)) ** 0.5
        )

    def demand(self) -> tuple[Floats, Floats]:
        """The points' weights under the density that would serve these mocks best; and each one's samples."""
        total, samples = np.zeros(len(self.pool.z)), []
        for weights in self._weights(self._moving_axes()):
            squares = np.square(weights / weights.sum(axis=1, keepdims=True), dtype=float)
            total += squares.sum(axis=0)
            samples.append(1 / squares.sum(axis=1))
        return np.sqrt(total), np.concatenate(samples)

    def _offsets(self) -> Floats:
        return np.asarray(self.pool.unfitted - self.pool.unfitted.mean(axis=0))

    def _moving_axes(self) -> Floats:
        offsets = self._offsets()
        variances, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets))
        return np.asarray(axes[:, variances > tuning.STILL])

    def _weights(self, axes: Floats) -> Iterator[NDArray[np.float32]]:
        """The weights (some mocks, points), whose largest is 1 for each. Single precision halves the time."""
        log_weight = self.pool.log_weight - np.square(self.pool.unfitted).sum(axis=1) / 2
        exponents = np.vstack([(self._offsets() @ axes).T, log_weight - log_weight.max()]).astype(np.float32)
        slopes = np.column_stack([self.mocks @ axes, np.ones(len(self.mocks))]).astype(np.float32)
        step = max(_CELLS // len(log_weight), 16)
        for start in range(0, len(slopes), step):
            weights = slopes[start : start + step] @ exponents
            weights -= weights.max(axis=1, keepdims=True)
            yield np.exp(np.maximum(weights, _LOWEST_LOG_WEIGHT, out=weights), out=weights)
