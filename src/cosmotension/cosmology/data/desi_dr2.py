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

BRIGHT_GALAXIES = (0.295, 7.9416764, 0.07609196)  # z, D_V/r_d and its error
# z, D_M/r_d and its error, D_H/r_d and its error, their correlation.
PAIRS = (
    (0.510, 13.5875843, 0.16836678, 21.8629469, 0.42886832, -0.4515645),
    (0.706, 17.3506909, 0.17993122, 19.4553492, 0.33387003, -0.3952576),
    (0.934, 21.5756396, 0.16178159, 17.6414946, 0.20104325, -0.3472334),
    (1.321, 27.6008561, 0.32455588, 14.1760215, 0.22455135, -0.3983405),
    (1.484, 30.5119006, 0.76355764, 12.8169996, 0.51801177, -0.4935521),
    (2.330, 38.9889740, 0.53168203, 8.6315457, 0.10106245, -0.4306382),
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
