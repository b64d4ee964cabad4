"""A study file, with its priors built and its datasets loaded."""

import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cosmotension.core.dataset import Dataset
from cosmotension.core.distributions import KINDS, from_description
from cosmotension.core.errors import InputError, unknown
from cosmotension.core.model import Model
from cosmotension.core.prior import Prior
from cosmotension.cosmology.models import load_model
from cosmotension.cosmology.registry import load_dataset
from cosmotension.studies.priors import SharedPrior, in_model
from cosmotension.studies.schema import StudyFile, parse
from cosmotension.studies.user_code import COBAYA_SUFFIXES, Address, load_user_dataset

BUILT_IN = Path(__file__).parent / "builtin"


@dataclass(frozen=True)
class Study:
    """A study, ready to run.

    Attributes:
        name: Its file's stem.
        file: The file's tables, with each dataset's reference spelt in one way.
        models: Its models, if any. The others are held against the first.
        stated_priors: Each of its priors, as the file states it.
        datasets: Each dataset, by its reference.
    """

    name: str
    file: StudyFile
    models: tuple[Model, ...]
    stated_priors: Mapping[str, Prior]
    datasets: Mapping[str, Dataset]

    @property
    def priors(self) -> dict[str, Prior]:
        """Each prior in the first model, as a run of all of the data would have it."""
        model = self.models[0] if self.models else None
        return {name: self.shared_prior(name, model).whole for name in self.stated_priors}

    def shared_prior(self, name: str, model: Model | None) -> SharedPrior:
        """What the runs share under one prior and in one model."""
        return SharedPrior(in_model(self.stated_priors[name], model, self.models), model, self.datasets)


def load_study(source: str | os.PathLike[str]) -> Study:
    """A study from a TOML file or a built-in name."""
    path = _study_path(source)
    folder, loading = path.parent.resolve(), uuid.uuid4().hex
    try:
        file = parse(path)
        models = tuple(map(load_model, file.models or file.model))
        priors = {name: _prior(name, file) for name in file.priors}
        data = {
            name: [reference for each in listed for reference in _normalised(each, folder)]
            for name, listed in file.data.items()
        }
        references = dict.fromkeys(each for listed in data.values() for each in listed)
        datasets = {each: _dataset(each, folder, loading, file.exact) for each in references}
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if not models and not any(file.priors.values()) and all(each.key for each in datasets.values()):
        models = (load_model("lcdm"),)  # nothing else could give these data a prior
    return Study(path.stem, file.model_copy(update={"data": data}), models, priors, datasets)


def _study_path(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    built_in = {each.stem: each for each in sorted(BUILT_IN.glob("*.toml"))}
    if path.is_file():
        return path
    if str(source) in built_in:
        return built_in[str(source)]
    raise unknown("study", str(source), [*built_in, *map(str, sorted(path.parent.glob("*.toml")))])


def _prior(name: str, file: StudyFile) -> Prior:
    kinds = [kind for kind in KINDS if kind != "tabulated"]
    distributions = {}
    for parameter, description in file.priors[name].items():
        try:
            if (kind := next(iter(description))) not in kinds:
                raise unknown("distribution", kind, kinds)
            distributions[parameter] = from_description(description)
        except InputError as error:
            raise InputError(f"in priors.{name}.{parameter}: {error}") from error
    return Prior(distributions)


def _normalised(reference: str, folder: Path) -> list[str]:
    """One spelling for `like.py:b` and `./like.py:b`; and `desi_dr2+bbn` as two, as `compare` takes it."""
    file, name = _file_and_name(reference)
    if not file:
        parts = [each.strip() for each in reference.split("+")]
        return parts if all(parts) else [reference]
    relative = os.path.relpath((folder / Path(file).expanduser()).resolve(), folder)
    return [relative if file == reference else f"{relative}:{name}"]


def _dataset(reference: str, folder: Path, loading: str, exact: bool) -> Dataset:
    file, name = _file_and_name(reference)
    if not file:
        return load_dataset(name, exact=exact)
    return load_user_dataset(Address((folder / file).resolve(), name, loading))


def _file_and_name(reference: str) -> tuple[str, str]:
    """A built-in dataset has no file, and a Cobaya input takes its file's name."""
    if reference.lower().endswith(COBAYA_SUFFIXES):
        return reference, Path(reference).stem
    if reference.endswith(".py"):
        raise InputError(f"say which dataset in {reference} to use, as in {reference}:name.")
    file, _, name = reference.rpartition(":")
    return file, name.strip()
