"""log R from two posteriors and their prior, with no evidence (Eq. 7)."""

from collections.abc import Sequence

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import Normal, cdf
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.core.moments import effective_size
from cosmotension.runs.draws import generator
from cosmotension.runs.run import Run
from cosmotension.tension.common_prior import to_common_prior
from cosmotension.tension.estimate.shape import skewness
from cosmotension.tension.marginals import Marginal, marginals_of, shared_parameters
from cosmotension.tension.parameter_shift import Pairs
from cosmotension.tension.points import Points
from cosmotension.tension.tuning import FIT_POINTS, PAIRS, TOO_CURVED


def posterior_average_log_r(a: Run, b: Run, *, seed: int = 0) -> Estimate:
    """Eq. 7, log ⟨P_B / π⟩ over P_A: log R from two posteriors and their stated prior, with no evidence.

    Its error includes the change when the kernels are made narrower.
    """
    rng = generator(seed)
    common = to_common_prior([a, b], ["A", "B"], rng)
    if common.withheld:
        raise InputError(common.notes[0])
    marginals = marginals_of(common.runs, ["A", "B"])
    return log_r_by_eq_7(marginals, shared_parameters(marginals), rng)


def log_r_by_eq_7(marginals: Sequence[Marginal], names: Sequence[str], rng: np.random.Generator) -> Estimate:
    """The same, for two runs that are known to share a prior."""
    runs = [each.run for each in marginals]
    if missing := [name for name in names if any(name not in run.prior.distributions for run in runs)]:
        raise InputError(f"Eq. 7 needs the prior on {', '.join(missing)}, which the runs do not state.")
    if any(run.prior.limits_only for run in runs):
        raise InputError("Eq. 7 needs the prior's density, and the runs state only its limits.")
    priors = runs[0].prior.distributions
    samples = []
    for points in (each.points(names) for each in marginals):
        # In these variables the prior is a unit Gaussian, with no edges for kernels to spill over.
        u = np.column_stack([cdf(priors[name], x) for name, x in zip(names, points.values.T, strict=True)])
        samples.append(points.with_values(Normal(0, 1).ppf(u.clip(1e-15, 1 - 1e-15))))
    a, b = samples
    if max(skewness(each.thinned(FIT_POINTS)) for each in samples) > TOO_CURVED:
        raise InputError("the posteriors are too curved in these parameters for Eq. 7.")
    pairs = Pairs.of(a, b, PAIRS, rng)
    # Silverman's rule, widened for the tails.
    h = 1.5 * (4 / (len(names) + 2) / 6000) ** (1 / (len(names) + 4))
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


def _overlaps(a: Points, b: Points, pairs: Pairs, h: float) -> Floats:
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
