"""Baryon acoustic oscillations: distances in units of the sound horizon."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.background import SPEED_OF_LIGHT, with_hubble_constant
from cosmotension.cosmology.theory.interface import Theory

GALAXY_SURVEYS = "the galaxies and quasars of SDSS and DESI"
TRANSVERSE, RADIAL, ISOTROPIC = _RATIOS = ("DM_over_rs", "DH_over_rs", "DV_over_rs")

SIX_DF_REDSHIFT, SIX_DF, SIX_DF_ERROR = 0.106, 0.336, 0.015  # r_d/D_V
SIX_DF_HORIZON_SCALE = 153.9 / 149.8  # its r_d is Eisenstein & Hu's
MGS_REDSHIFT, MGS_FIDUCIAL, MGS_LIMITS = 0.15, 4.29720761, (0.8005, 1.1985)


class DistanceRatios:
    """Predicts D_M/r_d, D_H/r_d or D_V/r_d for each of some pairs of a redshift and a ratio's name."""

    def __init__(self, theory: Theory, wanted: Sequence[tuple[float, str]]) -> None:
        self.theory = theory
        self.redshifts = tuple(sorted({z for z, _ in wanted}))
        count = len(self.redshifts)
        self.columns = [_RATIOS.index(ratio) * count + self.redshifts.index(z) for z, ratio in wanted]

    def __call__(self, p: Columns) -> Floats:
        p = with_hubble_constant(p)
        transverse, rate = self.theory.expansion(p, self.redshifts)
        radial = SPEED_OF_LIGHT / rate
        isotropic = np.cbrt(transverse**2 * radial * np.array(self.redshifts))
        distances = np.vstack([transverse.T, radial.T, isotropic.T])[self.columns]
        return np.asarray((distances / self.theory.sound_horizon(p)).T)


def read_ratios(path: Path) -> tuple[list[tuple[float, str]], Floats]:
    """What a file of redshifts, values and ratios' names measures, and the values."""
    rows = np.loadtxt(path, dtype="f8,f8,U16").tolist()
    return [(z, ratio) for z, _, ratio in rows], np.array([value for _, value, _ in rows])
