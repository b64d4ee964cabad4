"""The summed log-likelihoods of several samples of galaxies, interpolated over (log M, ln c).

A dozen runs then cost one or two thousand evaluations in all, whatever the sampler asks for.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import logsumexp

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.compiled import kernel
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior

TOLERANCE = 0.002  # on what one tile's error can add to log Z or ⟨log L⟩
NEGLIGIBLE = 20.0  # this far below a sample's peak, it has no posterior mass
MAX_TILES = 150

_NAMES = ("log10_mass", "concentration")
_MASS_EDGES = np.array([11, 12, 13, 14, 14.6, *np.arange(15, 17, 0.25)])
_ROWS = 3  # of concentration
_ORDER = 7
_NODES = chebyshev.chebpts2(_ORDER)
_AT_NODES = chebyshev.chebvander(_NODES, _ORDER - 1)
_TO_CHEBYSHEV = np.linalg.inv(_AT_NODES)
_AT_MIDPOINTS = chebyshev.chebvander(np.linspace(-1, 1, 65)[1::2], _ORDER - 1)

Sums = Callable[[Floats, Floats, Bools], Floats]
"""log L at each log10 mass and concentration (columns) of each of some samples (sample, galaxy)."""


class _Tile(NamedTuple):
    box: Floats  # (axis, low or high)
    values: Floats  # (sample, mass node, concentration node)
    series: Floats
    live: Bools  # the samples whose values were computed
    errors: Floats  # (sample, axis)
    log_z: Floats
    peak: Floats

    @classmethod
    def through(cls, box: Floats, values: Floats, live: Bools) -> "_Tile":
        series = _TO_CHEBYSHEV @ values @ _TO_CHEBYSHEV.T
        # The last term along each axis, or a share of the one before in case it vanishes by chance.
        tails = (abs(each[:, -2:] @ _AT_NODES.T).max(axis=2) for each in (series, series.mT))
        errors = np.column_stack([np.maximum(tail[:, 1], tail[:, 0] / 5) for tail in tails])
        fine = _AT_MIDPOINTS @ series @ _AT_MIDPOINTS.T
        log_z = logsumexp(fine, axis=(1, 2)) + np.log(np.ptp(box, axis=1).prod() / fine[0].size)
        return cls(box, values, series, live.copy(), errors * live[:, None], log_z, values.max(axis=(1, 2)))


class Surface:
    """Chebyshev tiles, halved until their errors, weighted by each sample's posterior, are negligible.

    A tile that stays rough, as with galaxies on a critical curve, is evaluated galaxy by galaxy.
    """

    def __init__(self, sums: Sums, samples: Bools, prior: Prior, tolerance: float = TOLERANCE) -> None:
        self._prior, self._samples = prior, samples
        self._sums: Sums | None = sums
        mass, c = (prior.distributions[name].ppf(np.array([0.0, 1.0])) for name in _NAMES)
        self._limits = np.array([mass, np.log(c)])
        tiles = self._first_tiles()
        while (rough := _rough(tiles, tolerance)).any() and len(tiles) + rough.any(axis=1).sum() <= MAX_TILES:
            tiles = [part for tile, r in zip(tiles, rough, strict=True) for part in self._halves(tile, r)]
        self._boxes = np.array([tile.box for tile in tiles])
        self._series = np.stack([tile.series for tile in tiles], axis=1)
        self._series[rough.T] = np.nan
        if not rough.any():
            self._sums = None  # which frees the galaxies' series

    def log_likelihood(self, sample: int, parameters: Columns) -> Floats:
        mass, c = (parameters[name] for name in _NAMES)
        x, y = mass.clip(*self._limits[0]), np.log(c).clip(*self._limits[1])
        values = _evaluate(self._boxes, self._series[sample], x, y)
        if self._sums and (rough := np.isnan(values)).any():
            values[rough] = self._sums(x[rough], c[rough], self._samples[[sample]])[0]
        return values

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

    def _first_tiles(self) -> list[_Tile]:
        """From light halos to heavy ones. Strong shear is dear, so a sample stops where it rules them out."""
        (low, high), tiles = self._limits[0], list[_Tile]()
        rows = list(pairwise(np.linspace(self._limits[1, 0], self._limits[1, 1], _ROWS + 1)))
        live = np.ones((_ROWS, len(self._samples)), dtype=bool)
        top = np.zeros((*live.shape, 1, _ORDER))
        for masses in pairwise([low, *_MASS_EDGES[(low < _MASS_EDGES) & (high > _MASS_EDGES)], high]):
            for k, row in enumerate(rows):
                onward = top[k] - 10 * (_NODES[:, None] + 1)  # a slope that leads the sampler back
                tiles.append(self._tile(np.array([masses, row]), live[k], onward))
            values = np.array([tile.values for tile in tiles[-_ROWS:]])
            top, peaks = values[:, :, -1:], np.max([tile.peak for tile in tiles], axis=0)
            ruled_out = (top < values[:, :, -2:-1]) & (top < peaks[:, None, None] - NEGLIGIBLE)
            live &= ~ruled_out.all(axis=(2, 3))
        return tiles

    def _tile(self, box: Floats, wanted: Bools, values: Floats) -> _Tile:
        """The tile through `values`, with those of the `wanted` samples computed afresh."""
        if self._sums and wanted.any():
            x, y = np.meshgrid(*(low + (high - low) * (_NODES + 1) / 2 for low, high in box), indexing="ij")
            sums = self._sums(x.ravel(), np.exp(y.ravel()), self._samples[wanted])
            values[wanted] = sums.reshape(-1, _ORDER, _ORDER)
        return _Tile.through(box, values, wanted)

    def _halves(self, tile: _Tile, rough: Bools) -> list[_Tile]:
        if not rough.any():
            return [tile]
        axis, halves = tile.errors[rough].max(axis=0).argmax(), []
        for side in (0, 1):
            box, at = tile.box.copy(), [_AT_NODES, _AT_NODES]
            box[axis, 1 - side] = tile.box[axis].mean()
            at[axis] = chebyshev.chebvander((_NODES - 1) / 2 + side, _ORDER - 1)
            halves.append(self._tile(box, tile.live, at[0] @ tile.series @ at[1].T))
        return halves


def _rough(tiles: list[_Tile], tolerance: float) -> Bools:
    """Whether each tile's error (rows) could move each sample's statistics (columns)."""
    log_z = np.array([tile.log_z for tile in tiles])
    error = np.array([tile.errors.sum(axis=1) for tile in tiles])
    # The total is taken low and each tile's part high, so that a poor tile cannot hide another, or itself.
    log_share = (log_z + 2 * error - logsumexp(log_z - 2 * error, axis=0)).clip(max=0)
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
