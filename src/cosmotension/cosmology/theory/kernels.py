"""The compiled loops of the background. Importing this module imports Numba.

They work with S(a) = a⁴ h(a)², which stays finite at the big bang, and give lengths in units of
c / (100 km/s/Mpc). `universes` has one column per point, whose rows are the fields of `Universe`.
"""

import math
from typing import NamedTuple

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.compiled import kernel

_inline = kernel(inline="always")
_simd = kernel(fastmath={"reassoc", "arcp", "contract"})  # lets sums use SIMD, and keeps NaN


_BLOCK = 128  # points whose powers fit in the processor's cache
_LIGHT_NEUTRINO = 0.5  # the mass over k T below which `_light_energy` holds, to 2e-5


class Rules(NamedTuple):
    """The quadratures for sound and light, each as rows of nodes and weights."""

    sound: Floats  # from 0 to 1
    light: Floats  # two nodes from 0 to 1 for the stretch from last scattering to `join`; then in a, to today
    momenta: Floats
    join: float
    start: float  # the scale factor from which CAMB counts sound's travel
    loading: float  # the baryons' R over Ω_b h² a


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
def _light_energy(mass: float) -> float:
    return 1 + mass**2 * (0.071728 - 0.011414 * mass**2)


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
def _today(universes: Floats, momenta: Floats) -> Floats:
    """The density of everything but dark energy, (n,)."""
    densities = np.empty(universes.shape[1])
    for i in range(len(densities)):
        u = _universe(universes, i)
        densities[i] = u.matter + u.radiation + u.neutrino * _energy(u.mass, momenta)
    return densities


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
    densities = _today(universes, momenta)
    for i in range(len(h)):
        u = _universe(universes, i)
        _shapes(u, known, a, momenta, shapes)
        known, today, h2 = u, densities[i], h[i] ** 2
        for k in range(len(a)):
            fixed, per_h2 = _friedmann(u, today, a[k], shapes[0, k], shapes[1, k])
            result[i, k] = a[k] ** 2 / math.sqrt(fixed + h2 * per_h2)
    return result


@_inline
def _is_lambda(u: Universe) -> bool:
    return u.w == -1 and u.wa == 0


@_inline
def _early(u: Universe, today: float, a: float, momenta: Floats) -> tuple[float, float]:
    """`_friedmann` at a scale factor that differs from point to point."""
    dark = a**4 if _is_lambda(u) else _dark_energy(u, a)
    return _friedmann(u, today, a, _energy(u.mass * a, momenta), dark)


@_inline
def _sound(u: Universe, today: float, end: float, rules: Rules, terms: Floats) -> None:
    """Fill `terms` for ∫ c_s da / √S up to `end`."""
    span = end - rules.start
    if _is_lambda(u) and u.mass * end < _LIGHT_NEUTRINO:  # the usual case needs no root and no exponential
        for k in range(terms.shape[1]):
            a = rules.start + span * rules.sound[0, k]
            terms[0, k], terms[1, k] = _friedmann(u, today, a, _light_energy(u.mass * a), a**4)
    else:
        for k in range(terms.shape[1]):
            terms[0, k], terms[1, k] = _early(u, today, rules.start + span * rules.sound[0, k], rules.momenta)
    for k in range(terms.shape[1]):
        slowness = 3 * (1 + rules.loading * u.baryons * (rules.start + span * rules.sound[0, k]))  # 1 / c_s²
        terms[0, k] *= slowness
        terms[1, k] *= slowness
        terms[2, k] = span * rules.sound[1, k]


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
def sound_horizons(universes: Floats, h: Floats, end: Floats, rules: Rules) -> Floats:
    """How far sound has travelled by the scale factor `end`."""
    result, terms, today = (
        np.empty(len(h)),
        np.empty((3, rules.sound.shape[1])),
        _today(universes, rules.momenta),
    )
    for i in range(len(h)):
        u = _universe(universes, i)
        _sound(u, today[i], end[i], rules, terms)
        result[i] = _integral(terms, h[i])[0]
    return result


@_inline
def _light(u: Universe, today: float, start: float, rules: Rules, shapes: Floats, terms: Floats) -> None:
    """Fill `terms` for ∫ da / √S from `start` to today. Only the first two nodes depend on `start`."""
    for k in range(terms.shape[1]):
        terms[0, k], terms[1, k] = _friedmann(u, today, rules.light[0, k], shapes[0, k], shapes[1, k])
        terms[2, k] = rules.light[1, k]
    for k in range(2):
        a = start + (rules.join - start) * rules.light[0, k]
        if _is_lambda(u) and u.mass * a < _LIGHT_NEUTRINO:
            terms[0, k], terms[1, k] = _friedmann(u, today, a, _light_energy(u.mass * a), a**4)
        else:
            terms[0, k], terms[1, k] = _early(u, today, a, rules.momenta)
        terms[2, k] *= rules.join - start


@_inline
def _angle(u: Universe, sound: tuple[float, float], light: Floats, h: float) -> tuple[float, float]:
    """θ = r_s / D_M, and its logarithmic derivative with respect to h."""
    horizon, horizon_slope = sound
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
    falls = u.omk > 0 and _angle(u, _integral(sound, low), light, low)[0] > theta
    h, has_tried_lowest, horizon = high, False, _integral(sound, high)
    while high - low > 1e-9:
        if u.omk != 0 or not _is_lambda(u):  # or else h has no hold on the early universe
            horizon = _integral(sound, h)
        angle, log_slope = _angle(u, horizon, light, h)
        # A step in log h, with Padé's forms for the logarithm and the exponential, which are quicker.
        step = 2 * (theta - angle) / ((theta + angle) * log_slope)
        following = h * (2 + step) / (2 - step)
        if abs(step) < 3e-4:  # which leaves an error of about its square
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
    universes: Floats, last_scattering: Floats, given: Floats, limits: Floats, rules: Rules
) -> Floats:
    """θ_MC from a `given` h; or, if there are `limits` on h, h from a `given` θ_MC."""
    result, shapes, known = np.empty(len(given)), np.empty_like(rules.light), _unknown()
    sound, light = np.empty((3, rules.sound.shape[1])), np.empty((3, rules.light.shape[1]))
    a, today = rules.light[0], _today(universes, rules.momenta)
    for i in range(len(given)):
        u = _universe(universes, i)
        _shapes(u, known, a, rules.momenta, shapes)
        known = u
        _sound(u, today[i], last_scattering[i], rules, sound)
        _light(u, today[i], last_scattering[i], rules, shapes, light)
        if len(limits):
            result[i] = _solve(u, sound, light, given[i], limits, today[i])
        else:
            result[i] = _angle(u, _integral(sound, given[i]), light, given[i])[0]
    return result


@_simd
def polynomial(x: Floats, powers: Ints, coefficients: Floats) -> Floats:
    """Σ coefficient Π x^power, (n,), of four rows of coordinates that are first held to [−1, 1]."""
    result = np.zeros(x.shape[1])
    table = np.ones((4, powers.max() + 1, _BLOCK))
    for start in range(0, len(result), _BLOCK):
        total = result[start : start + _BLOCK]
        for j in range(4):
            row = x[j, start : start + _BLOCK]
            for power in range(1, table.shape[1]):
                for i in range(len(total)):
                    table[j, power, i] = table[j, power - 1, i] * min(max(row[i], -1.0), 1.0)
        for term in range(len(powers)):
            a, b, c, d, coefficient = (
                powers[term, 0],
                powers[term, 1],
                powers[term, 2],
                powers[term, 3],
                coefficients[term],
            )
            for i in range(len(total)):
                total[i] += coefficient * table[0, a, i] * table[1, b, i] * table[2, c, i] * table[3, d, i]
    return result
