"""log S and d with no joint run, from Gaussian fits to the posteriors of the shared parameters.

The joint posterior is P_A P_B / π. Under a wide flat prior this gives Eq. 26 and d = the number of
parameters. A direction in which a posterior is the prior adds nothing to either.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import log_density
from cosmotension.core.errors import InputError
from cosmotension.core.notes import Note
from cosmotension.runs.draws import gaussian_draws
from cosmotension.runs.run import Run
from cosmotension.tension.common_prior import is_derived
from cosmotension.tension.estimate.box_cox import BoxCox, fit_box_cox
from cosmotension.tension.estimate.quadratic import Quadratic
from cosmotension.tension.estimate.shape import non_gaussianity, skewness, straightest_parameters
from cosmotension.tension.estimate.truncation import between_edges, cut_columns, edges_in
from cosmotension.tension.location.cross_checks import parameter_shift
from cosmotension.tension.marginals import Marginal, common_columns, shared_parameters
from cosmotension.tension.points import Points, jackknife_covariance
from cosmotension.tension.prior_points import prior_frame, prior_points, prior_precision
from cosmotension.tension.statistics import Statistics, sigma_of, statistics_of
from cosmotension.tension.tuning import FIT_POINTS, GROUPS, MAX_DIMENSIONS, MODERATE, NON_GAUSSIAN, STRONG


@dataclass(frozen=True)
class GaussianEstimate:
    """The estimate, how it was made, and the posteriors' divergence from their fits, in nats."""

    statistics: Statistics
    notes: tuple[Note, ...]
    non_gaussianity: float


def gaussian_estimate(
    marginals: Sequence[Marginal], params: Sequence[str], draws: int, rng: np.random.Generator
) -> GaussianEstimate:
    names = shared_parameters(marginals, params)
    if not params:
        _refuse_partly_shared(marginals)
        names = straightest_parameters(marginals, names)
    samples = [each.points(names) for each in marginals]
    widest = marginals[int(np.argmax([points.log_volume for points in samples]))].run
    prior = prior_points(widest, names, rng)
    unknown = [name for name, value in zip(names, prior.values[0], strict=True) if np.isnan(value)]
    thinned = [points.with_free_columns(prior).thinned(FIT_POINTS) for points in samples]
    transform, fitted = _best_transform(BoxCox.identity(samples), thinned)
    cut = transform.fixed
    # An edge is counted once: in its own factor, and not in the prior's moments.
    prior = prior.with_values(np.where(np.isin(range(len(names)), cut), np.nan, prior.values))

    def estimate(transform: BoxCox, samples: Sequence[Points], prior: Points) -> Floats:
        local = local_log_prior(widest, names, thinned, transform)
        return _suspiciousness([transform.of(points) for points in samples], transform.of(prior), local, cut)

    def without(group: int) -> Floats:
        refit = transform.refitted([each.without(group) for each in fitted]) if bent else transform
        return estimate(refit, [points.without(group) for points in samples], prior.without(group))

    bent = transform.shape.any()
    covariance = jackknife_covariance(np.array([without(group) for group in range(GROUPS)]))
    log_s, d = gaussian_draws(estimate(transform, samples, prior), covariance, draws, rng)

    divergence = max(non_gaussianity(transform.of(points), rng) for points in fitted)
    notes = [
        f"with no joint run, this is an estimate from Gaussian fits in {', '.join(names)}"
        f"{', after a Box-Cox transform' if bent else ''}, and there is no log R or log I. "
        f"The posteriors are {divergence:.2f} nats from Gaussian; up to {NON_GAUSSIAN} is close."
    ]
    if cut:
        notes[0] += f" The fits are truncated at the prior's edge in {', '.join(names[i] for i in cut)}."
    if unknown:
        notes.append(
            f"the prior on {', '.join(unknown)} is unknown, and is taken as flat and wide. If a dataset "
            "leaves some parameter unconstrained, leave it out with `params`."
        )
    judged = statistics_of(log_s, d)
    if divergence > NON_GAUSSIAN:
        notes.insert(1, _doubt(samples, judged, any(points.free for points in thinned), rng))
    return GaussianEstimate(judged, tuple(Note("estimate", text) for text in notes), divergence)


def _best_transform(identity: BoxCox, samples: Sequence[Points]) -> tuple[BoxCox, list[Points]]:
    """The transform, with the columns that an edge cuts held fixed; and the samples, with those as free."""

    def fit(cut: Sequence[int]) -> tuple[BoxCox, list[Points]]:
        marked = [replace(points, free=(*points.free, *cut)) for points in samples]
        return fit_box_cox(replace(identity, fixed=tuple(cut)), marked), marked

    def misfit(transform: BoxCox, marked: Sequence[Points]) -> float:
        return max(skewness(transform.of(points)) for points in marked)

    if not (cut := cut_columns(samples)):
        return fit(())
    truncated = fit(cut)
    if misfit(*truncated) <= NON_GAUSSIAN:
        return truncated
    # A fixed column cannot help to straighten a ridge, which may matter more than its edge.
    return min(truncated, fit(()), key=lambda each: misfit(*each))


def _doubt(samples: Sequence[Points], judged: Statistics, diluted: bool, rng: np.random.Generator) -> str:
    """The warning for non-Gaussian posteriors. An estimate whose verdict is plainly wrong is refused.

    A `diluted` parameter shift counts directions that only the prior limits, so it may read low.
    """
    doubt = "the posteriors are not Gaussian, so the estimate may be far off: make a joint run."
    if len(samples) > 2 or len(samples[0].mean) > MAX_DIMENSIONS:
        return doubt
    shift = parameter_shift(samples[0], samples[1], rng)
    found = f"gives {shift.sigma} sigma" if shift.sigma else f"finds that {shift.note}"
    other = f"The parameter-shift estimator, which assumes no shape, {found}."
    ours, thresholds = judged.sigma.value, sigma_of(np.log([MODERATE, STRONG]))
    # Beyond the samples, p is below one in their number.
    theirs = float(shift.sigma or sigma_of(-np.log(min(points.effective_size for points in samples))))
    too_high = shift.sigma is not None and not diluted and ours > theirs + 1
    if (too_high or theirs > ours + 1) and np.any((ours > thresholds) != (theirs > thresholds)):
        raise InputError(
            "the posteriors are too curved, or have too many modes, for an estimate with no joint run: "
            f"Gaussian fits give {ours:.1f} sigma. {other} "
            "Make a joint run, or choose straighter parameters with `params`."
        )
    return f"{doubt} {other}"


def local_log_prior(
    run: Run, names: Sequence[str], samples: Sequence[Points], transform: BoxCox
) -> Quadratic:
    """log π in the new variables, Jacobian included, as a quadratic across the posteriors."""
    x = np.concatenate([points.values for points in samples])
    root = np.sqrt(np.concatenate([points.weights for points in samples]))
    y, log_slope = transform(x)
    stated, fits = run.prior.distributions, []
    for i, name in enumerate(names):
        log_prior = (log_density(stated[name], x[:, i]) if name in stated else 0) - log_slope[:, i]
        used = np.isfinite(log_prior)
        design = np.array([np.ones(len(y)), y[:, i], -(y[:, i] ** 2) / 2]).T * root[:, None]
        fits.append(np.linalg.lstsq(design[used], (log_prior * root)[used])[0])
    _, slope, curvature = np.array(fits).T
    return Quadratic(slope, np.diag(curvature))


def _suspiciousness(
    posteriors: Sequence[Points], prior: Points, local: Quadratic, cut: Sequence[int]
) -> Floats:
    """(log S, d) of Gaussian posteriors, truncated in the columns `cut`."""
    log_prior = _log_prior(posteriors, prior, local)
    separate, joint_log_l = np.zeros(2), Quadratic(0 * local.slope, 0 * local.curvature)
    for posterior in posteriors:
        edges, shape = edges_in(posterior, cut)
        # L = P / π, which cannot curve upward: no posterior is taken as wider than the prior.
        own, root = log_prior + edges, np.linalg.cholesky(posterior.covariance)
        shares, axes = np.linalg.eigh(root.T @ own.curvature @ root)
        frame = np.linalg.solve(root.T, axes)
        fisher = (frame * (1 - shares).clip(0)) @ frame.T
        log_l = Quadratic(fisher @ posterior.mean - own.gradient(posterior.mean), fisher)
        separate += log_l.moments(posterior.mean, posterior.covariance, shape)
        joint_log_l += log_l
    joint = joint_log_l.moments(*between_edges(joint_log_l + log_prior, cut))
    return np.array([joint[0] - separate[0], separate[1] - joint[1]])


def _log_prior(posteriors: Sequence[Points], prior: Points, local: Quadratic) -> Quadratic:
    """log π: its local form along directions that every dataset constrains, where its edges are far away.

    Along the others it is the Gaussian with the prior's moments, so that it divides out of a posterior
    that is only the prior.
    """
    precision, mean = prior_precision(prior)
    frame, spread, wide = prior_frame(posteriors, precision)
    narrow = np.sqrt(1 - wide)

    weights = [np.linalg.inv(each.covariance) for each in posteriors]
    centre = np.linalg.solve(
        sum(weights), sum(w @ each.mean for w, each in zip(weights, posteriors, strict=True))
    )
    curvature = np.outer(narrow, narrow) * (frame.T @ local.curvature @ frame) + np.diag(wide * spread)
    gradient = narrow**2 * (local.gradient(centre) @ frame) + wide * ((mean - centre) @ precision @ frame)
    back = np.linalg.inv(frame)
    curvature = back.T @ curvature @ back
    return Quadratic(gradient @ back + curvature @ centre, curvature)


def _refuse_partly_shared(marginals: Sequence[Marginal]) -> None:
    everywhere = common_columns(marginals)
    for pair in combinations(marginals, 2):
        for name in common_columns(pair):
            if name not in everywhere and any(not is_derived(each.run, name) for each in pair):
                raise InputError(
                    f"only some of the runs have {name}. With no joint run, compare them in pairs, "
                    "or name the parameters to use with `params`."
                )
