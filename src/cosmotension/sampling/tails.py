"""A check on the low tail of log L, which holds little of the posterior but much of d.

Nested sampling passes through all of it. Refinement can miss a faint ridge there, and not know.
"""

import numpy as np

from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run

TAIL = 1e-3  # of the posterior


def missed_tail(nested: NestedRun, posterior: Run) -> tuple[float, float]:
    """How much more the tail adds to d in the nested run than in the posterior, and the former's error."""
    edge = nested.log_l[nested.weights.cumsum().searchsorted(TAIL)]
    mean = posterior.weights[posterior.weights > 0] @ posterior.log_l[posterior.weights > 0]
    terms, refined = (
        2 * run.weights * np.where((run.log_l < edge) & (run.weights > 0), run.log_l - mean, 0) ** 2
        for run in (nested, posterior)
    )
    variance = nested.errors.noise.covariance((terms - terms.sum() * nested.weights)[None]).item()
    return float(terms.sum() - refined.sum()), variance**0.5
