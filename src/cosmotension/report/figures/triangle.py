"""A triangle plot: each parameter's density, and the contours of each pair."""

from collections.abc import Sequence
from contextlib import suppress

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator

from cosmotension.core.errors import InputError
from cosmotension.report.figures.choice import most_telling
from cosmotension.report.figures.labels import parameter_label, plain_text
from cosmotension.report.figures.layers import Source, draw_contours, draw_densities, layers_of, with_all
from cosmotension.report.figures.style import COLUMN, Margins, axes_or_new, fixed_grid, new_figure, styled
from cosmotension.tension.comparison import Comparison

USUAL_SIZE, MAX_SIZE = 4, 12
"""Parameters, by default and at the most."""


@styled()
def plot_triangle(
    source: Source, parameters: Sequence[str] | None = None, *, figure: FigureBase | None = None
) -> list[list[Axes]]:
    """Each parameter's density, above the 68% and 95% contours of each pair, all from GetDist.

    Args:
        source: A comparison, whose joint run is drawn in black, or any runs.
        parameters: Two to twelve names. The default for a comparison is the four that show its difference
            best, and for runs, those that the first samples.
        figure: An empty figure to draw on, by default a new one.

    Returns:
        The axes, row by row: row i has i + 1.
    """
    if parameters is not None:
        names = [parameters] if isinstance(parameters, str) else list(parameters)
    elif isinstance(source, Comparison):
        names = most_telling(source, USUAL_SIZE)
    else:
        first = layers_of(source, ())[0].run
        names = list(first.free_names)[:MAX_SIZE]
    if not 2 <= len(names) == len(set(names)) <= MAX_SIZE:
        raise InputError(f"a triangle takes 2 to {MAX_SIZE} different parameters, not {names}.")
    layers = layers_of(source, names)
    figure = figure or new_figure(triangle_size(len(names)))
    grid = fixed_grid(figure, len(names), len(names), Margins(0.75, 0.72, 0.1, 0.1), wspace=0, hspace=0)
    rows = [[axes_or_new(figure.add_subplot(grid[i, j])) for j in range(i + 1)] for i in range(len(names))]

    for i, (row, name) in enumerate(zip(rows, names, strict=True)):
        draw_densities(row[i], with_all(layers, [name]), name)
        row[i].set_yticks([])
        for j, ax in enumerate(row[:i]):
            with suppress(InputError):  # two parameters that fix each other leave their panel empty
                draw_contours(ax, with_all(layers, [names[j], name]), [names[j], name])
            ax.set(xlim=rows[j][j].get_xlim(), ylim=row[i].get_xlim())
            ax.yaxis.set_major_locator(_inner_ticks())
        for j, ax in enumerate(row):
            ax.xaxis.set_major_locator(_inner_ticks())
            ax.tick_params(labelsize=8, labelbottom=row is rows[-1], labelleft=j == 0, length=2.5)
    for j, name in enumerate(names):
        label = parameter_label(name, (layer.run for layer in layers), 12)
        rows[-1][j].set_xlabel(label)
        rows[-1][j].tick_params(axis="x", labelrotation=45)
        if j:
            rows[j][0].set_ylabel(label)
    figure.align_labels()
    labels = [plain_text(layer.label, 24) for layer in layers]
    figure.legend([layer.handle for layer in layers], labels, loc="upper right")
    return rows


def triangle_size(parameters: int) -> tuple[float, float]:
    side = max(COLUMN[0], 0.85 + 0.95 * parameters)
    return side, side


def _inner_ticks() -> MaxNLocator:
    return MaxNLocator(4, steps=[1, 2, 4, 5, 10], prune="both", min_n_ticks=2)
