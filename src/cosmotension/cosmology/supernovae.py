"""Type Ia supernovae: Union3's binned distance moduli."""

from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.expansion import expansion
from cosmotension.cosmology.likelihood import gaussian, whitener


@dataclass(frozen=True, eq=False)
class DistanceModuli:
    redshifts: tuple[float, ...]
    moduli: Floats
    whitener: Floats  # blind to a common offset
    exact: bool

    def __call__(self, p: Columns) -> Floats:
        distance = expansion(p, self.redshifts, exact=self.exact).distance
        theory = 5 * np.log10(distance * (1 + np.array(self.redshifts))) + 25
        return gaussian((theory - self.moduli) @ self.whitener)


def union3(exact: bool) -> DistanceModuli:
    z, moduli = np.loadtxt(fetch("sn_data/Union3/lcparam_full.txt"), usecols=(1, 4), unpack=True)
    whiten = whitener(np.loadtxt(fetch("sn_data/Union3/mag_covmat.txt"), skiprows=1).reshape(len(z), -1))
    # Marginalising the absolute magnitude projects its direction out of the residuals.
    offset = whiten.sum(axis=0)
    whiten -= np.outer(whiten @ offset, offset) / (offset @ offset)
    return DistanceModuli(tuple(z.tolist()), moduli, whiten, exact)
