"""The null for runs whose data cannot be simulated, from their posteriors and the prior's limits."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.distributions import Distribution, LogUniform, Uniform, cdf
from cosmotension.tension.calibration import tuning
from cosmotension.tension.calibration.gaussian_likelihood import GaussianLikelihood
from cosmotension.tension.calibration.noise import tilted_noise, unabsorbed
from cosmotension.tension.calibration.null import Null, as_measured
from cosmotension.tension.calibration.result import Calibration, CannotCalibrate
from cosmotension.tension.calibration.shared_priors import shared_priors
from cosmotension.tension.marginals import Marginal
from cosmotension.tension.points import Points
from cosmotension.tension.statistics import Statistics, sigma_of
from cosmotension.tension.tuning import BASE_SAMPLES, CLEARLY, SAMPLES_PER_PARAMETER


def calibrate_on_posteriors(
    marginals: Sequence[Marginal], observed: Statistics, rng: Generator
) -> Calibration:
    """Simulate a Gaussian likelihood for each separate run. The last of `marginals` is the joint run's."""
    *separate, joint = marginals
    priors = shared_priors(separate, joint, rng)
    names = list(priors)
    bounded = np.array([type(each) in (Uniform, LogUniform) for each in priors.values()])
    truth = _standardised(joint, priors, bounded)[0]
    origin, size = truth.mean, len(names)

    fits, places = [], []
    for marginal in separate:
        if held := [i for i, name in enumerate(names) if name in marginal.usable]:
            points, log_l = _standardised(marginal, {names[i]: priors[names[i]] for i in held}, bounded[held])
            fits.append(GaussianLikelihood.fit(points, log_l, origin[held], bounded[held]))
            places.append(np.eye(size)[held])
    roots = [place.T @ fit.root for fit, place in zip(fits, places, strict=True)]
    root, ends = np.hstack(roots), np.cumsum([each.shape[1] for each in roots])
    real_slope = np.sum([fit.slope @ place for fit, place in zip(fits, places, strict=True)], axis=0)
    both = GaussianLikelihood(real_slope, root @ root.T, origin, bounded, all(fit.is_exact for fit in fits))

    form = unabsorbed(root.T @ both.rough_covariance @ root)
    for fit, own in zip(fits, np.split(np.arange(ends[-1]), ends[:-1]), strict=True):
        form[np.ix_(own, own)] -= unabsorbed(fit.root.T @ fit.rough_covariance @ fit.root)
    noise, weights = tilted_noise([form], tuning.MOCKS, rng)
    data = (rng.choice(truth.values, tuning.MOCKS, p=truth.weights) - origin) @ root + noise

    log_s = both.mean_log_l(np.vstack([data @ root.T, both.slope]), truth.sd)
    for fit, place, own_data in zip(fits, places, np.hsplit(data, ends[:-1]), strict=True):
        log_s -= fit.mean_log_l(np.vstack([own_data @ fit.root.T, fit.slope]), place @ truth.sd)
    if not np.isfinite(log_s).all():
        raise CannotCalibrate("Gaussian fits to the likelihoods fail")
    null = Null.of(as_measured(log_s[:-1], observed.log_s.error or 0, rng), weights)
    calibration = null.calibration(observed.log_s, "posteriors")
    _check_fits(null, calibration, log_s[-1], observed, both.is_exact)
    return calibration


def _check_fits(
    null: Null, found: Calibration, fitted_log_s: float, observed: Statistics, exact: bool
) -> None:
    """Fits may ease a tension if their d is plausible. To sharpen one, they must give its log S too."""
    allowed = tuning.D_MISMATCH + tuning.D_SHIFT * abs(observed.log_s) + CLEARLY * (observed.d.error or 0)
    if not exact and abs(null.d - observed.d.value) > allowed:
        raise CannotCalibrate(
            f"Gaussian fits to the likelihoods share {null.d:.1f} directions, but d is {observed.d}"
        )
    if exact or found.sigma > observed.sigma.value + tuning.FIT_MISMATCH:
        fitted_sigma = float(sigma_of(null.log_p(np.array([fitted_log_s])))[0])
        if abs(fitted_sigma - found.sigma.value) > tuning.FIT_MISMATCH + CLEARLY * (found.sigma.error or 0):
            raise CannotCalibrate(
                f"Gaussian fits to the likelihoods give log S = {fitted_log_s:.2f}, not {observed.log_s}"
            )


def _standardised(
    marginal: Marginal, priors: dict[str, Distribution], bounded: Bools
) -> tuple[Points, Floats]:
    """The posterior in variables where each prior is uniform on ±1 or a unit Gaussian; and its log L."""
    points = marginal.points(list(priors), with_log_l=True)
    if points.effective_size < BASE_SAMPLES + SAMPLES_PER_PARAMETER * len(priors):
        raise CannotCalibrate(f"{marginal.label} has too few samples")
    columns = zip(priors.values(), points.values.T, strict=False)
    chances = np.column_stack([cdf(prior, values) for prior, values in columns]).clip(1e-15, 1 - 1e-15)
    standard = points.with_values(np.where(bounded, 2 * chances - 1, ndtri(chances)))
    if not standard.sd.all() or np.linalg.eigvalsh(standard.correlation)[0] < 1e-12:
        raise CannotCalibrate(f"some parameters of {marginal.label} are functions of the others")
    return standard, points.values[:, -1]
