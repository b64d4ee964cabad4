"""The emulator of the CMB's lensing potential, D_L = [L(L + 1)]² C_L^φφ / 2π.

Lensing alone leaves most of the prior open. So a rough Limber integral follows every parameter everywhere,
and a polynomial corrects it: for the acoustic wiggles, the neutrinos and non-linear growth.
"""

from functools import cache

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns
from cosmotension.core.quantities import LCDM_VALUES
from cosmotension.cosmology.theory.background import HUBBLE_DISTANCE, with_hubble_constant
from cosmotension.cosmology.theory.camb_cmb import Accuracy
from cosmotension.cosmology.theory.emulator import load_weights
from cosmotension.cosmology.theory.extensions import LCDM, each_extension, value
from cosmotension.cosmology.theory.growth import shape_coordinates
from cosmotension.cosmology.theory.history import (
    LAST_SCATTERING,
    LOG_STEPS,
    SCALE_FACTORS,
    History,
    history,
    transverse,
)
from cosmotension.cosmology.theory.polynomial import Polynomial

MULTIPOLES = np.concatenate([[2, 4, 7], np.geomspace(11, 3100, 33)])  # where D_L is emulated
ROUGH_MULTIPOLES = np.geomspace(2, 3100, 9)[[0, 2, 3, 4, 5, 6, 8]]
PIVOT = 0.05  # of the primordial spectrum, in 1/Mpc
_LENSES = slice(LAST_SCATTERING + 3, -1)  # the nodes that count: 0 < z < 200
_LATE_NODES = [-1, -7, -11]  # z = 0, 0.8 and 4


def _rough(p: Columns, past: History) -> Floats:
    """ln D_L at `ROUGH_MULTIPOLES` but for a constant, (L, n), on Eisenstein & Hu's (1998) smooth T(k)."""
    curvature = value(p, "omk") * (p["H0"] / 100 / HUBBLE_DISTANCE) ** 2
    source, lenses = past.distance[LAST_SCATTERING], past.distance[_LENSES]
    # In a closed space, the sources may lie near our antipode.
    distance = np.abs(transverse(lenses, curvature))
    efficiency = transverse(source - lenses, curvature) / transverse(source, curvature)
    steps = (LOG_STEPS / SCALE_FACTORS)[_LENSES, None] / past.hubble[_LENSES]
    weights = steps * (efficiency * past.growth[_LENSES]) ** 2 * np.exp(-p["ns"] * np.log(distance))

    matter = p["ombh2"] + p["omch2"]
    baryons = p["ombh2"] / matter
    radiation = (value(p, "nnu") + 4.4) / (LCDM_VALUES["nnu"] + 4.4)
    horizon = 44.5 * np.log(9.83 / matter) / np.sqrt(1 + 10 * p["ombh2"] ** 0.75)
    suppression = np.exp(-baryons * (1.3 + 0.6 * baryons)).astype(np.float32)  # their α, kept positive
    to_horizon = (0.43 * horizon / distance).astype(np.float32)
    to_equality = (np.sqrt(radiation) / (matter * distance)).astype(np.float32)
    weights, sums = weights.astype(np.float32), []
    for multipole in (ROUGH_MULTIPOLES + 0.5).tolist():
        inside = np.square(np.square(multipole * to_horizon))
        q = multipole * to_equality * (1 + inside) / (1 + suppression * inside)
        logarithm = np.log(5.44 + 1.8 * q)
        transfer = logarithm / (logarithm + (14.2 + 731 / (1 + 62.5 * q)) * q * q)
        sums.append(np.einsum("zn,zn,zn->n", weights, transfer, transfer))
    primordial = p["logA"] + np.outer(np.log((ROUGH_MULTIPOLES + 0.5) / PIVOT), p["ns"]) + np.log(PIVOT)
    return np.asarray(np.log(np.array(sums, dtype=float)) + primordial)


@cache
def _spline(nodes: tuple[float, ...], wanted: tuple[float, ...]) -> Floats:
    """The matrix (node, wanted) of a cubic spline in ln L."""
    from scipy.interpolate import CubicSpline

    return np.asarray(CubicSpline(np.log(nodes), np.eye(len(nodes)))(np.log(wanted)).T)


def uncorrected(extension: str, p: Columns) -> tuple[Floats, Floats]:
    """The rough ln D_L at `MULTIPOLES` for Alens = 1, and the coordinates of its correction."""
    past = history(p)
    rough = _rough(p, past)
    matter = np.log(p["ombh2"] + p["omch2"])
    growth = np.log(past.growth[_LATE_NODES])
    coordinates = [rough[4] - rough[1], rough[4], *shape_coordinates(extension, p), matter, growth[0]]
    if extension == "omk":
        coordinates.append(p["omk"] * (p["H0"] / 100 * past.distance[LAST_SCATTERING]) ** 2)
    if extension == "w":
        coordinates += [*growth[1:], np.log(past.hubble[-1])]
    return rough.T @ _spline(tuple(ROUGH_MULTIPOLES), tuple(MULTIPOLES)), np.column_stack(coordinates)


def _amplitudes(extension: str, p: Columns) -> Floats:
    extension = LCDM if extension == "Alens" else extension
    rough, x = uncorrected(extension, p)
    correction = Polynomial.stored(load_weights("lensing"), extension)(x)
    return np.asarray(value(p, "Alens")[:, None] * np.exp(rough + correction))


def amplitudes(p: Columns) -> Floats:
    """D_L at `MULTIPOLES`, (n, m)."""
    return each_extension(_amplitudes, with_hubble_constant(p))


def binned_basis(windows: Floats, accuracy: Accuracy) -> Floats:
    """What each amplitude adds to each band power, (m, bands), from windows (bands, L)."""
    return _spline(tuple(MULTIPOLES), tuple(accuracy.ells)) @ windows.T
