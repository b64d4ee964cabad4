"""The galaxies behind a cluster: where they lie, how they scatter, and the plain likelihood of each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from astropy.coordinates import angular_separation, position_angle
from scipy.special import logsumexp

from cosmotension.clusters.catalogue.read import Catalogue
from cosmotension.clusters.halos import ARCMIN, Cluster
from cosmotension.clusters.redshifts import Efficiencies, SourceRedshift, efficiencies
from cosmotension.clusters.scatter import e_rms_of, scatter_of
from cosmotension.core.arrays import Complexes, Floats
from cosmotension.core.errors import InputError, unknown
from cosmotension.lensing.marginal import METHODS, log_marginal
from cosmotension.lensing.populations import GaussianPopulation, Population

DEFAULT_RADII = (0.3, 3.0)  # proper Mpc
FEWEST_GALAXIES = 50
HANDEDNESSES = ("west", "east")
"""Where the x axis of (e1, e2) points, when y points north."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Sources:
    """The galaxies in a radial range. Shapes stay in the catalogue's frame, and the shear is turned to it."""

    cluster: Cluster
    catalogue: Catalogue
    radii: tuple[float, float]
    position: Complexes
    """East + i north of the centre, in arcmin."""
    tangent: Complexes
    """The direction of tangential shear, in the catalogue's frame."""
    handedness: str
    north: str = ""
    """Whose north the y axis follows, and why, in a field where that matters."""
    e: Complexes
    gain: Floats
    """1 + m."""
    c: Complexes
    noise: Floats
    population: Population
    description: str
    """Of the population and the noise, and where they came from."""
    rule: Efficiencies
    method: str

    def __len__(self) -> int:
        return len(self.e)

    @property
    def radius(self) -> Floats:
        return np.abs(self.position)

    def with_handedness(self, handedness: str) -> "Sources":
        if handedness not in HANDEDNESSES:
            raise unknown("handedness", handedness, HANDEDNESSES)
        if handedness == self.handedness:
            return self
        return replace(self, handedness=handedness, tangent=self.tangent.conj())

    def log_p(self, rows: Any, shear: Complexes) -> Floats:
        """log P(e | (1 + m) g + c) of some galaxies (n,), each at its own reduced shears g (n, k)."""
        e, noise = self.e[rows, None], self.noise[rows, None]
        g = self.gain[rows, None] * shear + self.c[rows, None]
        population, convention = self._population_of((rows, None)), self.catalogue.convention
        log_p = log_marginal(e, g, noise, population, convention=convention, method=self.method)
        if (failed := np.isnan(log_p)).any():  # Laplace, where the integrand has no proper maximum
            which = np.arange(len(self))[rows][failed.nonzero()[0]]
            log_p[failed] = log_marginal(
                self.e[which], g[failed], self.noise[which], self._population_of(which), convention=convention
            )
        return log_p

    def tangential_log_p(self, rows: Any, t: Floats) -> Floats:
        return self.log_p(rows, t * self.tangent[rows, None])

    def direct_terms(self, rows: Any, log10_mass: Any, concentration: Any) -> Floats:
        """log ∫ dz p(z) P(e | g) of some galaxies, with no series: the definition of the likelihood."""
        kappa, gamma = self.cluster.kappa_gamma(abs(self.position[rows]), log10_mass, concentration)
        rule = self.rule[rows]
        return self.integrated(rows, kappa, gamma * self.tangent[rows], rule.beta, rule.weight)

    def integrated(self, rows: Any, kappa: Floats, gamma: Complexes, beta: Any, weight: Any) -> Floats:
        """log Σ weight P(e | g(β)), for the convergence and complex shear at β = 1."""
        log_p = self.log_p(rows, beta * gamma[:, None] / (1 - beta * kappa[:, None]))
        return log_p[:, 0] if log_p.shape[1] == 1 else np.asarray(logsumexp(log_p, b=weight, axis=1))

    def unlensed_log_likelihood(self) -> float:
        return float(self.log_p(slice(None), np.zeros((len(self), 1), complex)).sum())

    def linear_shears(self) -> tuple[Complexes, Floats]:
        """Each galaxy's own estimate of tangential + i cross shear, and its inverse variance."""
        intrinsic = e_rms_of(self.population) ** 2
        response = 2 * (1 - intrinsic) if self.catalogue.convention == "chi" else 1
        shear = (self.e / response - self.c) / self.gain * self.tangent.conj()
        return shear, (response * self.gain) ** 2 / (intrinsic + self.noise**2)

    def _population_of(self, rows: Any) -> Population:
        if isinstance(self.population, GaussianPopulation) and np.ndim(self.population.sigma):
            return GaussianPopulation(self.population.sigma[rows])
        return self.population


def select_sources(
    catalogue: Catalogue,
    cluster: Cluster,
    *,
    radii: tuple[float, float] | None = None,
    source_redshift: SourceRedshift | None = None,
    population: Population | None = None,
    method: str = "exact",
) -> Sources:
    """The galaxies between two radii in arcmin, with x taken to point west."""
    if not isinstance(catalogue, Catalogue):
        raise InputError(
            f"pass the catalogue through read_catalogue first; it is {type(catalogue).__name__}."
        )
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if not isinstance(population, Population | None):
        raise InputError(f"population is a GaussianPopulation or BetaPopulation, not {population!r}.")
    low, high = (r / cluster.mpc_per_arcmin for r in DEFAULT_RADII) if radii is None else radii
    if not 0 <= low < high < np.inf:
        raise InputError(f"the radii are {low:g} to {high:g} arcmin, but need 0 ≤ inner < outer.")
    centre, sky = np.radians([cluster.ra, cluster.dec]), np.radians([catalogue["ra"], catalogue["dec"]])
    radius = angular_separation(*centre, *sky) / ARCMIN
    inside = (radius >= max(low, 1e-6)) & (radius <= high)
    if inside.sum() < FEWEST_GALAXIES:
        raise InputError(
            f"{catalogue.source} has {inside.sum()} galaxies from {low:.3g} to {high:.3g} arcmin of RA "
            f"{cluster.ra:g}, Dec {cluster.dec:g}, and a fit needs {FEWEST_GALAXIES}. Its galaxies lie from "
            f"{radius.min():.3g} to {radius.max():.3g} arcmin away: check --ra, --dec (degrees) and --radii."
        )
    catalogue, radius, sky = catalogue.select(inside), radius[inside], sky[:, inside]
    rule = efficiencies(catalogue, cluster, source_redshift)
    if (behind := (rule.moment(1) > 1e-3).sum()) < FEWEST_GALAXIES:
        raise InputError(
            f"{catalogue.source} has {behind} galaxies in range behind the cluster at z = "
            f"{cluster.redshift:g}, and a fit needs {FEWEST_GALAXIES}. Check the redshifts."
        )
    scatter = scatter_of(
        catalogue, radius >= np.quantile(radius, 0.25), population, gaussian=method != "exact"
    )
    m, c1, c2 = (catalogue.columns.get(role, np.zeros(len(catalogue))) for role in ("m", "c1", "c2"))
    return Sources(
        cluster=cluster,
        catalogue=catalogue,
        radii=(float(low), float(high)),
        position=1j * radius * np.exp(-1j * position_angle(*centre, *sky).rad),
        tangent=tangent_towards(cluster, *sky),
        handedness="west",
        e=catalogue["e1"] + 1j * catalogue["e2"],
        gain=1 + m,
        c=c1 + 1j * c2,
        noise=scatter.noise,
        population=scatter.population,
        description=scatter.description,
        rule=rule,
        method=method,
    )


def tangent_towards(cluster: Cluster, ra: Floats, dec: Floats) -> Complexes:
    """The direction of tangential shear at positions in radians, with x west and y north at each of them."""
    return np.asarray(np.exp(2j * position_angle(ra, dec, *np.radians([cluster.ra, cluster.dec])).rad))
