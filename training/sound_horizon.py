"""Fit the redshift of the drag epoch to CAMB, as a polynomial in what recombination knows. About a minute."""

import itertools

import camb
import numpy as np
from scipy.stats import qmc

from cosmotension.cosmology.theory.background import has_big_bang
from cosmotension.cosmology.theory.camb_settings import camb_params
from cosmotension.cosmology.theory.emulator import monomials
from cosmotension.cosmology.theory.sound_horizon import DOMAIN, coordinates
from training.common import raw_folder, resumable, save_weights

POINTS, HELD_OUT = 4096, 512
NAMES = ("ombh2", "omch2", "H0", "w", "wa", "mnu", "nnu")
COSTS, BUDGET = (1, 1, 2.5, 3), 8  # a monomial is kept if its powers cost no more than the budget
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


def drag_redshift(row):
    try:
        params = camb_params(dict(zip(NAMES, row, strict=True)), **{"Reion.Reionization": False})
        return camb.get_background(params).get_derived_params()["zdrag"]
    except camb.CAMBError:
        return np.nan


def main():
    points = design()
    log_z = np.log(resumable(raw_folder(__doc__) / "drag_redshift", drag_redshift, points))
    solved = np.isfinite(log_z)
    print(f"CAMB found no solution at {np.sum(~solved)} of {len(points)} points")
    x, log_z = coordinates(dict(zip(NAMES, points[solved].T, strict=True))), log_z[solved]
    centre, half_width = (x.max(axis=0) + x.min(axis=0)) / 2, np.ptp(x, axis=0) / 2
    every = itertools.product(range(BUDGET + 1), repeat=len(COSTS))
    powers = np.array([each for each in every if np.dot(each, COSTS) <= BUDGET])
    terms = monomials((x - centre) / half_width, powers)
    coefficients = np.linalg.lstsq(terms[HELD_OUT:], log_z[HELD_OUT:])[0]
    errors = np.abs(terms @ coefficients - log_z)[:HELD_OUT]
    print(f"{len(powers)} terms; on {HELD_OUT} held-out points, relative errors up to {errors.max():.1e}")
    scaling = {"centre": centre, "half_width": half_width}
    save_weights(
        "sound_horizon", powers=powers, coefficients=coefficients, held_out_error=errors.max(), **scaling
    )


if __name__ == "__main__":
    main()
