"""Derivatives of the log-integrand at a ring's nearest point: along the profile in r, and in Cartesian z."""

import math

from cosmotension.core.arrays import Floats
from cosmotension.lensing.methods.elementary import inline, inner, log
from cosmotension.lensing.methods.rings import Rings, place, tabulated


@inner
def profile(rings: Rings, count: int, chi: bool, powers: Floats, edges: Floats, series: Floats) -> None:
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
def _noise_hessian(rings: Rings, j: int, chi: bool) -> tuple[complex, float, float, float]:
    """The direction of z, and the xx, xy and yy derivatives of |f_g(z) − e|²/2."""
    depth, margin, cos, sin = rings.depth[j], rings.margin[j], rings.cos[j], rings.sin[j]
    r, g, omega = 1.0 - depth, 1.0 - margin, rings.omega[j]
    dx, dy = r * rings.a[j] * cos - rings.offset[j], r * rings.b[j] * sin - rings.y[j]

    # From φ back to θ, by tan(φ/2) = ω tan(θ/2).
    near, far = omega * omega * (1.0 + cos), sin * sin / (1.0 + cos) if cos > 0.0 else 1.0 - cos
    scale = 2.0 / (near + far)
    direction = complex(near * scale - 1.0, omega * sin * scale)
    real, imag = margin + g * (depth + r * near * scale), g * r * direction.imag  # 1 + Gz
    squeeze = margin * (1.0 + g)  # 1 − G²

    if chi:  # f = (x + G, y √(1 − G²)) / (1 + Gx)
        w = 1.0 / real
        fy_y = math.sqrt(squeeze) * w
        fx_x, fy_x = fy_y * fy_y, -fy_y * imag * w
        xx = fx_x * fx_x + fy_x * fy_x - 2.0 * g * w * (dx * fx_x + dy * fy_x)
        return direction, xx, fy_y * (fy_x - dy * g * w), fy_y * fy_y
    w = 1.0 / (real * real + imag * imag)  # f = (z + G) / (1 + Gz)
    inverse = complex(real * w, -imag * w)
    bend = complex(dx, -dy) * inverse * inverse * inverse * (-2.0 * g * squeeze)
    stretch = (squeeze * w) ** 2
    return direction, stretch + bend.real, -bend.imag, stretch - bend.real


@inline
def expand(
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

    direction, xx, xy, yy = _noise_hessian(rings, j, chi)
    mean = 0.5 * (outward + around - inverse_variance * (xx + yy)) - precision
    split = 0.5 * (outward - around) * direction * direction - inverse_variance * complex(0.5 * (xx - yy), xy)
    whole_ring = rings.mu[j] + rings.delta[j] * rings.cos[j] ** 2 < 1e-12 * rings.b[j] ** 2 + 1e-90
    return height, r * direction, math.nan if whole_ring and not flat_centre else mean, split
