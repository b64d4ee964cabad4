"""The tension probability (Eq. 27) and the verdict (Proposition 2)."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats
from cosmotension.core.estimate import Estimate
from cosmotension.tension.tails import log_chi2_tail

Verdict = Literal["consistent", "moderate tension", "strong tension", "suspicious concordance"]

MODERATE, STRONG, CONCORDANT = 0.05, 0.003, 0.997


def log_tension_probability(log_s: ArrayLike, d: ArrayLike) -> Floats:
    """Eq. 27: the χ²_d tail beyond d − 2 log S, in logs.

    The equation is undefined for d ≤ 0 and tends to zero with d whatever the data say, so d is
    taken to be at least 1.
    """
    floored = np.maximum(d, 1.0)
    return log_chi2_tail(floored - 2 * np.asarray(log_s), floored)


def verdict_of(p: Estimate, *, may_be_concordant: bool) -> Verdict:
    """Proposition 2. Concordance is suspicious only if it holds across the whole error on p."""
    if p.value <= STRONG:
        return "strong tension"
    if p.value <= MODERATE:
        return "moderate tension"
    if may_be_concordant and p.value - (p.error or 0) >= CONCORDANT:
        return "suspicious concordance"
    return "consistent"


def threshold_notes(p: Estimate) -> list[str]:
    """Where the verdict could as well be its neighbour."""
    notes = []
    for threshold, name in (MODERATE, "moderate"), (STRONG, "strong"):
        distance = abs(p.value - threshold)
        if distance <= (p.error or 0):
            notes.append(f"the error on p = {p} spans the threshold of {threshold} for {name} tension.")
        elif distance <= 0.2 * threshold:  # the paper's thresholds are "≲", not sharp
            notes.append(f"p = {p} sits close to the threshold of {threshold} for {name} tension.")
    return notes
