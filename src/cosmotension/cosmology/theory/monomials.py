"""The compiled loop of the polynomial emulators. Importing this module imports Numba."""

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.compiled import kernel


@kernel(fastmath={"contract"})
def products(x: Floats, powers: Ints, chebyshev: bool) -> Floats:
    """Products (m, n) of one power, or one Chebyshev polynomial, of each of the rows (d, n)."""
    size = x.shape[1]
    grow, subtract = x.dtype.type(2 if chebyshev else 1), x.dtype.type(1 if chebyshev else 0)
    result = np.empty((len(powers), size), x.dtype)
    started = np.zeros(len(powers), np.bool_)
    table = np.ones((max(powers.max(), 1) + 1, size), x.dtype)
    for j in range(len(x)):
        for i in range(size):
            table[1, i] = x[j, i]
        for degree in range(2, powers[:, j].max() + 1):
            for i in range(size):
                table[degree, i] = grow * x[j, i] * table[degree - 1, i] - subtract * table[degree - 2, i]
        for term in range(len(powers)):
            factor, out = table[powers[term, j]], result[term]
            if started[term] and powers[term, j] > 0:
                for i in range(size):
                    out[i] *= factor[i]
            elif not started[term] and (powers[term, j] > 0 or j == len(x) - 1):
                started[term] = True
                for i in range(size):
                    out[i] = factor[i]
    return result
