"""The pieces from which the cosmological likelihoods are put together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns, UnknownParameter
from cosmotension.cosmology.background import hubble_constant
from cosmotension.cosmology.lcdm import ALL, BACKGROUND, require_parameters

Term = Callable[[Columns], Floats]
CHUNK = 4096  # points at a time, which bounds the memory


@dataclass(frozen=True)
class Likelihood:
    """A sum of terms in log L. It is zero where a point has no cosmology, as when no H0 gives theta."""

    name: str
    parameters: tuple[str, ...]
    terms: Sequence[Term]
    nuisance: tuple[str, ...] = ()

    def __call__(self, p: Columns) -> Floats:
        size = len(next(iter(p.values()), ()))
        if size > CHUNK:
            return np.concatenate([self(_Rows(p, slice(i, i + CHUNK))) for i in range(0, size, CHUNK)])
        try:
            with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
                log_l = sum(term(p) for term in self.terms)
        except UnknownParameter:
            given = (*p, *(name for name in (*ALL, "theta", "H0") if name in p and name not in tuple(p)))
            require_parameters(self.name, (*self.parameters, *self.nuisance), given)
            require_parameters("theta", BACKGROUND if "theta" in p else (), given)
            raise
        return np.where(np.isnan(log_l), -np.inf, log_l)


class _Rows(Mapping[str, Floats]):
    """Part of a batch, whose derived columns stay uncomputed until they are asked for."""

    def __init__(self, batch: Columns, rows: slice) -> None:
        self._batch, self._rows = batch, rows

    def __getitem__(self, name: str) -> Floats:
        return self._batch[name][self._rows]

    def __contains__(self, name: object) -> bool:
        return name in self._batch

    def __iter__(self) -> Iterator[str]:
        return iter(self._batch)

    def __len__(self) -> int:
        return len(self._batch)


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
