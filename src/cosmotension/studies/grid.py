"""The runs that a study needs, and the comparisons that it makes of them."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cosmotension
from cosmotension.core.dataset import Dataset, joint_prior
from cosmotension.core.prior import Prior
from cosmotension.core.prior_record import PriorRecord
from cosmotension.core.problem import Problem
from cosmotension.studies.study import Study


@dataclass(frozen=True, eq=False)
class Job:
    """One run to make.

    Attributes:
        data: Names from the study's [data] table.
        prior_name: The name of the study's prior.
        references: The datasets, as the study refers to them.
        datasets: The datasets themselves.
        shared_prior: The prior, without their nuisance parameters.
        settings: Options for `sample`, with this run's own seed.
    """

    data: tuple[str, ...]
    prior_name: str
    references: tuple[str, ...]
    datasets: tuple[Dataset, ...]
    shared_prior: Prior
    settings: Mapping[str, Any]

    @property
    def label(self) -> str:
        return "+".join(self.data)

    @property
    def prior(self) -> Prior:
        return joint_prior(self.datasets, self.shared_prior)

    @cached_property
    def key(self) -> str:
        """The same for two jobs exactly when they ask for the same run."""
        problem = Problem(prior=PriorRecord.of(self.prior), data=tuple(each.record for each in self.datasets))
        request = [problem.key, self.references, self.settings, cosmotension.__version__]
        return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Cell:
    """One comparison to make: each side's own run, and their joint run."""

    sides: tuple[Job, ...]
    joint: Job

    @property
    def between(self) -> tuple[str, ...]:
        return tuple(side.label for side in self.sides)


@dataclass(frozen=True)
class Grid:
    """A study's jobs, prior by prior; and its cells in the file's order, each under every prior."""

    jobs: tuple[Job, ...]
    cells: tuple[Cell, ...]


def build_grid(study: Study, seed: int, options: Mapping[str, Any]) -> Grid:
    """`options` override the file's [sampler] table, unless they are None."""
    settings = study.file.sampler.model_dump(exclude_none=True)
    settings |= {name: value for name, value in options.items() if value is not None}
    compared = [tuple(table.between) for table in study.file.compare]
    alone = [(name,) for name in study.file.data if not compared or any(name in each for each in compared)]

    def job(data: tuple[str, ...], prior_name: str) -> Job:
        references = tuple(sorted(reference for name in data for reference in study.file.data[name]))
        datasets, prior = tuple(study.datasets[each] for each in references), study.priors[prior_name]
        # The seed depends on what the run is, so that editing a study keeps its other runs.
        own_seed = zlib.crc32(json.dumps([seed, references, prior.describe()]).encode())
        return Job(data, prior_name, references, datasets, prior, settings | {"seed": own_seed})

    jobs = {(data, prior): job(data, prior) for prior in study.priors for data in alone + compared}
    cells = [
        Cell(tuple(jobs[(name,), prior] for name in names), jobs[names, prior])
        for names in compared
        for prior in study.priors
    ]
    return Grid(tuple(jobs.values()), tuple(cells))
