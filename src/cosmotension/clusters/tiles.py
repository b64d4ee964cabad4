"""A costly log-likelihood, interpolated over (log M, ln c).

A run then costs about a thousand evaluations, whatever the sampler asks for.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import logsumexp

from cosmotension.clusters import tuning
from cosmotension.clusters.lattice import NEGLIGIBLE, HaloFunction
from cosmotension.clusters.priors import HaloPrior
from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.compiled import kernel

_MASS_EDGES = np.array([11, 12, 13, 14, 14.6, *np.arange(15, 17, 0.25)])
_ROWS = 3  # of concentration
_ORDER = 7
_NODES = chebyshev.chebpts2(_ORDER)
_AT_NODES = chebyshev.chebvander(_NODES, _ORDER - 1)
_TO_CHEBYSHEV = np.linalg.inv(_AT_NODES)
_AT_MIDPOINTS = chebyshev.chebvander(np.linspace(-1, 1, 65)[1::2], _ORDER - 1)


class _Tile(NamedTuple):
    box: Floats  # (axis, low or high)
    values: Floats  # (mass node, concentration node)
    series: Floats
    errors: Floats  # along each axis
    log_z: float

    @classmethod
    def through(cls, box: Floats, values: Floats) -> "_Tile":
        series = _TO_CHEBYSHEV @ values @ _TO_CHEBYSHEV.T
        # The last term along each axis, or a share of the one before in case it vanishes by chance.
        tails = (abs(each[-2:] @ _AT_NODES.T).max(axis=1) for each in (series, series.T))
        errors = np.array([max(last, before / 5) for before, last in tails])
        fine = _AT_MIDPOINTS @ series @ _AT_MIDPOINTS.T
        log_z = fine.max() + np.log(np.exp(fine - fine.max()).mean() * np.ptp(box, axis=1).prod())
        return cls(box, values, series, errors, log_z)


class TiledLikelihood:
    """Chebyshev tiles, halved until their errors, weighted by the posterior, are negligible.

    A tile that stays rough, as with galaxies on a critical curve, is evaluated directly.
    """

    def __init__(self, log_l: HaloFunction, prior: HaloPrior, tolerance: float) -> None:
        self._log_l = log_l
        self._limits = np.array([prior.mass_range, np.log(prior.concentration_range)])
        tiles = self._first_tiles()
        while (rough := _rough(tiles, tolerance)).any() and len(tiles) + rough.sum() <= tuning.MAX_TILES:
            halved = [half for k in np.flatnonzero(rough) for half in self._halves(tiles[k])]
            tiles = [tiles[k] for k in np.flatnonzero(~rough)] + halved
        self._boxes = np.array([tile.box for tile in tiles])
        self._series = np.array([tile.series for tile in tiles])
        self._series[rough] = np.nan

    def __call__(self, log10_mass: Floats, concentration: Floats) -> Floats:
        x, y = log10_mass.clip(*self._limits[0]), np.log(concentration).clip(*self._limits[1])
        values = _evaluate(self._boxes, self._series, x, y)
        if (rough := np.isnan(values)).any():
            values[rough] = self._log_l(x[rough], concentration[rough])
        return values

    def _first_tiles(self) -> list[_Tile]:
        """From light halos to heavy ones. Strong shear is dear, so a row stops where it is ruled out."""
        (low, high), tiles = self._limits[0], list[_Tile]()
        rows = list(pairwise(np.linspace(self._limits[1, 0], self._limits[1, 1], _ROWS + 1)))
        ruled_out = np.zeros(_ROWS, dtype=bool)
        for masses in pairwise([low, *_MASS_EDGES[(low < _MASS_EDGES) & (high > _MASS_EDGES)], high]):
            for row, is_out in zip(rows, ruled_out, strict=True):
                box = np.array([masses, row])
                if is_out:  # a slope that leads the sampler back
                    tiles.append(_Tile.through(box, tiles[-_ROWS].values[-1] - 10 * (_NODES[:, None] + 1)))
                else:
                    tiles.append(self._tile(box))
            peak = max(tile.values.max() for tile in tiles)
            values = np.array([tile.values for tile in tiles[-_ROWS:]])
            ruled_out |= (values[:, -1] < np.minimum(values[:, -2], peak - NEGLIGIBLE)).all(axis=1)
        return tiles

    def _tile(self, box: Floats) -> _Tile:
        x, y = np.meshgrid(*(low + (high - low) * (_NODES + 1) / 2 for low, high in box), indexing="ij")
        return _Tile.through(box, self._log_l(x.ravel(), np.exp(y.ravel())).reshape(_ORDER, _ORDER))

    def _halves(self, tile: _Tile) -> list[_Tile]:
        axis, boxes = tile.errors.argmax(), np.array([tile.box, tile.box])
        boxes[0, axis, 1] = boxes[1, axis, 0] = tile.box[axis].mean()
        return [self._tile(box) for box in boxes]


def _rough(tiles: list[_Tile], tolerance: float) -> Bools:
    """Whether each tile's error could move the statistics."""
    log_z = np.array([tile.log_z for tile in tiles])
    error = np.array([tile.errors.sum() for tile in tiles])
    # The total is taken low and each tile's part high, so that a poor tile cannot hide another, or itself.
    log_share = (log_z + 2 * error - logsumexp(log_z - 2 * error)).clip(max=0)
    return np.asarray(error * np.exp(log_share) * (1 - log_share) > tolerance)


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
