"""A run with some parameters renamed or rescaled, in its columns and throughout its record."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from cosmotension.core.distributions import rescaled
from cosmotension.core.prior import Prior
from cosmotension.core.problem import Problem
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Recipe


class Rename(NamedTuple):
    """A parameter's new name, and the factor on its values."""

    name: str
    factor: float = 1


def renamed(run: Run, renames: Mapping[str, Rename], added: Mapping[str, Recipe]) -> Run:
    """The run with these parameters renamed and these columns added. They replace any of the same names."""
    changes = {old: new for old, new in renames.items() if new != Rename(old)}
    if not changes and not added:
        return run
    taken = {new.name for new in changes.values()} | set(added)
    kept = {old: changes.get(old, Rename(old)) for old in run.names if old in changes or old not in taken}
    recipes = {new.name: Recipe.column(old).scaled(new.factor) for old, new in kept.items()}
    labels = {
        new.name: run.info.labels[old]
        for old, new in kept.items()
        if old in run.info.labels and new.factor == 1
    }
    problem = _renamed_problem(run.problem, changes) if changes else run.problem
    return run.with_columns(recipes | dict(added)).with_info(problem=problem, labels=labels)


def _renamed_problem(problem: Problem, changes: Mapping[str, Rename]) -> Problem:
    """Cuts and probe points go by name, so what the record knew through them is dropped."""

    def new(name: str) -> Rename:
        return changes.get(name, Rename(name))

    def new_names(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names and tuple(new(name).name for name in names)

    record = problem.prior
    if record.stated and changes.keys() & set(record.stated.names):
        old = record.stated.distributions
        distributions = {new(name).name: rescaled(old[name], new(name).factor) for name in old}
        stated = Prior(distributions, model=record.stated.model)
        record = replace(record, stated=stated, cuts=None if record.cuts else record.cuts)
        problem = replace(problem, probe_rows=())
    return replace(
        problem,
        prior=replace(record, sampled=new_names(record.sampled)),
        data=tuple(replace(each, reads=new_names(each.reads)) for each in problem.data),
        fixed={new(name).name: value * new(name).factor for name, value in problem.fixed.items()},
    )
