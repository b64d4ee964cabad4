"""The built-in datasets, which are the files of `data/`: listing them and loading them."""

import importlib
from dataclasses import dataclass
from functools import partial

from cosmotension.core.dataset import Dataset
from cosmotension.core.errors import unknown
from cosmotension.core.gaussian_data import GaussianData
from cosmotension.cosmology import data
from cosmotension.cosmology.data import DATASET_NAMES
from cosmotension.cosmology.downloads import is_cached, sources
from cosmotension.cosmology.entry import BuiltInLikelihood, Entry
from cosmotension.cosmology.parameters import required, spellings
from cosmotension.cosmology.theory.emulated import EmulatedTheory
from cosmotension.cosmology.theory.exact import CambTheory
from cosmotension.cosmology.theory.interface import Theory


def find_entry(name: str) -> Entry:
    """What a dataset's file declares. Nothing is downloaded."""
    if name not in DATASET_NAMES:
        raise unknown("dataset", str(name), DATASET_NAMES)
    entry: Entry = importlib.import_module(f"{data.__name__}.{name}").ENTRY
    return entry


def load_dataset(name: str, *, exact: bool = False) -> Dataset:
    """A built-in dataset, whose files are downloaded on first use.

    Args:
        name: one of those that `cosmotension datasets` lists.
        exact: take the theory from CAMB instead of the emulators, at up to seconds per point.
    """
    entry = find_entry(name)
    theory: Theory = CambTheory() if exact else EmulatedTheory()
    domains = [theory.domains[prediction] for prediction in entry.uses if prediction in theory.domains]
    reads = (*entry.reads, *entry.nuisance.names)
    likelihood = BuiltInLikelihood(name, reads, entry.build(theory), domains, entry.uses)
    parts = likelihood.parts
    can_simulate = len(parts) == len(likelihood.terms)
    make = (
        partial(GaussianData.from_terms, parts, function=likelihood)
        if can_simulate
        else partial(Dataset, likelihood)
    )
    return make(
        prior=entry.nuisance,
        name=name,
        check=likelihood.check if domains else None,
        citation=entry.citation,
        reads=[spelling for parameter in likelihood.reads for spelling in spellings(parameter)],
        overlaps=entry.overlaps,
        needs=entry.needs,
        key=name,
        theory=theory.name,
        check_prior=likelihood.check_prior,
    )


@dataclass(frozen=True)
class Listing:
    """What `cosmotension datasets` shows of a dataset."""

    name: str
    summary: str
    parameters: tuple[str, ...]
    nuisance: tuple[str, ...]
    overlaps: tuple[str, ...]
    citation: str
    cached: bool
    files: list[dict[str, str]]


def catalogue() -> list[Listing]:
    """Every dataset, described without loading or downloading any."""
    entries = {name: find_entry(name) for name in DATASET_NAMES}
    return [
        Listing(
            name,
            entry.summary,
            parameters=tuple(" or ".join(spellings(parameter)) for parameter in required(entry.reads)),
            nuisance=entry.nuisance.names,
            overlaps=tuple(other for other in entries if other != name and share_data(name, other)),
            citation=entry.citation,
            cached=all(map(is_cached, entry.files)),
            files=[{"path": file, **sources()[file]._asdict()} for file in entry.files],
        )
        for name, entry in entries.items()
    ]


def share_data(first: str, second: str) -> bool:
    """Whether two built-in datasets are known not to be independent."""
    return not set(find_entry(first).overlaps).isdisjoint(find_entry(second).overlaps)
