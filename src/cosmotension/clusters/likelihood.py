"""The whole likelihood of a cluster: its shapes, the line of sight, and any free centre or population."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from scipy.optimize import minimize

from cosmotension.clusters import tuning
from cosmotension.clusters.galaxies import LEAST_SQUARES
from cosmotension.clusters.handedness import Peak
from cosmotension.clusters.kernels import GAUSS_NODES, WEAK_LIMIT
from cosmotension.clusters.lattice import HaloFunction
from cosmotension.clusters.priors import OFFSETS, HaloPrior, centre_prior, population_at, population_prior
from cosmotension.clusters.rings import Expansion, Rings, WithLineOfSight
from cosmotension.clusters.shape_likelihoods import Halo, LeastSquares
from cosmotension.core.arrays import Complexes, Floats, Ints
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior

NO_LENS = np.array([[1.0], [4.0]])  # ten solar masses


class ClusterLikelihood:
    """log L of `log10_mass`, `concentration` and whatever else is free.

    Attributes:
        galaxies: The galaxies, about the stated centre.
        halo_prior: The halo's prior. A concentration–mass relation is a factor in this likelihood.
        centre: The prior on the centre's offsets, which is empty if it is fixed.
        shapes: The same for the population.
        rings: The shear in rings about the best centre.
        expansion: What the rings were made from.
    """

    def __init__(
        self,
        peak: Peak,
        halo_prior: HaloPrior,
        *,
        line_of_sight: bool,
        free_centre: float | None = None,
        free_population: bool = False,
    ) -> None:
        self.galaxies, self.halo_prior = peak.likelihood.galaxies, halo_prior
        self.centre = centre_prior(free_centre)
        self.shapes = population_prior(self.galaxies.population) if free_population else Prior({})
        if free_centre:
            peak = Peak.of(self.galaxies.about(self._best_offset(peak.halo, free_centre)), halo_prior)
        self.expansion = Expansion.of(peak.likelihood, peak.halo)
        self.rings = Rings(self.expansion, line_of_sight)
        self._fixed = WithLineOfSight(peak.likelihood, self.rings, peak.halo)

    @property
    def prior(self) -> Prior:
        """The prior on all that is free, with the mass under each standard definition."""
        prior = self.halo_prior.flat.extended(self.centre).extended(self.shapes)
        return replace(prior, derived=self.halo_prior.masses)

    @property
    def is_fixed(self) -> bool:
        """Whether only the halo is free."""
        return not (self.centre.names or self.shapes.names)

    def __call__(self, parameters: Columns) -> Floats:
        mass, c = parameters["log10_mass"], parameters["concentration"]
        is_real = (abs(mass) < 30) & (c > 1e-3) & (c < 1e6)
        mass, c = np.where(is_real, mass, 1), np.where(is_real, c, 1)
        if self.is_fixed:
            log_l = self.of_halo(mass, c)
        elif self.galaxies.method == LEAST_SQUARES:
            log_l = self.stand_in({**parameters, "log10_mass": mass, "concentration": c})
        else:
            log_l = self._freed(partial(self._direct, parameters=parameters), mass, c)
        return np.where(is_real, log_l, -np.inf)

    def of_halo(self, log10_mass: Floats, concentration: Floats) -> Floats:
        """log L with the centre and the population held at their best."""
        log_relation = self.halo_prior.log_relation(log10_mass, concentration)
        return self._fixed(log10_mass, concentration) + log_relation

    def stand_in(self, parameters: Columns) -> Floats:
        """log L with a free centre, by least squares."""
        mass, c = parameters["log10_mass"], parameters["concentration"]
        return self._freed(partial(self._least_squares, offset=self._offsets(parameters)), mass, c)

    def of_no_lens(self) -> float:
        """log L with no halo."""
        return float(self._fixed(*NO_LENS)[0])

    def _freed(self, shapes: HaloFunction, log10_mass: Floats, concentration: Floats) -> Floats:
        """The line of sight blurs the halo's profile, but leaves what the shapes say of anything else."""
        fixed = self._fixed
        log_l = fixed.share * shapes(log10_mass, concentration) + fixed.rest(log10_mass, concentration)
        if fixed.share < 1:
            best = (np.full(len(log10_mass), value) for value in fixed.halo)
            log_l += (1 - fixed.share) * (shapes(*best) - fixed.best_log_l)
        return log_l + self.halo_prior.log_relation(log10_mass, concentration)

    @cached_property
    def _least_squares(self) -> LeastSquares:
        return LeastSquares(self.galaxies)

    def _offsets(self, parameters: Columns) -> Complexes:
        if not self.centre.names:
            return np.zeros(len(parameters["log10_mass"]), complex)
        return parameters[OFFSETS[0]] + 1j * parameters[OFFSETS[1]]

    def _best_offset(self, halo: Halo, sd: float) -> complex:
        """The most probable centre for a halo: the best point of a grid, polished."""

        def cost(offset: Complexes) -> Floats:
            mass, c = (np.full(len(offset), value) for value in halo)
            return np.asarray(abs(offset / sd) ** 2 / 2 - self._least_squares(mass, c, offset))

        steps = np.linspace(-3 * sd, 3 * sd, 21)
        grid = (steps + 1j * steps[:, None]).ravel()
        start = grid[cost(grid).argmin()]
        simplex = [[start.real, start.imag]] + sd * np.array([[0, 0], [0.2, 0], [0, 0.2]])
        options = {"initial_simplex": simplex, "xatol": 0.01, "fatol": 0.01}
        best = minimize(
            lambda x: cost(x[:1] + 1j * x[1:])[0], simplex[0], method="Nelder-Mead", options=options
        )
        return complex(*best.x)

    def _direct(self, log10_mass: Floats, concentration: Floats, parameters: Columns) -> Floats:
        """Every galaxy's marginal, evaluated anew at each point, since no series can be prepared."""
        out = np.zeros(len(log10_mass))
        for p, offset in enumerate(self._offsets(parameters)):
            galaxies = self.galaxies.about(offset)
            if shapes := [parameters[name][p] for name in self.shapes.names]:
                galaxies = replace(galaxies, population=population_at(shapes))
            for rows, gauss, beta_max in self._blocks:
                radius = abs(galaxies.position[rows])
                kappa, gamma = galaxies.cluster.kappa_gamma(radius, log10_mass[p], concentration[p])
                # P varies on no scale finer than the noise, so over that range the Gauss nodes suffice.
                few = (beta_max * gamma < 2 * galaxies.noise[rows]) & (beta_max * kappa < WEAK_LIMIT)
                for part, nodes in ((few, (gauss[0][few], gauss[1][few])), (~few, None)):
                    if part.any():
                        out[p] += galaxies.direct_terms(rows[part], kappa[part], gamma[part], nodes).sum()
        return out

    @cached_property
    def _blocks(self) -> list[tuple[Ints, tuple[Floats, Floats], Floats]]:
        """Blocks of rows, with their Gauss nodes and weights in β, and their highest β."""
        blocks = []
        for start in range(0, len(self.galaxies), tuning.ROWS_AT_ONCE):
            rows = np.arange(start, min(start + tuning.ROWS_AT_ONCE, len(self.galaxies)))
            rule = self.galaxies.efficiencies[rows]
            blocks.append((rows, rule.gauss_rule(GAUSS_NODES), rule.beta.max(axis=1).astype(float)))
        return blocks
