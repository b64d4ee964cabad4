"""The summed log-likelihoods of several samples of galaxies, interpolated over (log M, ln c).

A dozen runs then cost about a thousand evaluations in all, whatever the sampler asks for.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import logsumexp

from cosmotension.model.arrays import Bools, Floats
from cosmotension.model.compiled import kernel
from cosmotension.model.parameters import Columns
from cosmotension.model.prior import Prior

TOLERANCE = 0.003  # in log L, wherever a sample has posterior mass
NEGLIGIBLE = 25.0  # this far below a sample's peak, it has none
MAX_TILES = 120
_TILE = 0.5  # dex in mass
_ORDER = 9
_NODES = chebyshev.chebpts2(_ORDER)
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_NODES, _ORDER - 1))

Sums = Callable[[Floats, Floats], Floats]
"""log L of each sample (rows) at each log10 mass and concentration (columns)."""


class _Tile(NamedTuple):
    box: Floats  # (axis, low or high)
    values: Floats  # (sample, mass node, concentration node)
    series: Floats
    errors: Floats  # (sample, axis)


class Surface:
    """Chebyshev tiles, halved until each is within TOLERANCE or negligible for every sample.

    A tile that stays rough, as with galaxies on a critical curve, is evaluated galaxy by galaxy.
    """

    def __init__(self, sums: Sums, prior: Prior) -> None:
        self._prior = prior
        mass, c = (prior.distributions[name].ppf(np.array([1e-9, 1 - 1e-9])) for name in _NAMES)
        edges = np.linspace(*mass, int(np.ceil(np.ptp(mass) / _TILE)) + 1)
        tiles: list[_Tile] = []
        for k in range(len(edges) - 1):
            tiles.append(_tile(sums, np.array([edges[k : k + 2], np.log(c)])))
            # Strong shear is dear, so stop at a mass that every sample rules out at every concentration.
            top = tiles[-1].values[:, -1]
            falling = (top < tiles[-1].values[:, -2]).all()
            if falling and (top.max(axis=1) < _peaks(tiles) - 2 * NEGLIGIBLE).all():
                break
        self._limits = np.array([[mass[0], tiles[-1].box[0, 1]], np.log(c)])
        while True:
            peaks = _peaks(tiles)
            rough = np.array([_is_rough(tile, peaks) for tile in tiles])
            if not rough.any() or len(tiles) + rough.any(axis=1).sum() > MAX_TILES:
                break
            tiles = [part for tile, r in zip(tiles, rough, strict=True) for part in _halves(sums, tile, r)]
        self._boxes = np.array([tile.box for tile in tiles])
        self._series = np.stack([tile.series for tile in tiles], axis=1)
        self._series[rough.T] = np.nan
        self._sums = sums if rough.any() else None  # otherwise the galaxies' tables can be freed

    def log_likelihood(self, sample: int, parameters: Columns) -> Floats:
        mass, c = (parameters[name] for name in _NAMES)
        x, y = mass.clip(*self._limits[0]), np.log(c).clip(*self._limits[1])
        values = _evaluate(self._boxes, self._series[sample], x, y)
        if self._sums and (rough := np.isnan(values)).any():
            values[rough] = self._sums(x[rough], c[rough])[sample]
        # Past the last tile only the slope matters: it leads the sampler back.
        return values - 100 * np.maximum(mass - x, 0)

    def log_evidence(self, sample: int = 0) -> float:
        """log Z by the midpoint rule, on a grid that closes in on the posterior."""
        box = np.array([[0.0, 1.0], [0.0, 1.0]])
        while True:
            axes = [low + (high - low) * (np.arange(48) + 0.5) / 48 for low, high in box]
            u = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
            points = {name: self._prior.distributions[name].ppf(u[:, k]) for k, name in enumerate(_NAMES)}
            log_l = self.log_likelihood(sample, points)
            held, step = u[log_l > log_l.max() - NEGLIGIBLE], np.ptp(box, axis=1) / 48
            closer = np.column_stack([held.min(axis=0) - 2 * step, held.max(axis=0) + 2 * step]).clip(0, 1)
            if np.ptp(closer, axis=1).prod() > np.ptp(box, axis=1).prod() / 2:
                return float(logsumexp(log_l) + np.log(step.prod()))
            box = closer


_NAMES = ("log10_mass", "concentration")


def _tile(sums: Sums, box: Floats) -> _Tile:
    x, y = np.meshgrid(*(low + (high - low) * (_NODES + 1) / 2 for low, high in box), indexing="ij")
    values = sums(x.ravel(), np.exp(y.ravel())).reshape(-1, _ORDER, _ORDER)
    series = _TO_CHEBYSHEV @ values @ _TO_CHEBYSHEV.T
    last = abs(series[:, -1] @ _AT_NODES).max(axis=1), abs(series[:, :, -1] @ _AT_NODES).max(axis=1)
    before = abs(series[:, -2] @ _AT_NODES).max(axis=1), abs(series[:, :, -2] @ _AT_NODES).max(axis=1)
    return _Tile(box, values, series, np.maximum(last, np.divide(before, 4)).T)


_AT_NODES = chebyshev.chebvander(_NODES, _ORDER - 1).T


def _peaks(tiles: list[_Tile]) -> Floats:
    return np.asarray(np.max([tile.values.max(axis=(1, 2)) for tile in tiles], axis=0))


def _is_rough(tile: _Tile, peaks: Floats) -> Bools:
    """For each sample, whether the tile's error could move its posterior."""
    error = tile.errors.sum(axis=1)
    fine = chebyshev.chebvander(np.linspace(-1, 1, 65), _ORDER - 1)
    highest = (fine @ tile.series @ fine.T).max(axis=(1, 2)) + 5 * error
    # Lower down a larger error is as harmless, since it is weighted by the posterior.
    allowed = TOLERANCE * np.exp(((peaks - highest) / 2 - 3).clip(0, NEGLIGIBLE))
    return np.asarray(~(error < allowed) & ~(highest < peaks - NEGLIGIBLE))


def _halves(sums: Sums, tile: _Tile, rough: Bools) -> list[_Tile]:
    if not rough.any():
        return [tile]
    axis = tile.errors[rough].max(axis=0).argmax()
    lower, upper = tile.box.copy(), tile.box.copy()
    lower[axis, 1] = upper[axis, 0] = tile.box[axis].mean()
    return [_tile(sums, lower), _tile(sums, upper)]


@kernel(fastmath={"contract", "reassoc"})
def _evaluate(boxes: Floats, series: Floats, x: Floats, y: Floats) -> Floats:
    out, tx, ty = np.full(len(x), np.nan), np.ones(_ORDER), np.ones(_ORDER)
    for p in range(len(x)):
        for k in range(len(boxes)):
            x0, x1, y0, y1 = boxes[k, 0, 0], boxes[k, 0, 1], boxes[k, 1, 0], boxes[k, 1, 1]
            if x0 <= x[p] <= x1 and y0 <= y[p] <= y1:
                tx[1], ty[1] = (2 * x[p] - x0 - x1) / (x1 - x0), (2 * y[p] - y0 - y1) / (y1 - y0)
                for n in range(2, _ORDER):
                    tx[n], ty[n] = 2 * tx[1] * tx[n - 1] - tx[n - 2], 2 * ty[1] * ty[n - 1] - ty[n - 2]
                total = 0.0
                for m in range(_ORDER):
                    for n in range(_ORDER):
                        total += series[k, m, n] * tx[m] * ty[n]
                out[p] = total
                break
    return out
