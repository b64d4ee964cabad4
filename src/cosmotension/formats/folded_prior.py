"""Cobaya gives PolyChord a flat box, with the prior's density in that box folded into the likelihood."""

from dataclasses import replace

import numpy as np

from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun

PREFIX = "loglike__"


def unfolded(run: Run, columns: list[int]) -> Run:
    """The run with the sum of these columns as its log L. Its evidence and weights stand; D and d do not."""
    inside = run.weights > 0
    log_l = np.where(inside, run.samples[:, columns].sum(axis=1), -np.inf)
    if np.allclose(log_l[inside], run.log_l[inside], rtol=1e-9, atol=1e-6):
        return run
    raw = run.stats()
    note = (
        "Cobaya folded the prior into PolyChord's log L, so D and d come from the likelihoods' own columns."
    )
    info = replace(run.info, logged_log_z=raw.log_z, warnings=(*raw.warnings, note))
    return WeightedRun(
        log_l=log_l, weights=run.weights, samples=run.samples, names=run.names, info=info, independent=True
    )
