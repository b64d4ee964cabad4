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

_CHI2_KURTOSIS = 14
"""The relative variance of a squared deviation of χ², at its greatest: with one degree of freedom."""


def calibrate_on_posteriors(
    marginals: Sequence[Marginal], observed: Statistics, rng: Generator
) -> Calibration:
    """Simulate a Gaussian likelihood for each separate run. The last of `marginals` is the joint run's."""
    *separate, joint = marginals
    priors = shared_priors(separate, joint, rng)
    names = list(priors)
    bounded = np.array([type(each) in (Uniform, LogUniform) for each in priors.values()])
    truth = _standardised(joint, priors, bounded)[0]

    fits, selections = [], []
    for marginal in separate:
        if held := [i for i, name in enumerate(names) if name in marginal.usable]:
            points, log_l = _standardised(marginal, {names[i]: priors[names[i]] for i in held}, bounded[held])
            fits.append(GaussianLikelihood.fit(points, log_l, truth.mean[held], bounded[held]))
            _check_directions(fits[-1], points, log_l, marginal.label)
            selections.append(np.eye(len(names))[held])
    log_s, weights = _simulated(fits, selections, truth, bounded, rng)

    null = Null.of(as_measured(log_s[:-1], observed.log_s.error or 0, rng), weights)
    calibration = null.calibration(observed.log_s, "posteriors")
    _check_fits(null, calibration, log_s[-1], observed, all(fit.is_exact for fit in fits))
    return calibration


def _simulated(
    fits: Sequence[GaussianLikelihood],
    selections: Sequence[Floats],
    truth: Points,
    bounded: Bools,
    rng: Generator,
) -> tuple[Floats, Floats]:
    """log S of each mock, and last of the real data; and the mocks' weights.

    Each fit has a selection: the matrix that picks its own parameters out of all the shared ones.
    """
    pairs = list(zip(fits, selections, strict=True))
    root = np.hstack([selection.T @ fit.root for fit, selection in pairs])
    real_slope = np.sum([fit.slope @ selection for fit, selection in pairs], axis=0)
    joint = GaussianLikelihood(real_slope, root @ root.T, truth.mean, bounded, is_exact=False)
    columns = np.split(np.arange(root.shape[1]), np.cumsum([len(each) for each in selections])[:-1])

    form = unabsorbed(root.T @ joint.rough_covariance @ root)
    for fit, own in zip(fits, columns, strict=True):
        form[np.ix_(own, own)] -= unabsorbed(fit.root.T @ fit.rough_covariance @ fit.root)
    noise, weights = tilted_noise([form], tuning.MOCKS, rng)
    true_parameters = rng.choice(truth.values, tuning.MOCKS, p=truth.weights)
    data = (true_parameters - truth.mean) @ root + noise

    log_s = joint.mean_log_l(np.vstack([data @ root.T, joint.slope]), truth.sd)
    for (fit, selection), own in zip(pairs, columns, strict=True):
        log_s -= fit.mean_log_l(np.vstack([data[:, own] @ fit.root.T, fit.slope]), selection @ truth.sd)
    return log_s, weights


def _check_directions(fit: GaussianLikelihood, points: Points, log_l: Floats, label: str) -> None:
    """A curved or split posterior looks tight to a Gaussian in more directions than its own d counts."""
    hat = fit.fisher @ points.covariance
    d = 2 * float(np.cov(log_l, aweights=points.weights))
    error = d * (_CHI2_KURTOSIS / points.independent_size) ** 0.5
    if not fit.is_exact and np.trace(hat @ hat) > d + tuning.SPARE_DIRECTIONS + 2 * error:
        raise CannotCalibrate(f"the posterior of {label} is too curved, or split, for a Gaussian fit")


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
