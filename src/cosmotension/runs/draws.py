"""Draws of (log Z, ⟨log L⟩, d), which carry a run's errors and their correlations into a comparison."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.runs.tuning import DEFAULT_DRAWS, MAX_DRAWS, MIN_DRAWS


@dataclass(frozen=True)
class Draws:
    """`log_z` is None for a run with no evidence; `log_z_has_error` is False if it was logged without one."""

    log_z: Floats | None
    mean_log_l: Floats
    d: Floats
    log_z_has_error: bool = True

    @property
    def d_kl(self) -> Floats | None:
        """Eq. 2: D = ⟨log L⟩ − log Z."""
        return None if self.log_z is None else self.mean_log_l - self.log_z


@dataclass(frozen=True, eq=False)
class Moments:
    """(log Z, ⟨log L⟩, d) and their covariance. Without `has_log_z`, the first is only a placeholder."""

    mean: Floats
    covariance: Floats
    has_log_z: bool = True
    log_z_has_error: bool = True

    @classmethod
    def of(cls, drawn: Draws) -> "Moments":
        """The mean and covariance of draws."""
        log_z = np.zeros_like(drawn.d) if drawn.log_z is None else drawn.log_z
        values = np.array([log_z, drawn.mean_log_l, drawn.d])
        return cls(values.mean(axis=1), np.cov(values), drawn.log_z is not None, drawn.log_z_has_error)

    @property
    def log_z(self) -> Estimate | None:
        """The evidence, if there is one."""
        error = float(np.sqrt(self.covariance[0, 0])) if self.log_z_has_error else None
        return Estimate(float(self.mean[0]), error) if self.has_log_z else None

    def with_log_z(self, log_z: Estimate | None) -> "Moments":
        """The same ⟨log L⟩ and d, with an evidence that was measured apart from them, or with none."""
        known = log_z or Estimate(0.0, 0.0)
        covariance = np.zeros((3, 3))
        covariance[0, 0] = (known.error or 0) ** 2
        covariance[1:, 1:] = self.covariance[1:, 1:]
        mean = np.append(known.value, self.mean[1:])
        return Moments(mean, covariance, log_z is not None, known.error is not None)

    def draws(self, size: int, rng: np.random.Generator) -> Draws:
        """Gaussian draws with exactly these moments."""
        log_z, mean_log_l, d = gaussian_draws(self.mean, self.covariance, size, rng)
        return Draws(log_z if self.has_log_z else None, mean_log_l, d, self.log_z_has_error)


def generator(seed: int, draws: int = DEFAULT_DRAWS) -> np.random.Generator:
    """The generator for a user's `seed` and `draws`, once both are checked."""
    if not isinstance(draws, int | np.integer) or not MIN_DRAWS <= draws <= MAX_DRAWS:
        raise InputError(f"draws must be a whole number from {MIN_DRAWS} to {MAX_DRAWS:,}, not {draws!r}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"the seed must be a whole number, 0 or more, not {seed!r}.")
    return np.random.default_rng(seed)


def gaussian_draws(mean: ArrayLike, covariance: ArrayLike, size: int, rng: np.random.Generator) -> Floats:
    """(k, size) Gaussian draws whose sample mean and covariance are exactly those given."""
    centre, matrix = np.asarray(mean, dtype=float), np.asarray(covariance, dtype=float)
    noise = rng.standard_normal((len(centre), size))
    noise -= noise.mean(axis=1, keepdims=True)
    white = np.linalg.solve(np.linalg.cholesky(noise @ noise.T / (size - 1)), noise)
    variances, axes = np.linalg.eigh(matrix)
    return np.asarray(centre[:, None] + (axes * np.sqrt(variances.clip(0))) @ white)
