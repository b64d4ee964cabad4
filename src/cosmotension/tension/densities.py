"""Two estimators that assume no Gaussian: kernel densities over pairs of points, one from each posterior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cosmotension.model.arrays import Floats, Ints
from cosmotension.model.distributions import Normal
from cosmotension.model.errors import InputError
from cosmotension.runs.draws import generator
from cosmotension.runs.estimate import Estimate
from cosmotension.runs.prior_change import cdf
from cosmotension.runs.run import Run, kish
from cosmotension.tension.common_prior import stated_priors, to_common_prior
from cosmotension.tension.shared import GROUPS, Cloud, shared_parameters

MAX_DIMENSIONS = 6
_PAIRS = 200_000
_CENTRES, _PROBES = 6000, 2000
_FEWEST_PAIRS = 10


@dataclass(frozen=True)
class _Pairs:
    first: Floats
    second: Floats
    groups: tuple[Ints, Ints]

    @classmethod
    def of(cls, a: Cloud, b: Cloud, rng: np.random.Generator) -> "_Pairs":
        if a.values.shape[1] > MAX_DIMENSIONS:
            raise InputError(f"it needs at most {MAX_DIMENSIONS} parameters: choose some with --params")
        i, j = (
            rng.permutation(np.repeat(np.arange(len(each.weights)), rng.multinomial(_PAIRS, each.weights)))
            for each in (a, b)
        )
        return cls(a.values[i], b.values[j], (a.groups[i], b.groups[j]))

    def average(self, terms: Floats) -> Estimate:
        """The mean over pairs. Its error is that of the two samples, which the pairs reuse."""
        centred = terms - terms.mean()
        variance = sum(np.sum(np.bincount(groups, centred) ** 2) for groups in self.groups)
        return Estimate(float(terms.mean()), float(np.sqrt(variance * GROUPS / (GROUPS - 1))) / _PAIRS)


def _bandwidth(dimensions: int) -> float:
    """Silverman's rule, widened since it is the tails that matter."""
    return float(1.5 * (4 / (dimensions + 2) / _CENTRES) ** (1 / (dimensions + 4)))


def shift_probability(a: Cloud, b: Cloud, rng: np.random.Generator) -> Estimate:
    """The chance that θ_A − θ_B has a lower density than zero shift has (Raveri & Doux 2021)."""
    pairs = _Pairs.of(a, b, rng)
    h = _bandwidth(a.values.shape[1])
    whiten = np.linalg.inv(np.linalg.cholesky(a.covariance + b.covariance)).T / h
    points, zero = (pairs.first - pairs.second - a.mean + b.mean) @ whiten, (b.mean - a.mean) @ whiten
    at_zero = np.exp(-np.sum((points - zero) ** 2, axis=1) / 2).sum()

    # Subsamples that favour the tails, with weights that undo it.
    favour = np.exp(np.minimum(np.sum(points**2, axis=1) * h**2 / 3, 10))
    chances = [np.minimum(favour * size / favour.sum(), 1) for size in (_CENTRES, _PROBES)]
    centres, probes = (np.flatnonzero(rng.random(_PAIRS) < chance) for chance in chances)
    kernels, heights = points[centres], 1 / chances[0][centres]
    squares = np.sum(kernels**2, axis=1)
    lower = np.zeros(_PAIRS)
    for rows in np.array_split(probes, 50):
        exponent = points[rows] @ kernels.T - (squares + np.sum(points[rows] ** 2, axis=1)[:, None]) / 2
        exponent[rows[:, None] == centres] = -np.inf
        lower[rows] = (np.exp(exponent) @ heights < at_zero) / chances[1][rows]
    if np.count_nonzero(lower) < _FEWEST_PAIRS or at_zero < 1:
        raise InputError("zero shift lies beyond the samples: the tension is too strong for them to measure")
    p = pairs.average(lower)
    return Estimate(min(p.value, 1), p.error)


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
    if any(run.info.prior_is_ranges for run in runs):
        raise InputError("Eq. 7 needs the prior's density, and the runs state only its limits.")
    priors = stated_priors(runs[0])
    clouds = []
    for cloud in (Cloud.of(run, names) for run in runs):
        # In these variables the prior is a unit Gaussian, with no edges for kernels to spill over.
        u = np.column_stack([cdf(priors[name], x) for name, x in zip(names, cloud.values.T, strict=True)])
        clouds.append(cloud.with_values(Normal(0, 1).ppf(u.clip(1e-15, 1 - 1e-15))))
    a, b = clouds
    pairs, h = _Pairs.of(a, b, rng), _bandwidth(len(names))
    wide, narrow = (_overlaps(a, b, pairs, width) for width in (h, 0.7 * h))
    terms = np.exp(wide - wide.max())
    ratio = pairs.average(terms)
    if kish(terms) < 25 or (ratio.error or 0) > ratio.value / 2:
        raise InputError("the posteriors overlap in too few samples for Eq. 7.")
    log_r = np.log(ratio.value) + wide.max()
    bias = 2 * (np.log(np.exp(narrow - narrow.max()).mean()) + narrow.max() - log_r)  # it grows as h²
    allowed = max(run.info.allowed_fraction.value if run.info.allowed_fraction else 1 for run in runs)
    return Estimate(float(log_r + np.log(allowed)), float(np.hypot((ratio.error or 0) / ratio.value, bias)))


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
    return np.asarray(outward - apart - np.linalg.slogdet(total)[1] - np.linalg.slogdet(room)[1]) / 2
