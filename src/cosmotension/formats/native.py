"""cosmotension's own run file: HDF5, laid out as docs/run-files.md describes."""

import io
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import cosmotension
from cosmotension.core.errors import InputError
from cosmotension.formats.atomic import atomic_path
from cosmotension.formats.native_info import info_from_json, info_to_json
from cosmotension.runs.draws import Moments
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun

FORMAT = "cosmotension"
FORMAT_VERSION = 2


def write(run: Run, path: str | os.PathLike[str]) -> None:
    """Store a run whole, replacing any file at `path` only once the new one is complete."""
    import h5py

    # HDF5 cannot recover from a failed write, so the file is built in memory.
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file.attrs.update(
            format=FORMAT, format_version=FORMAT_VERSION, package_version=cosmotension.__version__
        )
        file["info"] = info_to_json(run.info)
        if isinstance(run, NestedRun):
            _write_nested(file, run)
        elif isinstance(run, WeightedRun):
            _write_weighted(file, run)
    with atomic_path(path) as temporary:
        temporary.write_bytes(image.getbuffer())


def read(path: str | os.PathLike[str]) -> Run:
    """The run in a file of this or any earlier format version."""
    import h5py

    try:
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs.get("format") != FORMAT:
                raise InputError("it is not a cosmotension run file.")
            if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                raise InputError(f"it has format version {version}: upgrade cosmotension to open it.")
            info = info_from_json(file["info"][()])
            info = replace(info, label=info.label or Path(path).stem, source=str(path), format=FORMAT)
            return _read_nested(file, info) if file.attrs["kind"] == "nested" else _read_weighted(file, info)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path}: the run file is damaged or cut short ({error}).") from error


def _write_nested(group: Any, run: NestedRun) -> None:
    group.attrs.update(kind="nested", births_known=run.births_known)
    _write_points(group, run, log_l_birth=run.log_l_birth)
    if run.refinement:
        _write_weighted(group.create_group("refinement"), run.refinement)


def _write_weighted(group: Any, run: WeightedRun) -> None:
    group.attrs.update(kind="weighted")
    arrays: dict[str, Any] = {"weights": run.weights}
    if run.chain is not None:
        arrays["chain"] = run.chain
    if run.moments:
        arrays |= {"mean": run.moments.mean, "covariance": run.moments.covariance}
        group.attrs.update(has_log_z=run.moments.has_log_z, log_z_has_error=run.moments.log_z_has_error)
    _write_points(group, run, **arrays)


def _write_points(group: Any, run: Run, **arrays: Any) -> None:
    group["names"] = json.dumps(run.names)
    for name, values in {"log_l": run.log_l, "samples": run.samples, **arrays}.items():
        group.create_dataset(name, data=values, fletcher32=np.size(values) > 0)


def _read_nested(group: Any, info: RunInfo) -> NestedRun:
    return NestedRun(
        **_read_points(group),
        info=info,
        log_l_birth=group["log_l_birth"][()],
        births_known=bool(group.attrs["births_known"]),
        refinement=_read_weighted(group["refinement"], RunInfo()) if "refinement" in group else None,
    )


def _read_weighted(group: Any, info: RunInfo) -> WeightedRun:
    moments = None
    if "mean" in group:
        has_log_z, has_error = (bool(group.attrs.get(key, True)) for key in ("has_log_z", "log_z_has_error"))
        moments = Moments(group["mean"][()], group["covariance"][()], has_log_z, has_error)
    elif old := group.get("reweighting"):  # where version 1 kept a reweighted run's moments
        log_z = info.logged_log_z
        has_error = log_z is None or log_z.error is not None
        moments = Moments(old["mean"][()], old["covariance"][()], log_z is not None, has_error)
        info = replace(info, settings={**info.settings, "overlap": float(old["overlap"][0])})
    chain = group["chain"][()] if "chain" in group else None
    return WeightedRun(
        **_read_points(group),
        info=info,
        weights=group["weights"][()],
        chain=chain,
        independent=chain is None,
        moments=moments,
    )


def _read_points(group: Any) -> dict[str, Any]:
    names = json.loads(group["names"][()])
    return {"log_l": group["log_l"][()], "samples": group["samples"][()], "names": names}
