"""Many comparisons at a glance."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from cosmotension.core.errors import InputError
from cosmotension.report.figures.labels import plain_text
from cosmotension.report.figures.style import COLOURS, INK, axes_or_new, legend_above, styled, tint
from cosmotension.tension.comparison import Comparison

if TYPE_CHECKING:
    from cosmotension.studies.results import StudyResult

# The fills darken with the tension, so that they also read in grey.
_FILLS = {
    "consistent": tint(COLOURS[0], 0.15),
    "moderate tension": tint(COLOURS[4], 0.65),
    "strong tension": tint("#B5400A", 1),
    "suspicious concordance": tint(COLOURS[3], 0.55),
    "nothing to test": tint(INK, 0.08),
}

Cells = dict[tuple[str, str], Comparison]


@styled()
def plot_sigmas(comparisons: "StudyResult | Sequence[Comparison]", *, ax: Axes | None = None) -> Axes:
    """A matrix of sigmas: dataset by dataset for pairs under one prior, or else comparison by prior."""
    listed = comparisons if isinstance(comparisons, Sequence) else comparisons.comparisons
    cells = _cells(listed)
    rows, columns = _headings(cells)
    ax = axes_or_new(ax, matrix_size(listed))
    for (row, column), each in cells.items():
        x, y = columns.index(column), rows.index(row)
        ax.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=_FILLS[each.verdict], edgecolor="w", lw=2))
        ink = "white" if each.verdict == "strong tension" else INK
        ax.text(x, y, rf"${each.sigma.value:.1f}\,\sigma$", ha="center", va="center", color=ink)
    slanted = len(columns) * max(map(len, columns)) > 30
    ax.set_xticks(
        range(len(columns)),
        [plain_text(name, 20) for name in columns],
        rotation=35 if slanted else 0,
        ha="right" if slanted else "center",
        rotation_mode="anchor",
        usetex=False,
    )
    ax.set_yticks(range(len(rows)), [plain_text(name, 26) for name in rows], usetex=False)
    ax.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5), frame_on=False)
    ax.tick_params(length=0)
    verdicts = [verdict for verdict in _FILLS if any(each.verdict == verdict for each in listed)]
    words = [verdict.split()[0] for verdict in verdicts]
    legend_above(ax, [Patch(facecolor=_FILLS[verdict]) for verdict in verdicts], words, right=True)
    return ax


def matrix_size(comparisons: Sequence[Comparison]) -> tuple[float, float]:
    rows, columns = _headings(_cells(comparisons))
    return max(3.5, 1.2 + 0.48 * len(columns)), 0.9 + 0.42 * len(rows)


def _cells(comparisons: Sequence[Comparison]) -> Cells:
    if not comparisons:
        raise InputError("there are no comparisons to plot.")
    if len({each.prior for each in comparisons}) == 1 and all(len(each.between) == 2 for each in comparisons):
        cells = {(each.between[1], each.between[0]): each for each in comparisons}
    else:
        cells = {(" vs ".join(each.between), each.prior or ""): each for each in comparisons}
    if len({id(each) for each in cells.values()}) < len({id(each) for each in comparisons}):
        raise InputError("two comparisons have the same names and prior, so they would share a cell.")
    return cells


def _headings(cells: Cells) -> tuple[list[str], list[str]]:
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    return rows, columns
