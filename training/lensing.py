"""Fit the correction to the rough lensing potential, on rescaled transfer functions. About 5 minutes."""

from functools import partial

import camb
import numpy as np
from scipy.interpolate import CubicSpline, RectBivariateSpline

from cosmotension.cosmology.theory.background import HUBBLE_DISTANCE
from cosmotension.cosmology.theory.camb_cmb import SMALL_SCALE_LENSING, exact_potential
from cosmotension.cosmology.theory.history import transverse
from cosmotension.cosmology.theory.lensing_potential import MULTIPOLES, PIVOT, uncorrected
from training.common import as_columns, raw_folder, save_weights, solved
from training.regression import fit_polynomial
from training.rescaled import ALL_REDSHIFTS, WEYL, Rescaled, is_possible, late_parameters, solutions

POINTS = {"lcdm": 1200, "w": 2200, "omk": 1400, "mnu": 1200, "nnu": 1000}
TERMS = {"lcdm": 250, "w": 450, "omk": 320, "mnu": 300, "nnu": 250}
NONLINEAR_REDSHIFTS = (0, 0.27, 0.61, 1.12, 1.7, 2.75, 5, 10)
LAST_SCATTERING = 1090
LIMBER_ERROR = 0.6  # times 1 / (L + ½)², against CAMB's full integral at Planck's best fit
PLANCK = {"ombh2": 0.02237, "omch2": 0.12, "H0": 67.36, "logA": 3.044, "ns": 0.965}
LOW, HIGH = np.searchsorted(MULTIPOLES, [60, 350])
# About the relative error with which the surveys together measure each node.
ERRORS = 0.06 * np.hypot(1, 40 / MULTIPOLES) * np.hypot(1, MULTIPOLES / 600)


def potential(carrier, solution, point):
    """Limber's D_L at `MULTIPOLES`, on the Weyl potential with HMcode's correction."""
    table = solution.rescaled(point)
    carrier.move_to(point, solution.k, table)
    (k, linear), (_, nonlinear) = (
        carrier.power(point["logA"], point["ns"], nonlinear=each) for each in (False, True)
    )
    boost = RectBivariateSpline(np.log1p(NONLINEAR_REDSHIFTS), np.log(k), np.log(nonlinear / linear))
    weyl = RectBivariateSpline(np.log1p(ALL_REDSHIFTS), np.log(solution.k), np.log(table[WEYL].T ** 2))

    t, step = np.linspace(0, 1, 120, retstep=True)
    time = np.log1p(LAST_SCATTERING) * t**2
    slope = np.log1p(LAST_SCATTERING) * 2 * t * np.exp(time) * 100 * HUBBLE_DISTANCE
    slope /= carrier.results.hubble_parameter(np.expm1(time))  # dχ / dt
    chi = CubicSpline(t, slope).antiderivative()(t)
    curvature = point.get("omk", 0) * (point["H0"] / 100 / HUBBLE_DISTANCE) ** 2
    distance = np.abs(transverse(chi[1:], curvature))
    efficiency = transverse(chi[-1] - chi[1:], curvature) / distance[-1]

    log_k, time = np.log((MULTIPOLES[:, None] + 0.5) / distance), time[1:]
    fading = np.minimum(1, (1 + NONLINEAR_REDSHIFTS[-1]) * np.exp(-time)) ** 2
    log_power = weyl.ev(time, log_k) + fading * boost.ev(time, log_k)
    log_power += point["logA"] + (point["ns"] - 1) * (log_k - np.log(PIVOT)) - 3 * log_k
    power = np.where(log_k < np.log(k[-1]), 1e-10 * np.exp(log_power), 0)
    integral = power @ (step * slope[1:] * efficiency**2 / distance**4)
    shortfall = LIMBER_ERROR / (MULTIPOLES + 0.5) ** 2
    return 4 * np.pi * (MULTIPOLES * (MULTIPOLES + 1)) ** 2 * integral / (1 - shortfall)


def against_planck(extension, point):
    """The rough amplitude and tilt of the potential, as logarithms of their ratios to Planck's."""
    ratio = uncorrected(extension, as_columns([point]))[0] - uncorrected("lcdm", as_columns([PLANCK]))[0]
    return ratio[0, [LOW, HIGH]].mean(), ratio[0, HIGH] - ratio[0, LOW]


def design(extension, available):
    """Most points fit the data roughly, though in ΛCDM only in shape, since Alens may set the amplitude."""
    rng = np.random.default_rng(list(POINTS).index(extension))
    while True:
        index, u = int(rng.integers(len(available))), rng.random(8)
        point = available[index].point | {"H0": 19.5 + 83 * u[0], "ns": 0.79 + 0.42 * u[1]}
        point |= late_parameters(extension, u[2:]) | {"logA": 1.5 + 2.5 * u[5]}
        if not is_possible(as_columns([point])):
            continue
        amplitude, tilt = against_planck(extension, point)
        if u[6] < 0.03:
            yield point | {"solution": index}
        elif u[7] < np.exp(-((tilt / 0.25) ** 2) / 2):
            if extension != "lcdm" or u[6] < 0.6:
                point["logA"] = round(point["logA"] - amplitude + rng.normal(0, 0.15), 3)
            if 1.5 < point["logA"] < 4:
                yield point | {"solution": index}


def run(carrier, available, point):
    point = dict(point)
    result = potential(carrier, available[point.pop("solution")], point)
    if not np.all(result > 0):
        raise camb.CAMBError("HMcode failed")
    return {"potential": result}


def examples(folder, extension, carrier):
    available = solutions(folder, extension)
    function, points = partial(run, carrier, available), design(extension, available)
    found = solved(folder / f"lensing_{extension}", function, points, POINTS[extension])
    return as_columns([point for point, _ in found]), np.log([arrays["potential"] for _, arrays in found])


def misfit(extension, log_potential, planck):
    """Roughly, by how many errors each potential misses the data. In ΛCDM, Alens may scale it."""
    offsets = log_potential - planck
    if extension == "lcdm":
        offsets -= 0.9 * np.average(offsets, axis=1, weights=ERRORS**-2)[:, None]
    return np.linalg.norm(offsets / ERRORS, axis=1)


def main():
    folder, carrier, arrays, held_out = raw_folder(__doc__), Rescaled(NONLINEAR_REDSHIFTS), {}, []
    planck = np.log(exact_potential(as_columns([PLANCK]), SMALL_SCALE_LENSING)[0, MULTIPOLES.astype(int) - 2])
    for extension, terms in TERMS.items():
        p, truth = examples(folder, extension, carrier)
        rough, x = uncorrected(extension, p)
        weights = 1 / np.hypot(1, misfit(extension, truth, planck) / 12)
        metric = np.diag(1 / ERRORS)
        polynomial, left_out = fit_polynomial(x, truth - rough, weights, terms, metric=metric)
        arrays |= polynomial.arrays(extension)
        held_out.append(np.sqrt(np.mean(np.sum((left_out @ metric)[weights > 0.7] ** 2, axis=1))))
        print(f"{extension}: {len(polynomial.powers)} terms; leave-one-out error {held_out[-1]:.3f}σ")
    save_weights("lensing", held_out_error=held_out, **arrays)


if __name__ == "__main__":
    main()
