"""Slow, plain answers for the shape marginal, which share no code or geometry with the product."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, expit, logit, logsumexp

from cosmotension.lensing import BetaPopulation, GaussianPopulation

NODES, WEIGHTS = np.polynomial.legendre.leggauss(16)
REGIMES = ("typical", "strong", "critical", "beyond", "narrow", "outside", "unrelated", "aligned")


class Case(NamedTuple):
    e: complex
    g: complex
    noise: float
    population: object
    convention: str


def lens(r, depth, angle, g, convention):
    """f_g(z), for |z| = r = 1 − depth. χ goes through ε, which keeps its digits when |g| is near 1."""
    if convention == "chi":
        w = lens(r / (1 + np.sqrt(depth * (1 + r))), None, angle, g, "epsilon")
        return 2 * w / (1 + w.real**2 + w.imag**2)
    z = r * np.exp(1j * angle)
    return (z + g) / (1 + np.conj(g) * z) if abs(g) <= 1 else (1 + g * z.conj()) / (z + g).conj()


def log_density(population, r, depth):
    if isinstance(population, GaussianPopulation):
        variance = population.sigma**2
        return np.log(r / variance / -np.expm1(-0.5 / variance)) - 0.5 * r**2 / variance
    if isinstance(population, BetaPopulation):
        a, b = population.alpha, population.beta
        return (a - 1) * np.log(r) + (b - 1) * np.log(depth) - betaln(a, b)
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(population(r), dtype=float), -1e9)


def log_integrand(case, r, depth, angle):
    """Per unit of r and of angle."""
    miss = case.e - lens(r, depth, angle, case.g, case.convention)
    noise_term = (miss.real**2 + miss.imag**2) * (-0.5 / case.noise**2)
    return noise_term + (log_density(case.population, r, depth) - 2 * np.log(2 * np.pi * case.noise))


def quadrature(case, kinks=()):
    """log P by Gauss's rule on rectangles, each halved until the log-integrand is nearly level across it.

    The axes are logit r, and v with angle = arg g + 2 arctan(sinh v): both stretch the corner that a shear
    near 1 magnifies.
    """
    reach = 3 - np.log(np.clip(abs(1 - abs(case.g)), 1e-12, 1))
    tail = np.array([2.0, 5, 10, 17, 25, 34])
    rim = reach * (2 if case.convention == "chi" else 1)
    t = np.unique(np.r_[-3 - tail, np.linspace(-3, rim, int(rim) + 4), rim + tail, logit(kinks)])
    v = np.r_[-reach - tail[::-1], np.linspace(-reach, reach, 2 * int(reach) + 3), reach + tail]
    i, j = np.indices((len(t) - 1, len(v) - 1)).reshape(2, -1)
    low, size = np.c_[t[i], v[j]], np.c_[np.diff(t)[i], np.diff(v)[j]]
    total = best = -np.inf
    while len(low):
        points = low[:, :, None] + size[:, :, None] * (1 + NODES) / 2
        r, depth, v = expit(points[:, 0, :, None]), expit(-points[:, 0, :, None]), points[:, 1, None, :]
        values = log_integrand(case, r, depth, np.angle(case.g) + 2 * np.arctan(np.sinh(v)))
        values += np.log(r * depth) + np.log(2 / np.cosh(v))
        spread = np.c_[np.ptp(values, axis=1).max(axis=1), np.ptp(values, axis=2).max(axis=1)]
        top, widest, area = values.max(axis=(1, 2)), spread.max(axis=1), np.log(size.prod(axis=1))
        best = max(best, (top + area - np.minimum(widest, 25)).max())
        below = best - top - area
        matters = below < 30 + 0.1 * widest
        level = matters & (widest < 5 + np.clip(below, 0, 30))
        if level.any():
            sums = np.exp(values[level] - top[level, None, None]) @ WEIGHTS @ WEIGHTS / 4
            total = np.logaddexp(total, logsumexp(np.log(sums) + (top + area)[level]))
        split = matters & ~level
        half = size[split] / 2 * np.eye(2)[spread[split].argmax(axis=1)]
        low, size = np.r_[low[split], low[split] + half], np.tile(size[split] - half, (2, 1))
    return total


def profile(case, r):
    """At each radius, the highest log-integrand per unit area, and its angle.

    The two best peaks of a grid are each refined on ever finer grids: a thin ellipse passes twice.
    """
    grid = np.angle(case.g) + 2 * np.arctan(np.sinh(np.sinh(np.linspace(-3.6, 3.6, 300))))
    r = r[:, None, None]
    values = log_integrand(case, r[:, 0], 1 - r[:, 0], grid)
    peaks = (values >= np.roll(values, 1, axis=1)) & (values >= np.roll(values, -1, axis=1))
    best = np.argsort(np.where(peaks, values, -np.inf), axis=1)[:, -2:, None]
    around = np.r_[grid[-1] - 2 * np.pi, grid, grid[0] + 2 * np.pi]
    angle, step = grid[best], around[best + 2] - around[best]
    for _ in range(12):
        angles = angle + step * np.linspace(-1, 1, 9)
        values = log_integrand(case, r, 1 - r, angles) - np.log(r)
        angle, step = np.take_along_axis(angles, values.argmax(axis=2)[..., None], axis=2), step / 4
    values = values.max(axis=2)
    return values.max(axis=1), angle[np.arange(len(r)), values.argmax(axis=1), 0]


def brute_mode(case):
    """The highest local maximum with r < 1 and a finite density, as (z, log-integrand), or None."""
    r = np.unique(np.r_[expit(np.linspace(-12, 30, 280)), np.linspace(0, 1, 301)[1:-1] + 1e-4])
    values = profile(case, r)[0]
    found = []
    if isinstance(case.population, GaussianPopulation) and values[0] >= values[1]:
        found.append((0j, values[0]))
    prominent = 2 * values[1:-1] - values[:-2] - values[2:] > 1e-7 * r[1:-1] ** 2  # above the rounding noise
    for i in 1 + np.flatnonzero((values[1:-1] > values[:-2]) & (values[1:-1] > values[2:]) & prominent):
        low, high = r[i - 1], r[i + 1]
        for _ in range(5):
            fine = np.linspace(low, high, 21)
            heights, angles = profile(case, fine)
            k = np.clip(heights.argmax(), 1, 19)
            low, high = fine[k - 1], fine[k + 1]
        found.append((fine[k] * np.exp(1j * angles[k]), heights[k]))
    return max(found, key=lambda peak: peak[1], default=None)


def log_integrand_at(case, z):
    """Per unit area."""
    return log_integrand(case, abs(z), 1 - abs(z), np.angle(z)) - np.log(abs(z))


def random_case(rng, regime):
    def log_uniform(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high)))

    def turn():
        return np.exp(2j * np.pi * rng.random())

    convention, gaussian = rng.choice(["epsilon", "chi"]), rng.random() < 0.5
    noise = log_uniform(0.03, 0.4) if regime == "typical" else log_uniform(0.005, 1)
    if gaussian:
        widths = {"typical": (0.2, 0.35), "narrow": (0.01, 0.05)}.get(regime, (0.01, 1))
        population = GaussianPopulation(log_uniform(*widths))
    else:
        most = 4 if regime == "typical" or (regime != "narrow" and rng.random() < 0.5) else 100
        shape = [1.0 if rng.random() < 0.1 else log_uniform(1, most) for _ in range(2)]
        if regime == "narrow":
            shape[rng.integers(2)] = rng.uniform(50, 100)
        population = BetaPopulation(*shape)
    size = {
        "typical": rng.uniform(0, 0.3),
        "strong": rng.uniform(0.3, 0.95),
        "critical": 1 + rng.choice([-1, 1]) * log_uniform(1e-6, 0.1),
        "beyond": log_uniform(1.05, 30),
    }.get(regime, rng.uniform(0, 1.3))
    g, z = size * turn(), population.sample(1, rng)[0]
    e = lens(abs(z), 1 - abs(z), np.angle(z), g, convention) + noise * complex(*rng.normal(size=2))
    if regime == "outside":
        e = (1 + log_uniform(1e-3, 1)) * turn()
    elif regime == "unrelated" or (regime in ("critical", "narrow") and rng.random() < 0.5):
        e = rng.uniform(0, 1.1) * turn()
    elif regime == "aligned":  # on the axis of symmetry, or beside the image of z = 0
        beside = lens(0.0, 1.0, 0.0, g, convention) + log_uniform(1e-4, 0.1) * turn()
        e = beside if rng.random() < 0.5 else rng.uniform(-1.1, 1.1) * g / size
    return Case(complex(e), complex(g), float(noise), population, str(convention))
