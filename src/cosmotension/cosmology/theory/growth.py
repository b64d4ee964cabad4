"""σ8 and fσ8 in linear theory, interpolated between runs of CAMB over CosmoMC's whole default prior."""

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.background import hubble_constant
from cosmotension.cosmology.theory.camb_settings import each_point
from cosmotension.cosmology.theory.emulator import Box, load_weights
from cosmotension.cosmology.theory.matter_power import BOSS_REDSHIFTS, Transfer

# logA has no limits, since both quantities are proportional to √A_s.
DOMAIN = Box(
    ("ombh2", "omch2", "H0", "ns"), np.array([0.0048, 0.0009, 19.5, 0.75]), np.array([0.104, 1.0, 103, 1.25])
)
# σ8 is reported on every run, with no check of its posterior, so it is extrapolated this far and no further.
REACH = Box(DOMAIN.names, np.array([*DOMAIN.low[:3], 0.5]), np.array([*DOMAIN.high[:2], 120, 1.5]))
COVERS: tuple[str, ...] = ()  # the extensions of ΛCDM that may vary
K_MAX = 5.0  # in 1/Mpc
CHUNK = 128  # points at a time, which keeps their kernel in the cache


def _coordinates(p: Columns) -> Floats:
    return np.array([p["ombh2"], p["omch2"], hubble_constant(p), p["ns"]]).T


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


def exact_growth(p: Columns) -> Floats:
    """CAMB's σ8 today, then its fσ8 at BOSS's redshifts, (n, 4)."""
    return each_point(_camb_growth, p, 1 + len(BOSS_REDSHIFTS))


def _camb_growth(point: dict[str, float]) -> Floats:
    return Transfer(point, k_max=K_MAX).growth(point["logA"], point["ns"])


def _emulated(x: Floats, logA: Floats) -> Floats:
    weights = load_weights("growth")
    points, logarithms = warp(x), np.empty((len(x), 1 + len(BOSS_REDSHIFTS)))
    for start in range(0, len(x), CHUNK):
        rows = slice(start, start + CHUNK)
        cubics = similarity(points[rows], weights["centres"]) @ weights["coefficients"]
        tilts = (x[rows, 3:] - 1) ** np.arange(4)
        logarithms[rows] = np.einsum("ij,ijk->ik", tilts, cubics.reshape(len(tilts), 4, -1))
    return np.asarray(np.exp(logarithms + logA[:, None] / 2))


def sigma8(p: Columns) -> Floats:
    """σ8 today, (n,). The emulator gives NaN beyond its `REACH`."""
    x = _coordinates(p)
    return _emulated(np.where((x >= REACH.low) & (x <= REACH.high), x, np.nan), p["logA"])[:, 0]


def f_sigma8(p: Columns) -> Floats:
    """fσ8 at BOSS's three redshifts, (n, 3). The emulator gives that of its domain's nearest point."""
    return _emulated(np.clip(_coordinates(p), DOMAIN.low, DOMAIN.high), p["logA"])[:, 1:]


def outside(p: Columns) -> Floats:
    """The distance from the emulator's domain, in tenths of a half-width: 0 inside."""
    return 10 * DOMAIN.excess(_coordinates(p))
