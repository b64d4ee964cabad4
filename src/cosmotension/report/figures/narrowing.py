"""Proposition 1 as a figure: the ratios against the width of the prior."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from cosmotension.core.errors import InputError
from cosmotension.report.figures.style import (
    COLOURS,
    GREY,
    MARKERS,
    axes_or_new,
    few_ticks,
    legend_above,
    styled,
)
from cosmotension.tension.comparison import Comparison

_RATIOS = {"log_r": r"$\log R$", "log_s": r"$\log S$", "log_i": r"$\log I$"}


@styled()
def plot_sensitivity(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """log R, log S and log I as the prior narrows, with bands for their errors. R < 1 is shaded."""
    sensitivity = comparison.sensitivity
    if sensitivity is None or len(sensitivity.curve) < 2:
        reason = comparison.no_sensitivity_reason or "the runs cannot measure a narrower prior's volume."
        raise InputError(f"there is no curve against the prior's width: {reason}")
    ax = axes_or_new(ax)
    volume = np.array([each.log_volume for each in sensitivity.curve], dtype=float)
    handles: list[Artist] = []
    for key, shade, marker in zip(_RATIOS, COLOURS, MARKERS, strict=False):
        estimates = [getattr(each, key) for each in sensitivity.curve]
        value, error = np.array([(each.value, each.error or 0) for each in estimates]).T
        ax.fill_between(volume, value - error, value + error, color=shade, alpha=0.22, linewidth=0)
        handles += ax.plot(volume, value, marker=marker, markersize=3.5, color=shade, linewidth=1.1)
        if (stated := sensitivity.stated) and stated.log_volume is not None and getattr(stated, key):
            ax.plot(stated.log_volume, getattr(stated, key).value, marker, color=shade, mfc="white", ms=7)
    ax.axhline(0, color=GREY, linewidth=0.7, zorder=0.5)
    ax.margins(0.05, 0.1)
    bottom, top = ax.get_ylim()
    ax.axhspan(bottom, 0, color="#f1f1f1", linewidth=0, zorder=0)
    ax.set(ylim=(bottom, top), xlabel=r"prior volume kept, $\log(V/V_0)$", ylabel="log ratio")
    few_ticks(ax, 6)
    legend_above(ax, handles, list(_RATIOS.values()))
    return ax
