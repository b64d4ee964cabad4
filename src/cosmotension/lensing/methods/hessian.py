"""The log-integrand's Hessian in the Cartesian components of z, at a ring's nearest point."""

import math

from cosmotension.lensing.methods.elementary import inline
from cosmotension.lensing.methods.rings import Rings


@inline
def noise_hessian(rings: Rings, j: int, chi: bool) -> tuple[complex, float, float, float]:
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
