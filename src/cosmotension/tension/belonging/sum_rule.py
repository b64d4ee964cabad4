"""Whether the joint run's log L is the sum of the separate runs', where its own posterior lies.

At given shared parameters, each dataset's nuisance parameters have the same posterior in its own run as in
the joint one. So the mean of log L at those parameters adds up exactly, whatever the posteriors' shapes. A
constant in one likelihood shows as an offset, and other data or another model as a slope or a curvature.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.quantities import QUANTITIES, could_be, is_generic
from cosmotension.runs.run import Run
from cosmotension.tension import tuning
from cosmotension.tension.belonging.regression import Prediction, noise_of_sums, predictions
from cosmotension.tension.estimate.box_cox import BoxCox
from cosmotension.tension.estimate.shape import straightest_parameters
from cosmotension.tension.marginals import Marginal
from cosmotension.tension.points import Points


@dataclass(frozen=True)
class Residual:
    """log L of the joint run less the separate runs', over the joint posterior, and what chance allows.

    Attributes:
        offset: Its mean, which goes straight into log S.
        offset_error: The error of that.
        shape: The standard deviation of its slopes and curvatures. A slope of 1 moves the posterior by 1σ.
        shape_error: The error of that.
        scatter: Its standard deviation from point to point.
        falls: How far each separate run's log L falls, from its own posterior to the joint one.
    """

    offset: float
    offset_error: float
    shape: float
    shape_error: float
    scatter: float
    falls: tuple[float, ...]

    def limit(self, error: float) -> float:
        """The most that a sound joint run would give. No fit can vouch for a tail beyond its run's points."""
        return tuning.LEAST_LIMIT + tuning.LIMIT_ERRORS * error + tuning.TAIL_DOUBT * sum(self.falls)

    @property
    def offset_limit(self) -> float:
        return self.limit(self.offset_error)

    @property
    def is_misplaced(self) -> bool:
        return self.shape > self.limit(self.shape_error)

    @property
    def is_exact(self) -> bool:
        """Whether it is zero within its noise, as independent data would be only by a rare chance."""
        values = (abs(self.offset), self.offset_error), (self.shape, self.shape_error)
        is_sharp = self.offset_limit < tuning.SHARP_LIMIT
        return is_sharp and all(x < tuning.EXACT + tuning.CLEARLY * error for x, error in values)

    @property
    def fails(self) -> bool:
        return abs(self.offset) > self.offset_limit or self.is_misplaced

    @property
    def may_be_a_tail(self) -> bool:
        """Whether it could come from a tail that a separate run never sampled, which no fit can foresee.

        Then the joint run and the fits agree that the tension is strong, and differ only in how strong.
        """
        is_beyond = min(max(self.falls), sum(self.falls) - self.offset) > tuning.BEYOND_SAMPLES
        is_within = abs(self.offset) < self.limit(tuning.TAIL_ERRORS * self.offset_error)
        is_loose = self.offset_limit > tuning.LOOSE_LIMIT
        return is_beyond and is_within and is_loose and not self.is_misplaced

    @property
    def is_settled(self) -> bool:
        """Whether it passes so sharply that a closer look could not change that."""
        return not self.fails and self.offset_error < tuning.SETTLED_ERROR


def residual_of(marginals: Sequence[Marginal], shared: Sequence[Sequence[str]]) -> Residual | None:
    """The residual of a joint run (the last), or None where the runs have too few points to tell.

    `shared` names the parameters that each separate run shares with the others.
    """
    return _residual(marginals, shared, [[names] for names in shared])


def closer_residual_of(marginals: Sequence[Marginal], shared: Sequence[Sequence[str]]) -> Residual | None:
    """The same, with a second reading for columns that explain the nuisances' noise or straighten a curve."""
    joint = marginals[-1].run
    standard = [name for name in joint.names if could_be(name, QUANTITIES)]
    extended = [
        _with_nuisances(each.run, joint, names) for each, names in zip(marginals, shared, strict=False)
    ]
    needed = {name for names in (*extended, *shared, standard) for name in names}
    wider = [each.with_columns(needed) for each in marginals]
    choices = []
    for each, names, with_nuisances in zip(wider, shared, extended, strict=False):
        straight = straightest_parameters([each, wider[-1]], names) if names else ()
        choices.append(
            list(dict.fromkeys([with_nuisances, straight] if with_nuisances != tuple(names) else [straight]))
        )
    return _residual(wider, shared, choices, straighten=True)


def least_log_s(separate: Sequence[Marginal], shared: Sequence[Sequence[str]]) -> float:
    """A bound from two separate runs alone, which needs no fit to reach the joint posterior.

    Adding a dataset can only raise the mean of its own log L, from what that is over the other's posterior.
    """
    if len(separate) != 2 or set(shared[0]) != set(shared[1]):
        return -math.inf
    residuals = [residual_of(pair, shared[:1]) for pair in (separate, separate[::-1])]
    return -sum(each.falls[0] + each.offset_limit if each else math.inf for each in residuals)


def _with_nuisances(separate: Run, joint: Run, shared: Sequence[str]) -> tuple[str, ...]:
    """The shared parameters, and the run's own too if the joint run has them and they are few enough."""
    own = [name for name in separate.prior.sampled or () if name not in shared]
    has_all = all(name in joint and name in separate and not is_generic(name) for name in own)
    are_few = math.comb(len(shared) + len(own) + 2, 2) < tuning.MAX_TERMS
    return (*shared, *own) if has_all and are_few else tuple(shared)


def _residual(
    marginals: Sequence[Marginal],
    shared: Sequence[Sequence[str]],
    choices: Sequence[Sequence[Sequence[str]]],
    *,
    straighten: bool = False,
) -> Residual | None:
    *separate, joint = marginals
    columns = list(dict.fromkeys(name for each in choices for names in each for name in names))
    columns = [name for name in columns if name in joint.usable]
    targets = joint.points(columns, with_log_l=True).thinned(tuning.REGRESSION_POINTS)
    every_shared = {name for names in shared for name in names}
    probes = _probes(targets.columns([i for i, name in enumerate(columns) if name in every_shared]))

    def candidates(marginal: Marginal, curved: int, options: Sequence[Sequence[str]]) -> Iterator[Prediction]:
        for option in options:
            names = [name for name in option if name in columns and name in marginal.usable]
            known = marginal.points(names, with_log_l=True).thinned(tuning.REGRESSION_POINTS)
            goal = targets.columns([columns.index(name) for name in names])
            if straighten and len(names) == curved > 0:
                known, goal = _straightened(known, goal)
            yield from predictions(known, goal, probes, curved)

    difference, variances, falls = targets.values[:, -1].copy(), np.zeros(2), []
    for marginal, names, options in zip(separate, shared, choices, strict=True):
        best = _best(candidates(marginal, len(names), options))
        if best is None:
            return None
        difference -= best.log_l
        variances += [best.offset_error**2, best.shape_error**2]
        falls.append(abs(float(marginal.log_l.mean[0] - probes[0] @ best.log_l)))

    offset = float(probes[0] @ difference)
    sums = probes @ (difference - offset)
    noise = noise_of_sums(probes * (difference - offset), targets)
    errors = np.sqrt(variances + np.array([noise[0] ** 2, noise[1:] @ noise[1:]]))
    shape = float(np.linalg.norm(sums[1:]))
    scatter = float(np.sqrt(probes[0] @ (difference - offset) ** 2))
    return Residual(offset, float(errors[0]), shape, float(errors[1]), scatter, tuple(falls))


def _straightened(known: Points, goal: Points) -> tuple[Points, Points]:
    """Both, in variables that make the known points, whose last column is log L, nearly Gaussian."""
    own = known.columns(goal.places)
    transform = BoxCox.identity([own, goal]).refitted([own.thinned(tuning.FEW_POINTS)])
    values = np.column_stack([transform.of(own).values, known.values[:, -1]])
    return known.with_values(values), transform.of(goal)


def _best(candidates: Iterator[Prediction]) -> Prediction | None:
    """The first prediction that is good enough, or else the best."""
    tried = []
    for prediction in candidates:
        if prediction.offset_error < tuning.GOOD_ENOUGH:
            return prediction
        tried.append(prediction)
    return min(tried, key=lambda prediction: prediction.offset_error, default=None)


def _probes(points: Points) -> Floats:
    """Weights whose sums with a function give its mean, and its slopes and curvatures along each axis."""
    variances, axes = np.linalg.eigh(points.correlation)
    kept = variances > tuning.DETERMINED
    white = ((points.values - points.mean) / points.sd) @ axes[:, kept] / np.sqrt(variances[kept])
    shapes = np.column_stack([np.ones(len(white)), white, white**2]) * np.sqrt(points.weights)[:, None]
    orthonormal = np.linalg.qr(shapes)[0].T * np.sqrt(points.weights)
    orthonormal[0] = points.weights
    return np.asarray(orthonormal)
