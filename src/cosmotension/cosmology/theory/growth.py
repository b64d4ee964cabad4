"""σ8 and fσ8 in linear theory, over the whole of the standard priors.

ΛCDM's σ8 is interpolated between runs of CAMB. The growth equation carries it to another redshift or model,
and a polynomial corrects that, chiefly for what neutrinos do to the shape of the spectrum.
"""

from functools import lru_cache, partial

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.background import hubble_constant, neutrino_density, with_hubble_constant
from cosmotension.cosmology.theory.emulator import Box, load_weights
from cosmotension.cosmology.theory.extensions import LCDM, each_extension, in_several, value
from cosmotension.cosmology.theory.history import History, history, interpolation
from cosmotension.cosmology.theory.matter_power import BOSS_REDSHIFTS
from cosmotension.cosmology.theory.polynomial import Polynomial

# logA has no limits, since both quantities are proportional to √A_s.
DOMAIN = Box(
    ("ombh2", "omch2", "H0", "ns"), np.array([0.0048, 0.0009, 19.5, 0.75]), np.array([0.104, 1.0, 103, 1.25])
)
# σ8 is reported on every run, with no check of its posterior, so it is extrapolated this far and no further.
REACH = Box(DOMAIN.names, np.array([*DOMAIN.low[:3], 0.5]), np.array([*DOMAIN.high[:2], 120, 1.5]))
ADDED_DOMAIN = Box(
    ("w", "wa", "w + wa", "omk", "mnu", "nnu"),
    np.array([-3, -3, -6, -0.3, 0, 1]),
    np.array([1, 2, 0, 0.3, 2, 6]),
)
CORRECTION_REDSHIFTS = (0, 0.27, 0.61, 1.12, 2.15, 3.51)
CHUNK = 128  # points at a time, which keeps their kernel in the cache


def _coordinates(p: Columns) -> Floats:
    return np.array([p["ombh2"], p["omch2"], hubble_constant(p), p["ns"]]).T


def added_excess(p: Columns) -> Floats | float:
    """The distance from the standard ranges of the extensions, in half-widths."""
    if p.keys().isdisjoint(ADDED_DOMAIN.names):
        return 0.0
    w, wa, *rest = (value(p, name) for name in ("w", "wa", "omk", "mnu", "nnu"))
    return ADDED_DOMAIN.excess(np.array([w, wa, w + wa, *rest]).T)


def warp(x: Floats) -> Floats:
    """(ombh2, omch2, H0), (n, 3), in coordinates where growth is equally smooth in every direction."""
    matter = x[:, 0] + x[:, 1]
    return np.asarray(np.log([matter / 0.1, x[:, 1] / matter + 0.1, x[:, 2] / 60]).T / [8.0, 2.6, 4.0])


def similarity(points: Floats, centres: Floats) -> Floats:
    """A Gaussian process's kernel, 1 / √(1 + distance²), between warped points: (n, centre)."""
    squares = points @ (-2 * centres.T)
    squares += 1 + np.sum(points**2, axis=1, keepdims=True)
    squares += np.sum(centres**2, axis=1)
    return np.asarray(np.reciprocal(np.sqrt(squares, out=squares), out=squares))


def _interpolated(x: Floats, logA: Floats) -> Floats:
    """ΛCDM's σ8 today, then its fσ8 at BOSS's redshifts, (n, 4)."""
    weights = load_weights("growth")
    points, logarithms = warp(x), np.empty((len(x), 1 + len(BOSS_REDSHIFTS)))
    for start in range(0, len(x), CHUNK):
        rows = slice(start, start + CHUNK)
        cubics = similarity(points[rows], weights["centres"]) @ weights["coefficients"]
        tilts = (x[rows, 3:] - 1) ** np.arange(4)
        logarithms[rows] = np.einsum("ij,ijk->ik", tilts, cubics.reshape(len(tilts), 4, -1))
    return np.asarray(np.exp(logarithms + logA[:, None] / 2))


def shape_coordinates(extension: str, p: Columns) -> list[Floats]:
    """What sets the shape of the linear spectrum, beside the scale of equality."""
    cold = p["ombh2"] + p["omch2"]
    coordinates = [np.log(p["omch2"] / cold + 0.1), p["ns"]]
    if extension == "mnu":
        neutrinos = neutrino_density(p)
        coordinates.append(np.log(neutrinos / (cold + neutrinos) + 0.1))
    if extension == "nnu":
        coordinates.append(np.log(p["nnu"] + 4.4))  # the density of radiation
    return coordinates


def uncorrected(extension: str, p: Columns, past: History, z: tuple[float, ...]) -> tuple[Floats, Floats]:
    """σ8 and fσ8 from the growth equation alone, (n, 2, len(z)), and the coordinates of their correction."""
    x = DOMAIN.nearest(_coordinates(p))
    lcdm = past if extension == LCDM else history({name: p[name] for name in ("ombh2", "omch2", "H0")})
    scale = _interpolated(x, p["logA"])[:, 0] / lcdm.growth[-1]
    to_redshifts = interpolation(z) / (1 + np.array(z))[:, None]
    growth = np.array([to_redshifts @ past.growth, to_redshifts @ past.velocity]) * scale
    coordinates = [np.log(x[:, 0] + x[:, 1]), np.log(x[:, 2]), *shape_coordinates(extension, p)]
    if extension in ("w", "omk"):
        coordinates.append(np.log(past.growth[-1] / lcdm.growth[-1]))
    return growth.transpose(2, 0, 1), np.column_stack(coordinates)


@lru_cache(maxsize=64)
def _spread_correction(z: tuple[float, ...]) -> Floats:
    from scipy.interpolate import CubicSpline

    highest = CORRECTION_REDSHIFTS[-1]
    if not 0 <= min(z) <= max(z) <= highest:
        raise InputError(f"growth is emulated for redshifts from 0 to {highest}. Beyond, use exact CAMB.")
    spline = CubicSpline(np.log1p(CORRECTION_REDSHIFTS), np.eye(len(CORRECTION_REDSHIFTS)))
    return np.kron(np.eye(2), spline(np.log1p(z)).T)


def corrected(extension: str, p: Columns, past: History, z: tuple[float, ...]) -> Floats:
    """σ8 and fσ8, (n, 2, len(z)), of points in one extension whose history is at hand."""
    spread = _spread_correction(z)
    growth, x = uncorrected(extension, p, past, z)
    correction = Polynomial.stored(load_weights("growth_extended"), extension)(x)
    return np.asarray(growth * np.exp(correction @ spread).reshape(growth.shape))


def _f_sigma8(z: tuple[float, ...], extension: str, p: Columns) -> Floats:
    if extension == LCDM and z == BOSS_REDSHIFTS:
        return _interpolated(DOMAIN.nearest(_coordinates(p)), p["logA"])[:, 1:]
    return corrected(extension, p, history(p), z)[:, 1]


def f_sigma8(p: Columns, z: tuple[float, ...]) -> Floats:
    """fσ8 at the redshifts `z`, (n, len(z)). Outside the domain, it is about that of the nearest point."""
    return each_extension(partial(_f_sigma8, z), with_hubble_constant(p))


def _sigma8(extension: str, p: Columns) -> Floats:
    x = _coordinates(p)
    if extension == LCDM:
        return _interpolated(np.where(REACH.nearest(x) == x, x, np.nan), p["logA"])[:, 0]
    return np.where(outside(p) == 0, corrected(extension, p, history(p), (0.0,))[:, 0, 0], np.nan)


def sigma8(p: Columns) -> Floats:
    """σ8 today, (n,). It is NaN in two extensions at once, and beyond the domain (in ΛCDM, the `REACH`)."""
    return np.where(in_several(p), np.nan, each_extension(_sigma8, with_hubble_constant(p)))


def outside(p: Columns) -> Floats:
    """The distance from the emulator's domain, in tenths of a half-width: 0 inside."""
    return 10 * (DOMAIN.excess(_coordinates(p)) + added_excess(p))
