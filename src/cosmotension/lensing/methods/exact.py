"""The exact marginal: adaptive Gauss–Jacobi quadrature in radius, of each ring's mean noise term.

The population's density times the noise term at a ring's nearest point is a cheap upper bound on the
integrand. A panel of radii is surveyed with that bound, and trimmed to where it matters, before any angles
are summed. Panels are intervals of the depth 1 − r, and every sum is kept in logs.
"""

import functools
import math

import numpy as np

from cosmotension.core.arrays import Complexes, Floats
from cosmotension.core.compiled import kernel
from cosmotension.lensing.methods.angular import average
from cosmotension.lensing.methods.elementary import exp, inline, inner, log
from cosmotension.lensing.methods.rings import LANES, Rings, fold, place, tabulated

_NEGLIGIBLE = 23.0  # a panel that is bounded by e^-23 of the total is dropped
_TRIM = 30.0  # a panel is trimmed to where its bound is within e^-30 of the top
_TOLERANCE = 1e-6  # on a panel's highest coefficients; Gauss's error is about the square of that
_GRADING = 16.0  # the map is singular at r = 1/G, so panels shrink by this factor toward the rim
_MAX_PENDING = 256
_NODE, _WEIGHT, _EVEN, _ODD = range(4)


def _jacobi_rule(a: float, b: float) -> Floats:
    """Nodes on (0, 1), weights and two error weights, for xᵃ (1 − x)ᵇ times a smooth function."""
    k = np.arange(1, LANES)
    s = 2 * k + a + b
    diagonal = np.append((a - b) / (a + b + 2), (a * a - b * b) / (s * (s + 2)))
    ratio = np.append(1.0, (k[1:] + a + b) / (s[1:] - 1))
    beside = 2 / s * np.sqrt(k * (k + a) * (k + b) * ratio / (s + 1))
    roots, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside, -1))  # Golub & Welsch (1969)
    x = (1 + roots) / 2
    scale = math.gamma(a + 1) * math.gamma(b + 1) / math.gamma(a + b + 2) / (x**a * (1 - x) ** b)
    return np.vstack([x, scale * vectors[0] * vectors[[0, -4, -3]]])


@functools.lru_cache(maxsize=64)
def radial_rules(centre_power: float, rim_power: float) -> Floats:
    """The rules for panels that touch neither end, the rim, the centre, and both."""
    centre, rim = (power % 1 if power > 0 else power for power in (centre_power, rim_power))
    return np.array([_jacobi_rule(a, b) for b in (0.0, centre) for a in (0.0, rim)])


@inline
def _survey(rings: Rings, sharpness: float, precision: float, powers: Floats) -> None:
    """Set `height` to the log of the bound."""
    centre_power, rim_power = powers[0], powers[1]
    for j in range(LANES):
        r = 1.0 - rings.depth[j]
        density = centre_power * log(r) + rim_power * log(rings.depth[j]) - 0.5 * precision * r * r
        rings.height[j] = density - sharpness * rings.distance2[j]


@inline
def _raise_peaks(rings: Rings) -> tuple[float, float]:
    """Set `ceiling` to the most that the height can be near each node.

    Returns the highest node, and the highest ceiling of any peak that is too narrow for the nodes.
    """
    top = narrow = -math.inf
    for j in range(LANES):
        height = rings.height[j]
        left, right = height - rings.height[max(j - 1, 0)], height - rings.height[min(j + 1, LANES - 1)]
        rings.ceiling[j] = height
        if left >= 0.0 and right >= 0.0:
            top = max(top, height)
            rings.ceiling[j] += 0.5 * (left + right)
            if left + right > 1.2:  # (spacing / width)², for a Gaussian peak
                narrow = max(narrow, rings.ceiling[j])
    return top, narrow


@inline
def _highest(rings: Rings, start: int, stop: int) -> float:
    highest = -math.inf
    for j in range(start, stop):
        highest = max(highest, rings.ceiling[j])
    return highest


@inline
def _push(pending: Floats, count: int, low: float, high: float, ceiling: float) -> int:
    pending[count, 0], pending[count, 1], pending[count, 2] = low, high, ceiling + log(high - low)
    return count + 1


@inline
def _add_logs(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


@inner
def _integrate(
    rings: Rings,
    pending: Floats,
    total: float,
    sharpness: float,
    precision: float,
    chi: bool,
    powers: Floats,
    edges: Floats,
    series: Floats,
    rules: Floats,
) -> float:
    """Add the integral over the panel `pending[0]` to `total`, in logs."""
    count = 1
    while count:
        count -= 1
        low, high, bound = pending[count, 0], pending[count, 1], pending[count, 2]
        if bound < total - _NEGLIGIBLE:
            continue
        width, rule = high - low, (low == 0.0) + 2 * (high == 1.0)
        for j in range(LANES):
            rings.depth[j] = low + width * rules[rule, _NODE, j]
        place(rings, LANES, chi)
        _survey(rings, sharpness, precision, powers)
        for j in range(LANES if len(series) else 0):
            rings.height[j] += tabulated(edges, series, rings.depth[j], 0)
        top, narrow = _raise_peaks(rings)
        ceiling, log_width = max(top + 0.5, narrow), log(width)
        if ceiling + log_width < total - _NEGLIGIBLE:
            continue

        rounding = 1e-14 * abs(top)  # of the heights, which no split can cure
        divisible = count + 3 < _MAX_PENDING and width > 1e-11 * high
        first, last = 0, LANES - 1
        while first < last and rings.ceiling[first] < top - _TRIM - rounding:
            first += 1
        while first < last and rings.ceiling[last] < top - _TRIM - rounding:
            last -= 1
        start = rings.depth[first - 1] if first > 0 else low
        stop = rings.depth[last + 1] if last < LANES - 1 else high
        if divisible and stop - start < 0.75 * width:
            if start > low:
                count = _push(pending, count, low, start, _highest(rings, 0, first))
            if stop < high:
                count = _push(pending, count, stop, high, _highest(rings, last + 1, LANES))
            count = _push(pending, count, start, stop, math.inf)
            continue

        average(rings, sharpness)
        for j in range(LANES):
            rings.mean[j] *= exp(rings.height[j] - top)
        value = even = odd = 0.0
        for j in range(LANES):
            value += rules[rule, _WEIGHT, j] * rings.mean[j]
            even += rules[rule, _EVEN, j] * rings.mean[j]
            odd += rules[rule, _ODD, j] * rings.mean[j]
        updated = _add_logs(total, top + log_width + log(value))
        error = top + log_width + log(abs(even) + abs(odd) + 1e-300)
        resolved = narrow + log_width < updated - _NEGLIGIBLE or rounding > 0.1
        if not divisible or (resolved and error < updated + log(_TOLERANCE + rounding)):
            total = updated
        else:
            count = _push(pending, count, low, low + 0.5 * width, ceiling)
            count = _push(pending, count, low + 0.5 * width, high, ceiling)
    return total


@kernel()
def exact(
    e: Complexes,
    g: Complexes,
    noise: Floats,
    precision: Floats,
    log_norm: Floats,
    out: Floats,
    chi: bool,
    powers: Floats,
    edges: Floats,
    series: Floats,
    rules: Floats,
    workspace: Rings,
) -> None:
    """Fill `out` with log P(e | g), for the population with this `RadialForm`."""
    rings = workspace[0]
    pending = np.empty((_MAX_PENDING, 3))
    for i in range(len(out)):
        margin, x, y, _ = fold(e[i], g[i], chi)
        sharpness = 0.5 / (noise[i] * noise[i])
        out[i] = math.log(sharpness / math.pi)
        if margin == 0.0:  # |g| = 1 takes every z to g
            out[i] -= sharpness * ((x - 1.0) ** 2 + y * y)
            continue
        for j in range(LANES):
            rings.margin[j], rings.x[j], rings.y[j] = margin, x, y
        total = -math.inf
        for piece in range(len(edges) - 2, -1, -1):
            if len(series) and series[piece, 0, 0] == -math.inf:
                continue
            high, end = edges[piece + 1], edges[piece]
            while high > end:
                low = high / _GRADING if high > 2.0 * _GRADING * (margin + end) else end
                _push(pending, 0, low, high, math.inf)
                total = _integrate(
                    rings, pending, total, sharpness, precision[i], chi, powers, edges, series, rules
                )
                high = low
        out[i] += total + log_norm[i]
