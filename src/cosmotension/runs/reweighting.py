"""A run under another prior, or with another likelihood added, from the points that it already has.

Each point keeps its prior volume: Z' = Z ⟨factor⟩ over the posterior, and ⟨log L⟩ and d are averaged again.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.dataset import Dataset
from cosmotension.core.errors import InputError, unknown
from cosmotension.core.estimate import Estimate, Posterior
from cosmotension.core.prior import Prior
from cosmotension.runs.autocorrelation import covariance_of_sum
from cosmotension.runs.draws import Draws, gaussian_draws, generator
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.prior_change import (
    Bounds,
    PriorChange,
    all_cuts,
    checked_bounds,
    columns_of,
    volume_noise,
)
from cosmotension.runs.run import LOG_ZERO, Run, kish
from cosmotension.runs.stored import Stored
from cosmotension.runs.weighted import WeightedRun

MIN_EFFECTIVE_SAMPLES = 100
PRIOR_DRAWS = 65_536


@dataclass(frozen=True)
class Reweighting:
    """New weights and likelihoods for a run's points, and (log Z, ⟨log L⟩, d) with their covariance."""

    weights: Floats
    log_l: Floats
    mean: Floats
    covariance: Floats
    overlap: float
    """The share of the old posterior that the new one has too."""


class Reweighter:
    """Reweights one run, as often as needed, starting from draws of its own statistics."""

    def __init__(self, run: Run, drawn: Draws) -> None:
        self._nested = run if isinstance(run, NestedRun) and not run.refinement else None
        self.points = points = self._nested or run.posterior
        self._chains = [] if self._nested else run.posterior.chains
        log_z = np.zeros_like(drawn.d) if drawn.log_z is None else drawn.log_z
        statistics = np.array([log_z, drawn.mean_log_l, drawn.d])
        self._mean, errors = statistics.mean(axis=1), statistics.std(axis=1, ddof=1)
        self._moments, covariance = self._averages(points.weights, points.log_l)
        # A refined run's errors are not those of its samples alone: scale to meet them when nothing changes.
        own = np.sqrt(np.diag(covariance))
        self._scale = np.divide(errors, own, out=np.ones(3), where=(own > 1e-9) & (self._nested is None))
        # Other runs' samples know only the change in log Z, not the error that it already had.
        self._with_log_z = np.zeros(3) if self._nested else np.cov(statistics)[0]
        self._needed = min(
            MIN_EFFECTIVE_SAMPLES, 0.8 * self._effective(points.weights, self._moments, covariance)
        )

    def __call__(self, log_factor: Floats, added_log_l: Floats | None = None) -> Reweighting:
        """The run with its prior multiplied by exp(log_factor), and not yet normalised."""
        old, log_l = self.points.weights, self.points.log_l
        if added_log_l is not None:
            log_factor, log_l = log_factor + added_log_l, log_l + added_log_l
        log_factor = np.where(old > 0, log_factor, -np.inf)
        top = log_factor.max()
        weights = old * np.exp(log_factor - top) if top > LOG_ZERO else np.zeros_like(old)
        total = weights.sum()
        if total == 0:
            raise InputError("too few samples are left: none. Make a smaller change, or sample again.")
        weights /= total
        moments, covariance = self._averages(weights, log_l)
        if (effective := self._effective(weights, moments, covariance)) < self._needed:
            raise InputError(
                f"too few samples are left: {effective:.0f} effective, where {self._needed:.0f} are needed. "
                "Make a smaller change, or sample again."
            )
        covariance *= np.outer(self._scale, self._scale)
        overlap = float(np.minimum(weights, old).sum())
        covariance[0] += self._with_log_z * [1, overlap, overlap]
        covariance[:, 0] = covariance[0]
        mean = self._mean + np.append(top + np.log(total), moments - self._moments)
        return Reweighting(weights, log_l, mean, covariance, overlap)

    def _averages(self, weights: Floats, log_l: Floats) -> tuple[Floats, Floats]:
        """(⟨log L⟩, d), and the covariance of (log Z, ⟨log L⟩, d) to first order in the points' noise."""
        log_l = np.where(weights > 0, log_l, log_l[weights.argmax()])
        offset = log_l - (mean := weights @ log_l)
        d = 2 * weights @ offset**2
        terms = np.array([weights, weights * offset, weights * (2 * offset**2 - d)])
        if self._nested:
            noise = volume_noise(terms, self._nested)
            return np.array([mean, d]), noise @ noise.T
        terms[0] -= self.points.weights
        if self._chains:
            return np.array([mean, d]), covariance_of_sum([terms[:, rows] for rows in self._chains])
        return np.array([mean, d]), terms @ terms.T

    def _effective(self, weights: Floats, moments: Floats, covariance: Floats) -> float:
        """Kish's count, or for Markov chains the count that would give this error on ⟨log L⟩."""
        correlated = self._chains and covariance[1, 1] > 0 and moments[1] > 1e-9
        return min(kish(weights), float(moments[1] / 2 / covariance[1, 1]) if correlated else np.inf)


def draws_of(mean: Floats, covariance: Floats, like: Draws, rng: np.random.Generator) -> Draws:
    log_z, mean_log_l, d = gaussian_draws(mean, covariance, len(like.d), rng)
    return Draws(None if like.log_z is None else log_z, mean_log_l, d, like.log_z_has_error)


class ReweightedRun(WeightedRun):
    """A posterior sample whose errors come from the run that it was made from."""

    def __init__(self, points: Run, result: Reweighting, info: RunInfo) -> None:
        chain = points.chain if isinstance(points, WeightedRun) else None
        super().__init__(
            log_l=result.log_l,
            weights=result.weights,
            samples=Stored.of(points),
            names=points.names,
            info=info,
            chain=chain,
            independent=chain is None,
        )
        self.reweighting = result

    def draws(self, size: int, rng: np.random.Generator) -> Draws:
        log_z, mean_log_l, d = gaussian_draws(self.reweighting.mean, self.reweighting.covariance, size, rng)
        if (logged := self.info.logged_log_z) is None:
            return Draws(None, mean_log_l, d)
        return Draws(log_z, mean_log_l, d, logged.error is not None)

    def warnings(self, draws: Draws) -> tuple[str, ...]:
        return self.info.warnings


def reweight(
    run: Run,
    *,
    prior: Prior | None = None,
    bounds: Bounds | None = None,
    add: Dataset | Callable[[Any], Any] | None = None,
    old_prior: Prior | None = None,
    seed: int = 0,
) -> WeightedRun:
    """The run as it would be under another prior, or with more data.

    prior: new distributions for the parameters that it names, and any further cut.
    bounds: limits on any parameters, derived ones too.
    add: a dataset, or a log-likelihood that takes (n,) arrays by name.
    old_prior: the prior that the run was made under, where its files do not say.
    """
    if not isinstance(run, Run) or not all(isinstance(each, Prior | None) for each in (prior, old_prior)):
        raise InputError("reweight takes a run, and priors that are each a Prior.")
    if old_prior:
        run = run.with_info(prior=old_prior, prior_is_ranges=False)
    stated, new, limits = run.info.prior or Prior({}), prior or Prior({}), checked_bounds(bounds)
    for name in (*new.names, *limits):
        if name not in run.names:
            raise unknown("parameter", name, run.names)
        if name in new.names and (name not in stated.names or run.info.prior_is_ranges):
            raise InputError(f"the run does not say what its prior on {name} was: give it as old_prior.")
    dataset = add if isinstance(add, Dataset | None) else Dataset(add)
    priors = [new, dataset.prior] if dataset else [new]
    cuts = [each for each in priors if each.where not in (None, stated.where)]
    change = PriorChange(
        distributions=new.distributions, bounds=limits, where=all_cuts(cuts) if cuts else None
    )
    return reweighted(run, change, generator(1000, seed), dataset)


def reweighted(
    run: Run, change: PriorChange, rng: np.random.Generator, dataset: Dataset | None = None
) -> ReweightedRun:
    drawn = run.draws(1000, rng)
    reweighter = Reweighter(run, drawn)
    points = reweighter.points
    log_factor = change.log_factor(points)
    added = None if dataset is None else _added_log_l(dataset, points, log_factor)
    result = reweighter(log_factor, added)
    _refuse_unseen_posterior(change, points, result.weights)
    if dataset and dataset.check:
        used = result.weights > 0
        dataset.check({name: points[name][used] for name in points.names}, result.weights[used])

    share = Estimate(0.0, 0.0) if change == PriorChange() else change.log_share(run, PRIOR_DRAWS, rng)
    warnings, log_z = run.warnings(drawn), None
    if share and drawn.log_z is not None:
        result.mean[0] -= share.value
        result.covariance[0, 0] += (share.error or 0) ** 2
        error = float(np.sqrt(result.covariance[0, 0])) if drawn.log_z_has_error else None
        log_z = Estimate(float(result.mean[0]), error)
    elif drawn.log_z is not None:
        warnings += ("log Z is withheld: the run cannot say how much of its prior the new one keeps.",)
    info = replace(_with_prior(run.info, change, share), source="", logged_log_z=log_z, warnings=warnings)
    return ReweightedRun(points, result, info)


def _with_prior(info: RunInfo, change: PriorChange, share: Estimate | None) -> RunInfo:
    if info.prior is None or share is None:
        return replace(info, prior=None, allowed_fraction=None)
    prior = change.applied_to(info.prior)
    before = info.allowed_fraction or Estimate(1.0, 0.0)
    kept = float(np.exp(share.value - change.log_uncut_share(info.prior)))
    allowed = Estimate(before.value * kept, kept * float(np.hypot(before.error or 0, share.error or 0)))
    if change.cuts(info.prior):  # like a stored run, it then knows how much is cut but not where
        return replace(info, prior=replace(prior, where=None), allowed_fraction=allowed)
    return replace(info, prior=prior, allowed_fraction=info.allowed_fraction and allowed)


def _added_log_l(dataset: Dataset, points: Run, log_factor: Floats) -> Floats:
    if missing := [name for name in dataset.prior.names if name not in points.names]:
        raise InputError(
            f"{dataset.name} has parameters that the run did not sample ({', '.join(missing)}): "
            "sample the datasets together instead."
        )
    used = (points.weights > 0) & (log_factor > -np.inf)
    columns = columns_of(points)
    values = dataset.log_likelihood({name: columns[name][used] for name in columns})
    if values.shape not in {(), (used.sum(),)} or not np.all(values < np.inf):
        raise InputError(f"{dataset.name} must return one log-likelihood a point, and no NaN or +inf.")
    added = np.zeros(len(points))
    added[used] = values
    return added


def _refuse_unseen_posterior(change: PriorChange, points: Run, weights: Floats) -> None:
    """A prior may widen only where the posterior has already died away."""
    for name, edge in change.widens(points):
        values = points[name]
        if weights[np.abs(values - edge) < Posterior.of(values, weights).sd].sum() > 0.01:
            raise InputError(
                f"the new prior on {name} goes past the old limit of {edge:g}, which the posterior reaches: "
                "the run has no samples beyond it. Sample again under the new prior."
            )
