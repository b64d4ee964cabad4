"""A triangular map that straightens curved degeneracies, funnels, skew and walls.

Each coordinate in turn, or its probit if it spreads to a wall, loses a sparse polynomial of the
earlier ones, is divided by the exponential of another, and has its skew taken out.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from cosmotension.core.arrays import Bools, Floats, Ints
from cosmotension.core.compiled import kernel

MAX_LOG_STRETCH = 5.0
LOG_ROOT_2_PI = math.log(2 * math.pi) / 2


class Flow(NamedTuple):
    """Arrays run over coordinates, or over terms. t is z standardised; terms see t clipped to its limits."""

    order: Ints
    probit: Bools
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
        t = ((z - self.centre) / self.sd).T.copy()
        y = t.copy()
        y[self.probit] = ndtri(z.T[self.probit].clip(1e-300))
        log_jacobian = _transport(y, t, True, *self)
        return y.T.copy(), log_jacobian

    def from_latent(self, y: Floats) -> tuple[Floats, Floats]:
        """z, and log |dz/dy|."""
        z = y.T.copy()
        log_jacobian = _transport(z, np.empty_like(z), False, *self)
        return z.T.copy(), log_jacobian


@kernel(fastmath={"contract", "arcp"})
def _transport(
    x: Floats,
    t: Floats,
    forward: bool,
    order: Ints,
    probit: Bools,
    centre: Floats,
    sd: Floats,
    limits: Floats,
    linear: Floats,
    residual_sd: Floats,
    skew: Floats,
    terms: Ints,
    coefficients: Floats,
) -> Floats:
    """Map x (d, n) in place: forward, from t or its probit to y; else from y to z, filling t on the way.

    Inner loops run over points, so that they vectorise.
    """
    d, n = x.shape
    clipped = np.ones((d + 1, n))
    shift, stretch, response, e = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    jacobian, log_jacobian, constant = np.ones(n), np.zeros(n), 0.0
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
        if stretched:
            for p in range(n):
                stretch[p] = math.exp(min(max(stretch[p], -MAX_LOG_STRETCH), MAX_LOG_STRETCH))
        else:
            stretch[:] = 1.0

        s, width, mean, scale = skew[i], residual_sd[i], centre[i], sd[i]
        if forward:
            for p in range(n):
                response[p] = x[i, p]
                e[p] = (response[p] - shift[p]) / (width * stretch[p])
                x[i, p] = e[p] + s * math.sqrt(1 + e[p] ** 2)
        else:
            for p in range(n):
                e[p] = (x[i, p] - s * math.sqrt(x[i, p] ** 2 + 1 - s * s)) / (1 - s * s) if s else x[i, p]
                response[p] = shift[p] + e[p] * width * stretch[p]
            if probit[i]:
                for p in range(n):
                    x[i, p] = math.erfc(-response[p] * math.sqrt(0.5)) / 2
            else:
                for p in range(n):
                    x[i, p] = mean + scale * response[p]
            for p in range(n):
                t[i, p] = (x[i, p] - mean) / scale

        low, high = limits[0, i], limits[1, i]
        for p in range(n):
            clipped[i, p] = min(max(t[i, p], low), high)
        if s or stretched:
            for p in range(n):
                jacobian[p] *= stretch[p] / (1 + s * e[p] / math.sqrt(1 + e[p] ** 2))
        if probit[i]:
            for p in range(n):
                log_jacobian[p] -= response[p] ** 2 / 2
        constant += math.log(width) + (-LOG_ROOT_2_PI if probit[i] else math.log(scale))
    for p in range(n):
        log_jacobian[p] += math.log(jacobian[p]) + constant
    return log_jacobian
