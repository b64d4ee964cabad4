"""cosmotension's own run file: HDF5, laid out as docs/run-files.md describes."""

import io
import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

import cosmotension
from cosmotension.core.distributions import from_description
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.core.prior import Prior
from cosmotension.formats.atomic import atomic_path
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun, Refinement
from cosmotension.runs.reweighting import ReweightedRun, Reweighting
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun

FORMAT = "cosmotension"
FORMAT_VERSION = 1


def write(run: Run, path: str | os.PathLike[str]) -> None:
    """Store a run whole, replacing any file at `path` only once the new one is complete."""
    import h5py

    # HDF5 cannot recover from a failed write, so the file is built in memory.
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file.attrs.update(
            format=FORMAT, format_version=FORMAT_VERSION, package_version=cosmotension.__version__
        )
        file["info"] = json.dumps(_plain_info(run.info), default=lambda value: value.tolist())
        _write_run(file, run)
    with atomic_path(path) as temporary:
        temporary.write_bytes(image.getbuffer())


def read(path: str | os.PathLike[str]) -> Run:
    import h5py

    try:
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs.get("format") != FORMAT:
                raise InputError("it is not a cosmotension run file.")
            if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                raise InputError(f"it has format version {version}: upgrade cosmotension to open it.")
            info = _info_from(json.loads(file["info"][()]))
            return _read_run(
                file, replace(info, label=info.label or Path(path).stem, source=str(path), format=FORMAT)
            )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path}: the run file is damaged or cut short ({error}).") from error


def _write_run(group: Any, run: Run) -> None:
    group["names"] = json.dumps(run.names)
    arrays: dict[str, Any] = {"log_l": run.log_l, "samples": run.samples}
    if isinstance(run, NestedRun):
        group.attrs.update(kind="nested", births_known=run.births_known)
        arrays["log_l_birth"] = run.log_l_birth
        if run.refinement:
            refinement = group.create_group("refinement")
            _write_arrays(refinement, {"mean": run.refinement.mean, "covariance": run.refinement.covariance})
            _write_run(refinement, run.refinement.posterior)
    else:
        group.attrs.update(kind="weighted")
        arrays["weights"] = run.weights
        if (chain := run.posterior.chain) is not None:
            arrays["chain"] = chain
        if isinstance(run, ReweightedRun):
            kept = {
                name: np.atleast_1d(getattr(run.reweighting, name))
                for name in ("mean", "covariance", "overlap")
            }
            _write_arrays(group.create_group("reweighting"), kept)
    _write_arrays(group, arrays)


def _write_arrays(group: Any, arrays: dict[str, Any]) -> None:
    for name, values in arrays.items():
        group.create_dataset(name, data=values, fletcher32=np.size(values) > 0)


def _read_run(group: Any, info: RunInfo) -> Run:
    common = {"log_l": group["log_l"][()], "samples": group["samples"][()], "info": info}
    common["names"] = json.loads(group["names"][()])
    if group.attrs["kind"] == "weighted":
        chain = group["chain"][()] if "chain" in group else None
        run = WeightedRun(**common, weights=group["weights"][()], chain=chain, independent=chain is None)
        if kept := group.get("reweighting"):
            moments = kept["mean"][()], kept["covariance"][()], float(kept["overlap"][0])
            return ReweightedRun(run, Reweighting(run.weights, run.log_l, *moments), info)
        return run
    refinement = None
    if stage := group.get("refinement"):
        posterior = _read_run(stage, RunInfo()).posterior
        refinement = Refinement(
            posterior=posterior, mean=stage["mean"][()], covariance=stage["covariance"][()]
        )
    births_known = bool(group.attrs["births_known"])
    return NestedRun(
        **common, log_l_birth=group["log_l_birth"][()], refinement=refinement, births_known=births_known
    )


def _plain_info(info: RunInfo) -> dict[str, Any]:
    plain = asdict(replace(info, prior=None, labels=dict(info.labels), settings=dict(info.settings)))
    del plain["source"], plain["format"]
    return plain | {"prior": info.prior.describe() if info.prior else None}


def _info_from(plain: dict[str, Any]) -> RunInfo:
    if plain["prior"] is not None:
        plain["prior"] = Prior({name: from_description(each) for name, each in plain["prior"].items()})
    for key in ("allowed_fraction", "logged_log_z"):
        plain[key] = plain[key] and Estimate(**plain[key])
    for key in ("sampled", "warnings"):
        plain[key] = None if plain[key] is None else tuple(plain[key])
    return RunInfo(**plain)
