"""Polynomials in many variables, of which the emulators are made."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from cosmotension.core.arrays import Floats, Ints

CHUNK = 256  # points at a time, which keeps their terms in the processor's cache


def monomials(x: Floats, powers: Any, *, chebyshev: bool = False) -> Floats:
    """The products Π_j x_j^powers[i, j], (n, m), of points (n, d); or those of Chebyshev's polynomials."""
    from cosmotension.cosmology.theory.monomials import products

    return products(np.ascontiguousarray(x.T), np.asarray(powers, dtype=np.int64), chebyshev).T


@dataclass(frozen=True, eq=False)
class Polynomial:
    """A sum of products of Chebyshev's polynomials. It is constant beyond the box that it was fitted in.

    Attributes:
        centre, axes: `(x - centre) @ axes` runs from −1 to 1 across that box.
        powers: the degrees of each term, (m, d).
        coefficients: what each term adds to each output, (m, k). They set the precision.
    """

    centre: Floats
    axes: Floats
    powers: Ints
    coefficients: Floats

    def __call__(self, x: Floats) -> Floats:
        """The outputs (n, k) at points (n, d)."""
        unit = np.clip((x - self.centre) @ self.axes, -1, 1).astype(self.coefficients.dtype)
        result = np.empty((len(x), self.coefficients.shape[1]), unit.dtype)
        for start in range(0, len(x), CHUNK):
            rows = slice(start, start + CHUNK)
            np.matmul(monomials(unit[rows], self.powers, chebyshev=True), self.coefficients, result[rows])
        return result

    def arrays(self, name: str) -> dict[str, Any]:
        """Its part of a file of weights."""
        return {f"{name}_{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def stored(cls, weights: Mapping[str, Any], name: str) -> Self:
        """The one whose `arrays(name)` are among the weights."""
        return cls(*(weights[f"{name}_{field.name}"] for field in fields(cls)))
