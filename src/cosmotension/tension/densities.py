"""Two estimators that assume no Gaussian: densities over pairs of points, one from each posterior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.distributions import Normal, cdf
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.core.moments import effective_size
from cosmotension.runs.draws import generator
from cosmotension.runs.run import Run
from cosmotension.tension.common_prior import stated_priors, to_common_prior
from cosmotension.tension.gaussianise import skewness
from cosmotension.tension.shared import GROUPS, Cloud, shared_parameters

MAX_DIMENSIONS = 6
_PAIRS = 200_000
_NEIGHBOURS, _PROBES = 50, 2000
_FEWEST_PAIRS = 10
_CURVED = 0.3
"""Nats of skewness past which straight kernels blur a posterior by more than their error shows."""


@dataclass(frozen=True)
class _Pairs:
    first: Floats
    second: Floats
    groups: tuple[Ints, Ints]

    @classmethod
    def of(cls, a: Cloud, b: Cloud, size: int, rng: np.random.Generator) -> "_Pairs":
        if a.values.shape[1] > MAX_DIMENSIONS:
            raise InputError(f"it needs at most {MAX_DIMENSIONS} parameters: choose some with --params.")
        i, j = (
            rng.permutation(np.repeat(np.arange(len(each.weights)), rng.multinomial(size, each.weights)))
            for each in (a, b)
        )
        return cls(a.values[i], b.values[j], (a.groups[i], b.groups[j]))

    def average(self, terms: Floats) -> tuple[float, float]:
        """The mean over pairs, and its error: that of the two samples, which the pairs reuse."""
        centred = terms - terms.mean()
        variance = sum(np.sum(np.bincount(groups, centred) ** 2) for groups in self.groups)
        return float(terms.mean()), float(np.sqrt(variance * GROUPS / (GROUPS - 1))) / len(terms)


def shift_probability(a: Cloud, b: Cloud, rng: np.random.Generator) -> Estimate:
    """The chance that θ_A − θ_B has a lower density than zero shift has (Raveri & Doux 2021).

    Densities are ranked by the distance to a far neighbour, which follows a curved posterior. Each half of
    the samples is ranked against the other, so that no point is its own neighbour.
    """
    from scipy.spatial import KDTree

    whiten = np.linalg.inv(np.linalg.cholesky(a.covariance + b.covariance)).T
    # Few enough pairs that the neighbours come from several points of each posterior.
    size = int(
        np.clip(3 * min(effective_size(a.weights), effective_size(b.weights)), 4 * _NEIGHBOURS, _PAIRS / 4)
    )
    halves = [[each.without(*range(start, GROUPS, 2)) for each in (a, b)] for start in (0, 1)]
    found, hits = [], 0
    for (a_known, b_known), (a_tried, b_tried) in halves, halves[::-1]:
        known, tried = _Pairs.of(a_known, b_known, size, rng), _Pairs.of(a_tried, b_tried, _PAIRS // 2, rng)
        tree, points = KDTree((known.first - known.second) @ whiten), (tried.first - tried.second) @ whiten
        # A subsample that favours the tails, with weights that undo it.
        favour = np.exp(np.minimum(np.sum((points - points.mean(axis=0)) ** 2, axis=1) / 3, 10))
        chance = np.minimum(_PROBES * (favour / favour.sum() + 1 / len(points)) / 2, 1)
        rows = np.flatnonzero(rng.random(len(points)) < chance)
        reach = tree.query(np.vstack([0 * points[0], points[rows]]), k=[_NEIGHBOURS])[0][:, 0]
        lower = np.zeros(len(points))
        lower[rows] = (reach[1:] > reach[0]) / chance[rows]
        found.append(tried.average(lower))
        hits += int(np.count_nonzero(lower))
    if hits < _FEWEST_PAIRS:
        raise InputError("zero shift lies beyond the samples: the tension is too strong for them to measure.")
    values, errors = np.array(found).T
    return Estimate(min(float(values.mean()), 1), float(np.linalg.norm([*errors, np.ptp(values)]) / 2))


def posterior_average_log_r(a: Run, b: Run, *, seed: int = 0) -> Estimate:
    """Eq. 7, log ⟨P_B / π⟩ over P_A: log R from two posteriors and their stated prior, with no evidence.

    Its error includes the change when the kernels are made narrower.
    """
    rng = generator(_PAIRS, seed)
    common = to_common_prior([a, b], ["A", "B"], rng)
    if common.withheld:
        raise InputError(common.notes[0])
    return log_r_by_eq_7(common.runs, shared_parameters(common.runs), rng)


def log_r_by_eq_7(runs: Sequence[Run], names: Sequence[str], rng: np.random.Generator) -> Estimate:
    if missing := [name for name in names if any(name not in stated_priors(run) for run in runs)]:
        raise InputError(f"Eq. 7 needs the prior on {', '.join(missing)}, which the runs do not state.")
    if any(run.prior.limits_only for run in runs):
        raise InputError("Eq. 7 needs the prior's density, and the runs state only its limits.")
    priors = stated_priors(runs[0])
    clouds = []
    for cloud in (Cloud.of(run, names) for run in runs):
        # In these variables the prior is a unit Gaussian, with no edges for kernels to spill over.
        u = np.column_stack([cdf(priors[name], x) for name, x in zip(names, cloud.values.T, strict=True)])
        clouds.append(cloud.with_values(Normal(0, 1).ppf(u.clip(1e-15, 1 - 1e-15))))
    a, b = clouds
    if max(skewness(each.thinned(10_000)) for each in clouds) > _CURVED:
        raise InputError("the posteriors are too curved in these parameters for Eq. 7.")
    pairs = _Pairs.of(a, b, _PAIRS, rng)
    h = 1.5 * (4 / (len(names) + 2) / 6000) ** (
        1 / (len(names) + 4)
    )  # Silverman's rule, widened for the tails
    wide, narrow = (_overlaps(a, b, pairs, width) for width in (h, 0.7 * h))
    terms = np.exp(wide - wide.max())
    ratio, noise = pairs.average(terms)
    log_r = np.log(ratio) + wide.max()
    bias = 2 * (np.log(np.exp(narrow - narrow.max()).mean()) + narrow.max() - log_r)  # it grows as h²
    error = float(np.hypot(noise / ratio, bias))
    if effective_size(terms) < 25 or noise > ratio / 2 or error > 1:
        raise InputError("the posteriors overlap in too few samples for Eq. 7.")
    allowed = max(run.prior.allowed_fraction.value if run.prior.allowed_fraction else 1 for run in runs)
    return Estimate(float(log_r + np.log(allowed)), error)


def _overlaps(a: Cloud, b: Cloud, pairs: _Pairs, h: float) -> Floats:
    """log ∫ K_A K_B / π for each pair. Kernels are drawn toward the mean, which keeps the covariance."""
    shrink = np.sqrt(1 - h**2)
    x, y = a.mean + shrink * (pairs.first - a.mean), b.mean + shrink * (pairs.second - b.mean)
    total = h**2 * (a.covariance + b.covariance)
    gain = np.linalg.solve(total, h**2 * a.covariance)
    meeting = x + (y - x) @ gain
    room = np.eye(len(total)) - gain.T @ b.covariance * h**2
    if np.linalg.eigvalsh(room)[0] <= 0:
        raise InputError("the posteriors are too much wider than the prior for Eq. 7.")
    apart = np.sum((y - x) @ np.linalg.inv(total) * (y - x), axis=1)
    outward = np.sum(meeting @ np.linalg.inv(room) * meeting, axis=1)
    return np.asarray((outward - apart - np.linalg.slogdet(total)[1] - np.linalg.slogdet(room)[1]) / 2)
