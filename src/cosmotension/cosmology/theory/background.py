"""The expansion of flat ΛCDM over a batch of points, in Mpc and km/s/Mpc.

Each function takes columns by name, with `theta` (100 θ_MC) or `H0`, as `parameters.cosmology` gives them.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import laguerre, legendre

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.parameters import H0_RANGE

SPEED_OF_LIGHT = 299792.458
HUBBLE_DISTANCE = SPEED_OF_LIGHT / 100
EARLY = 1e-3  # before this scale factor, Λ is negligible and the neutrinos are relativistic
MAX_REIONISATION_REDSHIFT = 50.0  # CAMB's limit

# Ω h² at T = 2.7255 K, with N_eff = 3.046 shared as in CAMB. The mass, 0.06 eV, is in units of k T_ν.
OMNUH2 = 6.448994e-4
_PHOTONS = 2.472975e-5
_NEUTRINO = 7 / 8 * (4 / 11) ** (4 / 3) * _PHOTONS
_MASSIVE = 3.044 / 3 * _NEUTRINO
_MASS = 356.6117
RADIATION = _PHOTONS + 3.046 * _NEUTRINO


def _gauss(count: int, low: float, high: float) -> tuple[Floats, Floats]:
    nodes, weights = legendre.leggauss(count)
    return low + (high - low) * (nodes + 1) / 2, (high - low) * weights / 2


def _relics(a: Floats) -> Floats:
    """The density of photons and neutrinos, as Ω h², with the massive one's Fermi–Dirac integral."""
    q, weights = laguerre.laggauss(48)
    occupation = weights * q**2 / (1 + np.exp(-q))
    energy = np.hypot(q, _MASS * a[:, None]) @ occupation / (q @ occupation)
    return np.asarray((RADIATION + _MASSIVE * (energy - 1)) / a**4)


@lru_cache(maxsize=64)
def _terms(z: tuple[float, ...]) -> Floats:
    """The Friedmann equation: h(z)² = h² + (ombh2 + omch2) terms[0] + terms[1]."""
    a = 1 / (1 + np.array([0, *z]))
    densities = np.array([a**-3, _relics(a)])
    return np.ascontiguousarray(densities[:, 1:] - densities[:, :1])


def _distance_nodes(count: int, start: float, end: float) -> tuple[Floats, Floats]:
    """Redshifts and weights for ∫ c dz / H. In √a the integrand is nearly flat."""
    root, weights = _gauss(count, (1 + end) ** -0.5, (1 + start) ** -0.5)
    return root**-2 - 1, 2 * SPEED_OF_LIGHT * weights / root**3


@lru_cache(maxsize=64)
def _distance_rule(z: tuple[float, ...]) -> tuple[tuple[float, ...], Floats]:
    """Nodes, and the weights (nodes, len(z)) that integrate to each z through the gaps between them."""
    edges = np.unique([0, *z])
    nodes, weights = [], []
    for start, end in pairwise(edges):
        # Where Ω_m is far above 1, H(z) turns sharply near z = 0.
        count = 2 + int(np.ceil(3 * np.log((end + 0.02) / (start + 0.02))))
        node, weight = _distance_nodes(count, start, end)
        nodes += node.tolist()
        weights += np.outer(weight, np.array(z) >= end).tolist()
    return tuple(nodes), np.reshape(weights, (-1, len(z)))


@lru_cache(maxsize=1)
def _theta_rule() -> tuple[Floats, Floats, Floats]:
    z, weights = _distance_nodes(32, 0, 1 / EARLY - 1)
    return np.array(_gauss(12, 0, 1)), _terms(tuple(z)), weights


@lru_cache(maxsize=1)
def _depth_rule() -> tuple[tuple[float, ...], Floats]:
    z, weights = _distance_nodes(10, 0, MAX_REIONISATION_REDSHIFT)
    return tuple(z), weights * (1 + z) ** 2 * np.where(z < 3.5, 1.075, 1)  # helium's second electron


def solve_hubble_constant(p: Columns) -> Floats:
    """H0 from theta. NaN where none in CosmoMC's range gives it."""
    from cosmotension.cosmology.theory.kernels import h_of_theta

    points = np.array([p["ombh2"], p["omch2"], p["theta"]], dtype=float)
    return 100 * h_of_theta(points, *_theta_rule(), H0_RANGE[0] / 100, H0_RANGE[1] / 100)


def hubble_constant(p: Columns) -> Floats:
    """H0, whether it or theta is sampled. NaN if it is negative, which would mirror every posterior."""
    if "theta" in p and "H0" not in p:
        return solve_hubble_constant(p)
    return np.where(p["H0"] > 0, p["H0"], np.nan)


def theta_mc(p: Columns) -> Floats:
    """100 θ_MC, CosmoMC's approximation to the acoustic scale, whether it or H0 is sampled."""
    from cosmotension.cosmology.theory.kernels import theta_of_h

    if "theta" in p:
        return p["theta"]
    points = np.array([p["ombh2"], p["omch2"], hubble_constant(p) / 100], dtype=float)
    return theta_of_h(points, *_theta_rule())


def omega_matter(p: Columns) -> Floats:
    """Ω_m, with the massive neutrino."""
    return (p["ombh2"] + p["omch2"] + OMNUH2) * (100 / hubble_constant(p)) ** 2


def hubble_rate(p: Columns, z: Iterable[float]) -> Floats:
    """H(z), (n, len(z))."""
    matter, relics = _terms(tuple(z))
    squared = np.multiply.outer(1e4 * matter, p["ombh2"] + p["omch2"])
    squared += hubble_constant(p) ** 2
    squared += 1e4 * relics[:, None]
    return np.asarray(np.sqrt(squared, out=squared).T)


def comoving_distance(p: Columns, z: Iterable[float]) -> Floats:
    """D_M(z), (n, len(z))."""
    nodes, weights = _distance_rule(tuple(z))
    return (1 / hubble_rate(p, nodes)) @ weights


class Expansion(NamedTuple):
    """The transverse comoving distance D_M and the expansion rate H, each (n, len(z))."""

    distance: Floats
    rate: Floats


def expansion(p: Columns, z: tuple[float, ...]) -> Expansion:
    """The background at the redshifts `z`."""
    p = with_hubble_constant(p)
    return Expansion(comoving_distance(p, z), hubble_rate(p, z))


def with_hubble_constant(p: Columns) -> dict[str, Floats]:
    """The columns with H0 among them, so that it is solved for only once."""
    return {**p, "H0": hubble_constant(p)}


def max_optical_depth(p: Columns) -> Floats:
    """τ when reionisation comes as early as CAMB allows."""
    z, weights = _depth_rule()
    x = np.log(np.clip(p["ombh2"], 0.005, 0.04) / 0.0222)
    helium = 0.2453 + x * (0.0101 - 0.0015 * x)  # follows CAMB's table of BBN, and its limits
    electrons = p["ombh2"] * (1 - 0.7482 * helium)
    return np.asarray(2.3039e-5 * electrons * ((1 / hubble_rate(p, z)) @ weights))  # σ_T ρ_crit / m_H h²
