"""A run of weighted samples, from MCMC or importance sampling."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.errors import InputError
from cosmotension.runs.autocorrelation import covariance_of_sum
from cosmotension.runs.convergence import FEWEST_EFFECTIVE_SAMPLES, R_MINUS_ONE_ALARM, r_minus_one
from cosmotension.runs.dead_weights import covariance_of_weighted
from cosmotension.runs.draws import Draws, gaussian_draws
from cosmotension.runs.info import RunInfo
from cosmotension.runs.run import LOG_ZERO, Diagnostics, Run, Samples, checked_log_l, kish


class _Moments(NamedTuple):
    mean_log_l: float
    d: float
    covariance: Floats


class WeightedRun(Run):
    """Posterior samples with their log-likelihoods. It has an evidence if `info.logged_log_z` is set.

    `chain` numbers the Markov chain that each point belongs to, and the errors then allow for
    autocorrelation and for scatter between chains. Without it, points with whole-number weights are taken
    as one chain, and points with other weights as independent; `independent` overrides that. Weights
    that are those of a nested sampler's dead points get the errors of their volumes.
    """

    def __init__(
        self,
        *,
        log_l: ArrayLike,
        weights: ArrayLike | None = None,
        samples: Samples = None,
        names: Sequence[str] | None = None,
        info: RunInfo | None = None,
        chain: ArrayLike | None = None,
        independent: bool | None = None,
    ) -> None:
        self.log_l = checked_log_l(log_l)
        given = np.ones(len(self.log_l)) if weights is None else np.asarray(weights, dtype=float)
        if given.shape != self.log_l.shape or not (np.all(given >= 0) and 0 < given.sum() < np.inf):
            raise InputError("weights must be finite, not negative, not all zero, and one a point.")
        if given[self.log_l <= LOG_ZERO].any():
            raise InputError("a point with zero likelihood has a posterior weight.")
        if independent is None:
            independent = chain is None and not are_counts(given)
        self.chain: Ints | None = None
        if not independent:
            self.chain = np.zeros(len(given), np.int64) if chain is None else np.asarray(chain, np.int64)
            if self.chain.shape != given.shape:
                raise InputError(f"chain has shape {self.chain.shape}, but there are {len(given)} points.")
        self.weights = given / given.sum()
        self.info = info or RunInfo()
        self._set_samples(samples, names, len(given))

    @property
    def posterior(self) -> "WeightedRun":
        return self

    @property
    def chains(self) -> list[Ints]:
        """Each Markov chain's rows of non-zero weight, in order. Independent samples have none."""
        if self.chain is None:
            return []
        rows = np.flatnonzero(self.weights)
        rows = rows[np.argsort(self.chain[rows], kind="stable")]
        return np.split(rows, np.flatnonzero(np.diff(self.chain[rows])) + 1)

    @cached_property
    def _moments(self) -> _Moments:
        """⟨log L⟩ and d = 2 Var(log L) (Eq. 3), with their covariance by the delta method."""
        log_l = np.where(self.weights > 0, self.log_l, self.log_l[self.weights.argmax()])
        mean = float(self.weights @ log_l)
        log_l -= mean
        d = 2 * float(self.weights @ log_l**2)

        def influence(rows: Ints | slice) -> Floats:
            terms = np.array([log_l[rows], 2 * log_l[rows] ** 2 - d])
            terms *= self.weights[rows]
            return terms

        if self.chain is None:
            terms = influence(slice(None))
            logged, nlive = self.info.logged_log_z, np.inf
            if self.info.settings.get("nested") and logged and logged.error:
                nlive = max((mean - logged.value) / logged.error**2, 1)  # the variance of log Z is D/n
            return _Moments(mean, d, covariance_of_weighted(terms, self.log_l, self.weights, nlive))
        return _Moments(mean, d, covariance_of_sum([influence(rows) for rows in self.chains]))

    def draws(self, size: int, rng: np.random.Generator) -> Draws:
        mean, d, covariance = self._moments
        mean_draws, d_draws = gaussian_draws([mean, d], covariance, size, rng)
        if (logged := self.info.logged_log_z) is None:
            return Draws(None, mean_draws, d_draws)
        (log_z,) = gaussian_draws([logged.value], [[(logged.error or 0) ** 2]], size, rng)
        return Draws(log_z, mean_draws, d_draws, log_z_has_error=logged.error is not None)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        effective = kish(self.weights)
        if self.chain is None:
            return Diagnostics(len(self), effective)
        _, d, covariance = self._moments
        if covariance[0, 0] > 0:
            effective = min(effective, float(d / 2 / covariance[0, 0]))
        return Diagnostics(
            len(self), effective, r_minus_one=r_minus_one(self.log_l, self.weights, self.chains)
        )

    def warnings(self, draws: Draws) -> tuple[str, ...]:
        found, checks = list(self.info.warnings), self.diagnostics
        if (checks.r_minus_one or 0) > R_MINUS_ONE_ALARM:
            found.append(
                f"the chains have not converged: R − 1 on log L is {checks.r_minus_one:.2g}, above "
                f"{R_MINUS_ONE_ALARM}. Run them for longer, or remove more burn-in."
            )
        elif checks.effective_samples < FEWEST_EFFECTIVE_SAMPLES:
            found.append(
                f"the points are worth only {checks.effective_samples:.0f} independent samples, too few to "
                "have converged or to trust the errors. Run the sampler for longer."
            )
        if (d_kl := draws.d_kl) is not None and d_kl.mean() < -max(4 * d_kl.std(), 0.05):
            found.append(
                f"the logged evidence gives D = {d_kl.mean():.3g}, which cannot be negative: it does not "
                "belong to these samples, or uses another normalisation of the likelihood."
            )
        return tuple(found)


def are_counts(weights: Floats) -> bool:
    """Whether weights are whole numbers, as the multiplicities of a Markov chain are."""
    return bool(np.all(weights == np.round(weights)))
