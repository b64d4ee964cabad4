"""Runs whose points were sampled under one likelihood, and that stand for another."""

from dataclasses import replace

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.notes import Note
from cosmotension.runs.draws import generator
from cosmotension.runs.reweighting import Reweighter
from cosmotension.runs.run import Run
from cosmotension.runs.tuning import DEFAULT_DRAWS

LIKELIHOOD_PREFIX = "loglike__"
"""What Cobaya puts before each likelihood's name among PolyChord's derived parameters."""


def with_likelihood(parent: Run, log_l: Floats, log_ratio: Floats | float, *notes: Note) -> Run:
    """The parent's points with a new log L, and weights multiplied by exp(log_ratio).

    The errors are the parent's, carried through the change.
    """
    kept = (parent.weights > 0) & (log_l > -np.inf)
    change = np.where(kept, log_l, 0) - np.where(kept, parent.log_l, 0)
    log_prior_factor = np.where(kept, log_ratio - change, -np.inf)
    drawn = parent.draws(DEFAULT_DRAWS, generator(DEFAULT_DRAWS, 0))
    info = replace(parent.info, warnings=(*parent.warnings(drawn), *notes))
    reweighter = Reweighter(parent, drawn)
    return reweighter.run(reweighter(log_prior_factor, change), info)


def unfolded(run: Run, columns: list[int]) -> Run:
    """The run with the sum of these columns as its log L. Its evidence and weights stand; D and d do not.

    Cobaya gives PolyChord a flat box, with the prior's density in that box folded into the likelihood.
    """
    inside = run.weights > 0
    log_l = run.stored.loader.read(columns).sum(axis=1)
    if np.allclose(log_l[inside], run.log_l[inside], rtol=1e-9, atol=1e-6):
        return run
    text = "Cobaya folded the prior into PolyChord's log L, so D and d come from the likelihoods' columns."
    return with_likelihood(run, log_l, 0.0, Note("prior-unfolded", text))
