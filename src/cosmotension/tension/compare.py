"""Compare datasets through their runs: Eqs. 8 to 10 and Proposition 2."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from cosmotension.model.arrays import Floats
from cosmotension.model.errors import InputError
from cosmotension.runs.draws import generator
from cosmotension.runs.run import Run
from cosmotension.tension.checks import refuse_misplaced_joint, repeated_runs, unequal_cuts
from cosmotension.tension.comparison import Comparison, judge


def compare(*runs: Run, joint: Run | None = None, draws: int = 1000, seed: int = 0) -> Comparison:
    """Do the datasets behind `runs` agree? `joint` is the run on all of them together.

    For correlated datasets, give one run in which each has its own copy of the shared parameters
    (Lemos et al. 2020, arXiv:1910.07820).
    """
    rng = generator(draws, seed)
    if joint is None or not runs:
        raise InputError("compare takes the separate runs and their joint run: compare(a, b, joint=ab).")
    every = (*runs, joint)
    if strays := [run for run in every if not isinstance(run, Run)]:
        raise InputError(
            f"compare takes runs, not {type(strays[0]).__name__}: pass each through read() first."
        )
    labels = labels_of(every)
    drawn = [run.draws(draws, stream) for run, stream in zip(every, rng.spawn(len(every)), strict=True)]
    refuse_misplaced_joint(every, labels, [each.mean_log_l.mean() for each in drawn])

    warnings = [*repeated_runs(every, labels), *unequal_cuts(every, labels)]
    for run, each, label in zip(every, drawn, labels, strict=True):
        warnings += [f"{label}: {warning}" for warning in run.warnings(each)]
    log_z = [each.log_z for each in drawn if each.log_z is not None]
    if lacking := [label for label, each in zip(labels, drawn, strict=True) if each.log_z is None]:
        warnings.append(
            f"log R and log I need every run's evidence, and there is none for {', '.join(lacking)}."
        )

    comparison = judge(
        log_r=None if lacking else joint_minus_separate(log_z),  # Eq. 8
        log_r_has_error=all(each.log_z_has_error for each in drawn),
        log_s=joint_minus_separate([each.mean_log_l for each in drawn]),  # Eqs. 9, 10: log Z + D = ⟨log L⟩
        d=-joint_minus_separate([each.d for each in drawn]),
        method="joint",
        between=labels[:-1],
        warnings=warnings,
    )
    return replace(comparison, runs=runs, joint=joint)


def joint_minus_separate(values: Sequence[Floats]) -> Floats:
    """The last of `values` less the sum of the others."""
    return np.asarray(values[-1] - np.sum(values[:-1], axis=0))


def labels_of(runs: Sequence[Run]) -> list[str]:
    """Names that tell the runs apart, the last being the joint run's."""
    for labels in [run.info.label for run in runs], [run.info.source for run in runs]:
        if all(labels) and len(set(labels)) == len(runs):
            return labels
    letters = [ascii_uppercase[i] if i < 26 else f"run {i + 1}" for i in range(len(runs) - 1)] + ["joint"]
    return [
        f"{letter} ({run.info.label})" if run.info.label else letter
        for letter, run in zip(letters, runs, strict=True)
    ]
