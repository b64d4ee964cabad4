"""The compiled loops of the background. Importing this module imports Numba.

They work with S(a) = a⁴ h(a)², which stays finite at the big bang, and give lengths in units of
c / (100 km/s/Mpc). `universes` has one column per point, whose rows are the fields of `Universe`.
"""

import math
from typing import NamedTuple

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.compiled import kernel

_inline = kernel(inline="always")
_simd = kernel(fastmath={"reassoc", "arcp", "contract"})  # lets sums use SIMD, and keeps NaN


class Universe(NamedTuple):
    """One cosmology, but for h. Densities are Ω h² today."""

    baryons: float
    matter: float  # baryons and cold dark matter
    radiation: float  # photons and massless neutrinos
    neutrino: float  # the massive one, were it massless
    mass: float  # its mass over k T_ν
    omk: float
    w: float
    wa: float


@_inline
def _universe(rows: Floats, i: int) -> Universe:
    return Universe(
        rows[0, i], rows[1, i], rows[2, i], rows[3, i], rows[4, i], rows[5, i], rows[6, i], rows[7, i]
    )


@_inline
def _energy(mass: float, momenta: Floats) -> float:
    """A neutrino's mean energy over a massless one's, by a quadrature of rows of momenta and weights."""
    energy = 0.0
    for k in range(4):
        energy += momenta[1, k] * math.sqrt(momenta[0, k] ** 2 + mass**2)
    return energy


@_inline
def _dark_energy(u: Universe, a: float) -> float:
    """a⁴ ρ(a) / ρ(1) for w(a) = w + wa (1 − a)."""
    return math.exp((1 - 3 * (u.w + u.wa)) * math.log(a) - 3 * u.wa * (1 - a))


@_inline
def _shapes(u: Universe, known: Universe, a: Floats, momenta: Floats, shapes: Floats) -> None:
    """Update the rows of `_energy` and `_dark_energy` from those of `known`. In ΛCDM neither changes."""
    if u.mass != known.mass:
        for k in range(len(a)):
            shapes[0, k] = _energy(u.mass * a[k], momenta)
    if u.w != known.w or u.wa != known.wa:
        for k in range(len(a)):
            shapes[1, k] = _dark_energy(u, a[k])


@_inline
def _unknown() -> Universe:
    return Universe(np.nan, np.nan, np.nan, np.nan, np.nan, np.nan, np.nan, np.nan)


@_inline
def _today(u: Universe, momenta: Floats) -> float:
    """The density of everything but dark energy."""
    return u.matter + u.radiation + u.neutrino * _energy(u.mass, momenta)


@_inline
def _friedmann(u: Universe, today: float, a: float, energy: float, dark: float) -> tuple[float, float]:
    """S(a) = fixed + h² per_h2, where dark energy makes up what the rest leave of h² today."""
    fixed = u.radiation + u.neutrino * energy + u.matter * a - today * dark
    per_h2 = u.omk * a * a + (1 - u.omk) * dark
    return fixed, per_h2


@_simd
def inverse_rates(universes: Floats, h: Floats, a: Floats, momenta: Floats) -> Floats:
    """1 / h(a), (n, len(a)). NaN where h(a)² is negative."""
    result, shapes, known = np.empty((len(h), len(a))), np.empty((2, len(a))), _unknown()
    for i in range(len(h)):
        u = _universe(universes, i)
        _shapes(u, known, a, momenta, shapes)
        known, today, h2 = u, _today(u, momenta), h[i] ** 2
        for k in range(len(a)):
            fixed, per_h2 = _friedmann(u, today, a[k], shapes[0, k], shapes[1, k])
            result[i, k] = a[k] ** 2 / math.sqrt(fixed + h2 * per_h2)
    return result


@_inline
def _early(u: Universe, a: Floats, momenta: Floats, terms: Floats) -> None:
    """Fill rows of `_friedmann`'s two terms, at scale factors that differ from point to point."""
    for k in range(len(a)):
        terms[1, k] = a[k] ** 4
    if u.w != -1 or u.wa != 0:
        for k in range(len(a)):
            terms[1, k] = _dark_energy(u, a[k])
    today = _today(u, momenta)
    for k in range(len(a)):
        terms[0, k], terms[1, k] = _friedmann(u, today, a[k], _energy(u.mass * a[k], momenta), terms[1, k])


@_inline
def _sound(u: Universe, end: float, loading: float, rule: Floats, momenta: Floats, terms: Floats) -> None:
    """Fill `terms` for ∫ c_s da / √S from the big bang to `end`. The baryons' R is `loading` Ω_b h² a."""
    a = terms[2]
    for k in range(len(a)):
        a[k] = end * rule[0, k]
    _early(u, a, momenta, terms)
    for k in range(len(a)):
        slowness = 3 * (1 + loading * u.baryons * a[k])  # 1 / c_s²
        terms[0, k] *= slowness
        terms[1, k] *= slowness
        terms[2, k] = end * rule[1, k]


@_inline
def _integral(terms: Floats, h: float) -> tuple[float, float]:
    """Σ weight / √(fixed + h² per_h2), from those three as rows; and its derivative with respect to log h."""
    total = slope = 0.0
    for k in range(terms.shape[1]):
        inverse = 1 / (terms[0, k] + h * h * terms[1, k])
        step = terms[2, k] * math.sqrt(inverse)
        total += step
        slope -= step * inverse * terms[1, k]
    return total, h * h * slope


@_simd
def sound_horizons(
    universes: Floats, h: Floats, end: Floats, loading: float, rule: Floats, momenta: Floats
) -> Floats:
    """How far sound has travelled by the scale factor `end`."""
    result, terms = np.empty(len(h)), np.empty((3, rule.shape[1]))
    for i in range(len(h)):
        _sound(_universe(universes, i), end[i], loading, rule, momenta, terms)
        result[i] = _integral(terms, h[i])[0]
    return result


class AngleRules(NamedTuple):
    """The quadratures for θ_MC, each as rows of nodes and weights."""

    sound: Floats  # from 0 to 1, in units of the scale factor at last scattering
    bridge: Floats  # from 0 to 1, between last scattering and `join`
    light: Floats  # in a, from `join` to today
    join: float
    loading: float
    momenta: Floats


@_inline
def _light(u: Universe, start: float, rules: AngleRules, shapes: Floats, terms: Floats) -> None:
    """Fill `terms` for ∫ da / √S from `start` to today."""
    a, today, count = rules.light[0], _today(u, rules.momenta), rules.light.shape[1]
    for k in range(count):
        terms[0, k], terms[1, k] = _friedmann(u, today, a[k], shapes[0, k], shapes[1, k])
        terms[2, k] = rules.light[1, k]
    for k in range(rules.bridge.shape[1]):
        node = start + (rules.join - start) * rules.bridge[0, k]
        dark = node**4 if u.w == -1 and u.wa == 0 else _dark_energy(u, node)
        energy = _energy(u.mass * node, rules.momenta)
        terms[0, count + k], terms[1, count + k] = _friedmann(u, today, node, energy, dark)
        terms[2, count + k] = (rules.join - start) * rules.bridge[1, k]


@_inline
def _angle(u: Universe, sound: Floats, light: Floats, h: float) -> tuple[float, float]:
    """θ = r_s / D_M, and its logarithmic derivative with respect to h."""
    horizon, horizon_slope = _integral(sound, h)
    horizon -= 1e-8 / math.sqrt(3 * (u.radiation + u.neutrino))  # CosmoMC starts at a = 1e-8
    distance, slope = _integral(light, h)
    log_slope = slope / distance
    if u.omk != 0:
        arc = h * math.sqrt(abs(u.omk)) * distance
        sine, cosine = (math.sinh(arc), math.cosh(arc)) if u.omk > 0 else (math.sin(arc), math.cos(arc))
        distance *= sine / arc if u.omk > 0 or arc < math.pi else np.nan
        log_slope = (1 + log_slope) * arc * cosine / sine - 1
    return horizon / distance, horizon_slope / horizon - log_slope


@_inline
def _solve(u: Universe, sound: Floats, light: Floats, theta: float, limits: Floats, today: float) -> float:
    """The h within its limits that gives θ, by Newton's method within a bracket; or NaN."""
    low, high = limits[0], limits[1]
    # Mostly θ rises with h, so the first step, from the top, rejects most of a wide prior. In an open
    # universe it can also fall. Then, as in CAMB, there is a solution if θ lies between those at the limits.
    falls = u.omk > 0 and _angle(u, sound, light, low)[0] > theta
    h, has_tried_lowest = high, False
    while high - low > 1e-9:
        angle, log_slope = _angle(u, sound, light, h)
        step = math.log(theta / angle) / log_slope
        following = h * math.exp(step)
        if abs(step) < 1e-4:  # which leaves an error of about its square
            return following if limits[0] <= following <= limits[1] else np.nan
        # With no big bang, either dark energy is negative or the universe is too closed.
        is_too_high = h * h * (1 - u.omk) > today if math.isnan(angle) else (angle > theta) != falls
        low, high = (low, h) if is_too_high else (h, high)
        if following <= low and low == limits[0] and not has_tried_lowest:
            h, has_tried_lowest = low, True
        else:
            h = following if low < following < high else (low + high) / 2
    return np.nan


@_simd
def acoustic_scale(
    universes: Floats, last_scattering: Floats, given: Floats, limits: Floats, rules: AngleRules
) -> Floats:
    """θ_MC from a `given` h; or, if there are `limits` on h, h from a `given` θ_MC."""
    result, shapes, known = np.empty(len(given)), np.empty_like(rules.light), _unknown()
    sound = np.empty((3, rules.sound.shape[1]))
    light = np.empty((3, rules.light.shape[1] + rules.bridge.shape[1]))
    for i in range(len(given)):
        u = _universe(universes, i)
        _shapes(u, known, rules.light[0], rules.momenta, shapes)
        known = u
        _sound(u, last_scattering[i], rules.loading, rules.sound, rules.momenta, sound)
        _light(u, last_scattering[i], rules, shapes, light)
        if len(limits):
            result[i] = _solve(u, sound, light, given[i], limits, _today(u, rules.momenta))
        else:
            result[i] = _angle(u, sound, light, given[i])[0]
    return result
