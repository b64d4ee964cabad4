"""A study: priors, data and the comparisons to make, and the distinct runs that those need."""

import json
import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path
from typing import Any

from cosmotension.core.dataset import Dataset, joint_prior
from cosmotension.core.distributions import KINDS, from_description
from cosmotension.core.errors import InputError, unknown
from cosmotension.core.prior import Prior
from cosmotension.cosmology.models import lcdm
from cosmotension.cosmology.registry import DATASET_NAMES, share_data
from cosmotension.studies.schema import StudyFile, parse
from cosmotension.studies.sources import load_sources

BUILT_IN = Path(__file__).parent / "builtin"
MODELS = {"lcdm": lcdm}


@dataclass(frozen=True)
class Job:
    """One run to make."""

    data: tuple[str, ...]
    """Names from the study's [data] table."""
    prior_name: str
    references: tuple[str, ...]
    datasets: tuple[Dataset, ...]
    exact: bool
    shared_prior: Prior
    settings: Mapping[str, Any]
    """Options for `sample`, with this run's own seed."""

    @property
    def label(self) -> str:
        return "+".join(self.data)

    @property
    def prior(self) -> Prior:
        return joint_prior(self.datasets, self.shared_prior)

    @property
    def identity(self) -> str:
        """The same for two jobs exactly when they ask for the same run."""
        return json.dumps([self.references, self.exact, self.prior.describe(), self.settings])


@dataclass(frozen=True)
class Study:
    name: str
    file: StudyFile
    priors: Mapping[str, Prior]
    datasets: Mapping[str, Dataset]
    """By their references in the file."""

    def jobs(self, seed: int, **options: Any) -> list[Job]:
        """Under each prior: each compared entry of [data] alone, then each comparison's joint run."""
        groups = [tuple(table.between) for table in self.file.compare]
        alone = [(name,) for name in self.file.data if not groups or any(name in group for group in groups)]
        settings = self.file.sampler.model_dump(exclude_none=True)
        settings |= {key: value for key, value in options.items() if value is not None}
        jobs = []
        for prior_name, prior in self.priors.items():
            for data in dict.fromkeys(alone + groups):
                references = tuple(sorted(reference for name in data for reference in self.file.data[name]))
                # The seed depends on what the run is, so that editing a study keeps its other runs.
                own_seed = zlib.crc32(json.dumps([seed, references, prior.describe()]).encode())
                datasets = tuple(self.datasets[reference] for reference in references)
                seeded = settings | {"seed": own_seed}
                jobs.append(Job(data, prior_name, references, datasets, self.file.exact, prior, seeded))
        return jobs

    def overlaps(self, between: Sequence[str]) -> list[str]:
        """Warnings for built-in datasets that are compared although they share data."""
        return [
            f"{first} and {second} share data, but the statistics take them to be independent."
            for one, other in combinations(between, 2)
            for first, second in product(self.file.data[one], self.file.data[other])
            if {first, second} <= set(DATASET_NAMES) and share_data(first, second)
        ]


def load_study(source: str | os.PathLike[str]) -> Study:
    """A study from a TOML file or a built-in name."""
    path = _locate(source)
    try:
        file = parse(path)
        _check_comparisons(file)
        if file.model is not None and file.model not in MODELS:
            raise unknown("model", file.model, MODELS)
        priors = {name: _prior(name, file) for name in file.priors}
        references = [each for listed in file.data.values() for each in listed]
        datasets = load_sources(references, path.parent, exact=file.exact)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return Study(path.stem, file, priors, datasets)


def _locate(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    built_in = {each.stem: each for each in sorted(BUILT_IN.glob("*.toml"))}
    if path.is_file():
        return path
    if str(source) in built_in:
        return built_in[str(source)]
    raise unknown("study", str(source), [*built_in, *map(str, sorted(path.parent.glob("*.toml")))])


def _prior(name: str, file: StudyFile) -> Prior:
    distributions = {}
    for parameter, description in file.priors[name].items():
        try:
            if (kind := next(iter(description))) not in KINDS or kind == "tabulated":
                raise unknown("distribution", kind, (each for each in KINDS if each != "tabulated"))
            distributions[parameter] = from_description(description)
        except InputError as error:
            raise InputError(f"in priors.{name}.{parameter}: {error}") from error
    prior = Prior(distributions)
    if file.model:
        return MODELS[file.model](prior)
    return prior


def _check_comparisons(file: StudyFile) -> None:
    for name, references in file.data.items():
        if len(set(references)) < len(references):
            raise InputError(f"data.{name} lists a dataset twice, which would count it twice.")
    for table in file.compare:
        for name in table.between:
            if name not in file.data:
                raise unknown("name in compare.between:", name, file.data)
        for first, second in combinations(table.between, 2):
            if common := sorted(set(file.data[first]) & set(file.data[second])):
                raise InputError(
                    f"{first} and {second} both hold {common[0]}, but compared data must be independent. "
                    "Keep it on one side, or make it a prior."
                )
    for name in (*file.published, *(name for table in file.compare for name in table.published)):
        if name not in file.priors:
            raise unknown("prior in published:", name, file.priors)
    labels = [*file.data, *("+".join(table.between) for table in file.compare)]
    for label in (label for runs in file.published.values() for label in runs if label not in labels):
        raise unknown("run in published:", label, labels)
