"""Fit the redshift of the drag epoch to CAMB, as a polynomial in what recombination knows. About a minute."""

import itertools

import camb
import numpy as np
from scipy.stats import qmc

from cosmotension.cosmology.theory.background import has_big_bang
from cosmotension.cosmology.theory.camb_settings import camb_params
from cosmotension.cosmology.theory.sound_horizon import DOMAIN, coordinates
from training.common import raw_folder, resumable, save_weights

POINTS, HOLD_OUT_EVERY = 4096, 7
NAMES = ("ombh2", "omch2", "H0", "w", "wa", "mnu", "nnu")
COSTS, BUDGET = (1, 1, 2.5, 3), 8  # a monomial is kept if its powers cost no more than the budget
CORE_POINTS, CORE_WEIGHT = 512, 50
MAX_MATTER = 3.0


def design():
    """Even in the logarithms, but denser at the edges, where a polynomial strays."""
    u = ((1 - np.cos(np.pi * qmc.Sobol(7, rng=0).random(POINTS))) / 2).T
    baryons = DOMAIN.low[0] * (DOMAIN.high[0] / DOMAIN.low[0]) ** u[0]
    matter = baryons * (1 + MAX_MATTER / baryons) ** u[1]
    nnu = DOMAIN.low[1] + (DOMAIN.high[1] - DOMAIN.low[1]) * u[6]
    # In every second point, dark energy matters at recombination.
    is_early = np.arange(POINTS) % 2 == 0
    w = np.where(is_early, 1.5 * u[3] - 0.4, -1)
    wa = np.where(is_early, -w - 0.3 * u[4] ** 2, 0)
    points = np.array([baryons, matter - baryons, 20 + 90 * u[2], w, wa, 3 * u[5] ** 2, nnu])
    return points.T[has_big_bang(dict(zip(NAMES, points, strict=True)))]


def core_design():
    """Near the data, where BAO far from their best fit feel an error of 1e-6 in r_d."""
    u = qmc.Sobol(4, rng=1).random(CORE_POINTS)
    baryons, dark, mnu, nnu = qmc.scale(u, [0.019, 0.08, 0, 2], [0.026, 0.17, 0.7, 4.5]).T
    return np.array(np.broadcast_arrays(baryons, dark, 68, -1, 0, mnu**2, nnu)).T


def drag_redshift(row):
    try:
        params = camb_params(dict(zip(NAMES, row, strict=True)), **{"Reion.Reionization": False})
        return camb.get_background(params).get_derived_params()["zdrag"]
    except camb.CAMBError:
        return np.nan


def main():
    points = np.vstack([design(), core_design()])
    log_z = np.log(resumable(raw_folder(__doc__) / "drag_redshift", drag_redshift, points))
    solved = np.isfinite(log_z)
    print(f"CAMB found no solution at {np.sum(~solved)} of {len(points)} points")
    is_core = (np.arange(len(points)) >= len(points) - CORE_POINTS)[solved]
    x, log_z = coordinates(dict(zip(NAMES, points[solved].T, strict=True))), log_z[solved]
    low, high = x.min(axis=1, keepdims=True), x.max(axis=1, keepdims=True)
    centre, half_width = (high + low) / 2, (high - low) / 2
    every = itertools.product(range(BUDGET + 1), repeat=len(COSTS))
    powers = np.array([each for each in every if np.dot(each, COSTS) <= BUDGET])
    terms = np.prod(((x - centre) / half_width).T[:, None] ** powers, axis=2)

    held_out = np.arange(len(log_z)) % HOLD_OUT_EVERY == 0
    weights = np.where(is_core, CORE_WEIGHT, 1) * ~held_out
    coefficients = np.linalg.lstsq(terms * weights[:, None], log_z * weights)[0]
    errors = np.abs(terms @ coefficients - log_z)
    error, core_error = errors[held_out].max(), errors[held_out & is_core].max()
    print(
        f"{len(powers)} terms; held-out relative errors up to {error:.1e}, and {core_error:.1e} near the data"
    )
    scaling = {"centre": centre, "half_width": half_width}
    save_weights("sound_horizon", powers=powers, coefficients=coefficients, held_out_error=error, **scaling)


if __name__ == "__main__":
    main()
