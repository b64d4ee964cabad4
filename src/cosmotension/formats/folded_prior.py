"""Cobaya gives PolyChord a flat box, with the prior's density in that box folded into the likelihood."""

from dataclasses import replace

import numpy as np

from cosmotension.core.notes import Note
from cosmotension.runs.draws import generator
from cosmotension.runs.reweighting import Reweighter
from cosmotension.runs.run import Run

PREFIX = "loglike__"


def unfolded(run: Run, columns: list[int]) -> Run:
    """The run with the sum of these columns as its log L. Its evidence and weights stand; D and d do not."""
    inside = run.weights > 0
    log_l = np.where(inside, run.stored.loader.read(columns).sum(axis=1), -np.inf)
    if np.allclose(log_l[inside], run.log_l[inside], rtol=1e-9, atol=1e-6):
        return run
    # The change in log L is taken out of the prior, which leaves each weight as it was.
    change = np.where(inside, log_l, 0) - np.where(inside, run.log_l, 0)
    drawn = run.draws(1000, generator(1000, 0))
    note = (
        "Cobaya folded the prior into PolyChord's log L, so D and d come from the likelihoods' own columns."
    )
    info = replace(run.info, warnings=(*run.warnings(drawn), Note("prior-unfolded", note)))
    reweighter = Reweighter(run, drawn)
    return reweighter.run(reweighter(-change, change), info)
