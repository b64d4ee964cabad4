"""The parameters that runs share, and samples of their posteriors and prior in those parameters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.errors import InputError, unknown
from cosmotension.core.moments import effective_size
from cosmotension.core.parameters import UnknownParameter
from cosmotension.core.prior import Prior
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.prior_change import has_hidden_cut
from cosmotension.runs.run import Run
from cosmotension.tension.common_prior import stated_priors

MAX_PARAMETERS = 50
GROUPS = 12
"""Errors come from leaving out each of this many groups of points in turn."""
_FREE = 0.5
_GENERIC = re.compile(r"p\d+")
_NOT_PARAMETERS = re.compile(r"(chi2|minuslog|log_?(l|like|likelihood|prior|post)$)", re.IGNORECASE)


@dataclass(frozen=True)
class Cloud:
    """Points (n, k), with weights that sum to 1, in groups that are independent of each other."""

    values: Floats
    weights: Floats
    groups: Ints
    free: tuple[int, ...] = ()
    """Columns that only the prior limits, whose own shape says nothing of the data."""

    @classmethod
    def of(cls, run: Run, names: Sequence[str]) -> "Cloud":
        """The run's posterior, less points that together hold under 1e-5 of it."""
        posterior = run.posterior
        rows = np.flatnonzero(posterior.weights > 1e-5 / len(posterior))
        values = posterior.samples[rows[:, None], [posterior.names.index(name) for name in names]]
        weights, order = posterior.weights[rows], np.arange(len(rows))
        groups = order % GROUPS if posterior.chain is None else order * GROUPS // len(rows)
        return cls(values, weights / weights.sum(), groups)

    @cached_property
    def mean(self) -> Floats:
        return self.weights @ self.values

    @cached_property
    def covariance(self) -> Floats:
        centred = self.values - self.mean
        return np.asarray((centred.T * self.weights) @ centred)

    @property
    def log_volume(self) -> float:
        return float(np.linalg.slogdet(self.covariance)[1] / 2)

    def with_values(self, values: Floats) -> "Cloud":
        return replace(self, values=values)

    def without(self, *groups: int) -> "Cloud":
        weights = self.weights * ~np.isin(range(GROUPS), groups)[self.groups]
        return replace(self, weights=weights / weights.sum())

    def thinned(self, size: int) -> "Cloud":
        """At most `size` of the points, by systematic resampling."""
        if len(self.weights) <= size:
            return self
        picks = self.weights.cumsum()[:-1].searchsorted((np.arange(size) + 0.5) / size)
        rows, counts = np.unique(picks, return_counts=True)
        return Cloud(self.values[rows], counts / size, self.groups[rows], self.free)

    def with_free_columns(self, prior: "Cloud") -> "Cloud":
        """Mark, in turn, each column that spans most of its prior with those already marked held fixed."""
        sd = np.sqrt(np.diag(prior.covariance))
        known = np.flatnonzero(sd > 0)
        left, free = (self.covariance / np.outer(sd, sd))[np.ix_(known, known)], []
        while len(known) and left[(i := np.diag(left).argmax()), i] > _FREE:
            free.append(int(known[i]))
            left = left - np.outer(left[i], left[i]) / left[i, i]
        return replace(self, free=tuple(free))

    def unexplained(self, target: int, given: Sequence[int]) -> float:
        """The share of one column's variance that no quadratic in some others explains."""
        z = (self.values - self.mean) / np.sqrt(np.diag(self.covariance))
        x = np.column_stack([np.ones(len(z)), z[:, given]])
        first, second = np.triu_indices(x.shape[1])
        few = 10 * len(first) > min(
            effective_size(self.weights), 1000
        )  # too many terms would explain anything
        root = np.sqrt(self.weights)
        design = (x if few else x[:, first] * x[:, second]) * root[:, None]
        residual = design @ np.linalg.lstsq(design, z[:, target] * root)[0] - z[:, target] * root
        return float(residual @ residual)


def jackknife_covariance(values: Floats) -> Floats:
    """The covariance of statistics, from their values (GROUPS, m) with each group left out."""
    centred = values - values.mean(axis=0)
    return np.asarray(centred.T @ centred * (GROUPS - 1) / GROUPS)


def common_columns(runs: Sequence[Run]) -> list[str]:
    """The parameters, derived ones too, that every run has and that vary in each."""
    names = [name for name in runs[0].names if all(name in run.names for run in runs)]
    names = [name for name in names if not _NOT_PARAMETERS.match(name)]
    return [name for name in names if all(_varies(run, name) for run in runs)]


def shared_parameters(
    runs: Sequence[Run], params: Sequence[str] | None = None, joint: Run | None = None
) -> tuple[str, ...]:
    """`params`, checked; or else the sampled parameters that every run has."""
    names = _checked(runs, params) if params else _found(runs, joint)
    if len(names) > MAX_PARAMETERS:
        raise InputError(f"{len(names)} parameters are shared: choose up to {MAX_PARAMETERS} with --params.")
    clouds = [Cloud.of(run, names).thinned(2000) for run in runs]
    if (fewest := min(effective_size(cloud.weights) for cloud in clouds)) < 20 + 5 * len(names):
        raise InputError(f"{fewest:.0f} effective samples are too few to measure {len(names)} parameters.")

    # A derived column among the others adds a direction of no width, along which any difference is infinite.
    kept: list[int] = []
    for i, name in enumerate(names):
        sampled = all(name in (run.prior.sampled or ()) for run in runs) and all(
            names[j] in (run.prior.sampled or ()) for j in kept for run in runs
        )
        if sampled or max(cloud.unexplained(i, kept) for cloud in clouds) > 1e-5:
            kept.append(i)
        elif params:
            raise InputError(f"{name} is a function of the parameters before it: leave it out of --params.")
    for cloud in clouds:
        sd = np.sqrt(np.diag(cloud.covariance))
        if np.linalg.eigvalsh((cloud.covariance / np.outer(sd, sd))[np.ix_(kept, kept)])[0] < 1e-13:
            raise InputError(
                "some of the shared parameters are functions of the others: choose with --params."
            )
    return tuple(names[i] for i in kept)


def _checked(runs: Sequence[Run], params: Sequence[str]) -> list[str]:
    for name in params:
        for run in runs:
            if name not in run.names:
                raise InputError(f"{run.info.label or 'a run'}: {unknown('parameter', name, run.names)}")
            if not _varies(run, name):
                raise InputError(f"{name} is fixed, or not finite, in {run.info.label or 'a run'}.")
    return list(dict.fromkeys(params))


def _found(runs: Sequence[Run], joint: Run | None) -> list[str]:
    common = [name for name in common_columns(runs) if not (joint and joint.names) or name in joint.names]
    # Where runs sampled different parameters, one run's choice spans the shared space.
    choices = [[name for name in common if name in run.prior.sampled] for run in runs if run.prior.sampled]
    names = max(choices, key=len) if choices else common
    if not names:
        offer = f" Name derived ones with --params, from: {', '.join(common)}." if common else ""
        raise InputError(f"the runs share no sampled parameter.{offer}")
    generic = [name for name in names if _GENERIC.fullmatch(name)]
    vouched = all(name in stated_priors(run) for name in generic for run in runs) or (
        joint is not None and all(run.names == joint.names for run in runs)
    )
    if not vouched:
        raise InputError(
            f"names such as {generic[-1]} may stand for different parameters in different runs. "
            f"List those that are shared, as in --params {','.join(names)}."
        )
    return names


def _varies(run: Run, name: str) -> bool:
    posterior = run.posterior
    values = posterior[name][posterior.weights > 1e-5 / len(posterior)]
    return bool(np.isfinite(values).all() and np.ptp(values) > 0)


def prior_cloud(run: Run, names: Sequence[str], rng: np.random.Generator) -> Cloud:
    """A sample of the run's prior. A column is NaN where the run does not know it."""
    prior, size = run.info.prior or Prior({}), 8192
    values = np.full((size, len(names)), np.nan)
    theta = prior.transform(rng.random((size, len(prior.names))))
    for column, name in zip(values.T, names, strict=True):
        try:
            column[:] = prior.columns(theta)[name]
        except UnknownParameter:
            continue
    allowed = prior.allows(theta)
    exact = not (np.isnan(values[allowed]).any() or has_hidden_cut(run) or run.prior.limits_only)
    if isinstance(run, NestedRun) and not (exact and allowed.sum() > run.nlive[0]):
        rows = np.flatnonzero(run.log_widths > run.log_widths.max() - 8)
        values, weights = np.column_stack([run[name][rows] for name in names]), np.exp(run.log_widths[rows])
    elif allowed.sum() > 100:
        values, weights = values[allowed], np.ones(allowed.sum())
    else:
        values, weights = values * np.nan, np.ones(size)
    finite = np.isfinite(values)
    known = finite.mean(axis=0) > 0.5
    rows = np.flatnonzero(finite[:, known].all(axis=1))
    values = np.where(known, values, np.nan)[rows]
    return Cloud(values, weights[rows] / weights[rows].sum(), np.arange(len(rows)) % GROUPS)


def prior_precision(prior: Cloud) -> tuple[Floats, Floats]:
    """The prior's inverse covariance and its mean, both zero where it is unknown."""
    known = np.flatnonzero(np.isfinite(prior.values[0]))
    precision, mean = np.zeros((prior.values.shape[1],) * 2), np.zeros(prior.values.shape[1])
    part = prior.with_values(prior.values[:, known])
    scale = np.outer(*[np.sqrt(np.diag(part.covariance))] * 2)
    precision[np.ix_(known, known)], mean[known] = np.linalg.pinv(part.covariance / scale) / scale, part.mean
    return precision, mean
