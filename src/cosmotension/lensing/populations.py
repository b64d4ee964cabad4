"""Populations: the density p(r) of the modulus r of galaxies' intrinsic ellipticities, on [0, 1)."""

import math
from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Complexes, Floats
from cosmotension.core.errors import InputError
from cosmotension.lensing.arguments import bounded, common_shape
from cosmotension.lensing.radial_form import Density, RadialForm, cells, tabulate

SIGMA_RANGE = (1e-4, 1e3)
E_RMS_RANGE = (1e-4, 0.4999)  # an even spread over the disc has 0.5
BETA_RANGE = (1.0, 100.0)


class Population(ABC):
    """Randomly oriented galaxies. A population is defined in its convention's own variable, ε or χ."""

    form: RadialForm

    def density(self, r: ArrayLike) -> Floats:
        """p(r), which integrates to 1 over r. The density per unit area is p(r) / 2πr."""
        r = bounded("r", r, 0, 1)
        common_shape(r=r, population=self.form.precision)
        return np.exp(self.form.log_density(r, 1 - r))

    def sample(self, n: int, rng: np.random.Generator | int = 0) -> Complexes:
        """`n` intrinsic ellipticities, from a generator or a seed."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise InputError(f"n is {n!r}, but must be a whole number of galaxies")
        rng = np.random.default_rng(rng)
        return np.asarray(self._radii(n, rng) * np.exp(2j * np.pi * rng.random(n)))

    @abstractmethod
    def _radii(self, n: int, rng: np.random.Generator) -> Floats: ...


class GaussianPopulation(Population):
    """A Gaussian of width `sigma` in each component, cut at r = 1. `sigma` may be one value per galaxy."""

    def __init__(self, sigma: ArrayLike) -> None:
        precision = np.asarray(bounded("sigma", sigma, *SIGMA_RANGE) ** -2.0)
        log_norm = np.asarray(np.log(precision / -np.expm1(-precision / 2)))
        self._sigma = np.array(sigma, dtype=float)
        self._sigma.flags.writeable = False
        self.form = RadialForm(log_norm, np.array([1.0, 0.0]), precision)

    @classmethod
    def from_e_rms(cls, e_rms: ArrayLike) -> Self:
        """The population whose root mean square in each component, after the cut, is `e_rms`."""
        target = bounded("e_rms", e_rms, *E_RMS_RANGE) ** 2
        # The mean square is convex in k = 1/2σ², so Newton's steps converge from any start.
        k = (1 - 4 * target) / (2 * target)
        for _ in range(8):
            cut = np.exp(-k) / -np.expm1(-k)
            k = k + (1 / k - cut - 2 * target) / (1 / k**2 - cut * (1 + cut))
        return cls((2 * k) ** -0.5)

    @property
    def sigma(self) -> Floats:
        """The width before the cut."""
        return self._sigma[()]

    @property
    def e_rms(self) -> Floats:
        """√(⟨r²⟩/2)."""
        k = self.form.precision / 2
        return np.sqrt((1 / k + np.exp(-k) / np.expm1(-k)) / 2)

    def _radii(self, n: int, rng: np.random.Generator) -> Floats:
        if self._sigma.shape not in ((), (1,), (n,)):
            raise InputError(f"cannot draw {n} galaxies with sigma of shape {self._sigma.shape}")
        k = self.form.precision / 2
        return np.sqrt(-np.log1p(rng.random(n) * np.expm1(-k)) / k)

    def __repr__(self) -> str:
        return f"GaussianPopulation(sigma={np.array2string(self._sigma, threshold=6, separator=', ')})"


class BetaPopulation(Population):
    """p(r) ∝ r^(α − 1) (1 − r)^(β − 1). For α < 2, as in real surveys, it is infinite per area at r = 0."""

    def __init__(self, alpha: float, beta: float) -> None:
        values = bounded("alpha", alpha, *BETA_RANGE), bounded("beta", beta, *BETA_RANGE)
        if any(value.ndim for value in values):
            raise InputError("alpha and beta must be single numbers, shared by all galaxies")
        self._alpha, self._beta = a, b = float(values[0]), float(values[1])
        log_norm = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
        self.form = RadialForm(np.array(log_norm), np.array([a - 1, b - 1]))

    @property
    def alpha(self) -> float:
        """α, from 1 to 100, which shapes the density near r = 0."""
        return self._alpha

    @property
    def beta(self) -> float:
        """β, from 1 to 100, which shapes the density near r = 1."""
        return self._beta

    def _radii(self, n: int, rng: np.random.Generator) -> Floats:
        return rng.beta(self.alpha, self.beta, n)

    def __repr__(self) -> str:
        return f"BetaPopulation(alpha={self.alpha:g}, beta={self.beta:g})"


class RadialPopulation(Population):
    """Your own p(r): a function of an array of radii, with any normalisation. It may have kinks and jumps.

    The function is tabulated here, once, and not kept.
    """

    def __init__(self, density: Density) -> None:
        if not callable(density):
            raise InputError("density must be a function of r; for a table, use lambda r: np.interp(r, x, p)")
        self.form = tabulate(density)

    def _radii(self, n: int, rng: np.random.Generator) -> Floats:
        edges, log_masses = cells(self.form, max(64, 8192 // len(self.form.series)))
        cell = rng.choice(len(log_masses), n, p=np.exp(log_masses - np.logaddexp.reduce(log_masses)))
        return 1 - rng.uniform(edges[cell], edges[cell + 1])

    def __repr__(self) -> str:
        return f"RadialPopulation(<a density in {len(self.form.series)} pieces>)"
