"""emcee: an ensemble of walkers, from a sampler, a backend or the backend's HDF5 file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.formats.chains import interleaved, markov_run
from cosmotension.formats.format import Format, Request
from cosmotension.formats.hdf5 import hdf5_file, holds, opened_hdf5
from cosmotension.runs.info import RunInfo
from cosmotension.runs.weighted import WeightedRun

_PRIORS_LEFT_IN = (
    "emcee stores only the log probability, which is taken as log L. That is right if your log prior is 0 "
    "inside its limits; otherwise return a blob named log_likelihood or log_prior."
)


def read(request: Request) -> WeightedRun:
    with opened_hdf5(hdf5_file(request.root) or request.root, "emcee backend") as file:
        group = file["mcmc"]
        steps = group.attrs["iteration"]  # the datasets are grown ahead of the sampler
        blobs = group["blobs"][:steps] if "blobs" in group else None
        return _run(group["chain"][:steps], group["log_prob"][:steps], blobs, None, request.burn_in)


def from_sampler(sampler: Any, burn_in: float | None) -> WeightedRun:
    names = getattr(sampler, "parameter_names", None)
    return _run(sampler.get_chain(), sampler.get_log_prob(), sampler.get_blobs(), names, burn_in)


def _run(chain: Floats, log_prob: Floats, blobs: Any, named: Any, burn_in: float | None) -> WeightedRun:
    steps, walkers, dimensions = chain.shape
    fields = () if blobs is None else blobs.dtype.names or ()
    log_l, warnings = log_prob, []
    if name := next((name for name in ("log_likelihood", "log_like", "log_l") if name in fields), None):
        log_l = blobs[name]
    elif "log_prior" in fields:
        log_l = log_prob - np.where(log_prob > -np.inf, blobs["log_prior"], 0)
    else:
        warnings.append(_PRIORS_LEFT_IN)
    inside = log_prob.ravel() > -np.inf  # a walker may start outside the prior
    names = [f"p{i}" for i in range(dimensions)]
    for key, columns in named.items() if isinstance(named, Mapping) else ():
        for count, column in enumerate(np.atleast_1d(columns)):
            names[column] = f"{key}{count}" if np.ndim(columns) else key
    return markov_run(
        np.where(inside, log_l.ravel(), -np.inf),
        inside.astype(float),
        interleaved(steps * walkers, walkers),
        samples=lambda: chain.reshape(-1, dimensions),
        names=names,
        info=RunInfo(warnings=tuple(warnings)).with_prior(sampled=tuple(names) if named else None),
        burn_in=burn_in,
        ensemble=True,
    )


FORMAT = Format("emcee", ("",), lambda request: holds(request.root, "mcmc/log_prob"), read)
