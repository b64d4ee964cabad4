"""Quadratic functions of the parameters: the logs of Gaussian likelihoods and priors."""

from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Floats


@dataclass(frozen=True)
class Quadratic:
    """The function slope · y − y · curvature · y / 2."""

    slope: Floats
    curvature: Floats

    def __add__(self, other: "Quadratic") -> "Quadratic":
        return Quadratic(self.slope + other.slope, self.curvature + other.curvature)

    def part(self, places: list[int]) -> "Quadratic":
        """Its terms in some of the parameters."""
        return Quadratic(self.slope[places], self.curvature[np.ix_(places, places)])

    def among(self, places: list[int], size: int) -> "Quadratic":
        """The same function of `size` parameters, of which its own stand at `places`."""
        embedding = np.eye(size)[places]
        return Quadratic(self.slope @ embedding, embedding.T @ self.curvature @ embedding)

    def gradient(self, y: Floats) -> Floats:
        return self.slope - self.curvature @ y

    def moments(self, mean: Floats, covariance: Floats, shape: Floats) -> Floats:
        """Its mean, and twice its variance: of log L, ⟨log L⟩ and d (Eq. 3).

        The distribution is Gaussian but for each column's skewness and excess kurtosis, the rows of `shape`.
        """
        spread, gradient = self.curvature @ covariance, self.gradient(mean)
        average = self.slope @ mean - (mean @ self.curvature @ mean + np.trace(spread)) / 2
        d = np.trace(spread @ spread) + 2 * gradient @ covariance @ gradient
        steps = covariance / np.sqrt(np.diag(covariance))  # where one deviation in each column leads
        first, second = gradient @ steps, np.diag(steps.T @ self.curvature @ steps)
        return np.array([average, d - 2 * (first * second) @ shape[0] + second**2 @ shape[1] / 2])
