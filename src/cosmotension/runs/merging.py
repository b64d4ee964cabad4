"""Independent nested runs of one problem, as one run (Higson et al. 2019, arXiv:1704.03459)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.runs.nested import NestedRun, Refinement
from cosmotension.runs.weighted import WeightedRun

_DISAGREEMENT = 5
"""Runs whose log Z or ⟨log L⟩ differ by this many errors are not runs of one problem."""


def merge(*runs: NestedRun) -> NestedRun:
    """One run with the live points of all. It is refined if every one of them is."""
    if len(runs) < 2 or not all(isinstance(run, NestedRun) for run in runs):
        raise InputError("merge takes two or more nested runs, as in merge(a, b).")
    for first, second in combinations(runs, 2):
        if first.names != second.names:
            raise InputError(f"cannot merge runs with the parameters {first.names} and {second.names}.")
        if (
            first.info.prior
            and second.info.prior
            and first.info.prior.describe() != second.info.prior.describe()
        ):
            raise InputError("cannot merge runs made under different priors.")
        if np.array_equal(first.log_l, second.log_l) and np.array_equal(first.samples, second.samples):
            raise InputError("cannot merge a run with itself: make the runs with different seeds.")
    warnings = (*(warning for run in runs for warning in run.info.warnings), *_disagreements(runs))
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


def _disagreements(runs: Sequence[NestedRun]) -> list[str]:
    for first, second in combinations([run.stats() for run in runs], 2):
        for name, a, b in (
            ("log Z", first.log_z, second.log_z),
            ("⟨log L⟩", first.mean_log_l, second.mean_log_l),
        ):
            if (
                a
                and b
                and abs(a.value - b.value) > _DISAGREEMENT * np.hypot(a.error or 0, b.error or 0) + 1e-9
            ):
                return [f"the merged runs disagree on {name} ({a} and {b}): they may not be of one problem."]
    return []


def _pooled(refinements: Sequence[Refinement]) -> Refinement:
    """The average of independent refinements, weighted by their precision on log Z."""
    covariances = np.array([each.covariance for each in refinements])
    shares = 1 / np.maximum(covariances[:, 0, 0], 1e-30)
    shares /= shares.sum()
    parts = [each.posterior for each in refinements]
    return Refinement(
        posterior=WeightedRun(
            log_l=np.concatenate([part.log_l for part in parts]),
            weights=np.concatenate([share * part.weights for share, part in zip(shares, parts, strict=True)]),
            samples=np.concatenate([part.samples for part in parts]),
            names=parts[0].names,
        ),
        mean=shares @ np.array([each.mean for each in refinements]),
        covariance=np.tensordot(shares**2, covariances, axes=1),
    )
