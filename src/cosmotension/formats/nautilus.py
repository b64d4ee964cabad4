"""nautilus: importance samples in shells, from its checkpoint file or from the sampler itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.moments import effective_size
from cosmotension.core.notes import UNFINISHED
from cosmotension.formats.arrays import named_columns
from cosmotension.formats.facts import Facts
from cosmotension.formats.hdf5 import hdf5_file, opened_hdf5
from cosmotension.formats.root import Format, Root
from cosmotension.runs.weighted import WeightedRun

_MARK = "sampler/log_l_0"


def read(root: Root) -> WeightedRun:
    """The checkpoint holds points of the unit cube and not the prior, so the run has no parameters."""
    with opened_hdf5(hdf5_file(root, _MARK) or root.text, "nautilus checkpoint") as file:
        state = file["sampler"].attrs
        counts, explored = state["shell_n"], bool(state["explored"])
        starts = state["shell_end_exp"] if explored and state["_discard_exploration"] else 0 * counts
        log_l = np.concatenate([file[f"sampler/log_l_{i}"][start:] for i, start in enumerate(starts)])
        log_weights = log_l + np.repeat(state["shell_log_v"] - np.log(np.maximum(counts, 1)), counts)
    return _run(log_l, log_weights, float(np.logaddexp.reduce(log_weights)), explored)


def from_sampler(sampler: Any) -> WeightedRun:
    """The posterior of a `nautilus.Sampler`."""
    by_name = not callable(sampler.prior) or sampler.pass_dict
    points, log_weights, log_l = sampler.posterior(return_as_dict=by_name)
    if by_name and not isinstance(points, Mapping):
        points = {name: [point[name] for point in points] for name in points[0]}
    return _run(log_l, log_weights, sampler.log_z, sampler.explored, points)


def _run(log_l: Floats, log_weights: Floats, log_z: float, explored: bool, points: Any = None) -> WeightedRun:
    facts, samples = Facts(), None
    weights = np.exp(log_weights - log_weights.max())
    facts.set_evidence(log_z, effective_size(weights) ** -0.5)
    if not explored:
        facts.warn(UNFINISHED, "the run is unfinished: nautilus was still exploring.")
    if points is not None:
        samples, facts.names = named_columns(points)
    return facts.weighted_run(log_l, weights, samples)


FORMAT = Format("nautilus", ("",), lambda root: bool(hdf5_file(root, _MARK)), read)
