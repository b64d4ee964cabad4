"""Laplace's approximation about the joint mode of the integrand, found by a nested search.

At each radius the noise term alone picks the angle: the ring's nearest point. That leaves a profile in r,
whose every local maximum is sought. Its slope is taken on a coarse grid, and each gap of the grid that may
hide a maximum is probed until it is cleared or the maximum is found. The probes of many galaxies share lanes.
"""

import math

import numpy as np

from cosmotension.lensing.methods.elementary import inline, inner, log
from cosmotension.lensing.methods.hessian import noise_hessian
from cosmotension.lensing.methods.rings import LANES, Rings, fold, place, tabulated
from cosmotension.model.arrays import Complexes, Floats
from cosmotension.model.compiled import kernel

_GAPS, _TABLE_GAPS = 5, 256  # in the first grid; a user's density may have fine structure
_RIM = 1e-100  # the depth of the last node
_MAX_SPLITS = 256

# The columns of the stack of gaps: a node is a depth, then the slope and its derivative there.
_GALAXY, _STATE, _INNER, _OUTER = 0, 1, 2, 5
_UNCLEAR, _BRACKET, _MAXIMUM, _KINK = 0.0, 1.0, 2.0, 3.0
Node = tuple[float, float, float]


@inner
def _profile(rings: Rings, count: int, chi: bool, powers: Floats, edges: Floats, series: Floats) -> None:
    """Set `slope` to the profile's derivative in r, and `curvature` to that of `slope`.

    The slope is multiplied by r and by 1 − r where the density has such a power, which keeps it finite.
    """
    place(rings, count, chi)
    for j in range(count):
        rings.slope[j] = rings.curvature[j] = 0.0
    for j in range(count if len(series) else 0):
        rings.slope[j] = tabulated(edges, series, rings.depth[j], 1)
        rings.curvature[j] = tabulated(edges, series, rings.depth[j], 2)
    n = 0.5 if chi else 1.0  # b = aⁿ
    centre_power, rim_power = powers[0] - 1.0, powers[1]
    at_centre, at_rim = 1.0 if centre_power else 0.0, 1.0 if rim_power else 0.0
    for j in range(count):
        depth, a, b, cos, sin = rings.depth[j], rings.a[j], rings.b[j], rings.cos[j], rings.sin[j]
        r, g = 1.0 - depth, 1.0 - rings.margin[j]
        below = rings.margin[j] + g * depth
        w = 2.0 * g / (below * (2.0 - below))
        l1 = g * r * w  # the derivatives of log a
        l2 = g * w + l1 * l1

        # The miss (dx, dy) = f_g(z) − e, and its derivatives in r at fixed φ.
        dx, dy = r * a * cos - rings.offset[j], r * b * sin - rings.y[j]
        dx1, dy1 = a * (cos * (1.0 + r * l1) - r * w), b * sin * (1.0 + n * r * l1)
        dx2 = a * (cos * (2.0 * l1 + r * (l1 * l1 + l2)) - w * (1.0 + 2.0 * r * l1))
        dy2 = b * sin * n * (2.0 * l1 + r * (n * l1 * l1 + l2))
        twist = b * cos * (dy1 + n * l1 * dy) - a * sin * (dx1 + l1 * dx)
        turning = r * twist * twist / (rings.mu[j] + rings.delta[j] * cos * cos)  # as the best φ follows r
        first, second = dx * dx1 + dy * dy1, dx1 * dx1 + dy1 * dy1 + dx * dx2 + dy * dy2 - turning

        smooth1 = rings.slope[j] - rings.precision[j] * r - rings.inverse_variance[j] * first
        smooth2 = rings.curvature[j] - rings.precision[j] - rings.inverse_variance[j] * second
        u, v = r if at_centre else 1.0, depth if at_rim else 1.0
        rings.slope[j] = centre_power * v - rim_power * u + u * v * smooth1
        ends = centre_power * at_rim + rim_power * at_centre
        rings.curvature[j] = (at_centre * v - at_rim * u) * smooth1 + u * v * smooth2 - ends


@inline
def _push(gaps: Floats, count: int, galaxy: int, state: float, a: Node, b: Node) -> int:
    if count == len(gaps):
        raise RuntimeError("the search for the mode did not settle")
    gaps[count, _GALAXY], gaps[count, _STATE] = galaxy, state
    gaps[count, _INNER], gaps[count, _INNER + 1], gaps[count, _INNER + 2] = a
    gaps[count, _OUTER], gaps[count, _OUTER + 1], gaps[count, _OUTER + 2] = b
    return count + 1


@inline
def _judge(a: Node, b: Node, margin: float) -> tuple[bool, float]:
    """Whether the gap from the inner node to the outer one may hold a maximum, and its state if so."""
    width, reach = a[0] - b[0], a[0] + margin
    rise, rise_a, rise_b = b[1] - a[1], a[2] * width, b[2] * width
    crosses = (a[1] > 0.0) & (b[1] <= 0.0)
    coarse = (margin > 0.0) & (width > 0.6 * reach)  # the map is singular at depth −margin
    steady = (abs(rise_a - rise) < 0.6 * abs(rise)) & (abs(rise_b - rise) < 0.6 * abs(rise))
    nears_zero = (a[1] * (a[1] + 1.5 * rise_a) <= 0.0) | (b[1] * (b[1] - 1.5 * rise_b) <= 0.0)
    doubtful = nears_zero & (not steady) & (width > 1e-7 * reach)
    state = _BRACKET if steady and not coarse else _KINK if width < 1e-13 * a[0] else _UNCLEAR
    return crosses | coarse | doubtful, state


@inline
def _ends(gaps: Floats, row: int) -> tuple[Node, Node]:
    a = gaps[row, _INNER], gaps[row, _INNER + 1], gaps[row, _INNER + 2]
    return a, (gaps[row, _OUTER], gaps[row, _OUTER + 1], gaps[row, _OUTER + 2])


@inline
def _probe(state: float, a: Node, b: Node) -> float:
    """The depth to try next: the root by inverse Hermite interpolation in a bracket, or else the middle."""
    t = 0.5
    if state == _BRACKET:
        secant, s = (b[1] - a[1]) / (a[0] - b[0]), a[1] / (a[1] - b[1])
        t = s + s * (1.0 - s) * ((1.0 - s) * (secant / a[2] - 1.0) - s * (secant / b[2] - 1.0))
    return a[0] + t * (b[0] - a[0])


@inline
def _load(rings: Rings, j: int, galaxies: Rings, i: int) -> None:
    rings.margin[j], rings.x[j], rings.y[j] = galaxies.margin[i], galaxies.x[i], galaxies.y[i]
    rings.inverse_variance[j], rings.precision[j] = galaxies.inverse_variance[i], galaxies.precision[i]


@inline
def _expand(
    rings: Rings, j: int, chi: bool, powers: Floats, edges: Floats, series: Floats
) -> tuple[float, complex, float, complex]:
    """A maximum's height, z, and Hessian, as (xx + yy)/2 (NaN if improper) and (xx − yy)/2 + i xy."""
    depth, precision, inverse_variance = rings.depth[j], rings.precision[j], rings.inverse_variance[j]
    r, centre_power, rim_power = 1.0 - depth, powers[0] - 1.0, powers[1]
    height = -0.5 * (precision * r * r + inverse_variance * rings.distance2[j])
    first = second = power_law = 0.0
    if rim_power:
        height += rim_power * log(depth)
        first, second = -rim_power / depth, -rim_power / (depth * depth)
    if centre_power:
        height += centre_power * log(r)
        power_law = centre_power / (r * r)
    if len(series):
        height += tabulated(edges, series, depth, 0)
        first += tabulated(edges, series, depth, 1)
        second += tabulated(edges, series, depth, 2)
    flat_centre = r < 1e-6 and not centre_power and abs(first) <= 1e-4 * abs(second) + 1e-7
    around = power_law + (second if flat_centre else first / r)  # infinite at a cusp
    outward = second - power_law

    direction, xx, xy, yy = noise_hessian(rings, j, chi)
    mean = 0.5 * (outward + around - inverse_variance * (xx + yy)) - precision
    split = 0.5 * (outward - around) * direction * direction - inverse_variance * complex(0.5 * (xx - yy), xy)
    whole_ring = rings.mu[j] + rings.delta[j] * rings.cos[j] ** 2 < 1e-12 * rings.b[j] ** 2 + 1e-90
    return height, r * direction, math.nan if whole_ring and not flat_centre else mean, split


@kernel()
def laplace(
    e: Complexes,
    g: Complexes,
    noise: Floats,
    precision: Floats,
    log_norm: Floats,
    out: Floats,
    modes: Complexes,
    chi: bool,
    powers: Floats,
    edges: Floats,
    series: Floats,
    workspace: Rings,
) -> None:
    """Fill `out` with log P(e | g), and any columns of `modes` with z and the Hessian of `_expand`."""
    galaxies, rings = workspace[0], workspace[1]
    grid = _TABLE_GAPS if len(series) else _GAPS
    gaps, probed = np.empty((LANES * (grid + _MAX_SPLITS), 8)), np.empty((LANES, 8))
    for start in range(0, len(out), LANES):
        size, count = min(LANES, len(out) - start), 0
        for j in range(size):
            galaxies.margin[j], galaxies.x[j], galaxies.y[j], _ = fold(e[start + j], g[start + j], chi)
            galaxies.inverse_variance[j] = 1.0 / (noise[start + j] * noise[start + j])
            galaxies.precision[j], galaxies.height[j] = precision[start + j], -math.inf
            out[start + j] = math.nan

        inner_depth = 1.0
        for node in range(grid + 1):
            depth = max(1.0 - node / grid, _RIM)
            for j in range(size):
                rings.slope[j], rings.curvature[j] = galaxies.slope[j], galaxies.curvature[j]
                galaxies.depth[j] = depth
            _profile(galaxies, size, chi, powers, edges, series)
            for j in range(size):
                a = inner_depth, rings.slope[j], rings.curvature[j]
                b = depth, galaxies.slope[j], galaxies.curvature[j]
                if node:
                    keep, state = _judge(a, b, galaxies.margin[j])
                    count = _push(gaps, count, j, state, a, b) - (not keep)
                elif powers[0] == 1.0 and b[1] <= 0.0:
                    count = _push(gaps, count, j, _MAXIMUM, b, b)
            inner_depth = depth

        while count:
            size = min(LANES, count)
            count -= size
            for j in range(size):
                for column in range(8):
                    probed[j, column] = gaps[count + j, column]
                a, b = _ends(probed, j)
                rings.depth[j] = _probe(probed[j, _STATE], a, b)
                _load(rings, j, galaxies, int(probed[j, _GALAXY]))
            _profile(rings, size, chi, powers, edges, series)
            for j in range(size):
                galaxy, state = int(probed[j, _GALAXY]), probed[j, _STATE]
                depth = rings.depth[j]
                if state < _MAXIMUM:
                    step = rings.slope[j] / rings.curvature[j]
                    if state == _BRACKET and abs(step) < 1e-6 * depth * (1.0 - depth) + 1e-15 * depth:
                        root = min(depth + step, 1.0), 0.0, 0.0
                        count = _push(gaps, count, galaxy, _MAXIMUM, root, root)
                        continue
                    a, b = _ends(probed, j)
                    middle = depth, rings.slope[j], rings.curvature[j]
                    for half in ((a, middle), (middle, b)):
                        keep, state = _judge(half[0], half[1], rings.margin[j])
                        count = _push(gaps, count, galaxy, state, half[0], half[1]) - (not keep)
                    continue
                height, z, mean, split = _expand(rings, j, chi, powers, edges, series)
                if height > galaxies.height[galaxy]:
                    galaxies.height[galaxy], i = height, start + galaxy
                    determinant = mean * mean - split.real * split.real - split.imag * split.imag
                    proper = state == _MAXIMUM and mean < 0.0 and 0.0 < determinant < math.inf
                    volume = rings.inverse_variance[j] / (2.0 * math.pi * math.sqrt(determinant))
                    out[i] = log_norm[i] + height + log(volume) if proper else math.nan
                    if modes.shape[1]:
                        modes[i, 0], modes[i, 1], modes[i, 2] = z, mean, split
