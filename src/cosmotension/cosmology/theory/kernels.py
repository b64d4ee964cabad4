"""The compiled loops of the background. Importing this module imports Numba."""

import math

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.compiled import kernel

EARLY, HUBBLE_DISTANCE, OMNUH2, RADIATION = 1e-3, 2997.92458, 6.448994e-4, 4.183702e-5
# Before a = EARLY the massive neutrino adds this times a² to a⁴h²: the first term in its mass.
_MASS_TERM = 0.05245
_FAST = {"reassoc", "arcp", "contract"}  # lets sums use SIMD, and keeps NaN


@kernel(fastmath=_FAST)
def _recombination(ombh2: float, omch2: float, nodes: Floats, weights: Floats) -> tuple[float, float]:
    """CosmoMC's r_s at the z_* of Hu & Sugiyama (1996, Eq. E1), and the distance from z_* to EARLY."""
    matter, log_b = ombh2 + omch2, math.log(ombh2)
    g1 = 0.0783 * math.exp(-0.238 * log_b) / (1 + 39.5 * math.exp(0.763 * log_b))
    g2 = 0.560 / (1 + 21.1 * math.exp(1.81 * log_b))
    z_star = 1048 * (1 + 0.00124 * math.exp(-0.738 * log_b)) * (1 + g1 * (matter + OMNUH2) ** g2)
    a_star = 1 / (1 + z_star)
    horizon = 0.0
    for k in range(len(nodes)):
        a = a_star * nodes[k] ** 2
        density = RADIATION + a * (matter + _MASS_TERM * a)
        horizon += weights[k] * nodes[k] / math.sqrt(3 * (1 + 3e4 * ombh2 * a) * density)
    distance = 0.0
    for node in (0.21132486540518713, 0.7886751345948129):
        a = a_star + (EARLY - a_star) * node
        distance += 0.5 / math.sqrt(RADIATION + a * (matter + _MASS_TERM * a))
    horizon = 2 * a_star * horizon - 1e-8 / math.sqrt(3 * RADIATION)  # CosmoMC starts at a = 1e-8
    return horizon * HUBBLE_DISTANCE, (EARLY - a_star) * distance * HUBBLE_DISTANCE


@kernel(fastmath=_FAST)
def _late(matter: float, h: float, terms: Floats, weights: Floats) -> tuple[float, float]:
    """The distance from today to EARLY, and its derivative with respect to log h."""
    distance = slope = 0.0
    for k in range(len(weights)):
        inverse = 1 / (h * h + matter * terms[0, k] + terms[1, k])
        step = weights[k] * math.sqrt(inverse)
        distance += step
        slope += step * inverse
    return 0.01 * distance, -0.01 * h * h * slope


@kernel()
def theta_of_h(points: Floats, early: Floats, terms: Floats, weights: Floats) -> Floats:
    """100 θ_MC from rows of ombh2, omch2 and h."""
    theta = np.empty(points.shape[1])
    for i in range(len(theta)):
        ombh2, omch2, h = points[0, i], points[1, i], points[2, i]
        horizon, distance = _recombination(ombh2, omch2, early[0], early[1])
        theta[i] = 100 * horizon / (distance + _late(ombh2 + omch2, h, terms, weights)[0])
    return theta


@kernel()
def h_of_theta(
    points: Floats, early: Floats, terms: Floats, weights: Floats, low: float, high: float
) -> Floats:
    """h from rows of ombh2, omch2 and 100 θ_MC, by Newton's method. NaN unless low < h < high."""
    result = np.empty(points.shape[1])
    for i in range(len(result)):
        ombh2, omch2, theta = points[0, i], points[1, i], points[2, i]
        horizon, distance = _recombination(ombh2, omch2, early[0], early[1])
        target = 100 * horizon / theta - distance
        # The distance falls with h, so the first step, from the top, rejects most of a wide prior.
        h, result[i] = high, np.nan
        for _ in range(30):
            distance, slope = _late(ombh2 + omch2, h, terms, weights)
            step = (target - distance) / slope
            if math.isnan(step) or (h == high and step > 0) or (h == low and step < 0):
                break
            h = min(max(h / (1 - step) if step < 0 else h * (1 + step), low), high)
            if abs(step) < 1e-4:  # which leaves an error of about its square
                result[i] = h
                break
    return result
