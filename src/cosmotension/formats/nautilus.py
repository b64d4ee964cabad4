"""nautilus: importance samples in shells, from its checkpoint file or from the sampler itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.moments import effective_size
from cosmotension.formats.arrays import named_columns
from cosmotension.formats.companions import evidence
from cosmotension.formats.format import Format, Request
from cosmotension.formats.hdf5 import hdf5_file, holds, opened_hdf5
from cosmotension.runs.info import RunInfo
from cosmotension.runs.weighted import WeightedRun


def read(request: Request) -> WeightedRun:
    """The checkpoint holds points of the unit cube and not the prior, so the run has no parameters."""
    with opened_hdf5(hdf5_file(request.root) or request.root, "nautilus checkpoint") as file:
        state = file["sampler"].attrs
        counts, explored = state["shell_n"], bool(state["explored"])
        starts = state["shell_end_exp"] if explored and state["_discard_exploration"] else 0 * counts
        log_l = np.concatenate([file[f"sampler/log_l_{i}"][start:] for i, start in enumerate(starts)])
        log_weights = log_l + np.repeat(state["shell_log_v"] - np.log(np.maximum(counts, 1)), counts)
    return _run(log_l, log_weights, float(np.logaddexp.reduce(log_weights)), explored)


def from_sampler(sampler: Any, burn_in: float | None) -> WeightedRun:
    by_name = not callable(sampler.prior) or sampler.pass_dict
    points, log_weights, log_l = sampler.posterior(return_as_dict=by_name)
    if by_name and not isinstance(points, Mapping):
        points = {name: [point[name] for point in points] for name in points[0]}
    return _run(log_l, log_weights, sampler.log_z, sampler.explored, points)


def _run(log_l: Floats, log_weights: Floats, log_z: float, explored: bool, points: Any = None) -> WeightedRun:
    weights = np.exp(log_weights - log_weights.max())
    warnings = () if explored else ("the run is unfinished: nautilus was still exploring.",)
    info = RunInfo(logged_log_z=evidence(log_z, effective_size(weights) ** -0.5), warnings=warnings)
    samples, names = (None, None) if points is None else named_columns(points)
    return WeightedRun(
        log_l=log_l, weights=weights, samples=samples, names=names, info=info, independent=True
    )


FORMAT = Format("nautilus", ("",), lambda request: holds(request.root, "sampler/log_l_0"), read)
