"""Laplace's approximation about the joint mode of the integrand, found by a nested search.

At each radius the noise term alone picks the angle: the ring's nearest point. That leaves a profile in r,
whose every local maximum is sought. Its slope is taken on a coarse grid, and each gap of the grid that may
hide a maximum is probed until it is cleared or the maximum is found. The probes of many galaxies share lanes.
"""

import math

import numpy as np

from cosmotension.core.arrays import Complexes, Floats
from cosmotension.core.compiled import kernel
from cosmotension.lensing.methods.derivatives import expand, profile
from cosmotension.lensing.methods.elementary import borrowed, inline, inner, log
from cosmotension.lensing.methods.rings import LANES, Rings, fold

_GAPS = 5  # in the first grid
_GAPS_A_PIECE, _MAX_GAPS = 32, 256  # for a user's density, which may have fine structure
_RIM = 1e-100  # the depth of the last node
_MAX_SPLITS = 256

# The columns of the stack of gaps: a node is a depth, the slope there, its derivative, and cos φ.
_GALAXY, _STATE, _INNER, _OUTER = 0, 1, 2, 6
_COLUMNS = 10
_CLEAR, _UNCLEAR, _BRACKET, _MAXIMUM, _KINK = 0.0, 1.0, 2.0, 3.0, 4.0
Node = tuple[float, float, float, float]


@inline
def _push(gaps: Floats, count: int, galaxy: int, state: float, a: Node, b: Node) -> int:
    if count == len(gaps):
        raise RuntimeError("the search for the mode did not settle")
    gaps[count, _GALAXY], gaps[count, _STATE] = galaxy, state
    row = gaps[count]
    row[_INNER], row[_INNER + 1], row[_INNER + 2], row[_INNER + 3] = a
    row[_OUTER], row[_OUTER + 1], row[_OUTER + 2], row[_OUTER + 3] = b
    return count + (state != _CLEAR)  # a branch here would be mispredicted


@inline
def _judge(a: Node, b: Node, margin: float, rising: bool) -> float:
    """The state of the gap from an inner node to an outer one: clear, unless it may hold a maximum."""
    width, reach = a[0] - b[0], a[0] + margin
    rise, rise_a, rise_b = b[1] - a[1], a[2] * width, b[2] * width
    crosses = (a[1] > 0.0) & (b[1] <= 0.0)
    coarse = (margin > 0.0) & (width > 0.4 * reach)  # the map is singular at depth −margin
    # Where the nearest point swings to the ring's other side, a rising density can peak on both sides.
    coarse |= rising & (abs(a[3] - b[3]) > 0.4) & (width > 1e-4 * reach)
    steady = (abs(rise_a - rise) < 0.6 * abs(rise)) & (abs(rise_b - rise) < 0.6 * abs(rise))
    # A cubic falls through zero only if its Bézier polygon does. This one is stretched, to allow for more.
    after, before = a[1] + 0.6 * rise_a > 0.0, b[1] - 0.6 * rise_b > 0.0
    falls = ((a[1] > 0.0) & (not after)) | (after & (not before)) | (before & (b[1] <= 0.0))
    doubtful = falls & (not steady) & (width > 1e-7 * reach)
    state = _BRACKET if steady & (not coarse) else _KINK if width < 1e-13 * a[0] else _UNCLEAR
    return state if crosses | coarse | doubtful else _CLEAR


@inline
def _end(gaps: Floats, row: int, column: int) -> Node:
    return gaps[row, column], gaps[row, column + 1], gaps[row, column + 2], gaps[row, column + 3]


@inline
def _node(rings: Rings, j: int) -> Node:
    return rings.depth[j], rings.slope[j], rings.curvature[j], rings.cos[j]


@inline
def _probe(state: float, a: Node, b: Node) -> float:
    """The depth to try next: the root by inverse Hermite interpolation in a bracket, or else the middle."""
    t = 0.5
    if state == _BRACKET:
        secant, s = (b[1] - a[1]) / (a[0] - b[0]), b[1] / (b[1] - a[1])
        t = s + s * (1.0 - s) * ((1.0 - s) * (secant / b[2] - 1.0) - s * (secant / a[2] - 1.0))
    return b[0] + min(max(t, 1e-6), 1.0 - 1e-6) * (a[0] - b[0])  # the gap must shrink


@inline
def _load(rings: Rings, j: int, galaxies: Rings, i: int) -> None:
    rings.margin[j], rings.x[j], rings.y[j] = galaxies.margin[i], galaxies.x[i], galaxies.y[i]
    rings.inverse_variance[j], rings.precision[j] = galaxies.inverse_variance[i], galaxies.precision[i]


@inner
def _judge_all(workspace: Rings, size: int, rising: bool) -> None:
    galaxies, before = workspace[0], workspace[1]
    for j in range(size):
        before.state[j] = _judge(_node(before, j), _node(galaxies, j), galaxies.margin[j], rising)


@inner
def _scan(
    workspace: Rings,
    size: int,
    gaps: Floats,
    grid: int,
    rising: bool,
    chi: bool,
    powers: Floats,
    edges: Floats,
    series: Floats,
) -> int:
    """Step all galaxies along the first grid, and stack the gaps that are not clear."""
    galaxies, before = workspace[0], workspace[1]
    count = 0
    for node in range(grid + 1):
        for j in range(size):
            before.depth[j], before.slope[j], before.curvature[j], before.cos[j] = _node(galaxies, j)
            galaxies.depth[j] = max(1.0 - node / grid, _RIM)
        profile(galaxies, size, chi, powers, edges, series)
        if node:
            _judge_all(workspace, size, rising)
            for j in range(size):
                count = _push(gaps, count, j, before.state[j], _node(before, j), _node(galaxies, j))
        elif powers[0] == 1.0:  # r = 0 counts if the density is finite there, and the profile falls
            for j in range(size):
                if galaxies.slope[j] <= 0.0:
                    count = _push(gaps, count, j, _MAXIMUM, _node(galaxies, j), _node(galaxies, j))
    return count


def gap_stack() -> Floats:
    """Room for the gaps that `laplace` has yet to search. Only the rows in use are ever touched."""
    return np.empty((LANES * (1 + _MAX_GAPS + _MAX_SPLITS), _COLUMNS))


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
    gaps: Floats,
) -> None:
    """Fill `out` with log P(e | g), and any columns of `modes` with z and the Hessian of `expand`."""
    galaxies, rings = workspace[0], workspace[1]
    grid = min(_GAPS_A_PIECE * len(series), _MAX_GAPS) if len(series) else _GAPS
    rising = powers[0] > 1.0 or len(series) > 0
    powers, edges, series = borrowed(powers), borrowed(edges), borrowed(series)
    probed, gaps = borrowed(gaps[:LANES]), borrowed(gaps[LANES:])
    for start in range(0, len(out), LANES):
        size = min(LANES, len(out) - start)
        for j in range(size):
            galaxies.margin[j], galaxies.x[j], galaxies.y[j], _ = fold(e[start + j], g[start + j], chi)
            galaxies.inverse_variance[j] = 1.0 / (noise[start + j] * noise[start + j])
            galaxies.precision[j], galaxies.height[j] = precision[start + j], -math.inf
            out[start + j] = math.nan

        count = _scan(workspace, size, gaps, grid, rising, chi, powers, edges, series)
        while count:
            size = min(LANES, count)
            count -= size
            for j in range(size):
                for column in range(_COLUMNS):
                    probed[j, column] = gaps[count + j, column]
                a, b = _end(probed, j, _INNER), _end(probed, j, _OUTER)
                rings.depth[j] = _probe(probed[j, _STATE], a, b)
                _load(rings, j, galaxies, int(probed[j, _GALAXY]))
            profile(rings, size, chi, powers, edges, series)
            for j in range(size):
                galaxy, state = int(probed[j, _GALAXY]), probed[j, _STATE]
                depth = rings.depth[j]
                if state < _MAXIMUM:
                    a, b, middle = _end(probed, j, _INNER), _end(probed, j, _OUTER), _node(rings, j)
                    step = middle[1] / middle[2]
                    width = a[0] - b[0]
                    close = (abs(step) < 2e-4 * min(depth * (1.0 - depth), width)) | (width < 1e-9 * depth)
                    if (state == _BRACKET) & close:  # Newton's step squares the error
                        root = min(max(depth + step, b[0]), a[0]), 0.0, 0.0, 0.0
                        count = _push(gaps, count, galaxy, _MAXIMUM, root, root)
                        continue
                    count = _push(gaps, count, galaxy, _judge(a, middle, rings.margin[j], rising), a, middle)
                    count = _push(gaps, count, galaxy, _judge(middle, b, rings.margin[j], rising), middle, b)
                    continue
                height, z, mean, split = expand(rings, j, chi, powers, edges, series)
                if height > galaxies.height[galaxy]:
                    galaxies.height[galaxy], i = height, start + galaxy
                    determinant = mean * mean - split.real * split.real - split.imag * split.imag
                    proper = state == _MAXIMUM and mean < 0.0 and 0.0 < determinant < math.inf
                    volume = rings.inverse_variance[j] / (2.0 * math.pi * math.sqrt(determinant))
                    out[i] = log_norm[i] + height + log(volume) if proper else math.nan
                    if modes.shape[1]:
                        modes[i, 0], modes[i, 1], modes[i, 2] = z, mean, split
