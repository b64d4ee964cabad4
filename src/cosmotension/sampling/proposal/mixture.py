"""A mixture of elliptical densities. A point of it is a component's label and a unit Gaussian vector."""

import copy
import math

import numpy as np
from numpy.random import Generator
from scipy.linalg.lapack import dtrtri

from cosmotension.core.arrays import Floats, Ints
from cosmotension.sampling.proposal.radial import Radial


def squared_lengths(rows: Floats) -> Floats:
    """The sum of squares of each row."""
    return np.asarray(np.vecdot(rows, rows))


class Mixture:
    """Gaussian components, until `with_profile` gives them another."""

    def __init__(self, shares: Floats, means: Floats, covariances: Floats, counts: Floats) -> None:
        """counts: the effective number of points that each component was fitted to."""
        self.size, self.dimensions = means.shape
        self.means, self._counts = means, counts
        self._edges = shares.cumsum()[:-1] / shares.sum()
        self._colour: Floats = np.linalg.cholesky(covariances).transpose(0, 2, 1).astype(float, order="C")
        self.whiten = np.array([dtrtri(factor)[0] for factor in self._colour])
        log_volumes = np.log(np.diagonal(self._colour, axis1=1, axis2=2)).sum(axis=1)
        self._log_peaks = (
            np.log(shares) - math.log(shares.sum() * (2 * math.pi) ** (self.dimensions / 2)) - log_volumes
        )
        self._radial: Radial | None = None

    def with_profile(self, radial: Radial) -> "Mixture":
        """The same components, with this radial profile."""
        mixture = copy.copy(self)
        mixture._radial = radial
        return mixture

    def _components(self, y: Floats) -> tuple[Floats, Floats]:
        """The log of each component's share of the density, and the squared distance to it: (k, n)."""
        r2 = np.empty((self.size, len(y)))
        for k in range(self.size):
            r2[k] = squared_lengths((y - self.means[k]) @ self.whiten[k])
        return self._log_peaks[:, None] + (self._radial.inward(r2)[1] if self._radial else -r2 / 2), r2

    def log_density(self, y: Floats) -> Floats:
        """The log of the density at points (n, d)."""
        logs = self._components(y)[0]
        return logs[0] if self.size == 1 else _normalised(logs)[1]

    def memberships(self, y: Floats) -> tuple[Floats, Floats]:
        """The probability (k, n) of each component at each point, and the log density."""
        return _normalised(self._components(y)[0])

    def left_out_distances(self, y: Floats, rng: Generator) -> Floats:
        """r² from fitted points to their components, as it would be had each been left out of the fit."""
        labels, r2 = self._assign(y, rng)
        return np.asarray(r2 / np.maximum(1 - (r2 + 1) / self._counts[labels], 0.5))

    def _assign(self, y: Floats, rng: Generator) -> tuple[Ints, Floats]:
        logs, r2 = self._components(y)
        labels = (logs + rng.gumbel(size=logs.shape) if self.size > 1 else logs).argmax(axis=0)
        return labels, r2[labels, np.arange(len(y))]

    def labels(self, n: int, rng: Generator) -> Ints:
        """n components, drawn in proportion to their shares."""
        return np.asarray(self._edges.searchsorted(rng.random(n)))

    def to_white(self, y: Floats, rng: Generator) -> tuple[Ints, Floats]:
        """A random label for each point, and its Gaussian vector under that label."""
        labels, r2 = self._assign(y, rng)
        white = self._product(y - self.means[labels], self.whiten, labels)
        if self._radial:
            white *= np.sqrt(self._radial.inward(r2)[0] / (r2 + 1e-300))[:, None]
        return labels, white

    def from_white(self, labels: Ints, white: Floats) -> tuple[Floats, Floats]:
        """The points, and the log density at them."""
        chi2 = squared_lengths(white)
        growth, log_density = self._radial.outward(chi2) if self._radial else (np.ones(len(chi2)), -chi2 / 2)
        y = self._product(white, self._colour, labels)
        y *= growth[:, None]
        y += self.means[labels] if self.size > 1 else self.means
        return y, self.log_density(y) if self.size > 1 else log_density + self._log_peaks

    def _product(self, rows: Floats, matrices: Floats, labels: Ints) -> Floats:
        if self.size == 1:
            return np.asarray(rows @ matrices[0])
        product = np.empty_like(rows)
        for k in range(self.size):
            members = np.flatnonzero(labels == k)
            product[members] = rows[members] @ matrices[k]
        return product


def _normalised(logs: Floats) -> tuple[Floats, Floats]:
    top = logs.max(axis=0)
    terms = np.exp(logs - top)
    total = terms.sum(axis=0)
    return terms / total, top + np.log(total)
