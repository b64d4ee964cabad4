"""The sound horizon at the drag epoch, r_d: a quadrature, up to a redshift that is fitted to CAMB.

Recombination knows only the baryons, their helium, and the expansion at the time. So one fit in those
serves every model, even where dark energy still matters that early.
"""

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory import background
from cosmotension.cosmology.theory.emulator import Box, load_weights

DOMAIN = Box(("ombh2", "nnu"), np.array([0.003, 0.5]), np.array([0.15, 10.0]))
_FALL_OFF_SCALES = np.array([0.001, 0.1])
_BRACKET = (800.0, 1200.0)  # redshifts on either side of the drag epoch


def coordinates(p: Columns) -> Floats:
    """(4, n): the logarithms of the baryon density, of H and of its rise across the epoch; and the helium."""
    late, early = np.log(background.hubble_rate(p, _BRACKET).T)
    return np.array([np.log(p["ombh2"]), (early + late) / 2, early - late, background.helium_fraction(p)])


def sound_horizon(p: Columns) -> Floats:
    """r_d in Mpc, (n,). NaN where w + wa > 0, as in CAMB: dark energy would then rule the early universe."""
    from cosmotension.cosmology.theory.kernels import polynomial

    p, fit = background.with_hubble_constant(p), load_weights("sound_horizon")
    unit = (coordinates(p) - fit["centre"]) / fit["half_width"]
    z_drag = np.exp(polynomial(unit, fit["powers"], fit["coefficients"]))
    horizon = background.sound_travelled(p, z_drag)
    horizon[p.get("w", -1) + p.get("wa", 0) > 0] = np.nan
    return horizon


def outside(p: Columns) -> Floats:
    """How far each point is from the fit's domain, in units of ombh2 = 0.001 and nnu = 0.1."""
    excess = np.zeros(len(p["ombh2"]))
    for name, low, high, scale in zip(DOMAIN.names, DOMAIN.low, DOMAIN.high, _FALL_OFF_SCALES, strict=True):
        if name in p:
            excess += np.maximum(np.maximum(low - p[name], p[name] - high), 0) / scale
    return excess
