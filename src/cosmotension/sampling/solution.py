"""What importance sampling and refinement both aim at, and what they both return."""

import math
from typing import NamedTuple

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.estimate import Estimate
from cosmotension.runs.draws import Moments
from cosmotension.runs.weighted import WeightedRun
from cosmotension.sampling.space import Space
from cosmotension.sampling.tuning import Goals


class Solution(NamedTuple):
    """(log Z, ⟨log L⟩, d) with their covariance, and a weighted sample of the posterior."""

    moments: Moments
    z: Floats
    log_l: Floats
    weights: Floats

    def widened(self, covariance: Floats) -> "Solution":
        """The same, with this added to its covariance."""
        return self._replace(moments=Moments(self.moments.mean, self.moments.covariance + covariance))

    def as_run(self, space: Space) -> WeightedRun:
        """The same, in the prior's own parameters."""
        return WeightedRun(
            log_l=self.log_l,
            weights=self.weights,
            samples=space.columns(self.z),
            names=space.names,
            independent=True,
            moments=self.moments,
        )


class Stopping(NamedTuple):
    """When to stop. `allowed` is the share of the prior that its cut leaves, whose error joins log Z's."""

    goals: Goals
    max_calls: float
    allowed: Estimate

    def shortfall(self, moments: Moments) -> float:
        """How many times more samples the goals need."""
        goals = self.goals
        variances = [
            max(goals.log_z**2 - self._cut_variance, goals.log_z**2 / 4),
            goals.mean_log_l**2,
            max(goals.d, goals.d_share * moments.mean[2]) ** 2,
        ]
        return float(np.nan_to_num(np.max(np.diag(moments.covariance) / variances), nan=1e6, posinf=1e6))

    def concluded(self, solution: Solution) -> tuple[Solution, bool]:
        """The solution under the renormalised prior, and whether it falls short of the goals."""
        mean = solution.moments.mean - [math.log(self.allowed.value), 0, 0]
        covariance = solution.moments.covariance + np.diag([self._cut_variance, 0, 0])
        return solution._replace(moments=Moments(mean, covariance)), self.shortfall(solution.moments) > 1

    @property
    def _cut_variance(self) -> float:
        return ((self.allowed.error or 0) / self.allowed.value) ** 2
