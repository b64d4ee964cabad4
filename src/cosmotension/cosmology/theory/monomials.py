"""The compiled loop of the polynomial emulators. Importing this module imports Numba."""

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.compiled import kernel


@kernel()
def products(x: Floats, powers: Ints) -> Floats:
    """Monomials (m, n) of the rows (d, n)."""
    result = np.ones((len(powers), x.shape[1]))
    for term in range(len(powers)):
        for j in range(len(x)):
            for _ in range(powers[term, j]):
                for i in range(x.shape[1]):
                    result[term, i] *= x[j, i]
    return result
