"""The lensed CMB spectra, from CAMB or from its emulator.

A spectrum is D_ℓ in μK² for TT, TE and EE, end to end, at each ℓ in `ELLS`. The emulator is linear:
spectra = features(p) @ coefficients. So a likelihood can bin and whiten the coefficients once, and
never form a spectrum.
"""

from functools import lru_cache

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.errors import require
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.background import theta_mc
from cosmotension.cosmology.theory.camb_settings import camb_params, each_point
from cosmotension.cosmology.theory.emulator import Box, load_weights, monomials

MAX_ELL = 2508
ELLS = np.arange(2, MAX_ELL + 1)
KINDS = ("TT", "TE", "EE")
DOMAIN = Box(
    ("ombh2", "omch2", "theta", "tau", "logA", "ns"),
    np.array([0.0204, 0.100, 1.036, 0.01, 2.85, 0.915]),
    np.array([0.0244, 0.138, 1.046, 0.20, 3.35, 1.025]),
)
_HALF_WIDTH_IN_SIGMAS = 8.0  # roughly, for Planck's posterior


def coordinates(p: Columns) -> Floats:
    """Points (n, 6) in the domain's coordinates."""
    return np.array([theta_mc(p) if name == "theta" else p[name] for name in DOMAIN.names]).T


def outside(p: Columns) -> Floats:
    """How far each point is from the domain, in about Planck's standard deviations."""
    return _HALF_WIDTH_IN_SIGMAS * DOMAIN.excess(coordinates(p))


def polynomial_terms(x: Floats, powers: Ints) -> Floats:
    """A_s exp(−2τ), which scales all but the lowest ℓ, times monomials in the coordinates."""
    return np.asarray(monomials(DOMAIN.unit(x), powers) * np.exp(x[:, 4] - 2 * x[:, 3] - 3)[:, None])


def features(p: Columns) -> Floats:
    """The emulator's features (n, m), at the domain's nearest point."""
    return polynomial_terms(np.clip(coordinates(p), DOMAIN.low, DOMAIN.high), load_weights("cmb")["powers"])


def coefficients() -> Floats:
    """The spectrum (m, 3 len(ELLS)) of each feature."""
    return np.asarray(load_weights("cmb")["coefficients"], dtype=float)


def exact_spectra(p: Columns) -> Floats:
    """CAMB's spectra, (n, 3 len(ELLS))."""
    return each_point(lambda point: _camb_spectra(tuple(point.items())), p, len(KINDS) * len(ELLS))


@lru_cache(maxsize=1024)  # several likelihoods ask for each point
def _camb_spectra(point: tuple[tuple[str, float], ...]) -> Floats:
    params = camb_params(dict(point), lmax=MAX_ELL, lens_potential_accuracy=1)
    spectra = require("camb", "camb").get_results(params).get_lensed_scalar_cls(MAX_ELL, CMB_unit="muK")
    return np.asarray(spectra[ELLS][:, [0, 3, 1]].T.ravel())
