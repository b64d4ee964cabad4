"""The distribution of log S for consistent data, against the value observed."""

import numpy as np
from matplotlib.axes import Axes

from cosmotension.core.errors import InputError
from cosmotension.report.figures.style import GREY, axes_or_new, colour, legend_above, styled
from cosmotension.tension.comparison import Comparison
from cosmotension.tension.statistics import log_tension_probability

_DECADES = 3.5
"""The least that the axis shows below the mocks' peak."""


@styled()
def plot_null(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """log S of consistent mocks, with Eq. 27's curve and the observed value. p is the area to its left."""
    calibrated, observed = comparison.calibrated, comparison.log_s.value
    if calibrated is None:
        raise InputError(f"the comparison is not calibrated: {comparison.no_calibration_reason}")
    ax = axes_or_new(ax)
    edges, densities = np.array(calibrated.bin_edges), np.array(calibrated.densities)
    mocks = ax.stairs(densities, edges, fill=True, color=colour(0), alpha=0.4, linewidth=0)

    left, right = min(edges[0], observed), max(edges[-1], observed)
    steps = np.linspace(left, right, 200)
    eq_27 = np.diff(np.exp(log_tension_probability(steps, comparison.d.value))) / np.diff(steps)
    (curve,) = ax.plot((steps[1:] + steps[:-1]) / 2, np.where(eq_27 > 0, eq_27, np.nan), "--", color=GREY)
    line = ax.axvline(observed, color=colour(1))

    lowest = min(densities.max() * 10**-_DECADES, densities[densities > 0].min() / 2)
    ax.set(yscale="log", ylim=(lowest, 3 * densities.max()), xlabel=r"$\log S$", ylabel="probability density")
    ax.locator_params(axis="x", nbins=6)
    legend_above(ax, [mocks, curve, line], ["consistent mocks", "Eq. 27", "observed"])
    return ax
