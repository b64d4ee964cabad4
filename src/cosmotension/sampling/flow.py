"""A triangular map that straightens curved degeneracies, funnels and skew.

Each coordinate in turn loses a sparse polynomial of the earlier ones, is divided by the exponential
of another, and has its skew taken out.
"""

from typing import NamedTuple

import numpy as np

from cosmotension.model.arrays import Floats, Ints
from cosmotension.model.compiled import kernel

MAX_LOG_STRETCH = 3.0


class Flow(NamedTuple):
    """Arrays run over coordinates, or over terms. t is z standardised; terms see t clipped to its limits."""

    order: Ints
    centre: Floats
    sd: Floats
    limits: Floats  # (2, d): polynomials are not extrapolated far beyond the points that they fit
    linear: Floats  # (d, d)
    residual_sd: Floats
    skew: Floats
    terms: Ints  # (m, 4): the coordinate that a term acts on, and its three factors (d stands for 1)
    coefficients: Floats  # (m, 2): in the shift, and in the log of the stretch

    def to_latent(self, z: Floats) -> tuple[Floats, Floats]:
        """y, and log |dz/dy|."""
        y, log_jacobian = _transport(z.T.copy(), True, *self)
        return y.T.copy(), log_jacobian

    def from_latent(self, y: Floats) -> tuple[Floats, Floats]:
        """z, and log |dz/dy|."""
        z, log_jacobian = _transport(y.T.copy(), False, *self)
        return z.T.copy(), log_jacobian


@kernel()
def _transport(
    x: Floats,
    forward: bool,
    order: Ints,
    centre: Floats,
    sd: Floats,
    limits: Floats,
    linear: Floats,
    residual_sd: Floats,
    skew: Floats,
    terms: Ints,
    coefficients: Floats,
) -> tuple[Floats, Floats]:
    """Map points (d, n) in place. Inner loops run over points, so that they vectorise."""
    d, n = x.shape
    t, clipped = np.empty((d, n)), np.empty((d + 1, n))
    shift, stretch, jacobian, log_jacobian = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    for p in range(n):
        clipped[d, p] = jacobian[p] = 1.0
        log_jacobian[p] = 0.0
    for position in range(d):
        i = order[position]
        for p in range(n):
            shift[p] = stretch[p] = 0.0
        for j in order[:position]:
            slope = linear[i, j]
            for p in range(n):
                shift[p] += slope * t[j, p]
        stretched = False
        for k in range(len(terms)):
            if terms[k, 0] == i:
                a, b, c = terms[k, 1], terms[k, 2], terms[k, 3]
                in_shift, in_stretch = coefficients[k, 0], coefficients[k, 1]
                stretched |= in_stretch != 0
                for p in range(n):
                    term = clipped[a, p] * clipped[b, p] * clipped[c, p]
                    shift[p] += in_shift * term
                    stretch[p] += in_stretch * term
        for p in range(n):
            stretch[p] = np.exp(min(max(stretch[p], -MAX_LOG_STRETCH), MAX_LOG_STRETCH)) if stretched else 1.0
        s, mean, scale, width, low, high = (
            skew[i],
            centre[i],
            sd[i],
            residual_sd[i],
            limits[0, i],
            limits[1, i],
        )
        for p in range(n):
            if forward:
                t[i, p] = (x[i, p] - mean) / scale
                e = (t[i, p] - shift[p]) / (width * stretch[p])
                x[i, p] = e + s * np.sqrt(1 + e * e)
            else:
                e = (x[i, p] - s * np.sqrt(x[i, p] ** 2 + 1 - s * s)) / (1 - s * s)
                t[i, p] = shift[p] + e * width * stretch[p]
                x[i, p] = mean + scale * t[i, p]
            jacobian[p] *= stretch[p] / (1 + s * e / np.sqrt(1 + e * e))
            clipped[i, p] = min(max(t[i, p], low), high)
        for p in range(n):
            log_jacobian[p] += np.log(scale * width)
    for p in range(n):
        log_jacobian[p] += np.log(jacobian[p])
    return x, log_jacobian
