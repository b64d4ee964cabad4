"""The sound horizon at the drag epoch, r_d, from a polynomial fitted to CAMB."""

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.emulator import Box, load_weights

DOMAIN = Box(("ombh2", "omch2"), np.array([0.003, 0.0]), np.array([0.15, 1.5]))


def _densities(p: Columns) -> Floats:
    return np.array([p["ombh2"], p["omch2"]]).T


def powers(densities: Floats, degree: int) -> tuple[Floats, Floats]:
    """Powers of the logarithms of the baryon and matter densities, at the domain's nearest point."""
    baryons, dark = np.clip(densities, DOMAIN.low, DOMAIN.high).T
    x, y = np.log(baryons / 0.022) / 2, np.log((baryons + dark) / 0.07) / 3
    return np.vander(x, degree + 1, increasing=True), np.vander(y, degree + 1, increasing=True)


def sound_horizon(p: Columns) -> Floats:
    """r_d in Mpc, (n,)."""
    coefficients = load_weights("sound_horizon")["coefficients"]
    x, y = powers(_densities(p), len(coefficients) - 1)
    return np.asarray(np.exp(np.einsum("ij,ij->i", x @ coefficients, y)))


def outside(p: Columns) -> Floats:
    """How far each point is from the fit's domain, in units of ombh2 = 0.001 and omch2 = 0.1."""
    densities = _densities(p)
    return np.asarray(np.abs(densities - np.clip(densities, DOMAIN.low, DOMAIN.high)) @ [1e3, 10.0])
