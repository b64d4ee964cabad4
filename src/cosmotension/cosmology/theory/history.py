"""Distance and linear growth on one grid in time, which is how late-time physics reaches the emulators."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory import background

STEPS = 24
DEPTH = 9.3  # ln a = −DEPTH t², so the nodes start in the radiation era and crowd towards today
_TIMES = np.linspace(1, 0, 2 * STEPS + 1)  # the nodes, and the points halfway between them
_SCALE_FACTORS = np.exp(-DEPTH * _TIMES**2)
_REDSHIFTS = tuple(1 / _SCALE_FACTORS - 1)
_LOG_STEPS = 2 * DEPTH * _TIMES / STEPS  # the change in ln a over a step

SCALE_FACTORS, LOG_STEPS = _SCALE_FACTORS[::2], _LOG_STEPS[::2]
LAST_SCATTERING = 3  # the nearest node


class History(NamedTuple):
    """Arrays (node, n), from the earliest node to today.

    Attributes:
        hubble: H / (100 km/s/Mpc).
        distance: the radial comoving distance, in Mpc.
        growth: δ / a of matter on small scales, which is about 1 while matter dominates.
        velocity: (dδ / d ln a) / a.
    """

    hubble: Floats
    distance: Floats
    growth: Floats
    velocity: Floats


def history(p: Columns, clustering: Floats | None = None) -> History:
    """The histories of a batch. Matter of density `clustering` (as Ω h²) clusters: by default, the cold."""
    from cosmotension.cosmology.theory.history_kernel import integrate

    hubble = np.ascontiguousarray(background.hubble_rate(p, _REDSHIFTS).T) / 100
    density = p["ombh2"] + p["omch2"] if clustering is None else clustering
    time, growth, velocity = integrate(hubble, density, _SCALE_FACTORS, _LOG_STEPS)
    return History(hubble[::2], background.HUBBLE_DISTANCE * (time[-1] - time), growth, velocity)


@lru_cache(maxsize=64)
def interpolation(z: tuple[float, ...]) -> Floats:
    """The matrix (len(z), node) that takes an array of a `History` to some redshifts."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(-_TIMES[::2], np.eye(STEPS + 1))
    return np.asarray(spline(-np.sqrt(np.log1p(z) / DEPTH)))


def transverse(distance: Floats, curvature: Floats | float) -> Floats:
    """f_K(χ), where `curvature` is −K: Ω_k in units of the Hubble distance."""
    if not np.any(curvature):
        return distance
    root = np.sqrt(np.maximum(np.abs(curvature), 1e-30))
    angle = root * distance
    return np.asarray(np.where(curvature > 0, np.sinh(angle), np.sin(angle)) / root)
