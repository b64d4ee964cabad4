"""Type Ia supernovae, with their common magnitude marginalised."""

from functools import partial

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.gaussian_data import Part
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.interface import Theory

NEARBY_SUPERNOVAE = "the nearby Type Ia supernovae"


def distance_moduli(theory: Theory, z: Floats, moduli: Floats, covariance: Floats) -> Part:
    """Distance moduli, known up to a common offset."""
    return Part.gaussian(moduli, covariance, partial(_predict, theory, z), free=np.ones(len(z)))


def _predict(theory: Theory, z: Floats, p: Columns) -> Floats:
    return np.asarray(5 * np.log10(theory.expansion(p, tuple(z.tolist())).distance * (1 + z)) + 25)
