"""Compare datasets through their runs: Eqs. 8 to 10 and Propositions 1 and 2."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.runs.draws import Draws, generator
from cosmotension.runs.prior_change import Bounds, checked_bounds
from cosmotension.runs.run import Run
from cosmotension.tension.checks import forgotten_joint, refuse_misplaced_joint, repeated_runs
from cosmotension.tension.common_prior import to_common_prior
from cosmotension.tension.comparison import Comparison, judge_runs
from cosmotension.tension.cuts import unequal_cuts
from cosmotension.tension.gaussian_estimate import gaussian_estimate
from cosmotension.tension.sensitivity import prior_sensitivity
from cosmotension.tension.shared import shared_parameters


def compare(
    *runs: Run,
    joint: Run | None = None,
    bounds: Bounds | None = None,
    params: Sequence[str] | None = None,
    draws: int = 1000,
    seed: int = 0,
) -> Comparison:
    """Do the datasets behind `runs` agree?

    joint: the run on all of them together. Without it, the result is a Gaussian estimate.
    bounds: limits by name, which narrow the prior for `sensitivity`, or state it where the runs do not.
    params: the shared parameters, for the Gaussian estimate and for `location`.

    For correlated datasets, give one run in which each has its own copy of the shared parameters
    (Lemos et al. 2020, arXiv:1910.07820).
    """
    rng, limits = generator(draws, seed), checked_bounds(bounds)
    names = (params,) if isinstance(params, str) else tuple(() if params is None else params)
    if strays := [run for run in (*runs, *([] if joint is None else [joint])) if not isinstance(run, Run)]:
        raise InputError(
            f"compare takes runs, not {type(strays[0]).__name__}: pass each through read() first."
        )
    if len(runs) < (2 if joint is None else 1):
        raise InputError(
            "compare takes two or more runs, and their joint run if any: compare(a, b, joint=ab)."
        )
    if joint is None:
        if limits:
            raise InputError("bounds show how log R depends on the prior, which needs the joint run.")
        comparison = _estimated(runs, names, draws, rng)
    else:
        if names and len(runs) == 2:
            shared_parameters(runs, names)  # a misspelt name is refused now, not when it is first used
        comparison = _with_joint((*runs, joint), limits, draws, rng)
    return replace(comparison, runs=runs, joint=joint, params=names or None, seed=seed)


def _with_joint(runs: Sequence[Run], bounds: Bounds, draws: int, rng: np.random.Generator) -> Comparison:
    labels, streams = labels_of(runs), rng.spawn(len(runs))
    drawn = [run.draws(draws, stream) for run, stream in zip(runs, streams, strict=True)]
    refuse_misplaced_joint(runs, labels, [each.mean_log_l.mean() for each in drawn])

    common = to_common_prior(runs, labels, rng)
    warnings = [*repeated_runs(runs, labels), *common.notes]
    warnings += [] if common.withheld else unequal_cuts(common.runs, labels)
    warnings += _own_warnings(runs, drawn, labels)
    if lacking := [label for label, each in zip(labels, drawn, strict=True) if each.log_z is None]:
        warnings.append(
            f"log R and log I need every run's evidence, and there is none for {', '.join(lacking)}."
        )
    for i, run in enumerate(common.runs):
        if run is not runs[i]:
            drawn[i] = run.draws(draws, streams[i])
        if common.withheld:
            drawn[i] = replace(drawn[i], log_z=None)

    comparison = judge_runs(drawn, labels, warnings)
    sensitivity = prior_sensitivity(common.runs, drawn, labels, bounds, rng)
    if isinstance(sensitivity, str):
        return replace(comparison, no_sensitivity_reason=sensitivity)
    return replace(comparison, sensitivity=sensitivity)


def _estimated(
    runs: Sequence[Run], params: Sequence[str], draws: int, rng: np.random.Generator
) -> Comparison:
    labels = labels_of(runs, has_joint=False)
    common = to_common_prior(runs, labels, rng)
    drawn = [run.draws(draws, rng) for run in runs]
    warnings = forgotten_joint(labels, [each.mean_log_l.mean() for each in drawn])
    warnings += [*repeated_runs(runs, labels), *common.notes, *_own_warnings(runs, drawn, labels)]
    comparison = gaussian_estimate(common.runs, labels, params, warnings, draws, rng)
    return replace(comparison, no_sensitivity_reason="there is no joint run, and so no log R.")


def _own_warnings(runs: Sequence[Run], drawn: Sequence[Draws], labels: Sequence[str]) -> list[str]:
    each_run = zip(runs, drawn, labels, strict=True)
    return [f"{label}: {warning}" for run, each, label in each_run for warning in run.warnings(each)]


def labels_of(runs: Sequence[Run], *, has_joint: bool = True) -> list[str]:
    """Names that tell the runs apart. The joint run, if there is one, is the last."""
    for labels in [run.info.label for run in runs], [run.info.source for run in runs]:
        if all(labels) and len(set(labels)) == len(runs):
            return labels
    letters = [ascii_uppercase[i] if i < 26 else f"run {i + 1}" for i in range(len(runs))]
    if has_joint:
        letters[-1] = "joint"
    return [
        f"{letter} ({run.info.label})" if run.info.label else letter
        for letter, run in zip(letters, runs, strict=True)
    ]
