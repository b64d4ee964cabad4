"""The map f_g from a galaxy's intrinsic ellipticity to its lensed one (Seitz & Schneider 1997)."""

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Complexes
from cosmotension.core.errors import unknown
from cosmotension.lensing.arguments import common_shape, finite

CONVENTIONS = ("epsilon", "chi")
MAX_SHEAR = 1e100


def is_chi(convention: str) -> bool:
    """Whether ellipticity is χ = (1 − q²)/(1 + q²), for an axis ratio q, and not ε = (1 − q)/(1 + q)."""
    if convention not in CONVENTIONS:
        raise unknown("convention", str(convention), CONVENTIONS)
    return convention == "chi"


def apply_shear(intrinsic: ArrayLike, g: ArrayLike, *, convention: str = "epsilon") -> Complexes:
    """The ellipticity that reduced shear `g`, of any size, gives a galaxy.

    Args:
        intrinsic: Complex ellipticities, within the unit disc.
        g: Complex reduced shears, which broadcast with them.
        convention: "epsilon" or "chi", for both the intrinsic and the lensed ellipticity.
    """
    z, g = finite("intrinsic", intrinsic, 1 + 1e-12), finite("g", g, MAX_SHEAR)
    common_shape(intrinsic=z, g=g)
    if is_chi(convention):
        above, below = z + 2 * g + g**2 * z.conj(), 1 + abs(g) ** 2 + 2 * (g * z.conj()).real
    else:
        above = np.where(abs(g) <= 1, z + g, 1 + g * z.conj())
        below = np.where(abs(g) <= 1, 1 + g.conj() * z, (z + g).conj())
    critical = below == 0  # z = −g on the unit circle; |g| = 1 takes every z to g
    return np.asarray(np.where(critical, g, above) / np.where(critical, 1, below), dtype=np.complex128)[()]
