"""The pieces from which the cosmological likelihoods are put together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.cosmology.background import hubble_constant
from cosmotension.cosmology.lcdm import BACKGROUND, require_parameters
from cosmotension.model.arrays import Floats
from cosmotension.model.parameters import Columns, UnknownParameter

Term = Callable[[Columns], Floats]


@dataclass(frozen=True)
class Likelihood:
    """A sum of terms in log L. It is zero where a point has no cosmology, as when no H0 gives theta."""

    name: str
    parameters: tuple[str, ...]
    terms: Sequence[Term]

    def __call__(self, p: Columns) -> Floats:
        try:
            with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
                log_l = sum(term(p) for term in self.terms)
        except UnknownParameter:
            require_parameters(self.name, self.parameters, tuple(p))
            require_parameters("theta", BACKGROUND if "theta" in p else (), tuple(p))
            raise
        return np.where(np.isnan(log_l), -np.inf, log_l)


@dataclass(frozen=True)
class Measurement:
    """A Gaussian on one parameter."""

    parameter: str
    mean: float
    sd: float

    def __call__(self, p: Columns) -> Floats:
        value = hubble_constant(p) if self.parameter == "H0" else p[self.parameter]
        return -0.5 * ((value - self.mean) / self.sd) ** 2


@dataclass(frozen=True)
class FallOff:
    """−(distance from an emulator's domain)²/2.

    Outside, the emulator gives its value at the edge, so with this term the likelihood falls away.
    It falls gently, so that a posterior which presses on the edge spills over it and is caught.
    """

    distance: Term

    def __call__(self, p: Columns) -> Floats:
        return -0.5 * self.distance(p) ** 2


def whitener(covariance: ArrayLike) -> Floats:
    """The matrix that turns rows of residuals into independent unit Gaussians."""
    return np.asarray(np.linalg.inv(np.linalg.cholesky(np.asarray(covariance, dtype=float))).T)


def gaussian(whitened: Floats) -> Floats:
    """−χ²/2 of each row of whitened residuals."""
    return np.asarray(-0.5 * np.einsum("ij,ij->i", whitened, whitened))
