"""The runs that a study needs under each prior and in each model, and the comparisons to make of them."""

import hashlib
import json
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import cosmotension
from cosmotension.core.dataset import Dataset, joint_prior
from cosmotension.core.prior import Prior
from cosmotension.core.prior_record import PriorRecord
from cosmotension.core.problem import Problem
from cosmotension.studies.priors import SharedPrior
from cosmotension.studies.schema import CompareTable
from cosmotension.studies.study import Study

Names = tuple[str, ...]
"""Entries of a study's [data] table, whose likelihoods multiply."""


class Setting(NamedTuple):
    """The names of a prior and of a model, if the study has any."""

    prior: str
    model: str | None

    def __str__(self) -> str:
        return f"{self.model}, prior {self.prior}" if self.model else f"prior {self.prior}"


@dataclass(frozen=True, eq=False)
class Job:
    """One run to make.

    Attributes:
        data: Its entries of [data].
        setting: Its prior's name and its model's.
        references: The datasets, as the study refers to them.
        datasets: The datasets themselves.
        shared_prior: The prior, without their nuisance parameters.
        options: Those of `sample`, with this run's own seed.
    """

    data: Names
    setting: Setting
    references: tuple[str, ...]
    datasets: tuple[Dataset, ...]
    shared_prior: Prior
    options: Mapping[str, Any]

    @property
    def label(self) -> str:
        return "+".join(self.data)

    @property
    def prior(self) -> Prior:
        return joint_prior(self.datasets, self.shared_prior)

    @cached_property
    def key(self) -> str:
        """The same for two jobs exactly when they ask for the same run, in whatever model."""
        problem = Problem(prior=PriorRecord.of(self.prior), data=tuple(each.record for each in self.datasets))
        request = [problem.key, self.references, self.options, cosmotension.__version__]
        return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Cell:
    """One comparison to make: each side's own run, and their joint run."""

    sides: tuple[Job, ...]
    joint: Job

    @property
    def between(self) -> tuple[str, ...]:
        return tuple(side.label for side in self.sides)

    @property
    def jobs(self) -> tuple[Job, ...]:
        return (*self.sides, self.joint)


@dataclass(frozen=True)
class Among:
    """The cells of one `among` table in one setting. `against_rest` is in the order of `names`."""

    names: Names
    pairs: tuple[Cell, ...]
    against_rest: tuple[Cell, ...]
    together: Cell

    @property
    def cells(self) -> tuple[Cell, ...]:
        return tuple(dict.fromkeys((*self.pairs, *self.against_rest, self.together)))


@dataclass(frozen=True)
class Grid:
    """A study's jobs, setting by setting; and its cells in the file's order, each in every setting."""

    settings: tuple[Setting, ...]
    jobs: tuple[Job, ...]
    cells: tuple[Cell, ...]
    groups: tuple[Among, ...]


def build_grid(study: Study, seed: int, options: Mapping[str, Any]) -> Grid:
    """`options` override the file's [sampler] table, unless they are None."""
    file = study.file
    options = file.sampler.model_dump(exclude_none=True) | {k: v for k, v in options.items() if v is not None}
    compared = _distinct([sides for table in file.compare for sides in _sides(table)])
    sets: list[Names] = [
        (name,) for name in file.data if not compared or any((name,) in sides for sides in compared)
    ]
    sets += [names for sides in compared for names in (*sides, _together(sides))]

    def references(names: Names) -> list[str]:
        return [reference for name in names for reference in file.data[name]]

    jobs: dict[tuple[frozenset[str], Setting], Job] = {}
    for prior_name in study.stated_priors:
        for model in study.models or (None,):
            setting = Setting(prior_name, model.name if model else None)
            shared = study.shared_prior(prior_name, model)
            # `compare` refuses a parameter that none of its runs read, such as another dataset's nuisance.
            spare = {x for sides in compared for x in shared.only_for_others(references(_together(sides)))}
            for names in sets:
                if (place := (frozenset(names), setting)) not in jobs:
                    jobs[place] = job_for(names, setting, references(names), shared, seed, options, spare)
    settings = tuple(dict.fromkeys(setting for _, setting in jobs))

    def cell(sides: Sequence[Names], setting: Setting) -> Cell:
        listed = next(each for each in compared if _identity(each) == _identity(sides))
        *own, joint = (jobs[frozenset(names), setting] for names in (*listed, _together(listed)))
        return Cell(tuple(own), joint)

    groups = [
        Among(
            tuple(table.among),
            pairs=tuple(cell(sides, setting) for sides in _pairs(table.among)),
            against_rest=tuple(cell(sides, setting) for sides in _against_rest(table.among)),
            together=cell([(name,) for name in table.among], setting),
        )
        for table in file.compare
        for setting in settings
        if table.among
    ]
    cells = [cell(sides, setting) for sides in compared for setting in settings]
    return Grid(settings, tuple(jobs.values()), tuple(cells), tuple(groups))


def job_for(
    names: Names,
    setting: Setting,
    references: Sequence[str],
    shared: SharedPrior,
    seed: int,
    options: Mapping[str, Any],
    spare: Collection[str] = (),
) -> Job:
    """The seed depends on what the run is, so that editing a study keeps its other runs."""
    references = tuple(sorted(references))
    prior = shared.for_data(references, spare)
    own_seed = zlib.crc32(json.dumps([seed, references, prior.describe()]).encode())
    datasets = tuple(shared.datasets[reference] for reference in references)
    return Job(names, setting, references, datasets, prior, {**options, "seed": own_seed})


def _sides(table: CompareTable) -> list[list[Names]]:
    """The sides of each comparison that a table asks for."""
    together: list[Names] = [(name,) for name in table.names]
    return [*_pairs(table.among), *_against_rest(table.among), together] if table.among else [together]


def _pairs(names: Sequence[str]) -> list[list[Names]]:
    return [[(first,), (second,)] for first, second in combinations(names, 2)]


def _against_rest(names: Sequence[str]) -> list[list[Names]]:
    return [[(name,), tuple(other for other in names if other != name)] for name in names]


def _together(sides: Sequence[Names]) -> Names:
    return tuple(name for side in sides for name in side)


def _identity(sides: Sequence[Names]) -> frozenset[frozenset[str]]:
    return frozenset(map(frozenset, sides))


def _distinct(comparisons: Sequence[list[Names]]) -> list[list[Names]]:
    first: dict[object, list[Names]] = {}
    for sides in comparisons:
        first.setdefault(_identity(sides), sides)
    return list(first.values())
