"""The tension probability (Eq. 27), its Gaussian equivalent, and the verdict (Proposition 2)."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.model.arrays import Floats
from cosmotension.runs.estimate import Estimate

Verdict = Literal["consistent", "moderate tension", "strong tension", "suspicious concordance"]

MODERATE, STRONG, CONCORDANT = 0.05, 0.003, 0.997


def log_tension_probability(log_s: ArrayLike, d: ArrayLike) -> Floats:
    """Eq. 27: the χ²_d tail beyond d − 2 log S, in logs.

    The equation is undefined for d ≤ 0 and tends to zero with d whatever the data say, so d is
    taken to be at least 1.
    """
    floored = np.maximum(d, 1.0)
    return log_chi2_tail(floored - 2 * np.asarray(log_s), floored)


def log_chi2_tail(chi2: ArrayLike, dof: ArrayLike) -> Floats:
    """log P(χ²_dof > chi2), finite where the probability itself underflows."""
    from scipy.special import gammaincc, gammaln

    a, x = np.broadcast_arrays(np.asarray(dof) / 2, np.maximum(chi2, 0) / 2)
    tail = gammaincc(a, x)
    log_tail = np.array(np.log(np.maximum(tail, 1e-300)))
    if (far := tail < 1e-300).any():
        # Legendre's continued fraction, which needs few terms this far out.
        a, x = a[far], x[far]
        fraction = np.zeros_like(x)
        for n in range(20, 0, -1):
            fraction = n * (a - n) / (x + 2 * n + 1 - a + fraction)
        log_tail[far] = a * np.log(x) - x - gammaln(a) - np.log(x + 1 - a + fraction)
    return log_tail


def sigma_of(log_p: ArrayLike) -> Floats:
    """The two-tailed Gaussian deviation with the same probability: √2 erfc⁻¹(p)."""
    from scipy.special import ndtri_exp

    return np.asarray(np.abs(ndtri_exp(np.asarray(log_p) - np.log(2))))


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
