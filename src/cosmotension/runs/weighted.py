"""A run of weighted samples, from MCMC or importance sampling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats
from cosmotension.core.calling import LOG_ZERO
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.core.moments import effective_size
from cosmotension.core.notes import Note
from cosmotension.runs import tuning
from cosmotension.runs.convergence import r_minus_one
from cosmotension.runs.draws import Draws, Moments
from cosmotension.runs.error_models import SampleErrors, StatedErrors
from cosmotension.runs.info import RunInfo
from cosmotension.runs.noise import ChainNoise, Noise, noise_of_weights
from cosmotension.runs.run import Diagnostics, Run, checked_log_l
from cosmotension.runs.samples import Samples, Source


@dataclass(frozen=True, init=False, repr=False, eq=False)
class WeightedRun(Run):
    """Posterior samples with their log-likelihoods.

    Args:
        log_l: Each point's log-likelihood, (n,).
        weights: Their weights, equal by default. Those of a nested sampler's dead points are recognised,
            and get the errors of their volumes.
        samples: The parameters: an array (n, d), a DataFrame, or a dictionary of columns.
        names: The parameters' names, where `samples` has none.
        info: What else is known. The run has an evidence if `info.logged_log_z` is set.
        chain: The number of the Markov chain that each point belongs to. The errors then allow for
            autocorrelation and for scatter between chains.
        independent: Whether the points are not a Markov chain's. By default they are one chain if their
            weights are whole numbers.
        moments: (log Z, ⟨log L⟩, d) and their covariance, where more than these points measured them.
    """

    moments: Moments | None

    def __init__(
        self,
        *,
        log_l: ArrayLike,
        weights: ArrayLike | None = None,
        samples: Source = None,
        names: Sequence[str] | None = None,
        info: RunInfo | None = None,
        chain: ArrayLike | None = None,
        independent: bool | None = None,
        moments: Moments | None = None,
    ) -> None:
        log_l = checked_log_l(log_l)
        weights = _checked_weights(weights, log_l)
        if independent is None:
            independent = chain is None and not are_counts(weights)
        if independent:
            chain = None
        else:
            chain = np.zeros(len(log_l), np.int64) if chain is None else np.array(chain, np.int64)
            if chain.shape != log_l.shape:
                raise InputError(f"chain has shape {chain.shape}, but there are {len(log_l)} points.")
        self.__setstate__(
            {
                "log_l": log_l,
                "weights": weights / weights.sum(),
                "info": info or RunInfo(),
                "stored": Samples(samples, names, len(log_l)),
                "chain": chain,
                "moments": moments,
            }
        )

    @property
    def posterior(self) -> "WeightedRun":
        return self

    @property
    def has_evidence(self) -> bool:
        return self.moments.has_log_z if self.moments else self.info.logged_log_z is not None

    def with_moments(self, moments: Moments | None) -> "WeightedRun":
        """The same points, with other statistics stated for them."""
        return self._with(moments=moments)

    def with_evidence(self, log_z: Estimate) -> "WeightedRun":
        """The same run with an evidence, whose error is independent of its other statistics'."""
        moments = self.moments and self.moments.with_log_z(log_z)
        return self.with_moments(moments).with_info(logged_log_z=log_z)

    @cached_property
    def errors(self) -> SampleErrors | StatedErrors:
        if self.moments:
            return StatedErrors(self.log_l, self.weights, self._noise, self.moments)
        return SampleErrors(self.log_l, self.weights, self._noise, self.info.logged_log_z)

    @cached_property
    def _noise(self) -> Noise:
        if self.chain is not None:
            return ChainNoise(self.chains)
        logged = self.info.logged_log_z
        nlive = self.info.settings.get("nlive") if self.info.from_nested_sampler else None
        if self.info.from_nested_sampler and logged and logged.error:
            used = self.weights > 0
            d_kl = self.weights[used] @ self.log_l[used] - logged.value
            nlive = max(float(d_kl) / logged.error**2, 1.0)  # the variance of log Z is D/n
        return noise_of_weights(self.log_l, self.weights, nlive)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        effective = effective_size(self.weights)
        if self.chain is None:
            return Diagnostics(len(self), effective)
        moments = self.errors.moments
        variance_of_log_l, variance_of_mean = moments.mean[2] / 2, moments.covariance[1, 1]
        if variance_of_mean > 0:
            effective = min(effective, float(variance_of_log_l / variance_of_mean))
        spread = r_minus_one(self.log_l, self.weights, self.chains)
        return Diagnostics(
            len(self), effective, r_minus_one=spread, burn_in=self.info.settings.get("burn_in")
        )

    def warnings(self, draws: Draws) -> tuple[Note, ...]:
        if self.moments:  # whatever stated them has been judged already
            return self.info.warnings
        found, checks = list(self.info.warnings), self.diagnostics
        if (checks.r_minus_one or 0) > tuning.R_MINUS_ONE_ALARM:
            text = (
                f"the chains have not converged: R − 1 on log L is {checks.r_minus_one:.2g}, above "
                f"{tuning.R_MINUS_ONE_ALARM}. Run them for longer, or remove more burn-in."
            )
            found.append(Note("not-converged", text))
        elif checks.effective_samples < tuning.FEWEST_EFFECTIVE_SAMPLES:
            text = (
                f"the points are worth only {checks.effective_samples:.0f} independent samples, too few to "
                "have converged or to trust the errors. Run the sampler for longer."
            )
            found.append(Note("few-samples", text))
        d_kl = draws.d_kl
        if d_kl is not None and d_kl.mean() < -max(4 * d_kl.std(), tuning.LOG_Z_ROUNDING):
            text = (
                f"the logged evidence gives D = {d_kl.mean():.3g}, which cannot be negative: it does not "
                "belong to these samples, or uses another normalisation of the likelihood."
            )
            found.append(Note("evidence-mismatch", text))
        return tuple(found)


def _checked_weights(weights: ArrayLike | None, log_l: Floats) -> Floats:
    values = np.ones(len(log_l)) if weights is None else np.asarray(weights, dtype=float)
    if values.shape != log_l.shape or not (np.all(values >= 0) and 0 < values.sum() < np.inf):
        raise InputError("weights must be finite, not negative, not all zero, and one per point.")
    if values[log_l <= LOG_ZERO].any():
        raise InputError("a point with zero likelihood has a posterior weight.")
    return values


def are_counts(weights: Floats) -> bool:
    """Whether weights are whole numbers, as the multiplicities of a Markov chain are."""
    return bool(np.all(weights == np.round(weights)))
