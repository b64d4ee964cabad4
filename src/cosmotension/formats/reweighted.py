"""Runs whose stored points stand for something else: another likelihood, or a posterior with its tail."""

from dataclasses import replace

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.notes import Note
from cosmotension.formats import tuning
from cosmotension.runs.draws import generator
from cosmotension.runs.reweighting import Reweighter
from cosmotension.runs.run import Run
from cosmotension.runs.tuning import DEFAULT_DRAWS
from cosmotension.runs.weighted import WeightedRun

LIKELIHOOD_PREFIX = "loglike__"
"""What Cobaya puts before each likelihood's name among PolyChord's derived parameters."""


def with_likelihood(parent: Run, log_l: Floats, log_ratio: Floats | float, *notes: Note) -> Run:
    """The parent's points with a new log L, and weights multiplied by exp(log_ratio).

    The errors are the parent's, carried through the change.
    """
    kept = (parent.weights > 0) & (log_l > -np.inf)
    change = np.where(kept, log_l, 0) - np.where(kept, parent.log_l, 0)
    log_prior_factor = np.where(kept, log_ratio - change, -np.inf)
    drawn = parent.draws(DEFAULT_DRAWS, generator(0))
    info = replace(parent.info, warnings=(*parent.warnings(drawn), *notes))
    reweighter = Reweighter(parent, drawn)
    return reweighter.run(reweighter(log_prior_factor, change), info)


def unfolded(run: Run, columns: list[int]) -> Run:
    """The run with the sum of these columns as its log L. Its evidence and weights stand; D and d do not.

    Cobaya gives PolyChord a flat box, with the prior's density in that box folded into the likelihood.
    """
    inside = run.weights > 0
    log_l = run.stored.loader.read(columns, None).sum(axis=1)
    if np.allclose(log_l[inside], run.log_l[inside], rtol=1e-9, atol=1e-6):
        return run
    text = "Cobaya folded the prior into PolyChord's log L, so D and d come from the likelihoods' columns."
    return with_likelihood(run, log_l, 0.0, Note("prior-unfolded", text))


def with_trimmed_tail(run: WeightedRun, lost: float) -> WeightedRun:
    """The run with statistics that allow for a share of the posterior that was cut off below some log L.

    The tail of log L falls exponentially, at a rate that the same share just above the cut shows.
    """
    order = np.argsort(run.log_l)
    log_l, share_below = run.log_l[order], lost + (1 - lost) * np.cumsum(run.weights[order])
    scale = (np.interp(2 * lost, share_below, log_l) - log_l[0]) / np.log(2)
    moments = run.errors.moments
    _, mean_log_l, d = moments.mean
    gap = log_l[0] - scale - mean_log_l  # from the kept points' mean to the tail's
    whole_d = (1 - lost) * d + 2 * lost * (scale**2 + (1 - lost) * gap**2)
    shift = np.array([0, lost * gap, whole_d - d])
    covariance = moments.covariance + tuning.TAIL_UNCERTAINTY**2 * np.outer(shift, shift)
    return run.with_moments(replace(moments, mean=moments.mean + shift, covariance=covariance))
