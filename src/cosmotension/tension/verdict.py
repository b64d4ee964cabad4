"""The verdict (Proposition 2), what qualifies it, and its sentence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cosmotension.core.estimate import Estimate
from cosmotension.core.notes import Note
from cosmotension.tension.tuning import CLEARLY, CONCORDANT, MODERATE, ROUNDING, STRONG

Verdict = Literal[
    "consistent", "moderate tension", "strong tension", "suspicious concordance", "nothing to test"
]

PHRASES: dict[Verdict, str] = {
    "consistent": "are consistent",
    "moderate tension": "are in moderate tension",
    "strong tension": "are in strong tension",
    "suspicious concordance": "show suspicious concordance, agreeing better than chance allows",
    "nothing to test": "constrain nothing in common, so there is nothing to test",
}


@dataclass(frozen=True)
class Qualifier:
    """Something that must be said wherever the verdict is.

    Attributes:
        code: Its kind, in lower case with hyphens: `prior-edge`.
        mark: A few words, for a table.
        text: A full sentence, which follows the verdict's own.
    """

    code: str
    mark: str
    text: str


def verdict_of(p: Estimate, log_s: Estimate, d: Estimate) -> Verdict:
    """Proposition 2. Concordance is suspicious only if it holds across the whole error on p."""
    if p.value <= STRONG:
        return "strong tension"
    if p.value <= MODERATE:
        return "moderate tension"
    is_calibrated = d.value >= 1 and not _prior_dominates(log_s, d)
    if is_calibrated and p.value - (p.error or 0) >= CONCORDANT:
        return "suspicious concordance"
    return "consistent"


def threshold_notes(p: Estimate) -> list[Note]:
    """Where the verdict could as well be its neighbour."""
    notes = []
    for threshold, name in (MODERATE, "moderate"), (STRONG, "strong"):
        if abs(p.value - threshold) <= (p.error or 0):
            text = f"the error on p = {p} spans the threshold of {threshold} for {name} tension."
            notes.append(Note("near-threshold", text))
    return notes


def verdict_notes(p: Estimate, log_s: Estimate, d: Estimate) -> list[Note]:
    """The same, and where Eq. 27 does not hold."""
    notes = threshold_notes(p)
    if _prior_dominates(log_s, d):
        text = (
            "d is negative or log S exceeds d/2, as for weak data where the prior dominates: "
            "p is not calibrated there."
        )
        notes.append(Note("not-calibrated", text))
    elif d.value + CLEARLY * (d.error or 0) < 0.9:
        notes.append(Note("small-d", f"d = {d} is below 1, so p uses the floor d = 1."))
    return notes


def _prior_dominates(log_s: Estimate, d: Estimate) -> bool:
    chi2 = d.value - 2 * log_s.value
    chi2_error = math.hypot(d.error or 0, 2 * (log_s.error or 0))
    return min(d.value + CLEARLY * (d.error or 0), chi2 + CLEARLY * chi2_error) < -ROUNDING


def listed(names: Sequence[str]) -> str:
    """Names as in a sentence: `A, B and C`."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
