"""emcee: an ensemble of walkers, from a sampler, a backend or the backend's HDF5 file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.formats.columns import NamedTable, run_of
from cosmotension.formats.facts import Facts
from cosmotension.formats.hdf5 import hdf5_file, opened_hdf5
from cosmotension.formats.roles import Role, roles_of
from cosmotension.formats.root import Format, Root
from cosmotension.runs.run import Run


def _backends(root: Root) -> list[str]:
    """The groups of the root's file that hold a run. emcee's default name is `mcmc`."""
    if not (path := hdf5_file(root)):
        return []
    with opened_hdf5(path, "HDF5 file") as file:
        return [name for name in file if f"{name}/log_prob" in file and "iteration" in file[name].attrs]


def read(root: Root) -> Run:
    """The walkers in a backend's file."""
    facts, backends = Facts(), _backends(root)
    name = "mcmc" if "mcmc" in backends else backends[0]
    if len(backends) > 1:
        choice = "To choose one, pass emcee.backends.HDFBackend(path, name=...) to read()."
        if name != "mcmc":
            raise InputError(f"{root} holds several emcee runs: {', '.join(backends)}. {choice}")
        facts.warn("file-not-read", f"of the runs {', '.join(backends)}, only mcmc was read. {choice}")
    with opened_hdf5(hdf5_file(root) or root.text, "emcee backend") as file:
        group = file[name]
        steps = group.attrs["iteration"]  # the datasets are grown ahead of the sampler
        blobs = group["blobs"][:steps] if "blobs" in group else None
        return _run(group["chain"][:steps], group["log_prob"][:steps], blobs, None, facts)


def from_sampler(sampler: Any) -> Run:
    """The walkers of an `EnsembleSampler` or a backend."""
    named = getattr(sampler, "parameter_names", None)
    return _run(sampler.get_chain(), sampler.get_log_prob(), sampler.get_blobs(), named, Facts())


def _run(chain: Floats, log_prob: Floats, blobs: Any, named: Any, facts: Facts) -> Run:
    steps, walkers, dimensions = chain.shape
    names = [f"p{i}" for i in range(dimensions)]
    for key, columns in named.items() if isinstance(named, Mapping) else ():
        for count, column in enumerate(np.atleast_1d(columns)):
            names[column] = f"{key}{count}" if np.ndim(columns) else key
    facts.sampled = tuple(names) if named else None  # numbered names are no claim that runs share them
    extra = {Role.LOG_POST: log_prob.ravel(), Role.CHAIN: np.tile(np.arange(walkers), steps)}
    fields = () if blobs is None else blobs.dtype.names or ()
    for role, field in roles_of(fields).items():
        if role in (Role.LOG_L, Role.LOG_PRIOR):  # outside the prior, a blob may hold anything
            extra[role] = np.where(log_prob > -np.inf, blobs[fields[field]], -np.inf).ravel()
    arrays: list[Any] = [chain.reshape(-1, dimensions), *extra.values()]
    table = NamedTable.of([*names, *[""] * len(extra)], arrays)
    roles = {role: column for column, role in enumerate(extra, dimensions)}
    return run_of(table, roles, range(dimensions), facts)


FORMAT = Format("emcee", ("",), lambda root: bool(_backends(root)), read)
