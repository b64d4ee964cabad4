"""The population and each galaxy's noise, from the catalogue itself where it does not state them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from cosmotension.clusters import tuning
from cosmotension.clusters.catalogue.catalogue import Catalogue
from cosmotension.core.arrays import Bools, Floats, Ints
from cosmotension.core.errors import InputError
from cosmotension.lensing.marginal import log_marginal
from cosmotension.lensing.populations import BETA_RANGE, BetaPopulation, GaussianPopulation, Population

_NARROW = 0.03  # the σ of a population too narrow to matter, for which the fit is least squares


class Scatter(NamedTuple):
    """The population, each galaxy's noise, and where they came from in words."""

    population: Population
    noise: Floats
    description: str


def e_rms_of(population: Population) -> Floats:
    """The root mean square of each intrinsic component."""
    if isinstance(population, GaussianPopulation):
        return population.e_rms
    r = (np.arange(1000) + 0.5) / 1000
    return np.asarray(np.sqrt(np.average(r**2, weights=population.density(r)) / 2))


def scatter_of(
    catalogue: Catalogue, quiet: Bools, population: Population | None, *, gaussian: bool = False
) -> Scatter:
    """Estimate what is not given. The population is fitted to the `quiet` galaxies, taken as unlensed."""
    modulus = np.hypot(catalogue["e1"], catalogue["e2"])
    weight = catalogue.columns.get("weight", np.ones(len(catalogue)))
    stated = "noise" in catalogue
    variance = np.zeros(len(catalogue)) if stated else _trend(modulus**2 / 2, weight)

    if isinstance(population, GaussianPopulation) and np.ndim(population.sigma):
        raise InputError("give each galaxy's width as the catalogue's column e_rms, not in the population.")
    if population is not None:
        origin = f"{_name(population)}, as stated"
    elif "e_rms" in catalogue:
        population, origin = GaussianPopulation.from_e_rms(catalogue["e_rms"]), "Gaussian, from e_rms"
    else:
        level = catalogue["noise"] if stated else np.sqrt(variance)
        population = _fit(modulus[quiet], level[quiet], stated, catalogue.convention, gaussian)
        origin = f"{_name(population)}, fitted"
    if stated:
        return Scatter(population, catalogue["noise"].clip(1e-5), f"{origin}; noise from the catalogue")
    intrinsic = e_rms_of(population) ** 2
    noise = _remainder(variance, _trend(intrinsic, weight) if np.ndim(intrinsic) else intrinsic)
    low, high = np.quantile(noise, [0.05, 0.95])
    how = f"{low:.2f} to {high:.2f}, fitted at each weight" if np.ptp(weight) else f"{low:.2f}, fitted"
    return Scatter(population, noise, f"{origin}; noise {how}")


def _name(population: Population) -> str:
    if isinstance(population, BetaPopulation):
        return f"Beta({population.alpha:.3g}, {population.beta:.3g})"
    return (
        f"Gaussian({population.sigma:.3g})" if isinstance(population, GaussianPopulation) else "own density"
    )


def _remainder(variance: Floats, intrinsic: Floats) -> Floats:
    return np.sqrt(np.maximum(variance - intrinsic, tuning.NOISE_FLOOR**2))


def _trend(squares: Floats, weight: Floats) -> Floats:
    """The mean of `squares` at each weight: piecewise linear in 1 / weight, with no scale assumed."""
    x = weight.max() / weight
    # The worst galaxies get a segment of their own, so that a few tiny weights do not flatten the rest.
    shares = np.append(np.linspace(0, 0.95, int(np.clip(len(x) // 1500, 2, 9))), max(1 - 20 / len(x), 0.95))
    knots = np.unique(np.quantile(x, shares, method="lower"))
    if len(knots) == 1:
        return np.full(len(x), squares.mean())
    place = np.interp(x, knots, np.arange(len(knots)))
    left = np.minimum(place.astype(np.int64), len(knots) - 2)
    share = place - left

    def at_knots(values: Floats) -> Floats:
        size = len(knots)
        below = np.bincount(left, (1 - share) * values, size)
        above = np.bincount(left + 1, share * values, size)
        return np.asarray(below + above, dtype=float)

    # Multiplicative steps to the maximum likelihood of exponential variates, which stay positive.
    heights = np.full(len(knots), squares.mean())
    for _ in range(40):
        mean = heights[left] * (1 - share) + heights[left + 1] * share
        heights *= (at_knots(squares / mean**2) + 1e-9) / (at_knots(1 / mean) + 1e-9)
    return np.asarray(mean)


def _fit(modulus: Floats, level: Floats, is_noise: bool, convention: str, gaussian: bool) -> Population:
    """The population that the Bayesian information criterion prefers.

    `level` is each galaxy's noise, or else its whole scatter, of which noise is what the population leaves.
    """
    cell = np.round(modulus / 0.02).astype(np.int64) * 1000 + np.round(5 * np.log(level)).astype(np.int64)
    index: Ints = np.unique(cell, return_inverse=True)[1]
    count = np.bincount(index)
    e, s = (np.sqrt(np.bincount(index, values**2) / count) for values in (modulus, level))
    widest = 0.499 if is_noise else float(np.clip(np.quantile(level, 0.02), 0.011, 0.499))

    def cost(population: Population) -> float:
        e_rms = e_rms_of(population)
        noise = s.clip(1e-5) if is_noise else _remainder(s**2, e_rms**2)
        log_l = count @ log_marginal(e, 0, noise, population, convention=convention)
        return float(-log_l + 100 * len(modulus) * max(float(e_rms) - widest, 0))

    penalty = math.log(len(modulus)) / 2
    from_e_rms: Callable[[float], Population] = GaussianPopulation.from_e_rms
    best = minimize_scalar(lambda x: cost(from_e_rms(x)), bounds=(0.01, widest), options={"xatol": 5e-4})
    candidates = [(best.fun + penalty, from_e_rms(best.x))]
    if not is_noise and convention == "epsilon":
        # The mean of ε is g for any population, so calling everything noise is safe; the reverse is biased.
        narrow = GaussianPopulation(min(_NARROW, widest / 2))
        candidates.append((cost(narrow), narrow))
    if not gaussian:
        mean = min(1.25 * best.x, 0.6)
        start = np.log([2.0, np.clip(2 * (1 - mean) / mean, 1.3, 70)])
        simplex = start + np.array([[0, 0], [-0.25, -0.25], [0.0, 0.25]])
        fitted = minimize(
            lambda x: cost(BetaPopulation(*np.exp(x).clip(*BETA_RANGE))),
            start,
            method="Nelder-Mead",
            bounds=[np.log(BETA_RANGE)] * 2,
            options={"initial_simplex": simplex, "xatol": 0.01, "fatol": 0.1, "maxfev": 80},
        )
        candidates.append((fitted.fun + 2 * penalty, BetaPopulation(*np.exp(fitted.x).clip(*BETA_RANGE))))
    return min(candidates, key=lambda each: each[0])[1]
