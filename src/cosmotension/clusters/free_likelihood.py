"""The cluster likelihood with a free centre or population, where no series can be prepared."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cosmotension.clusters.galaxies import Sources
from cosmotension.clusters.shear_tables import GAUSS_NODES, WEAK_LIMIT, kappa_gamma
from cosmotension.core.arrays import Complexes, Floats
from cosmotension.core.compiled import kernel
from cosmotension.core.distributions import LogUniform, Normal
from cosmotension.core.errors import InputError
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior
from cosmotension.lensing.populations import BETA_RANGE, BetaPopulation, GaussianPopulation, Population

OFFSETS = ("offset_east", "offset_north")
SIGMA_PRIOR = (0.005, 3.0)
_ROWS = 16384


def centre_prior(sd: float | None) -> Prior:
    """The centre's offsets in arcmin, or nothing if it is fixed."""
    if sd is not None and (isinstance(sd, bool) or not 0 < sd <= 30):
        raise InputError(f"free_centre is the prior's width in arcmin, above 0 and at most 30, not {sd}.")
    return Prior({} if sd is None else dict.fromkeys(OFFSETS, Normal(0, sd)))


def population_parameters(population: Population) -> dict[str, float]:
    if isinstance(population, BetaPopulation):
        return {"shape_alpha": population.alpha, "shape_beta": population.beta}
    if isinstance(population, GaussianPopulation) and not np.ndim(population.sigma):
        return {"shape_sigma": float(population.sigma)}
    raise InputError("only a Gaussian or Beta population that all galaxies share can be free.")


def population_at(values: Sequence[float]) -> Population:
    """The inverse of `population_parameters`."""
    return GaussianPopulation(values[0]) if len(values) == 1 else BetaPopulation(*values)


def population_prior(population: Population) -> Prior:
    limits = BETA_RANGE if isinstance(population, BetaPopulation) else SIGMA_PRIOR
    return Prior(dict.fromkeys(population_parameters(population), LogUniform(*limits)))


class FreeLikelihood:
    """Every galaxy's marginal, evaluated anew at each point. The sample stays that of the stated centre."""

    def __init__(self, sources: Sources, *, centre: bool, population: bool) -> None:
        self._sources, self._centre = sources, centre
        self._shape_names = tuple(population_parameters(sources.population)) if population else ()

    def __call__(self, parameters: Columns) -> Floats:
        mass, c = parameters["log10_mass"], parameters["concentration"]
        offset = parameters[OFFSETS[0]] + 1j * parameters[OFFSETS[1]] if self._centre else np.zeros(len(mass))
        out = np.zeros(len(mass))
        shapes = zip(*(parameters[name] for name in self._shape_names), strict=True)
        populations = [population_at(each) for each in shapes] or [self._sources.population] * len(out)
        for start in range(0, len(self._sources), _ROWS):
            rows = np.arange(start, min(start + _ROWS, len(self._sources)))
            rule = self._sources.rule[rows]
            gauss = (
                (rule.beta, rule.weight)
                if rule.beta.shape[1] <= GAUSS_NODES
                else rule.gauss_rule(GAUSS_NODES)
            )
            beta_max = rule.beta.max(axis=1)
            for p, population in enumerate(populations):
                sources = replace(self._sources, population=population)
                kappa, gamma = _lens(sources, rows, mass[p], c[p], offset[p])
                # P varies on no scale finer than the noise, so over that range the Gauss nodes suffice.
                few = (beta_max * abs(gamma) < 2 * sources.noise[rows]) & (beta_max * kappa < WEAK_LIMIT)
                for part, (beta, weight) in ((few, gauss), (~few, (rule.beta, rule.weight))):
                    if part.any():
                        nodes = beta[part], weight[part]
                        out[p] += sources.integrated(rows[part], kappa[part], gamma[part], *nodes).sum()
        return out


def _lens(
    sources: Sources, rows: np.ndarray, mass: float, c: float, offset: complex
) -> tuple[Floats, Complexes]:
    """κ, and γ in the catalogue's frame, about the moved centre."""
    moved = sources.position[rows] - offset
    kappa, gamma = sources.cluster.kappa_gamma(abs(moved), mass, c)
    turn = np.exp(2j * np.angle(moved / sources.position[rows]))
    return kappa, gamma * sources.tangent[rows] * (turn.conj() if sources.handedness == "west" else turn)


class LeastSquares:
    """A Gaussian stand-in for the likelihood with a free centre: cheap, so it guides importance sampling."""

    def __init__(self, sources: Sources) -> None:
        shear, self._weight = sources.linear_shears()
        self._cluster, self._position = sources.cluster, sources.position
        self._profile = np.ascontiguousarray(sources.cluster.projected.c.transpose(1, 2, 0))
        turned = shear.conj() if sources.handedness == "west" else shear
        self._shear = turned * np.exp(2j * np.angle(sources.position))
        self._beta = sources.rule.moment(1)
        self._bend = sources.rule.moment(2) / self._beta.clip(1e-12)

    def __call__(self, parameters: Columns) -> Floats:
        scales = self._cluster.scales(parameters["log10_mass"], parameters["concentration"])
        offset = parameters[OFFSETS[0]] + 1j * parameters[OFFSETS[1]]
        galaxies = self._position, self._shear, self._weight, self._beta, self._bend
        return _least_squares(*galaxies, self._profile, *scales, offset)


@kernel(fastmath={"contract", "reassoc", "arcp"})
def _least_squares(
    position: Complexes,
    shear: Complexes,
    weight: Floats,
    beta: Floats,
    bend: Floats,
    profile: Floats,
    log_scale: Floats,
    amplitude: Floats,
    offset: Complexes,
) -> Floats:
    out = np.zeros(len(offset))
    for p in range(len(offset)):
        for i in range(len(position)):
            moved = position[i] - offset[p]
            square = moved.real**2 + moved.imag**2 + 1e-20
            kappa, gamma = kappa_gamma(profile, math.log(square) / 2 - log_scale[p], amplitude[p])
            g = beta[i] * gamma / (1 - bend[i] * kappa)
            g = g if abs(g) <= 1 else 1 / g
            tangential = (shear[i].conjugate() * moved * moved).real / square
            out[p] += weight[i] * g * (tangential - g / 2)
    return out
