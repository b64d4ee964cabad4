"""Separate and joint posteriors: in one parameter (Fig. 1), two (Figs. 2, 3) or a combination (Fig. 7)."""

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
from cosmotension.report.figures.choice import most_telling
from cosmotension.report.figures.density import Curve, posterior_curve, posterior_surface
from cosmotension.report.figures.labels import parameter_label, plain_text
from cosmotension.report.figures.style import INK, axes_or_new, colour, few_ticks, legend_above, styled, tint
from cosmotension.runs.run import Run
from cosmotension.tension.comparison import Comparison
from cosmotension.tension.location.results import Direction

_FAR_WIDER, _REACH = 12, 2.5
"""In widths of the tightest posterior, which would otherwise shrink to a dot beside an unconstrained one."""
_MOST_TERMS = 9


@dataclass(frozen=True)
class _Layer:
    run: Run
    label: str
    colour: str
    is_joint: bool = False

    @property
    def handle(self) -> Artist:
        if self.is_joint:
            return Line2D([], [], color=INK, linewidth=1.1)
        return Patch(facecolor=tint(self.colour, 0.55), edgecolor=self.colour, linewidth=0.8)


@styled()
def plot_contours(
    source: Comparison | Run | Sequence[Run],
    parameters: str | Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The 68% and 95% contours of two parameters, or the density of one (Figs. 1 to 3).

    source: a comparison, whose joint run is drawn in black, or any runs.
    parameters: one or two names. For a comparison, the default is the pair that shows the difference best.
    """
    layers = _layers(source)
    if parameters is None:
        if not isinstance(source, Comparison):
            raise InputError('name the parameters to plot, as in plot_contours(runs, ["omegam", "S8"]).')
        parameters = most_telling(source, 2)
    names = [parameters] if isinstance(parameters, str) else list(parameters)
    if not 1 <= len(names) == len(set(names)) <= 2:
        raise InputError(f"plot_contours takes one parameter or two different ones, not {names}.")
    # A run that lacks a parameter is left out; if all do, the first one's error names the nearest.
    layers = [layer for layer in layers if set(names) <= set(layer.run.names)] or layers
    labels = [parameter_label(name, (layer.run for layer in layers)) for name in names]
    if len(names) == 1:
        return _densities(layers, names[0], None, labels[0], ax)
    return _contours(layers, names, labels, ax)


@styled()
def plot_direction(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """The posteriors along the combination of parameters in which they differ most (Fig. 7)."""
    direction = comparison.location.direction
    layers = [layer for layer in _layers(comparison) if set(direction.coefficients) <= set(layer.run.names)]
    label = _combination_label(direction, [layer.run for layer in layers])
    return _densities(layers, direction.name, direction.values, label, ax)


def _combination_label(direction: Direction, runs: Sequence[Run]) -> str:
    """Three terms a line, with enough digits that the sum as printed lands on the curves."""
    weights, posterior = direction.coefficients, runs[0].posterior
    kept = posterior.weights > 0
    means = {name: posterior[name][kept] @ posterior.weights[kept] for name in weights}

    def rounding(digits: int) -> float:
        return abs(sum((float(f"{w:.{digits}g}") - w) * float(means[name]) for name, w in weights.items()))

    width = min(direction.first.sd, direction.second.sd)
    digits = next((n for n in range(3, 9) if rounding(n) < 0.2 * width), 9)
    terms = []
    for name, weight in weights.items():
        size = "" if abs(weight) == 1 else f"{abs(weight):.{digits}g} "
        terms.append(f"{'−' if weight < 0 else '+'} {size}{parameter_label(name, runs, 16)}")
    if len(terms) > _MOST_TERMS:
        terms[_MOST_TERMS - 1 :] = ["+ …"]
    return "\n".join(" ".join(terms[i : i + 3]) for i in range(0, len(terms), 3)).removeprefix("+ ")


def _layers(source: Comparison | Run | Sequence[Run]) -> list[_Layer]:
    if isinstance(source, Comparison):
        runs, labels, joint = list(source.runs), list(source.between), source.joint
    else:
        runs, joint = [source] if isinstance(source, Run) else list(source), None
        if not runs or not all(isinstance(run, Run) for run in runs):
            raise InputError("plot_contours takes a comparison, a run or a list of runs.")
        labels = [run.info.label or f"run {i + 1}" for i, run in enumerate(runs)]
    layers = [_Layer(run, label, colour(i)) for i, (run, label) in enumerate(zip(runs, labels, strict=True))]
    return layers if joint is None else [*layers, _Layer(joint, "joint", INK, is_joint=True)]


def _densities(
    layers: list[_Layer], name: str, values: Callable[[Run], Floats] | None, label: str, ax: Axes | None
) -> Axes:
    curves = [posterior_curve(layer.run, name, values) for layer in layers]
    ax = axes_or_new(ax)
    for layer, each in zip(layers, curves, strict=True):
        draw_curve(ax, each, layer.colour, filled=not layer.is_joint)
    bulk, core = ([each.x[None, each.height > height] for each in curves] for height in (0.01, 0.6))
    ax.set(xlim=_view(bulk, core, margin=0.04)[0], ylim=(0, 1.08), xlabel=label, ylabel="$P/P_\\mathrm{max}$")
    _finished(ax, layers).set_yticks([0, 0.5, 1])
    return ax


def draw_curve(ax: Axes, density: Curve, shade: str, *, filled: bool, width: float = 1.2) -> None:
    if filled:
        area = PolyCollection([np.column_stack(density.outline)], color=shade, alpha=0.25, linewidth=0)
        ax.add_collection(area, autolim=False)  # `fill` is slower, and `fill_between` doubles the file
    ax.plot(*density.outline, color=shade, linewidth=width)


def _contours(layers: list[_Layer], names: list[str], labels: list[str], ax: Axes | None) -> Axes:
    surfaces = [posterior_surface(layer.run, names) for layer in layers]
    core, bulk = ([each.inside(level) for each in surfaces] for level in (0, 1))

    ax = axes_or_new(ax)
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
    ax.set(xlim=x_view, ylim=y_view, xlabel=labels[0], ylabel=labels[1])
    return _finished(ax, layers)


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


def _finished(ax: Axes, layers: list[_Layer]) -> Axes:
    few_ticks(ax)
    legend_above(ax, [layer.handle for layer in layers], [plain_text(layer.label) for layer in layers])
    return ax
