"""Each galaxy's log P(e | g) as series in its tangential shear t, which is all that a fixed centre allows.

Weak shear takes one polynomial for P itself, which a few Gauss nodes in β integrate. Stronger shear takes a
tree of series for log P, summed over the full redshift rule; a branch grows when it is first needed.
Every series is checked by its last Chebyshev terms, and what none resolves is left to the caller.
The least-squares kernel is here too, since Numba's cache would miss a change to a kernel in another file.
"""

import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from cosmotension.clusters.redshifts import Efficiencies
from cosmotension.core.arrays import Complexes, Floats, Ints
from cosmotension.core.compiled import kernel

TERMS = 16
TOLERANCE = 2e-7
GAUSS_NODES = TERMS // 2
WEAK_LIMIT = 0.4  # on t, and on κ, which bends t(β) away from the polynomials that the nodes are exact for

_NODES = chebyshev.chebpts2(TERMS)
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_NODES, TERMS - 1)).T
_TO_POWERS = np.array([np.pad(chebyshev.cheb2poly([0] * k + [1]), (0, TERMS - 1 - k)) for k in range(TERMS)])

# The tree's variable x runs from 0 to 4 as t runs from 0 through 1, ∞ and −1 back to 0.
_ROOTS = 16
_NARROWEST = 2.0**-14
# A node is one of these, or the index of its first child, or _LEAF less the row of its series.
_UNBUILT, _WANTED, _UNRESOLVED, _LEAF = 0, -1, -2, -3
_FAST = {"contract", "reassoc", "arcp"}

Profile = tuple[Floats, float, float]
LogP = Callable[[Ints, Floats], Floats]
"""log P of some galaxies (n,), each at its own tangential shears (n, k)."""


class ShearSeries:
    """The series of one block of galaxies. `expected` is the most shear that each is likely to meet."""

    def __init__(self, log_p: LogP, log_radius: Floats, rule: Efficiencies, expected: Floats) -> None:
        self._log_p, self._log_radius, self._rule = log_p, log_radius, rule
        self._beta_max = rule.beta.max(axis=1, where=rule.weight > 0, initial=0).astype(float)
        gauss = rule.gauss_rule(GAUSS_NODES)
        self._gauss: Any = np.ascontiguousarray(np.stack(gauss, axis=1), dtype=np.float32)
        self._fit_weak(expected.clip(0.02, WEAK_LIMIT))
        # Single precision halves the nodes' memory. Its one error of note is in the weights' sum.
        self._level += np.log(gauss[1].sum(axis=1) / self._gauss[:, 1].sum(axis=1, dtype=float))
        self._first_root = np.full(len(log_radius), -1, np.int32)  # only strong shear needs a tree
        self._nodes = np.zeros(0, np.int32)
        self._leaves = np.empty((0, TERMS))
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def terms(self, profile: Profile, log_scale: Floats, amplitude: Floats) -> Floats:
        """log L of each galaxy (rows) for each halo (columns), or NaN where no series holds."""
        out = np.zeros((len(self._log_radius), len(log_scale)))
        halos = self._log_radius, profile, log_scale, amplitude
        weak = self._beta_max, self._gauss, self._reach, self._level, self._weak
        strong = _weak_terms(*halos, *weak, out)
        if not len(strong):
            return out
        wanted = np.empty((8192, 4))
        with self._lock:
            if len(new := strong[self._first_root[strong] < 0]):
                planted = len(self._nodes)
                self._nodes = np.pad(self._nodes, (0, _ROOTS * len(new)))
                self._first_root[new] = planted + _ROOTS * np.arange(len(new))
            rule = self._rule.beta, self._rule.weight, strong, self._first_root
            while count := _strong_terms(*halos, *rule, self._nodes, self._leaves, wanted, out):
                try:
                    self._grow(*wanted[:count].T)
                finally:  # an interrupted call must not leave nodes that nobody will build
                    self._nodes[self._nodes == _WANTED] = _UNBUILT
        return out

    def _fit_weak(self, reach: Floats) -> None:
        """P on 0 ≤ t ≤ reach, with the reach cut back until the series converges."""
        self._reach, self._level, self._weak = reach, np.zeros(len(reach)), np.zeros((len(reach), TERMS))
        rows = np.arange(len(reach))
        for _ in range(5):
            log_p = self._log_p(rows, reach[rows, None] * (_NODES + 1) / 2)
            self._level[rows] = log_p.min(axis=1)
            with np.errstate(invalid="ignore", over="ignore"):
                self._weak[rows], converged = _series(np.exp(log_p - self._level[rows, None]))
            if not len(rows := rows[~converged]):
                return
            reach[rows] *= 0.6
        reach[rows] = -1

    def _grow(self, node: Floats, galaxy: Floats, start: Floats, width: Floats) -> None:
        x = start[:, None] + width[:, None] * (_NODES + 1) / 2
        t = np.where(x <= 1, x, np.where(x < 3, 1 / np.where(x == 2, 1e-12, 2 - x), x - 4))
        series, converged = _series(self._log_p(galaxy.astype(np.int64), t))
        halved = ~converged & (width > _NARROWEST)
        state = np.full(len(node), _UNRESOLVED)
        state[converged] = _LEAF - len(self._leaves) - np.arange(converged.sum())
        state[halved] = len(self._nodes) + 2 * np.arange(halved.sum())
        self._leaves = np.concatenate([self._leaves, series[converged]])
        self._nodes = np.pad(self._nodes, (0, 2 * halved.sum()))
        self._nodes[node.astype(np.int64)] = state


def _series(values: Floats) -> tuple[Floats, Any]:
    """Power series through values at the nodes, and which of them have converged."""
    with np.errstate(invalid="ignore", over="ignore"):
        coefficients = values @ _TO_CHEBYSHEV
        return coefficients @ _TO_POWERS, abs(coefficients[:, -2:]).sum(axis=1) < TOLERANCE


@kernel(fastmath=_FAST)
def _kappa_gamma(profile: Profile, log_x: float, amplitude: float) -> tuple[float, float]:
    """`Cluster.kappa_gamma`, from its `kernel_table`."""
    table, first, step = profile
    place = min(max((log_x - first) / step, 0.0), len(table) - 1e-7)
    k = int(place)
    u = (place - k) * step
    kappa = ((table[k, 0, 0] * u + table[k, 0, 1]) * u + table[k, 0, 2]) * u + table[k, 0, 3]
    gamma = ((table[k, 1, 0] * u + table[k, 1, 1]) * u + table[k, 1, 2]) * u + table[k, 1, 3]
    return amplitude * kappa, amplitude * max(gamma, 0.0)


@kernel(fastmath=_FAST)
def _polynomial(series: Floats, row: int, u: float) -> float:
    """Horner's rule on the even and odd powers apart, which halves the chain of dependent steps."""
    even, odd, square = 0.0, 0.0, u * u
    for k in range(TERMS - 2, -1, -2):
        even = even * square + series[row, k]
        odd = odd * square + series[row, k + 1]
    return even + u * odd


@kernel(fastmath=_FAST)
def _weak_terms(
    log_radius: Floats,
    profile: Profile,
    log_scale: Floats,
    amplitude: Floats,
    beta_max: Floats,
    gauss: Any,
    reach: Floats,
    level: Floats,
    series: Floats,
    out: Floats,
) -> Ints:
    """Fill `out` where the shear is weak, and return the galaxies that have a NaN left."""
    strong, count = np.empty(len(log_radius), np.int64), 0
    for i in range(len(log_radius)):
        left, stretch = False, 2 / reach[i]
        for p in range(len(log_scale)):
            kappa, gamma = _kappa_gamma(profile, log_radius[i] - log_scale[p], amplitude[p])
            if beta_max[i] * kappa > WEAK_LIMIT or beta_max[i] * gamma > reach[i] * (1 - beta_max[i] * kappa):
                out[i, p], left = np.nan, True
                continue
            total = 0.0
            for k in range(gauss.shape[2]):
                t = gauss[i, 0, k] * gamma / (1 - gauss[i, 0, k] * kappa)
                total += gauss[i, 1, k] * _polynomial(series, i, stretch * t - 1)
            out[i, p] = level[i] + math.log(total)
        strong[count] = i
        count += left
    return strong[:count]


@kernel(fastmath=_FAST)
def _strong_terms(
    log_radius: Floats,
    profile: Profile,
    log_scale: Floats,
    amplitude: Floats,
    beta: Any,
    weight: Any,
    galaxies: Ints,
    first_root: Any,
    nodes: Any,
    leaves: Floats,
    wanted: Floats,
    out: Floats,
) -> int:
    """Fill the NaNs that the tree can, and return how many nodes it `wanted` for the rest."""
    count, log_p = 0, np.empty(beta.shape[1])
    for i in galaxies:
        for p in range(len(log_scale)):
            if not math.isnan(out[i, p]):
                continue
            kappa, gamma = _kappa_gamma(profile, log_radius[i] - log_scale[p], amplitude[p])
            complete, highest, start, width, node = True, -np.inf, 0.0, 0.0, 0
            for k in range(len(log_p)):
                if weight[i, k] == 0:
                    continue
                a, b = beta[i, k] * gamma, 1 - beta[i, k] * kappa
                x = a / b if a <= b else min(4 + a / b, 4 - 1e-15) if a < -b else 2 - b / a
                if not start <= x < start + width:  # neighbouring redshifts mostly share a leaf
                    width = 4 / _ROOTS
                    root = int(x / width)
                    node, start = first_root[i] + root, root * width
                    while nodes[node] > 0:
                        width /= 2
                        upper = x >= start + width
                        node, start = nodes[node] + upper, start + upper * width
                if nodes[node] <= _LEAF:
                    log_p[k] = _polynomial(leaves, _LEAF - nodes[node], 2 * (x - start) / width - 1)
                    highest = max(highest, log_p[k])
                    continue
                complete = False
                if nodes[node] == _UNBUILT and count < len(wanted):
                    nodes[node] = _WANTED
                    wanted[count] = float(node), float(i), start, width
                    count += 1
            if complete:
                total = 0.0
                for k in range(len(log_p)):
                    if weight[i, k] > 0:
                        total += weight[i, k] * math.exp(log_p[k] - highest)
                out[i, p] = highest + math.log(total)
    return count


@kernel(fastmath=_FAST)
def least_squares(
    position: Complexes,
    shear: Complexes,
    weight: Floats,
    beta: Floats,
    bend: Floats,
    profile: Profile,
    log_scale: Floats,
    amplitude: Floats,
    offset: Complexes,
) -> Floats:
    """Σ w g (t − g/2) for each halo: −χ²/2 less that of no lens. `shear` is in the frame of `position`."""
    out = np.zeros(len(offset))
    for i in range(len(position)):
        centre, log_radius, tangential = complex(np.nan), 0.0, 0.0
        for p in range(len(offset)):
            if offset[p] != centre:
                centre = offset[p]
                moved = position[i] - centre
                square = moved.real**2 + moved.imag**2 + 1e-20
                log_radius = math.log(square) / 2
                tangential = (shear[i].conjugate() * moved * moved).real / square
            kappa, gamma = _kappa_gamma(profile, log_radius - log_scale[p], amplitude[p])
            above, below = beta[i] * gamma, 1 - bend[i] * kappa
            g = above / below if above <= abs(below) else below / above
            out[p] += weight[i] * g * (tangential - g / 2)
    return out
