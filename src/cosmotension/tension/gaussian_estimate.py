"""log S and d with no joint run, from Gaussian fits to the posteriors of the shared parameters.

The joint posterior is P_A P_B / π. Under a wide flat prior this gives Eq. 26 and d = the number of
parameters. A direction in which a posterior is the prior adds nothing to either.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import log_density
from cosmotension.core.errors import InputError
from cosmotension.core.moments import effective_size
from cosmotension.runs.draws import gaussian_draws
from cosmotension.runs.run import Run
from cosmotension.tension.common_prior import stated_priors
from cosmotension.tension.comparison import Comparison, judge
from cosmotension.tension.cross_checks import parameter_shift
from cosmotension.tension.densities import MAX_DIMENSIONS
from cosmotension.tension.edges import between_edges, cut_columns, edges_in
from cosmotension.tension.gaussianise import (
    BoxCox,
    fit_box_cox,
    non_gaussianity,
    skewness,
    straightest_parameters,
)
from cosmotension.tension.probability import MODERATE, STRONG
from cosmotension.tension.quadratic import Quadratic
from cosmotension.tension.shared import (
    GROUPS,
    Cloud,
    common_columns,
    jackknife_covariance,
    prior_cloud,
    prior_precision,
    shared_parameters,
)
from cosmotension.tension.tails import sigma_of

NON_GAUSSIAN = 0.1
"""Nats of divergence from a Gaussian above which the estimate is not to be trusted."""
_FIT_POINTS = 10_000
_CONSTRAINED, _UNCONSTRAINED = 0.3, 0.8
"""The posteriors' summed variance along a direction, over the prior's."""


def gaussian_estimate(
    runs: Sequence[Run],
    labels: Sequence[str],
    params: Sequence[str] | None,
    warnings: Sequence[str],
    draws: int,
    rng: np.random.Generator,
) -> Comparison:
    names = shared_parameters(runs, params)
    if not params:
        _refuse_partly_shared(runs)
        names = straightest_parameters(runs, names)
    clouds = [Cloud.of(run, names) for run in runs]
    widest = runs[int(np.argmax([cloud.log_volume for cloud in clouds]))]
    prior = prior_cloud(widest, names, rng)
    unknown = [name for name, value in zip(names, prior.values[0], strict=True) if np.isnan(value)]
    thinned = [cloud.with_free_columns(prior).thinned(_FIT_POINTS) for cloud in clouds]
    transform, fitted = _best_transform(BoxCox.identity(clouds), thinned)
    cut = transform.fixed
    # An edge is counted once: in its own factor, and not in the prior's moments.
    prior = prior.with_values(np.where(np.isin(range(len(names)), cut), np.nan, prior.values))

    def estimate(transform: BoxCox, clouds: Sequence[Cloud], prior: Cloud) -> Floats:
        local = local_log_prior(widest, names, thinned, transform)
        return _suspiciousness([transform.of(cloud) for cloud in clouds], transform.of(prior), local, cut)

    def without(group: int) -> Floats:
        refit = transform.refitted([each.without(group) for each in fitted]) if bent else transform
        return estimate(refit, [cloud.without(group) for cloud in clouds], prior.without(group))

    bent = transform.shape.any()
    covariance = jackknife_covariance(np.array([without(group) for group in range(GROUPS)]))
    log_s, d = gaussian_draws(estimate(transform, clouds, prior), covariance, draws, rng)

    divergence = max(non_gaussianity(transform.of(cloud), rng) for cloud in fitted)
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
            "leaves some parameter unconstrained, leave it out with --params."
        )
    judged = judge(log_s=log_s, d=d, log_r=None, method="gaussian", between=labels)
    if divergence > NON_GAUSSIAN:
        notes.insert(1, _doubt(clouds, judged, any(cloud.free for cloud in thinned), rng))
    return replace(judged, non_gaussianity=divergence, warnings=(*notes, *warnings, *judged.warnings))


def _best_transform(identity: BoxCox, clouds: Sequence[Cloud]) -> tuple[BoxCox, list[Cloud]]:
    """The transform, with the columns that an edge cuts held fixed; and the clouds, with those as free."""

    def fit(cut: Sequence[int]) -> tuple[BoxCox, list[Cloud]]:
        marked = [replace(cloud, free=(*cloud.free, *cut)) for cloud in clouds]
        return fit_box_cox(replace(identity, fixed=tuple(cut)), marked), marked

    def misfit(transform: BoxCox, marked: Sequence[Cloud]) -> float:
        return max(skewness(transform.of(cloud)) for cloud in marked)

    if not (cut := cut_columns(clouds)):
        return fit(())
    truncated = fit(cut)
    if misfit(*truncated) <= NON_GAUSSIAN:
        return truncated
    # A fixed column cannot help to straighten a ridge, which may matter more than its edge.
    return min(truncated, fit(()), key=lambda each: misfit(*each))


def _doubt(clouds: Sequence[Cloud], judged: Comparison, diluted: bool, rng: np.random.Generator) -> str:
    """The warning for non-Gaussian posteriors. An estimate whose verdict is plainly wrong is refused.

    A `diluted` parameter shift counts directions that only the prior limits, so it may read low.
    """
    doubt = "the posteriors are not Gaussian, so the estimate may be far off: make a joint run."
    if len(clouds) > 2 or len(clouds[0].mean) > MAX_DIMENSIONS:
        return doubt
    shift = parameter_shift(clouds[0], clouds[1], rng)
    found = f"gives {shift.sigma} sigma" if shift.sigma else f"finds that {shift.note}"
    other = f"The parameter-shift estimator, which assumes no shape, {found}."
    ours, thresholds = judged.sigma.value, sigma_of(np.log([MODERATE, STRONG]))
    # Beyond the samples, p is below one in their number.
    theirs = float(shift.sigma or sigma_of(-np.log(min(effective_size(cloud.weights) for cloud in clouds))))
    too_high = shift.sigma is not None and not diluted and ours > theirs + 1
    if (too_high or theirs > ours + 1) and np.any((ours > thresholds) != (theirs > thresholds)):
        raise InputError(
            "the posteriors are too curved, or have too many modes, for an estimate with no joint run: "
            f"Gaussian fits give {ours:.1f} sigma. {other} "
            "Make a joint run, or choose straighter parameters with --params."
        )
    return f"{doubt} {other}"


def local_log_prior(run: Run, names: Sequence[str], clouds: Sequence[Cloud], transform: BoxCox) -> Quadratic:
    """log π in the new variables, Jacobian included, as a quadratic across the posteriors."""
    x = np.concatenate([cloud.values for cloud in clouds])
    root = np.sqrt(np.concatenate([cloud.weights for cloud in clouds]))
    y, log_slope = transform(x)
    stated, fits = stated_priors(run), []
    for i, name in enumerate(names):
        log_prior = (log_density(stated[name], x[:, i]) if name in stated else 0) - log_slope[:, i]
        used = np.isfinite(log_prior)
        design = np.array([np.ones(len(y)), y[:, i], -(y[:, i] ** 2) / 2]).T * root[:, None]
        fits.append(np.linalg.lstsq(design[used], (log_prior * root)[used])[0])
    _, slope, curvature = np.array(fits).T
    return Quadratic(slope, np.diag(curvature))


def _suspiciousness(
    posteriors: Sequence[Cloud], prior: Cloud, local: Quadratic, cut: Sequence[int]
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


def prior_frame(posteriors: Sequence[Cloud], precision: Floats) -> tuple[Floats, Floats, Floats]:
    """Axes, as columns, along which the posteriors' variances sum to 1, and the prior's precision on each.

    The third array runs from 0 where every dataset constrains an axis to 1 where some dataset does not.
    """
    root = np.linalg.cholesky(sum(each.covariance for each in posteriors))
    spread, axes = np.linalg.eigh(root.T @ precision @ root)
    return root @ axes, spread, ((spread - _CONSTRAINED) / (_UNCONSTRAINED - _CONSTRAINED)).clip(0, 1)


def _log_prior(posteriors: Sequence[Cloud], prior: Cloud, local: Quadratic) -> Quadratic:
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


def _refuse_partly_shared(runs: Sequence[Run]) -> None:
    everywhere = common_columns(runs)
    for i, run in enumerate(runs):
        for other in runs[:i] if len(runs) > 2 else ():
            for name in set(run.prior.sampled or run.names) & {*common_columns([run, other])} - {*everywhere}:
                raise InputError(
                    f"only some of the runs have {name}. With no joint run, compare them in pairs, "
                    "or name the parameters to use with --params."
                )
