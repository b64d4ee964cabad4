"""σ8 and fσ8 in linear theory, from a polynomial fitted to CAMB over CosmoMC's whole default prior."""

import numpy as np

from cosmotension.cosmology.background import hubble_constant
from cosmotension.cosmology.emulator import Box, load_weights, monomials
from cosmotension.cosmology.matter_power import BOSS_REDSHIFTS, Transfer, each_cosmology
from cosmotension.model.arrays import Floats, Ints
from cosmotension.model.parameters import Columns

# logA has no limits, since both quantities are proportional to √A_s.
DOMAIN = Box(
    ("ombh2", "omch2", "H0", "ns"), np.array([0.0048, 0.0009, 19.5, 0.75]), np.array([0.104, 1.0, 103, 1.25])
)
K_MAX = 5.0  # in 1/Mpc
CHUNK = 256  # points at a time, which keeps their terms in the cache


def _coordinates(p: Columns) -> Floats:
    return np.array([p["ombh2"], p["omch2"], hubble_constant(p), p["ns"]]).T


def terms(x: Floats, powers: Ints) -> Floats:
    """The polynomial's terms, at the domain's nearest points to x, (n, 4)."""
    ombh2, omch2, H0, ns = np.clip(x, DOMAIN.low, DOMAIN.high).T
    matter = ombh2 + omch2
    smooth = [np.log(matter / 0.08) / 2.6, np.log(omch2 / matter + 0.05) / 1.4 + 1, np.log(H0 / 45) / 0.8]
    return monomials(np.array([*smooth, 4 * (ns - 1)]).T, powers)


def _exact(point: dict[str, float]) -> Floats:
    transfer = Transfer(point["ombh2"], point["omch2"], point["H0"], k_max=K_MAX)
    return transfer.growth(point["logA"], point["ns"])


def _growth(p: Columns, exact: bool) -> Floats:
    if exact:
        return each_cosmology(_exact, p, 1 + len(BOSS_REDSHIFTS))
    x, weights = _coordinates(p), load_weights("growth")
    logarithms = np.empty((len(x), 1 + len(BOSS_REDSHIFTS)))
    for start in range(0, len(x), CHUNK):
        rows = slice(start, start + CHUNK)
        logarithms[rows] = terms(x[rows], weights["powers"]) @ weights["coefficients"]
    return np.asarray(np.exp(logarithms + p["logA"][:, None] / 2))


def sigma8(p: Columns, exact: bool = False) -> Floats:
    """σ8 today, (n,)."""
    return _growth(p, exact)[:, 0]


def f_sigma8(p: Columns, exact: bool = False) -> Floats:
    """fσ8 at BOSS's three redshifts, (n, 3)."""
    return _growth(p, exact)[:, 1:]


def outside(p: Columns) -> Floats:
    """The distance from the emulator's domain, in half-widths: 0 inside."""
    return DOMAIN.excess(_coordinates(p))
