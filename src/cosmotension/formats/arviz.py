"""ArviZ, as PyMC, NumPyro and Stan use it: groups of arrays by chain and draw, in memory or in netCDF."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.formats.arrays import flattened
from cosmotension.formats.facts import Facts
from cosmotension.formats.hdf5 import hdf5_file, opened_hdf5
from cosmotension.formats.roles import Role, role_of
from cosmotension.formats.root import Format, Root
from cosmotension.formats.rows import consecutive
from cosmotension.runs.run import Run

_MARK = "posterior/draw"


def read(root: Root) -> Run:
    """The chains in a netCDF-4 file, which is HDF5 underneath."""
    with opened_hdf5(hdf5_file(root, _MARK) or root.text, "ArviZ file") as file:
        posterior, likelihoods = (
            {name: array for name, array in file.get(group, {}).items() if not array.is_scale}
            for group in ("posterior", "log_likelihood")
        )
        return _run(posterior, likelihoods)


def from_inference_data(source: Any) -> Run:
    """The chains in an `InferenceData`, or in the `DataTree` that succeeds it."""
    posterior, likelihoods = (
        {
            str(name): array.transpose("chain", "draw", ...).values
            for name, array in source[group].data_vars.items()
        }
        if group in source
        else {}
        for group in ("posterior", "log_likelihood")
    )
    return _run(posterior, likelihoods)


def _run(posterior: Mapping[str, Any], likelihoods: Mapping[str, Any]) -> Run:
    """log L is the sum over all observations. `lp` will not do: it has the prior and a Jacobian in it."""
    own = {name: array for name, array in posterior.items() if role_of(name) is Role.LOG_L}
    terms = list((likelihoods or own).values())
    if not terms or not posterior:
        raise InputError(
            "these samples need a posterior group and a log_likelihood group. Add the second with "
            "pm.compute_log_likelihood, az.from_numpyro(mcmc, log_likelihood=True) or a log_lik in Stan; "
            "or store log L as a variable named log_likelihood."
        )
    chains, draws = terms[0].shape[:2]
    log_l = np.concatenate(
        [
            sum(term[chain].reshape(draws, -1).sum(axis=1, dtype=float) for term in terms)
            for chain in range(chains)
        ]
    )
    arrays = {name: np.asarray(array) for name, array in posterior.items() if name not in own}
    columns = flattened(
        {name: each.reshape(chains * draws, *each.shape[2:]) for name, each in arrays.items()}, ""
    )
    samples = np.column_stack(list(columns.values()))
    return Facts(names=tuple(columns)).weighted_run(log_l, None, samples, consecutive([draws] * chains))


FORMAT = Format("arviz", ("",), lambda root: bool(hdf5_file(root, _MARK)), read)
