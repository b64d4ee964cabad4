"""emcee: an ensemble of walkers, from a sampler, a backend or the backend's HDF5 file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.formats.facts import Facts
from cosmotension.formats.hdf5 import hdf5_file, holds, opened_hdf5
from cosmotension.formats.root import Format, Root
from cosmotension.formats.rows import POSTERIOR_AS_LIKELIHOOD, interleaved
from cosmotension.runs.weighted import WeightedRun


def read(root: Root) -> WeightedRun:
    """The walkers in a backend's file."""
    with opened_hdf5(hdf5_file(root) or root.text, "emcee backend") as file:
        group = file["mcmc"]
        steps = group.attrs["iteration"]  # the datasets are grown ahead of the sampler
        blobs = group["blobs"][:steps] if "blobs" in group else None
        return _run(group["chain"][:steps], group["log_prob"][:steps], blobs, Facts())


def from_sampler(sampler: Any) -> WeightedRun:
    """The walkers of an `EnsembleSampler` or a backend."""
    facts, chain = Facts(), sampler.get_chain()
    if isinstance(named := getattr(sampler, "parameter_names", None), Mapping):
        names = [f"p{i}" for i in range(chain.shape[-1])]
        for key, columns in named.items():
            for count, column in enumerate(np.atleast_1d(columns)):
                names[column] = f"{key}{count}" if np.ndim(columns) else key
        facts.names = facts.sampled = tuple(names)
    return _run(chain, sampler.get_log_prob(), sampler.get_blobs(), facts)


def _run(chain: Floats, log_prob: Floats, blobs: Any, facts: Facts) -> WeightedRun:
    steps, walkers, dimensions = chain.shape
    fields = () if blobs is None else blobs.dtype.names or ()
    inside = log_prob > -np.inf
    if name := next((name for name in ("log_likelihood", "log_like", "log_l") if name in fields), None):
        log_l = np.where(inside, blobs[name], -np.inf)
    elif "log_prior" in fields:
        log_l = log_prob - np.where(inside, blobs["log_prior"], 0)
    else:
        log_l = log_prob
        text = (
            "emcee stores only the log probability, which is taken as log L. That is right if your log prior "
            "is 0 inside its limits; otherwise return a blob named log_likelihood or log_prior."
        )
        facts.warn(POSTERIOR_AS_LIKELIHOOD, text)
    if not facts.names:
        facts.number_columns(dimensions)
    walker = interleaved(steps * walkers, walkers, facts)
    return facts.weighted_run(log_l.ravel(), None, chain.reshape(-1, dimensions), walker)


FORMAT = Format("emcee", ("",), lambda root: holds(root, "mcmc/log_prob"), read)
