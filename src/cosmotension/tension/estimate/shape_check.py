"""The estimate, which extrapolates Gaussian fits, against the parameter shift, which assumes no shape."""

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.core.moments import whitener
from cosmotension.tension import tuning
from cosmotension.tension.parameter_shift import shift_probability
from cosmotension.tension.points import Points
from cosmotension.tension.statistics import log_chi2_tail, sigma_of


def shape_fault(a: Points, b: Points, sigma: float, rng: np.random.Generator) -> str | None:
    """How the samples of two posteriors contradict their estimate of `sigma`, in words; or None."""
    a, b = _projected(a, b)
    offset = (a.mean - b.mean) @ whitener(a.covariance + b.covariance)
    # The shift counts every direction, even those that only the prior limits. For Gaussians it would give:
    expected = float(sigma_of(log_chi2_tail(offset @ offset, len(offset))))
    try:
        p = shift_probability(a, b, rng, tuning.CHECKED_PAIRS)
        errors = tuning.CLEARLY * (p.error or 0) / p.value * np.array([1, -1])
        least, most = sigma_of(np.minimum(np.log(p.value) + errors, 0))
        found = f"gives {sigma_of(np.log(p.value)):.1f} sigma"
    except InputError:
        samples = min(a.effective_size, b.effective_size, tuning.CHECKED_PAIRS / tuning.FEWEST_PAIRS)
        least, most = sigma_of(-np.log(samples)), np.inf
        found = "finds that zero shift lies beyond the samples"
    too_low, too_high = least - max(sigma, expected), min(sigma, expected) - most
    matters = sigma + max(too_low, 0) > sigma_of(np.log(tuning.MODERATE))
    if matters and max(too_low, too_high) > tuning.SHAPE_MARGIN:
        return (
            f"Gaussian fits give {sigma:.1f} sigma, but the parameter shift, which assumes no shape, {found}"
        )
    return None


def _projected(a: Points, b: Points) -> tuple[Points, Points]:
    """The points along the shift in their means, and along the directions in which that coordinate curves."""
    if len(a.mean) <= tuning.CHECKED_DIMENSIONS:
        return a, b
    to_white = whitener(a.covariance + b.covariance)
    frame = to_white @ np.linalg.svd(((a.mean - b.mean) @ to_white)[:, None])[0]
    bending = np.zeros((len(frame) - 1,) * 2)
    for points in a, b:
        white = (points.values - points.mean) @ frame
        along, across = white[:, 0], white[:, 1:]
        third_moments = (across.T * (points.weights * along)) @ across
        bending += third_moments @ third_moments
    most_bent = np.linalg.eigh(bending)[1][:, 1 - tuning.CHECKED_DIMENSIONS :]
    axes = np.column_stack([frame[:, 0], frame[:, 1:] @ most_bent])
    return a.with_values(a.values @ axes), b.with_values(b.values @ axes)
