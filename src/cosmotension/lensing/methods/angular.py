"""The mean of the noise term around each ring, by the midpoint rule in the ring's own angle φ.

The integrand is exp(k₁ cos(φ − φ₀) + k₂ cos 2φ) times dθ/dφ, a Poisson kernel. The first factor sets the
number of nodes. The kernel's poles close in on the real axis as Gr nears 1, but the error that they cause is
a residue, which is added back (as Chiarella & Reichel 1968 do for the error function).
"""

import math

from cosmotension.lensing.methods.elementary import exp, inline, inner
from cosmotension.lensing.methods.rings import LANES, Rings

_DIGITS = 24.0  # errors are held to e^-24 of the mean


@inline
def _add_node(rings: Rings, cos: float, sin: float, sharpness: float) -> None:
    versine = sin * sin / (1.0 + cos) if cos > 0.0 else 1.0 - cos
    for j in range(LANES):
        r, omega = 1.0 - rings.depth[j], rings.omega[j]
        dx, dy = r * rings.a[j] * cos - rings.offset[j], r * rings.b[j] * sin - rings.y[j]
        noise_term = exp(sharpness * (rings.distance2[j] - dx * dx - dy * dy))
        rings.mean[j] += noise_term / (omega * omega * (1.0 + cos) + versine)


@inline
def _add_residues(rings: Rings, nodes: int, strip: float, sharpness: float) -> None:
    """Correct the rule for poles within `strip` of the real axis. They lie at tanh(Im φ / 2) = ±ω."""
    reach = math.tanh(0.5 * strip)
    for j in range(LANES):
        r, omega = 1.0 - rings.depth[j], rings.omega[j]
        if omega < reach:
            cosh, sinh = (1.0 + omega * omega) / (1.0 - omega * omega), 2.0 * omega / (1.0 - omega * omega)
            dx, dy = r * rings.a[j] * cosh - rings.offset[j], r * rings.b[j] * sinh
            growth = sharpness * (rings.distance2[j] - dx * dx + dy * dy - rings.y[j] ** 2)
            decay = nodes * math.log1p(2.0 * omega / (1.0 - omega))
            phase = 2.0 * sharpness * dy * rings.y[j]
            if exp(growth - decay) > 1e-13 * rings.mean[j]:
                rings.mean[j] += 2.0 * exp(growth - decay) * math.cos(phase) / (1.0 + exp(-decay))


@inner
def average(rings: Rings, sharpness: float) -> None:
    """Set `mean` to the mean over θ of exp(−sharpness |f_g(z) − e|²), relative to its peak on the ring."""
    k1, k2, loosest, omega = 1e-3, 1e-12, math.inf, 1.0
    cos_low, cos_high, sin_low, sin_high = 1.0, -1.0, 1.0, -1.0
    for j in range(LANES):
        scale = sharpness * (1.0 - rings.depth[j])
        k1, k2 = max(k1, 2.0 * scale * rings.pull[j]), max(k2, 0.5 * scale * rings.delta[j])
        loosest, omega = min(loosest, scale * rings.mu[j]), min(omega, rings.omega[j])
        cos_low, cos_high = min(cos_low, rings.cos[j]), max(cos_high, rings.cos[j])
        sin_low, sin_high = min(sin_low, rings.sin[j]), max(sin_high, rings.sin[j])
        rings.mean[j] = 0.0

    # The rule's error is the integrand's growth at Im φ = strip, times exp(−nodes × strip).
    strip = min(math.acosh(1.0 + _DIGITS / (k1 + 2.0 * k2)), 0.5 * math.acosh(1.0 + _DIGITS / k2))
    rise = math.cosh(strip) - 1.0
    growth = k1 * rise + 2.0 * k2 * rise * (rise + 2.0)
    quarter = math.ceil((_DIGITS + growth) / (4.0 * strip))
    step = 0.5 * math.pi / quarter

    # The exponent falls by at least `loosest` times the squared chord from the nearest point, so only
    # nodes in a box about those points count. Each sine serves two nodes, at φ and π − φ.
    chord = math.sqrt((_DIGITS - math.log(omega)) / loosest)
    first = math.floor(math.asin(max(sin_low - chord, -1.0)) / step + 0.5)
    last = math.floor(math.asin(min(sin_high + chord, 1.0)) / step + 0.5)
    cos, sin = math.cos((first + 0.5) * step), math.sin((first + 0.5) * step)
    cos_step, sin_step = math.cos(step), math.sin(step)
    for _ in range(first, last):
        for side in (cos, -cos):
            if cos_low - chord < side < cos_high + chord:
                _add_node(rings, side, sin, sharpness)
        cos, sin = cos * cos_step - sin * sin_step, sin * cos_step + cos * sin_step
    weight = 0.5 / quarter
    for j in range(LANES):
        rings.mean[j] *= rings.omega[j] * weight
    _add_residues(rings, 4 * quarter, strip, sharpness)
