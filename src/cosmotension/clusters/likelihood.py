"""The cluster likelihood, L = Π ∫ dz p(z) P(e | (1 + m) g(R, z) + c), about a fixed centre."""

from functools import partial

import numpy as np

from cosmotension.clusters.galaxies import Sources
from cosmotension.clusters.shear_tables import ShearTables
from cosmotension.core.arrays import Bools, Floats, Ints
from cosmotension.core.parameters import Columns

_BLOCK = 8192  # galaxies
_HALOS = 128  # at a time, which bounds the table of terms


class ClusterLikelihood:
    """A function of `log10_mass` and `concentration`, from series that are prepared once."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        cluster, radius = sources.cluster, sources.radius
        self._profile = np.ascontiguousarray(cluster.projected.c.transpose(1, 2, 0))
        # The weak series aim to cover any real cluster. Heavier halos are right too, but slower.
        expected = cluster.kappa_gamma(radius, 16.0, 6.0)[1]
        self._blocks = {}
        for start in range(0, len(sources), _BLOCK):
            rows = slice(start, start + _BLOCK)
            log_p = partial(_from_row, sources, start)
            self._blocks[start] = ShearTables(log_p, np.log(radius[rows]), sources.rule[rows], expected[rows])

    def __call__(self, parameters: Columns) -> Floats:
        return np.asarray(self.sums(parameters["log10_mass"], parameters["concentration"])[0])

    def sums(self, log10_mass: Floats, concentration: Floats, samples: Bools | None = None) -> Floats:
        """log L at each halo (columns) of all galaxies, or of each of the `samples` (sample, galaxy)."""
        real = (abs(log10_mass) < 30) & (concentration > 1e-3) & (concentration < 1e6)
        samples = np.ones((1, len(self.sources)), dtype=bool) if samples is None else samples
        out = np.zeros((len(samples), len(real)))
        out[:, ~real] = -np.inf
        halos = np.flatnonzero(real)
        for first in range(0, len(halos), _HALOS):
            columns = halos[first : first + _HALOS]
            mass, c = log10_mass[columns], concentration[columns]
            scales = self.sources.cluster.scales(mass, c)
            for start, tables in self._blocks.items():
                members = samples[:, start : start + _BLOCK]
                terms = tables.terms(self._profile, *scales, np.asarray(members.any(axis=0)))
                if not np.isfinite(sums := members @ terms).all():
                    row, halo = np.isnan(terms).nonzero()
                    terms[row, halo] = self.sources.direct_terms(start + row, mass[halo], c[halo])
                    sums = members @ terms.clip(-1e20)  # var_add is zero at |g| = 1
                out[:, columns] += sums
        return out


def _from_row(sources: Sources, start: int, rows: Ints, t: Floats) -> Floats:
    return sources.tangential_log_p(start + rows, t)
