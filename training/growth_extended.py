"""Fit the correction that takes σ8 and fσ8 to other redshifts and models."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import spherical_jn

from cosmotension.cosmology.theory.growth import CORRECTION_REDSHIFTS, DOMAIN, uncorrected
from cosmotension.cosmology.theory.history import history
from cosmotension.cosmology.theory.lensing_potential import PIVOT
from training.common import as_columns, raw_folder, save_weights
from training.regression import fit_polynomial
from training.rescaled import ALL_REDSHIFTS, MATTER, VELOCITY, is_possible, late_parameters, solutions

PER_SOLUTION = 16
TERMS = {"lcdm": 40, "w": 70, "omk": 60, "mnu": 110, "nnu": 80}
LOG_A = 3.0
COLUMNS = [ALL_REDSHIFTS.index(z) for z in CORRECTION_REDSHIFTS]


def growth(solution, point):
    """σ8 and fσ8 as CAMB defines them, (2, z)."""
    log_k, step = np.linspace(*np.log(solution.k[[0, -1]]), 600, retstep=True)
    table = solution.rescaled(point)[[MATTER, VELOCITY]][:, :, COLUMNS]
    density, velocity = CubicSpline(np.log(solution.k), table, axis=1)(log_k)
    k = np.exp(log_k)
    x = k * 800 / point["H0"]
    primordial = 1e-10 * np.exp(point["logA"]) * (k / PIVOT) ** (point["ns"] - 1)
    weights = step * primordial * (3 * spherical_jn(1, x) / x * k**2) ** 2
    sigma8 = np.sqrt(weights @ density**2)
    return np.array([sigma8, np.abs(weights @ (density * velocity)) / sigma8])


def examples(folder, extension, rng):
    for solution in solutions(folder, extension):
        for u in rng.random((PER_SOLUTION, 6)):
            # Half of the points have about the density of matter that surveys find.
            near = solution.point["H0"] * np.exp(0.8 * (u[0] - 0.5))
            H0 = near if u[5] < 0.5 and near < DOMAIN.high[2] else np.interp(u[0], [0, 1], [19.5, 103])
            point = solution.point | {"H0": H0, "ns": 0.75 + u[1] / 2, "logA": LOG_A}
            point |= late_parameters(extension, u[2:])
            if is_possible(as_columns([point])):
                yield point, growth(solution, point)


def main():
    folder, rng, arrays, held_out = raw_folder(__doc__), np.random.default_rng(0), {}, []
    for extension, terms in TERMS.items():
        points, truth = zip(*examples(folder, extension, rng), strict=True)
        p = as_columns(points)
        rough, x = uncorrected(extension, p, history(p), CORRECTION_REDSHIFTS)
        matter = p["ombh2"] + p["omch2"]
        weights = 1 / np.hypot(1, np.log(matter / 0.15)) / np.hypot(1, 3 * p["ombh2"] / matter)
        polynomial, left_out = fit_polynomial(x, np.log(truth / rough).reshape(len(x), -1), weights, terms)
        arrays |= polynomial.arrays(extension)
        held_out.append(np.sqrt(np.mean(left_out**2)))
        print(f"{extension}: left out, {held_out[-1]:.1e} rms and {np.median(abs(left_out)):.1e} median")
    save_weights("growth_extended", held_out_error=held_out, **arrays)


if __name__ == "__main__":
    main()
