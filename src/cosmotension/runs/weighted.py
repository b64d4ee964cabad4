"""A run of weighted samples, from MCMC or importance sampling."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.model.errors import InputError
from cosmotension.runs.draws import Draws, gaussian_draws
from cosmotension.runs.info import RunInfo
from cosmotension.runs.run import LOG_ZERO, Diagnostics, Run, Samples, checked_log_l, kish


class WeightedRun(Run):
    """Posterior samples with their log-likelihoods. It has an evidence if `info.logged_log_z` is set."""

    def __init__(
        self,
        *,
        log_l: ArrayLike,
        weights: ArrayLike | None = None,
        samples: Samples = None,
        names: Sequence[str] | None = None,
        info: RunInfo | None = None,
    ) -> None:
        self.log_l = checked_log_l(log_l)
        given = np.ones(len(self.log_l)) if weights is None else np.asarray(weights, dtype=float)
        if given.shape != self.log_l.shape or not (np.all(given >= 0) and 0 < given.sum() < np.inf):
            raise InputError("weights must be finite, not negative, not all zero, and one a point.")
        if given[self.log_l <= LOG_ZERO].any():
            raise InputError("a point with zero likelihood has a posterior weight.")
        self.weights = given / given.sum()
        self.info = info or RunInfo()
        self._set_samples(samples, names, len(given))

    @property
    def posterior(self) -> "WeightedRun":
        return self

    def draws(self, size: int, rng: np.random.Generator) -> Draws:
        weights, log_l = self.weights[self.weights > 0], self.log_l[self.weights > 0]
        mean = weights @ log_l
        d = 2 * weights @ (log_l - mean) ** 2
        influence = weights * np.array([log_l - mean, 2 * (log_l - mean) ** 2 - d])
        mean_draws, d_draws = gaussian_draws([mean, d], influence @ influence.T, size, rng)
        if (logged := self.info.logged_log_z) is None:
            return Draws(None, mean_draws, d_draws)
        (log_z,) = gaussian_draws([logged.value], [[(logged.error or 0) ** 2]], size, rng)
        return Draws(log_z, mean_draws, d_draws, log_z_has_error=logged.error is not None)

    @property
    def diagnostics(self) -> Diagnostics:
        return Diagnostics(len(self), kish(self.weights))

    def warnings(self, draws: Draws) -> tuple[str, ...]:
        return self.info.warnings
