"""The galaxies behind a cluster: where they lie, how they scatter, and the plain likelihood of each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from astropy.coordinates import position_angle
from scipy.special import logsumexp

from cosmotension.clusters.catalogue.catalogue import Catalogue
from cosmotension.clusters.halos import Cluster
from cosmotension.clusters.redshifts import Efficiencies
from cosmotension.clusters.scatter import e_rms_of
from cosmotension.core.arrays import Complexes, Floats
from cosmotension.core.errors import unknown
from cosmotension.lensing.marginal import log_marginal
from cosmotension.lensing.populations import GaussianPopulation, Population

LEAST_SQUARES = "least_squares"
HANDEDNESSES = ("west", "east")
"""Where the x axis of (e1, e2) points, when y points north."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Galaxies:
    """The galaxies in a radial range. Shapes stay in the catalogue's frame, and the shear is turned to it.

    Attributes:
        cluster: The lens.
        catalogue: The rows in range.
        position: East + i north of the centre, in arcmin.
        tangent: The direction of tangential shear, in the catalogue's frame.
        handedness: Where that frame's x axis points.
        north: Whose north its y axis follows, and why, in a field where that matters.
        e: The observed ellipticities.
        gain: R (1 + m), which multiplies the shear.
        c: The additive bias.
        method: The marginal's method, or "least_squares".
        population: The intrinsic shapes. Least squares has none.
        noise: The noise on each component; for least squares, the scatter that the weights imply.
        description: Where the population and the noise, or the weights, came from.
        efficiencies: The rule that integrates over each galaxy's redshift.
        beta: ⟨β⟩ under that rule, where β = D_ls / D_s.
        bend: ⟨β²⟩ / ⟨β⟩, which multiplies κ in the mean shear.
    """

    cluster: Cluster
    catalogue: Catalogue
    position: Complexes
    tangent: Complexes
    handedness: str = "west"
    north: str = ""
    e: Complexes
    gain: Floats
    c: Complexes
    method: str
    population: Population | None
    noise: Floats
    description: str
    efficiencies: Efficiencies
    beta: Floats
    bend: Floats

    def __len__(self) -> int:
        return len(self.e)

    @property
    def radius(self) -> Floats:
        """Each galaxy's distance from the centre, in arcmin."""
        return np.abs(self.position)

    @property
    def radii(self) -> tuple[float, float]:
        """The least and greatest radius that the galaxies reach, in arcmin."""
        radius = self.radius
        return float(radius.min()), float(radius.max())

    def with_handedness(self, handedness: str) -> "Galaxies":
        """The same shapes, read with x pointing "west" or "east"."""
        if handedness not in HANDEDNESSES:
            raise unknown("handedness", handedness, HANDEDNESSES)
        if handedness == self.handedness:
            return self
        return replace(self, handedness=handedness, tangent=self.tangent.conj())

    def about(self, offset: complex) -> "Galaxies":
        """The same galaxies about a centre that is moved east + i north, in arcmin."""
        if not offset:
            return self
        moved = self.position - offset
        turn = np.exp(2j * np.angle(moved / self.position))
        tangent = self.tangent * (turn.conj() if self.handedness == "west" else turn)
        return replace(self, position=moved, tangent=tangent)

    def log_p(self, rows: Any, shear: Complexes) -> Floats:
        """log P(e | (1 + m) g + c) of some galaxies (n,), each at its own reduced shears g (n, k)."""
        e, noise = self.e[rows, None], self.noise[rows, None]
        g = self.gain[rows, None] * shear + self.c[rows, None]
        if self.method == LEAST_SQUARES:
            return np.asarray(-(abs(e - g) ** 2) / (2 * noise**2) - np.log(2 * np.pi * noise**2))
        population, convention = self._population_of((rows, None)), self.catalogue.convention
        log_p = log_marginal(e, g, noise, population, convention=convention, method=self.method)
        if (failed := np.isnan(log_p)).any():  # Laplace, where the integrand has no proper maximum
            which = np.arange(len(self))[rows][failed.nonzero()[0]]
            log_p[failed] = log_marginal(
                self.e[which], g[failed], self.noise[which], self._population_of(which), convention=convention
            )
        return log_p

    def direct_terms(self, rows: Any, kappa: Floats, gamma: Floats, nodes: Any = None) -> Floats:
        """log ∫ dz p(z) P(e | g) of some galaxies, given κ and γ at β = 1: the definition of the likelihood.

        `nodes` are values of β and their weights, in place of the galaxies' own.
        """
        beta, weight = nodes or (self.efficiencies.beta[rows], self.efficiencies.weight[rows])
        tangential = beta * gamma[:, None] / (1 - beta * kappa[:, None])
        log_p = self.log_p(rows, tangential * self.tangent[rows, None])
        return log_p[:, 0] if log_p.shape[1] == 1 else np.asarray(logsumexp(log_p, b=weight, axis=1))

    def unlensed_log_likelihood(self) -> float:
        """log L of the shapes with no lens."""
        return float(self.log_p(slice(None), np.zeros((len(self), 1), complex)).sum())

    def mean_shear(self, rows: Any, log10_mass: Any, concentration: Any, scale: float = 1.0) -> Floats:
        """The expected tangential ε of some galaxies, behind a halo whose density is multiplied by `scale`.

        It is ⟨β⟩γ / (1 − κ ⟨β²⟩/⟨β⟩), or its inverse if that is smaller (Seitz & Schneider 1997).
        """
        kappa, gamma = self.cluster.kappa_gamma(abs(self.position[rows]), log10_mass, concentration)
        g = scale * self.beta[rows] * gamma / (1 - scale * self.bend[rows] * kappa)
        return np.where(abs(g) > 1, 1 / np.where(g, g, 1), g)

    def linear_shears(self) -> tuple[Complexes, Floats]:
        """Each galaxy's own estimate of tangential + i cross shear, and its inverse variance.

        The cross shear has the sign that it would have with x pointing west.
        """
        intrinsic = 0 if self.population is None else e_rms_of(self.population) ** 2
        responsivity = 2 * (1 - intrinsic) if self.catalogue.convention == "chi" else 1
        shear = (self.e / responsivity - self.c) / self.gain * self.tangent.conj()
        precision = (responsivity * self.gain) ** 2 / (intrinsic + self.noise**2)
        return shear if self.handedness == "west" else shear.conj(), precision

    def _population_of(self, rows: Any) -> Population:
        assert self.population is not None
        if isinstance(self.population, GaussianPopulation) and np.ndim(self.population.sigma):
            return GaussianPopulation(self.population.sigma[rows])
        return self.population


def tangent_towards(cluster: Cluster, ra: Floats, dec: Floats) -> Complexes:
    """The direction of tangential shear at positions in radians, with x west and y north at each of them."""
    return np.asarray(np.exp(2j * position_angle(ra, dec, *np.radians([cluster.ra, cluster.dec])).rad))
