"""Independent nested runs of one problem, as one run (Higson et al. 2019, arXiv:1704.03459)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.core.notes import Note
from cosmotension.core.same_data import match_data
from cosmotension.runs.draws import Moments
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.tuning import MERGE_DISAGREEMENT
from cosmotension.runs.weighted import WeightedRun


def merge(*runs: NestedRun) -> NestedRun:
    """One run with the live points of all, and so with smaller errors.

    Args:
        runs: Two or more nested runs of the same data under the same prior, made with different seeds.

    Returns:
        The merged run. It is refined if every one of them is.

    Raises:
        InputError: If the runs are not of one problem.
    """
    if len(runs) < 2 or not all(isinstance(run, NestedRun) for run in runs):
        raise InputError("merge takes two or more nested runs, as in merge(a, b).")
    doubts = [note for pair in combinations(runs, 2) for note in _check_pair(*pair)]
    warnings = (*(warning for run in runs for warning in run.info.warnings), *doubts[:1])
    refinements = [run.refinement for run in runs if run.refinement]
    return NestedRun(
        log_l=np.concatenate([run.log_l for run in runs]),
        log_l_birth=np.concatenate([run.log_l_birth for run in runs]),
        samples=lambda: np.concatenate([run.samples for run in runs]),
        names=runs[0].names,
        info=replace(runs[0].info, source="", logged_log_z=None, settings={}, warnings=warnings),
        refinement=_pooled(refinements) if len(refinements) == len(runs) else None,
        births_known=all(run.births_known for run in runs),
    )


def _check_pair(first: NestedRun, second: NestedRun) -> list[Note]:
    """Refuse runs of different problems. Runs that are surely of one, yet disagree, get a warning."""
    if first.names != second.names:
        raise InputError(f"cannot merge runs with the parameters {first.names} and {second.names}.")
    if difference := first.prior.difference(second.prior) or _unequal_cuts(first, second):
        raise InputError(f"cannot merge runs made under different priors: {difference}.")
    data = match_data([first.problem], second.problem, "one run", "the other")
    if data.difference:
        raise InputError(
            f"cannot merge runs of different data: {data.difference}. To combine data, sample them together."
        )
    if np.array_equal(first.log_l, second.log_l) and np.array_equal(first.samples, second.samples):
        raise InputError("cannot merge a run with itself: make the runs with different seeds.")
    disagreement = _disagreement(first, second)
    if disagreement and not data.certain:
        raise InputError(f"cannot merge runs that {disagreement}: they are not of one problem.")
    if disagreement:
        text = f"the merged runs {disagreement}, so one may have missed a mode. Sample with more live points."
        return [Note("runs-disagree", text)]
    return []


def _unequal_cuts(first: NestedRun, second: NestedRun) -> str | None:
    ours, theirs = first.prior.allowed_fraction, second.prior.allowed_fraction
    if ours and theirs and ours.error and theirs.error and ours.errors_from(theirs) > MERGE_DISAGREEMENT:
        return f"their cuts allow {ours.value:.1%} and {theirs.value:.1%} of it"
    return None


def _disagreement(first: NestedRun, second: NestedRun) -> str | None:
    """What the runs disagree on, by far more than their errors."""
    ours, theirs = first.stats(), second.stats()
    for name, one, other in (
        ("log Z", ours.log_z, theirs.log_z),
        ("⟨log L⟩", ours.mean_log_l, theirs.mean_log_l),
    ):
        if one and other and one.errors_from(other) > MERGE_DISAGREEMENT:
            return f"disagree on {name} ({one} and {other})"
    # Data that differ only in where they peak have the same statistics.
    # Half a deviation is more than any sampler's imperfect mixing explains.
    for name in first.parameters.keys() & second.parameters.keys():
        here, there = first.parameters[name], second.parameters[name]
        is_far = abs(here.mean - there.mean) > max(here.sd, there.sd) / 2
        if is_far and first.mean_of(name).errors_from(second.mean_of(name)) > MERGE_DISAGREEMENT:
            return f"disagree on {name} ({here} and {there})"
    return None


def _pooled(parts: Sequence[WeightedRun]) -> WeightedRun:
    """The average of independent refinements, weighted by their precision on log Z."""
    means = np.array([part.errors.moments.mean for part in parts])
    covariances = np.array([part.errors.moments.covariance for part in parts])
    shares = 1 / np.maximum(covariances[:, 0, 0], 1e-30)
    shares /= shares.sum()
    return WeightedRun(
        log_l=np.concatenate([part.log_l for part in parts]),
        weights=np.concatenate([share * part.weights for share, part in zip(shares, parts, strict=True)]),
        samples=np.concatenate([part.samples for part in parts]),
        names=parts[0].names,
        independent=True,
        moments=Moments(shares @ means, np.tensordot(shares**2, covariances, axes=1)),
    )
