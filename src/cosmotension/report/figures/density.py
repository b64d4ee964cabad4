"""Smooth marginal densities of weighted samples, from GetDist (Lewis 2019, arXiv:1910.13970)."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np

from cosmotension.model.arrays import Floats
from cosmotension.model.errors import InputError
from cosmotension.runs.run import kish

MASSES = (0.68, 0.95)
MIN_SAMPLES = 10
"""Effective samples, below which a density would be an invention."""
_MOST_POINTS = 40_000

Limits = tuple[float | None, float | None]


@dataclass(frozen=True)
class Curve:
    """A density on a line, with its peak at 1."""

    x: Floats
    height: Floats

    @property
    def outline(self) -> tuple[Floats, Floats]:
        """With the ends dropped to the axis, as at a hard edge."""
        return np.pad(self.x, 1, "edge"), np.pad(self.height, 1)


@dataclass(frozen=True)
class Surface:
    """A density on a grid, which may be sheared, and the heights of the contours that hold `MASSES`."""

    x: Floats
    y: Floats
    height: Floats
    levels: tuple[float, float]

    def inside(self, level: int) -> Floats:
        """The grid points (2, n) within a contour."""
        within = self.height >= self.levels[level]
        return np.array([self.x[within], self.y[within]])


def curve(name: str, values: Floats, weights: Floats, *, chain: bool = False) -> Curve:
    """`chain` says that neighbouring samples are correlated, which calls for more smoothing."""
    (x,), weights = _usable([name], [values], weights)
    centre, scale = _centre_and_scale(x, weights)
    with _getdist([(x - centre) / scale], weights, chain) as samples:
        density = samples.get1DDensity("0", fine_bins=512)
    return Curve(centre + scale * density.x, density.P / density.P.max())


def surface(names: list[str], values: list[Floats], weights: Floats, *, chain: bool = False) -> Surface:
    columns, weights = _usable(names, values, weights)
    centre, scale = np.transpose([_centre_and_scale(each, weights) for each in columns])
    unit = (columns - centre[:, None]) / scale[:, None]

    # A tight degeneracy is sheared away, so that a small grid resolves it; a hard edge must stay straight.
    shear = np.eye(2)
    covariance = np.cov(unit, aweights=weights)
    if free := [i for i in (1, 0) if _hard_edges(unit[i], weights) == (None, None)]:
        i, j = free[0], 1 - free[0]
        slope = covariance[i, j] / covariance[j, j]
        shear[i, j], shear[i, i] = slope, np.sqrt(max(covariance[i, i] - slope * covariance[i, j], 0))
    if 1 - covariance[0, 1] ** 2 / covariance[0, 0] / covariance[1, 1] < 1e-10:
        raise InputError(f"{names[0]} and {names[1]} fix each other, so they have no contours: plot one.")

    with _getdist(list(np.linalg.solve(shear, unit)), weights, chain) as samples:
        density = samples.get2DDensity("0", "1", fine_bins_2D=128)
    grid = np.tensordot(shear, np.array(np.meshgrid(density.x, density.y)), 1)
    x, y = centre[:, None, None] + scale[:, None, None] * grid
    inner, outer = density.getContourLevels(MASSES)
    return Surface(x, y, density.P, (float(inner), float(outer)))


def _usable(names: list[str], values: list[Floats], weights: Floats) -> tuple[Floats, Floats]:
    """The points that carry the posterior, thinned evenly in weight if there are very many."""
    kept = np.flatnonzero(weights > 1e-9 * weights.max())
    weights = weights[kept] / weights[kept].sum()
    if len(kept) > _MOST_POINTS:
        counts = np.diff(np.floor(np.cumsum(weights) * _MOST_POINTS + 0.5), prepend=0)
        kept, weights = kept[counts > 0], counts[counts > 0] / counts.sum()
    columns = np.array([each[kept] for each in values])
    for name, column in zip(names, columns, strict=True):
        if not np.isfinite(column).all() or np.ptp(column) == 0:
            raise InputError(f"{name} is constant or not finite, so it has no density to plot.")
    if kish(weights) < MIN_SAMPLES:
        raise InputError(
            f"a density needs {MIN_SAMPLES} effective samples, and there are {kish(weights):.1f}."
        )
    return columns, weights


def _centre_and_scale(x: Floats, weights: Floats) -> tuple[float, float]:
    low, centre, high = np.quantile(x, [0.16, 0.5, 0.84], weights=weights, method="inverted_cdf")
    return centre, (high - low) / 2 or np.ptp(x)


def _hard_edges(unit: Floats, weights: Floats) -> Limits:
    """Where the samples stop abruptly. Files state such limits for few parameters, and never for a cut."""
    low, high = np.quantile(unit, [0.01, 0.99], weights=weights, method="inverted_cdf")
    return unit.min() if low - unit.min() < 0.15 else None, unit.max() if unit.max() - high < 0.15 else None


@contextmanager
def _getdist(columns: list[Floats], weights: Floats, chain: bool) -> Iterator[Any]:
    """GetDist's samples, named "0" and "1", without its chatter on standard output and in the root log."""
    from getdist import MCSamples

    ranges = {str(i): _hard_edges(column, weights) for i, column in enumerate(columns)}
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
            yield MCSamples(
                samples=np.column_stack(columns),
                weights=weights,
                names=list(ranges),
                ranges=ranges,
                sampler="mcmc" if chain else "uncorrelated",
            )
    finally:
        logging.disable(level)
