"""Fit log r_d to CAMB, as a polynomial in the logarithms of the baryon and matter densities."""

import camb
import numpy as np
from scipy.stats import qmc

from cosmotension.cosmology.theory.camb_settings import camb_params
from cosmotension.cosmology.theory.sound_horizon import DOMAIN, powers
from training.common import raw_folder, resumable, save_weights

POINTS, HELD_OUT, DEGREE = 1024, 128, 10


def design():
    """Even in the logarithms, but denser at the edges, where a polynomial strays."""
    u = (1 - np.cos(np.pi * qmc.Sobol(2, rng=0).random(POINTS))) / 2
    baryons = DOMAIN.low[0] * (DOMAIN.high[0] / DOMAIN.low[0]) ** u[:, 0]
    matter = baryons * (1 + DOMAIN.high[1] / baryons) ** u[:, 1]
    return np.column_stack([baryons, matter - baryons])


def drag_horizon(row):
    params = camb_params({"ombh2": row[0], "omch2": row[1], "H0": 70}, **{"Reion.Reionization": False})
    try:
        return camb.get_background(params).get_derived_params()["rdrag"]
    except camb.CAMBError:
        return np.nan


def main():
    points = design()
    log_r = np.log(resumable(raw_folder(__doc__) / "sound_horizon", drag_horizon, points))
    solved = np.isfinite(log_r)
    print(f"CAMB found no solution at {points[~solved].round(4).tolist()}")
    points, log_r = points[solved], log_r[solved]
    x, y = powers(points, DEGREE)
    i, j = np.nonzero(np.add.outer(*2 * [np.arange(DEGREE + 1)]) <= DEGREE)
    terms = x[:, i] * y[:, j]
    coefficients = np.zeros((DEGREE + 1, DEGREE + 1))
    coefficients[i, j] = np.linalg.lstsq(terms[HELD_OUT:], log_r[HELD_OUT:])[0]
    error = np.abs(terms @ coefficients[i, j] - log_r)[:HELD_OUT].max()
    print(f"largest relative error on {HELD_OUT} held-out points: {error:.1e}")
    save_weights(
        "sound_horizon", coefficients=coefficients, low=DOMAIN.low, high=DOMAIN.high, held_out_error=error
    )


if __name__ == "__main__":
    main()
