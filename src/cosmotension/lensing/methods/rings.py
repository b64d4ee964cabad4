"""Where shear takes the circle |z| = r, and the point of that ring nearest to the observed ellipticity.

In the frame where g is real and at most 1, let G be the image of z = 0: g under `epsilon`, 2g / (1 + g²)
under `chi`. The circle's image is (centre + r a cos φ, r b sin φ), with

    centre = G (1 − r²) / (1 − G²r²),   a = (1 − G²) / (1 − G²r²),   tan(φ/2) = ω tan(θ/2),

where θ is the angle of z. Under `epsilon`, b = a and ω = (1 − Gr) / (1 + Gr); under `chi`, b and ω are the
square roots of those. As |g| nears 1 everything happens at the rim, so the code carries the small numbers
themselves: the depth 1 − r, and the margin 1 − G.
"""

import math
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.lensing.methods.elementary import inline, inner

LANES = 48  # rings handled at once, one to a SIMD lane

# One record of fixed-length arrays: the compiler sees that they do not overlap, and vectorises.
_GIVEN = ("depth", "margin", "x", "y")
_FOUND = ("offset", "a", "b", "omega", "cos", "sin", "distance2", "p", "q", "delta", "mu", "pull")
_SPARE = ("inverse_variance", "precision", "slope", "curvature", "state", "height", "ceiling", "mean")
RINGS = np.dtype([(name, np.float64, (LANES,)) for name in _GIVEN + _FOUND + _SPARE])
Rings = Any  # a record of that type


@inline
def fold(e: complex, g: complex, chi: bool) -> tuple[float, float, float, complex]:
    """The margin, e = x + iy in the frame of g, and g's direction. P(e | g) = P(e | 1/g*) folds |g| > 1."""
    size = math.sqrt(g.real * g.real + g.imag * g.imag)
    direction = complex(g.real / size, g.imag / size) if size > 1e-100 else 1.0 + 0.0j
    turned = e * direction.conjugate()
    gap = abs(1.0 - size)
    margin = gap * gap / (1.0 + size * size) if chi else gap / (size if size > 1.0 else 1.0)
    return margin, turned.real, turned.imag, direction


@inner
def place(rings: Rings, count: int, chi: bool) -> None:
    """From each ring's depth and margin, find its shape, and its nearest point to (x, y).

    That point has (cos φ, sin φ) = (p / μ, q / (μ + δ)), where the Lagrange multiplier μ makes this a unit
    vector. The first guess is exact for a circle. For an ellipse it is too low, and Newton's steps on the
    inverse length rise steadily to the root (Moré & Sorensen 1983).
    """
    for j in range(count):
        depth, margin = rings.depth[j], rings.margin[j]
        r, g = 1.0 - depth, 1.0 - margin
        below = margin + g * depth  # 1 − Gr
        w = 1.0 / (below * (2.0 - below))
        a = margin * (1.0 + g) * w
        rings.offset[j] = rings.x[j] - g * depth * (1.0 + r) * w
        rings.a[j] = rings.b[j] = a
        rings.omega[j] = below * below * w
    if chi:
        for j in range(count):
            rings.b[j] = math.sqrt(rings.b[j])
            rings.omega[j] = math.sqrt(rings.omega[j])
    for j in range(count):
        a, b = rings.a[j], rings.b[j]
        p, q = a * rings.offset[j], b * rings.y[j]
        p = p if abs(p) > 1e-100 else 1e-100  # from the very centre, either side will do
        delta = (1.0 - rings.depth[j]) * (b - a) * (b + a)
        pull = math.sqrt(p * p + q * q)
        rings.p[j], rings.q[j], rings.delta[j], rings.pull[j] = p, q, delta, pull
        rings.mu[j] = pull - delta if pull - delta > abs(p) else abs(p)
    for _ in range(60 if chi else 0):
        unsettled = 0
        for j in range(count):
            across, along = 1.0 / rings.mu[j], 1.0 / (rings.mu[j] + rings.delta[j])
            cos2, sin2 = (rings.p[j] * across) ** 2, (rings.q[j] * along) ** 2
            excess = math.sqrt(cos2 + sin2) - 1.0
            step = excess * (cos2 + sin2) / (cos2 * across + sin2 * along)
            rings.mu[j] += step
            unsettled += (step * across > 1e-5) & (excess > 1e-14)
        if not unsettled:
            break
    for j in range(count):
        r = 1.0 - rings.depth[j]
        cos, sin = rings.p[j] / rings.mu[j], rings.q[j] / (rings.mu[j] + rings.delta[j])
        rescale = 1.5 - 0.5 * (cos * cos + sin * sin)
        cos, sin = cos * rescale, sin * rescale
        dx, dy = r * rings.a[j] * cos - rings.offset[j], r * rings.b[j] * sin - rings.y[j]
        rings.cos[j], rings.sin[j], rings.distance2[j] = cos, sin, dx * dx + dy * dy


@inner
def tabulated(edges: Floats, series: Floats, depth: float, order: int) -> float:
    """A `RadialForm`'s Chebyshev part at one depth, or its first or second derivative in r."""
    piece, last = 0, len(series) - 1
    while piece < last:
        middle = (piece + last + 1) // 2
        piece, last = (middle, last) if depth >= edges[middle] else (piece, middle - 1)
    t = 2.0 * (depth - edges[piece]) / (edges[piece + 1] - edges[piece]) - 1.0
    this, previous = 0.0, 0.0
    for k in range(series.shape[2] - 1, 0, -1):
        this, previous = series[piece, order, k] + 2.0 * t * this - previous, this
    return float(series[piece, order, 0] + t * this - previous)
