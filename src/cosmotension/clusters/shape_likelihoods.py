"""The likelihood of a halo from the galaxies' shapes alone: by their marginal, or by least squares."""

from functools import partial

import numpy as np

from cosmotension.clusters import tuning
from cosmotension.clusters.galaxies import LEAST_SQUARES, Galaxies
from cosmotension.clusters.kernels import ShearSeries, least_squares
from cosmotension.core.arrays import Complexes, Floats, Ints

Halo = tuple[float, float]
"""log10 of a mass, and a concentration."""

_HALOS_AT_ONCE = 128  # bounds the table of terms
_STEP = 0.01  # in a halo's density, for derivatives
_SCALES = np.array([1 - _STEP, 1 + _STEP])


class MarginalLikelihood:
    """L = Π ∫ dz p(z) P(e | (1 + m) g(R, z) + c) about a fixed centre, from series that are prepared once."""

    def __init__(self, galaxies: Galaxies) -> None:
        self.galaxies = galaxies
        radius = galaxies.radius
        # The weak series aim to cover any real cluster. Heavier halos are right too, but slower.
        expected = galaxies.cluster.kappa_gamma(radius, 16.0, 6.0)[1]
        self._blocks = {}
        for start in range(0, len(galaxies), tuning.ROWS_AT_ONCE):
            rows = slice(start, start + tuning.ROWS_AT_ONCE)
            log_p = partial(_tangential_log_p, galaxies, start)
            rule = galaxies.efficiencies[rows]
            self._blocks[start] = ShearSeries(log_p, np.log(radius[rows]), rule, expected[rows])

    def __call__(self, log10_mass: Floats, concentration: Floats) -> Floats:
        out = np.zeros(len(log10_mass))
        for first in range(0, len(out), _HALOS_AT_ONCE):
            halos = slice(first, first + _HALOS_AT_ONCE)
            scales = self.galaxies.cluster.scales(log10_mass[halos], concentration[halos])
            for start in self._blocks:
                out[halos] += self.terms(start, *scales).sum(axis=0)
        return out

    def scores(self, halo: Halo) -> Floats:
        """The derivative of each galaxy's log L in the logarithm of the halo's density."""
        log_scale, amplitude = self.galaxies.cluster.scales(*halo)
        terms = [self.terms(start, np.full(2, log_scale), amplitude * _SCALES) for start in self._blocks]
        return np.diff(np.concatenate(terms))[:, 0] / (2 * _STEP)

    def terms(self, start: int, log_scale: Floats, amplitude: Floats) -> Floats:
        """log L of each galaxy in the block at `start` (rows), for halos with these `scales` (columns)."""
        cluster = self.galaxies.cluster
        terms = self._blocks[start].terms(cluster.kernel_table, log_scale, amplitude)
        if np.isfinite(terms.sum()):
            return terms
        row, halo = np.isnan(terms).nonzero()
        radius = abs(self.galaxies.position[start + row])
        lens = cluster.kappa_gamma_from_scales(radius, log_scale[halo], amplitude[halo])
        terms[row, halo] = self.galaxies.direct_terms(start + row, *lens)
        return terms.clip(-1e20)  # var_add is zero at |g| = 1


def _tangential_log_p(galaxies: Galaxies, start: int, rows: Ints, t: Floats) -> Floats:
    return galaxies.log_p(start + rows, t * galaxies.tangent[start + rows, None])


class LeastSquares:
    """A Gaussian about each galaxy's `mean_shear`. For raw shapes it is a cheap stand-in for the marginal."""

    def __init__(self, galaxies: Galaxies) -> None:
        self.galaxies = galaxies
        shear, self._weight = galaxies.linear_shears()
        self._shear = shear.conj() * np.exp(2j * np.angle(galaxies.position))
        self._unlensed = galaxies.unlensed_log_likelihood()

    def __call__(self, log10_mass: Floats, concentration: Floats, offset: Complexes | None = None) -> Floats:
        galaxies, cluster = self.galaxies, self.galaxies.cluster
        offset = np.zeros(len(log10_mass), complex) if offset is None else offset
        data = galaxies.position, self._shear, self._weight, galaxies.beta, galaxies.bend
        halos = cluster.kernel_table, *cluster.scales(log10_mass, concentration), offset
        return self._unlensed + least_squares(*data, *halos)

    def scores(self, halo: Halo) -> Floats:
        """The derivative of each galaxy's log L in the logarithm of the halo's density."""
        shear, weight = self.galaxies.linear_shears()
        residual = shear.real - self.galaxies.mean_shear(slice(None), *halo)
        return weight * residual * shear_slopes(self.galaxies, halo)


ShapeLikelihood = MarginalLikelihood | LeastSquares


def shape_likelihood(galaxies: Galaxies) -> ShapeLikelihood:
    """The likelihood that the galaxies' method calls for."""
    return LeastSquares(galaxies) if galaxies.method == LEAST_SQUARES else MarginalLikelihood(galaxies)


def shear_slopes(galaxies: Galaxies, halo: Halo) -> Floats:
    """The derivative of each galaxy's mean shear in the logarithm of the halo's density."""
    below, above = (galaxies.mean_shear(slice(None), *halo, scale) for scale in _SCALES)
    return (above - below) / (2 * _STEP)
