"""What the runs' records say of whether they belong together. Each check gives a cause in words, or None."""

from collections.abc import Sequence
from itertools import combinations, permutations, product

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.core.problem import DataRecord, known_parameters
from cosmotension.core.quantities import LCDM_VALUES, SAME_DEFAULT, could_be, is_generic
from cosmotension.runs.run import Run
from cosmotension.tension.marginals import ANGLES
from cosmotension.tension.verdict import listed

_GEOMETRY = ("w", "wa", "omk")
"""Nearly all data depend on these. A run may well fix another parameter because its data ignore it."""


def refuse_unread_parameters(runs: Sequence[Run]) -> None:
    """Refuse a parameter that is neither the model's nor read by any data: its physics would be ignored."""
    known = known_parameters(run.problem for run in runs)
    for name in (name for run in runs for name in run.problem.unread):
        if name not in known:
            raise InputError(
                f"the prior has {name}, but none of the data depend on it, so the result would not be "
                f"that of a model with {name} free. Check its spelling, or take it out of the prior."
            )


def repeated_run(runs: Sequence[Run], labels: Sequence[str]) -> str | None:
    for (a, first), (b, second) in combinations(zip(runs, labels, strict=True), 2):
        if np.array_equal(a.log_l, b.log_l) and np.ptp(a.log_l[a.weights > 0]) > 0:
            return f"{first} and {second} are the same run"
    return None


def shared_data(separate: Sequence[Run], labels: Sequence[str], joint: Run | None = None) -> str | None:
    """Data that two separate runs both hold."""
    for (a, first), (b, second) in combinations(zip(separate, labels, strict=True), 2):
        # Where both list the same names, those may be any functions' names.
        names_tell = _names(a) != _names(b) and a.info.program == b.info.program != ""
        for ours, theirs in product(a.problem.data, b.problem.data):
            same_name = names_tell and (ours.name, ours.settings) == (theirs.name, theirs.settings)
            same_values = joint is None and _have_the_same_values(ours, a, theirs, b)
            cause = ours.overlap(theirs) or (f"both hold {ours.name}" if same_name or same_values else None)
            if cause:
                return (
                    f"{first} and {second} share data: {cause}, which would count twice. Keep it on one "
                    "side: in place of X+Y against X+Z, compare X+Y against Z, with X+Y+Z as the joint run"
                )
    return None


def are_of_the_same_data(runs: Sequence[Run]) -> bool:
    """Whether the runs' records list the very same data."""
    first, *others = ([(each.name, each.settings, each.probes) for each in run.problem.data] for run in runs)
    return bool(first) and all(first == other for other in others)


def _have_the_same_values(ours: DataRecord, a: Run, theirs: DataRecord, b: Run) -> bool:
    informative = len({value for value in ours.probes if np.isfinite(value)}) > 1
    return informative and a.problem.probe_rows == b.problem.probe_rows and ours.probes == theirs.probes


def other_likelihoods(runs: Sequence[Run], labels: Sequence[str]) -> str | None:
    """By the names that another program's files give, likelihoods that the joint run adds or lacks."""
    *separate, joint = map(_names, runs)
    programs = {run.info.program for run in runs}
    if len(programs) > 1 or "" in programs or not all([*separate, joint]):
        return None
    together = set().union(*separate)
    added, lacked = sorted(joint - together), sorted(together - joint)
    if added and lacked:  # it may only have renamed them, which the posteriors will show
        return None
    if added:
        return f"{labels[-1]} also holds {listed(added)}, which no separate run does"
    return f"{labels[-1]} lacks {listed(lacked)}" if lacked else None


def _names(run: Run) -> set[str]:
    return {each.name for each in run.problem.data}


def other_model(runs: Sequence[Run], labels: Sequence[str]) -> str | None:
    """An extension of ΛCDM that the runs treat differently, or one set of names for two models."""
    for (a, first), (b, second) in permutations(zip(runs, labels, strict=True), 2):
        one, other = a.problem.model, b.problem.model
        if one and other and one.name != other.name and one.parameters and one.parameters == other.parameters:
            return f"the parameters are those of {one.name} in {first}, and of {other.name} in {second}"
        ours, theirs = _fixed(a), _fixed(b)
        for name in (name for name in ours if could_be(name, LCDM_VALUES)):
            if could_be(name, _GEOMETRY) and name in (b.prior.sampled or ()):
                return f"{first} and {second} are runs of different models: only {second} has {name} free"
            if abs(ours[name] - theirs.get(name, ours[name])) > SAME_DEFAULT:
                return f"{name} is fixed to {ours[name]:g} in {first}, and to {theirs[name]:g} in {second}"
    return None


def _fixed(run: Run) -> dict[str, float]:
    fixed = {**(run.problem.model.fixed if run.problem.model else {}), **run.problem.fixed}
    return {name: value for name, value in fixed.items() if name not in (run.prior.sampled or ())}


def other_parameters(runs: Sequence[Run], labels: Sequence[str], params: Sequence[str]) -> str | None:
    """A joint run (the last) samples what the separate runs do between them, and no more."""
    *separate, joint = runs
    if not all(run.free_names for run in runs):
        return None
    if len(separate) == 1:
        if len(separate[0].free_names) > len(joint.free_names):
            return None
        return (
            f"one separate run stands for correlated datasets, each with its own copy of the shared "
            f"parameters, but {labels[0]} has no more parameters than {labels[1]}"
        )
    if not all(run.prior.sampled for run in runs):
        return None
    # Unknown names alone prove nothing: a run may rename a parameter, or sample another in its place.
    only_joint = [name for name in joint.free_names if not any(_has(run, name) for run in separate)]
    most = sum(len(run.free_names) for run in separate) - _repeats(separate, params)
    if only_joint and len(joint.free_names) > most:
        return (
            f"only {labels[-1]} samples {listed(only_joint)}, so it is a run of another model or other data"
        )
    for run, label in zip(separate, labels, strict=False):
        lacking = [name for name in run.free_names if not _has(joint, name)]
        if lacking and len(run.free_names) > len(only_joint) + sum(
            _has(run, name) for name in joint.free_names
        ):
            return f"{label} samples {listed(lacking)}, and {labels[-1]} does not"
    return None


def _has(run: Run, name: str) -> bool:
    if could_be(name, ANGLES):
        return any(could_be(other, ANGLES) for other in (*run.names, *run.free_names))
    return name in run or name in run.free_names


def _repeats(runs: Sequence[Run], params: Sequence[str]) -> int:
    """How many of the runs' sampled parameters are surely another's too."""
    names = [name for run in runs for name in run.free_names if name in params or not is_generic(name)]
    return len(names) - len(set(names))
