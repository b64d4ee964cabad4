"""The checks that follow sampling. Each gives a note, widens the errors, or refuses the run."""

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.notes import Note
from cosmotension.runs.draws import Moments
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.tuning import INSERTION_ALARM, UNFINISHED_SHARE
from cosmotension.sampling import tuning
from cosmotension.sampling.solution import Solution

NAMES = ("log Z", "the mean of log L", "d")
OUT_OF_CALLS = "the calls ran out before the posterior was reached. Raise max_calls."
LOST_MODE = Note(
    "lost-mode", "nested sampling lost a mode that a later search found, and there may be more. Raise nlive."
)
REFINEMENT_FAILED = Note(
    "refinement-failed",
    "refinement failed, so these are the nested stage's results. Raise nlive or max_calls.",
)


def flat_likelihood(log_l: Floats) -> list[Note]:
    """A note if the prior draws all have the same likelihood."""
    if np.any(log_l != log_l[0]):
        return []
    text = (
        f"log L is {log_l[0]:g} at all {len(log_l):,} prior draws, so any small peak was missed. "
        "If that value stands for zero likelihood, return -inf; or narrow the prior."
    )
    return [Note("flat-likelihood", text)]


def unfinished(nested: NestedRun, calls: int, will_refine: bool) -> Note:
    """The note on a nested stage that ran out of calls. It is refused if it is of no use."""
    if not will_refine and (nested.diagnostics.live_evidence or 0) > UNFINISHED_SHARE:
        raise InputError(OUT_OF_CALLS)
    return Note("out-of-calls", f"nested sampling ran out of calls, after {calls:,}. Raise max_calls.")


def fails_insertion_test(nested: NestedRun) -> bool:
    """Whether new points were not drawn fairly inside the contours (Fowlie, Handley & Su 2020)."""
    insertion_p = nested.diagnostics.insertion_p
    return insertion_p is not None and insertion_p < INSERTION_ALARM


def short_of_goals(moments: Moments) -> Note:
    """The note on a result whose calls ran out before its errors met the goals."""
    errors = np.sqrt(np.diag(moments.covariance))
    reached = ", ".join(f"{name} to {error:.2g}" for name, error in zip(NAMES, errors, strict=True))
    return Note("out-of-calls", f"sampling ran out of calls, knowing {reached}. Raise max_calls.")


def compare_stages(refined: Moments, plain: Moments, finished: bool) -> tuple[list[Note], Floats]:
    """A note if the stages disagree, and the covariance that this adds to the refined one."""
    gaps = refined.mean - plain.mean
    sigmas = abs(gaps) / (np.sqrt(np.diag(plain.covariance + refined.covariance)) + 1e-6)
    worst = sigmas.argmax()
    if sigmas[worst] <= tuning.DISAGREEMENT:
        return [], np.zeros((3, 3))
    text = (
        f"the two stages disagree: {NAMES[worst]} is {refined.mean[worst]:.2f} refined, but "
        f"{plain.mean[worst]:.2f} ± {plain.covariance[worst, worst] ** 0.5:.2f} from nested sampling. "
        f"The errors are widened to match. Raise {'nlive' if finished else 'max_calls'}."
    )
    return [Note("stages-disagree", text)], np.outer(gaps, gaps) / 4


def missed_tail(refined: Solution, nested: NestedRun) -> tuple[list[Note], Floats]:
    """A note if refinement missed the low tail of log L, and the covariance that this adds.

    That tail holds little of the posterior but much of d. Nested sampling passes through all of it.
    """
    edge = nested.log_l[nested.weights.cumsum().searchsorted(tuning.TAIL)]
    mean = refined.moments.mean[1]
    terms, seen = (
        2 * run.weights * np.where((run.log_l < edge) & (run.weights > 0), run.log_l - mean, 0) ** 2
        for run in (nested, refined)
    )
    missed = terms.sum() - seen.sum()
    error = nested.errors.noise.covariance((terms - terms.sum() * nested.weights)[None]).item() ** 0.5
    quoted = refined.moments.covariance[2, 2] ** 0.5
    if missed <= max(tuning.DISAGREEMENT * error, tuning.TAIL_ALARM * quoted):
        return [], np.zeros((3, 3))
    text = (
        f"refinement missed part of the posterior's faint tail, so d may be {missed:.2g} too low. "
        "Its error is widened to match. Compare seeds."
    )
    return [Note("missed-tail", text)], np.diag([0, 0, missed**2])
