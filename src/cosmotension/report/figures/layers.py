"""Several runs' posteriors on one pair of axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.report.figures.density import Curve, posterior_curve, posterior_surface
from cosmotension.report.figures.style import INK, colour, tint
from cosmotension.runs.run import Run
from cosmotension.runs.standard_names import in_common_terms
from cosmotension.tension.comparison import Comparison

Source = Comparison | Run | Sequence[Run]

_FAR_WIDER, _REACH = 12, 2.5
"""In widths of the tightest posterior, which would otherwise shrink to a dot beside an unconstrained one."""


@dataclass(frozen=True)
class Layer:
    run: Run
    label: str
    colour: str
    is_joint: bool = False

    @property
    def handle(self) -> Artist:
        if self.is_joint:
            return Line2D([], [], color=INK, linewidth=1.1)
        return Patch(facecolor=tint(self.colour, 0.55), edgecolor=self.colour, linewidth=0.8)


def layers_of(source: Source, names: Sequence[str]) -> list[Layer]:
    """A layer for each run. Standard quantities among `names`, such as S8, are derived where they lack."""
    if isinstance(source, Comparison):
        runs, labels, joint = list(source.runs), list(source.between), source.joint
    else:
        runs, joint = [source] if isinstance(source, Run) else list(source), None
        if not runs or not all(isinstance(run, Run) for run in runs):
            raise InputError("this figure takes a comparison, a run or a list of runs.")
        labels = [run.info.label or f"run {i + 1}" for i, run in enumerate(runs)]
    runs += [] if joint is None else [joint]
    if any(name not in run for run in runs for name in names):
        runs = in_common_terms(runs, wanted=names)
    layers = [Layer(runs[i], label, colour(i)) for i, label in enumerate(labels)]
    return layers if joint is None else [*layers, Layer(runs[-1], "joint", INK, is_joint=True)]


def with_all(layers: list[Layer], names: Sequence[str]) -> list[Layer]:
    """Those that have these parameters. If none does, the first one's error will name the nearest."""
    return [layer for layer in layers if all(name in layer.run for name in names)] or layers


def draw_densities(
    ax: Axes, layers: list[Layer], name: str, values: Callable[[Run], Floats] | None = None
) -> None:
    """The posteriors of a parameter, or of some `values` that go by this name."""
    curves = [posterior_curve(layer.run, name, values) for layer in layers]
    for layer, each in zip(layers, curves, strict=True):
        draw_curve(ax, each, layer.colour, filled=not layer.is_joint)
    bulk, core = ([each.x[None, each.height > height] for each in curves] for height in (0.01, 0.6))
    ax.set(xlim=_view(bulk, core, margin=0.04)[0], ylim=(0, 1.08))


def draw_curve(ax: Axes, density: Curve, shade: str, *, filled: bool, width: float = 1.2) -> None:
    if filled:
        area = PolyCollection([np.column_stack(density.outline)], color=shade, alpha=0.25, linewidth=0)
        ax.add_collection(area, autolim=False)  # `fill` is slower, and `fill_between` doubles the file
    ax.plot(*density.outline, color=shade, linewidth=width)


def draw_contours(ax: Axes, layers: list[Layer], names: list[str]) -> None:
    surfaces = [posterior_surface(layer.run, names) for layer in layers]
    core, bulk = ([each.inside(level) for each in surfaces] for level in (0, 1))
    widest_first = np.argsort([-np.linalg.det(np.cov(points)) for points in bulk])
    for depth, i in enumerate(widest_first):
        layer, each = layers[i], surfaces[i]
        grid, (inner, outer) = (each.x, each.y, each.height), each.levels
        if not layer.is_joint:
            fills = [tint(layer.colour, 0.3), tint(layer.colour, 0.7)]
            ax.contourf(*grid, [outer, inner, np.inf], colors=fills, alpha=0.85, zorder=1 + depth / 100)
        order = 1.9 if layer.is_joint else 1.5
        ax.contour(*grid, [outer, inner], colors=layer.colour, linewidths=[0.6, 0.9], zorder=order)
    x_view, y_view = _view(bulk, core, margin=0.08)
    ax.set(xlim=x_view, ylim=y_view)


def _view(bulk: list[Floats], core: list[Floats], *, margin: float) -> Floats:
    """Limits (axes, 2) that hold each bulk; of a far wider posterior, at least the near side of its core."""
    low, high = np.array([each.min(axis=1) for each in bulk]), np.array([each.max(axis=1) for each in bulk])
    tightest = np.argmin(np.prod(high - low, axis=1))
    centre, width = (low + high)[tightest] / 2, (high - low)[tightest]
    for i, points in enumerate(core):
        nearest = points[:, np.argmin(np.sum(((points.T - centre) / width) ** 2, axis=1))]
        wide = high[i] - low[i] > _FAR_WIDER * width
        low[i] = np.where(wide, np.maximum(low[i], np.minimum(centre, nearest) - _REACH * width), low[i])
        high[i] = np.where(wide, np.minimum(high[i], np.maximum(centre, nearest) + _REACH * width), high[i])
    start, end = low.min(axis=0), high.max(axis=0)
    return np.column_stack([start - margin * (end - start), end + margin * (end - start)])
