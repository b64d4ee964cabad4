"""The evidence against the information gained (Fig. 5)."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from cosmotension.core.errors import InputError
from cosmotension.report.figures.density import MASSES
from cosmotension.report.figures.labels import plain_text
from cosmotension.report.figures.style import (
    GREY,
    MARKERS,
    axes_or_new,
    colour,
    few_ticks,
    legend_above,
    styled,
)
from cosmotension.runs.draws import generator
from cosmotension.runs.run import Run
from cosmotension.runs.tuning import DEFAULT_DRAWS


@styled()
def plot_evidence(runs: Run | Mapping[str, Run], *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """log Z against D, with the 68% and 95% ellipses of their numerical errors (Fig. 5).

    runs: one run, or the same data's runs by the names of their priors. A narrower prior moves a
    run along the dashed line, where log Z + D = ⟨log L⟩ keeps the first run's value.
    """
    named = {runs.info.label or "run": runs} if isinstance(runs, Run) else dict(runs)
    samples = []
    for name, run in named.items():
        drawn = run.draws(DEFAULT_DRAWS, generator(0))
        if drawn.log_z is None or drawn.d_kl is None:
            raise InputError(f"{run.info.label or name} has no evidence, so it has no log Z or D to plot.")
        samples.append((np.array([drawn.d_kl, drawn.log_z]), drawn.log_z_has_error))

    ax = axes_or_new(ax)
    angles = np.linspace(0, 2 * np.pi, 100)
    handles: list[Artist] = []
    for i, ((points, has_error), marker) in enumerate(zip(samples, cycle(MARKERS))):
        centre = points.mean(axis=1, keepdims=True)
        variances, directions = np.linalg.eigh(np.cov(points))
        ring = directions * np.sqrt(variances.clip(0)) @ [np.cos(angles), np.sin(angles)]
        for mass in MASSES if has_error else ():
            ax.fill(*centre + np.sqrt(-2 * np.log(1 - mass)) * ring, color=colour(i), alpha=0.3, linewidth=0)
        handles += ax.plot(*centre, marker, color=colour(i), markersize=4)
    ax.margins(0.15)
    ax.axline(
        tuple(samples[0][0].mean(axis=1)), slope=-1, color=GREY, linestyle="--", linewidth=0.7, zorder=0
    )
    ax.set(xlabel=r"$\mathcal{D}$", ylabel=r"$\log\mathcal{Z}$")
    few_ticks(ax, 5)
    if legend:
        legend_above(ax, handles, [plain_text(name) for name in named])
    return ax
