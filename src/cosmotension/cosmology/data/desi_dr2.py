"""DESI's first three years of BAO."""

import numpy as np

from cosmotension.core.gaussian_data import Part
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods.bao import (
    GALAXY_SURVEYS,
    ISOTROPIC,
    RADIAL,
    TRANSVERSE,
    DistanceRatios,
)
from cosmotension.cosmology.parameters import BACKGROUND
from cosmotension.cosmology.theory.interface import Theory

BRIGHT_GALAXIES = (0.295, 7.94168, 0.07609)  # z, D_V/r_d and its error
# z, D_M/r_d and its error, D_H/r_d and its error, their correlation.
PAIRS = (
    (0.510, 13.58758, 0.16837, 21.86295, 0.42887, -0.4516),
    (0.706, 17.35069, 0.17993, 19.45535, 0.33387, -0.3953),
    (0.934, 21.57564, 0.16178, 17.64149, 0.20104, -0.3472),
    (1.321, 27.60086, 0.32456, 14.17602, 0.22455, -0.3983),
    (1.484, 30.51190, 0.76356, 12.81700, 0.51801, -0.4936),
    (2.330, 38.98897, 0.53168, 8.63155, 0.10106, -0.4306),
)


def build(theory: Theory) -> list[Part]:
    z, value, error = BRIGHT_GALAXIES
    wanted, values, errors = [(z, ISOTROPIC)], [value], [error]
    correlations = np.eye(1 + 2 * len(PAIRS))
    for z, transverse, transverse_error, radial, radial_error, correlation in PAIRS:
        row = len(values)
        correlations[row, row + 1] = correlations[row + 1, row] = correlation
        wanted += [(z, TRANSVERSE), (z, RADIAL)]
        values += [transverse, radial]
        errors += [transverse_error, radial_error]
    return [Part.gaussian(values, correlations * np.outer(errors, errors), DistanceRatios(theory, wanted))]


ENTRY = Entry(
    summary="DESI DR2 BAO",
    citation="DESI Collaboration 2025 (arXiv:2503.14738)",
    build=build,
    reads=BACKGROUND,
    uses=("sound_horizon",),
    overlaps=(GALAXY_SURVEYS,),
)
