"""bilby's result, as JSON, as HDF5 or in memory: weighted samples and a logged evidence, or chains."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import LogUniform, Normal, TruncatedNormal, Uniform
from cosmotension.formats import tuning
from cosmotension.formats.facts import Facts
from cosmotension.formats.hdf5 import hdf5_file, opened_hdf5
from cosmotension.formats.root import Format, Root
from cosmotension.formats.rows import interleaved, walkers_of
from cosmotension.formats.text import contents, opened, parsing
from cosmotension.runs.weighted import WeightedRun

_PRIORS: dict[str, tuple[Any, ...]] = {
    "Uniform": (Uniform, "minimum", "maximum"),
    "LogUniform": (LogUniform, "minimum", "maximum"),
    "Gaussian": (Normal, "mu", "sigma"),
    "Normal": (Normal, "mu", "sigma"),
    "TruncatedGaussian": (TruncatedNormal, "mu", "sigma", "minimum", "maximum"),
    "TruncatedNormal": (TruncatedNormal, "mu", "sigma", "minimum", "maximum"),
}
_MARKOV = ("emcee", "ptemcee", "zeus", "kombine", "bilby_mcmc", "ptmcmcsampler", "pymc")
_NOT_NESTED = ("nautilus", "pocomc")
_MARK = "search_parameter_keys"
_REWEIGHTED = "reweighted_using_rejection_sampling"
_SCALARS = (
    _MARK,
    "parameter_labels",
    "sampler",
    "use_ratio",
    "log_evidence",
    "log_evidence_err",
    "log_noise_evidence",
)
_TABLES = ("posterior", "nested_samples")


def _json_file(root: Root) -> Path | None:
    if not (path := root.find(".json") or root.find("_result.json")):
        return None
    with opened(path) as stream:
        start = stream.read(4096)
    has_first_keys = '"outdir"' in start and '"sampler"' in start
    return path if root.stated or "_result.json" in path.name.lower() or has_first_keys else None


def _hdf5_file(root: Root) -> Path | None:
    return hdf5_file(root, _MARK) or hdf5_file(root.at(f"{root}_result"), _MARK)


def read(root: Root) -> WeightedRun:
    """The result in a JSON or HDF5 file."""
    if path := _json_file(root):
        with parsing(path, "bilby result"):
            result = json.loads(contents(path, tuning.MAX_JSON_CHARACTERS))
            tables = {key: (result.get(key) or {}).get("content") for key in _TABLES}
            return _run(result | tables)
    with opened_hdf5(_hdf5_file(root) or root.text, "bilby result") as file:
        result = {key: _plain(file[key]) for key in (*_SCALARS, *_TABLES, "priors") if key in file}
        flags = {_REWEIGHTED: f"meta_data/{_REWEIGHTED}" in file}
        return _run(result | {"priors": json.loads(result["priors"]), "meta_data": flags})


def _plain(item: Any) -> Any:
    """What a group or a dataset of bilby's HDF5 file stands for."""
    if hasattr(item, "items"):
        return {key: _plain(member) for key, member in item.items()}
    if item.dtype.kind not in "OS":
        return item[()]
    text = np.asarray(item.asstr()[()]).tolist()
    return None if text == "__none__" else text


def from_result(source: Any) -> WeightedRun:
    """The samples of a `Result`."""
    result = {key: getattr(source, key, None) for key in (*_SCALARS, "meta_data")}
    result |= {key: getattr(source, f"_{key}", None) for key in _TABLES}  # the properties raise for None
    priors = {
        name: {"__name__": type(prior).__name__, "kwargs": prior.get_instantiation_dict()}
        for name, prior in source.priors.items()
    }
    return _run(result | {"priors": priors})


def _run(result: Mapping[str, Any]) -> WeightedRun:
    facts = _facts(result)
    table: Any = result.get("posterior")
    nested: Any = result.get("nested_samples")
    has_nested = nested is not None and {"weights", "log_likelihood"} <= set(nested)
    # Reweighting changes the posterior and the evidence, and leaves the nested samples as they were.
    same_log_l = (
        table is None or not has_nested or np.isin(table["log_likelihood"], nested["log_likelihood"]).all()
    )
    weights = None
    if has_nested and same_log_l and not (result.get("meta_data") or {}).get(_REWEIGHTED):
        table, weights = nested, np.asarray(nested["weights"], dtype=float)
    log_l = np.array(table["log_likelihood"], dtype=float)
    noise = result.get("log_noise_evidence")
    if result.get("use_ratio") and same_log_l and noise is not None and math.isfinite(noise):
        log_l += noise  # the likelihood was relative to noise, and the evidence is not
    samples = np.column_stack([table[name] for name in facts.names])
    sampler = str(result.get("sampler")).lower()
    if sampler in _MARKOV:
        return _chains(log_l, samples, facts)
    facts.from_nested_sampler = has_nested and sampler not in _NOT_NESTED
    return facts.weighted_run(log_l, weights, samples)


def _chains(log_l: Floats, samples: Floats, facts: Facts) -> WeightedRun:
    """For emcee, bilby lists log L a step at a time but the parameters a walker at a time."""
    walkers = walkers_of(log_l)
    if walkers > 1 and len(log_l) % walkers == 0 and walkers_of(samples[:, 0]) == 1:
        samples = samples.reshape(walkers, -1, samples.shape[1]).swapaxes(0, 1).reshape(samples.shape)
    return facts.weighted_run(log_l, None, samples, interleaved(len(log_l), walkers, facts))


def _facts(result: Mapping[str, Any]) -> Facts:
    names = tuple(result[_MARK])
    labels = zip(names, result.get("parameter_labels") or (), strict=False)
    facts = Facts(
        names=names, sampled=names, labels={name: (label or "").strip("$") for name, label in labels}
    )
    facts.set_evidence(result.get("log_evidence"), result.get("log_evidence_err"))
    for name, prior in result["priors"].items():
        kind = prior.get("__name__") if isinstance(prior, Mapping) else None
        if kind in _PRIORS and name in names:
            distribution, *keys = _PRIORS[kind]
            facts.distributions[name] = distribution(*(float(prior["kwargs"][key]) for key in keys))
        elif kind == "DeltaFunction":
            facts.fixed[name] = float(prior["kwargs"]["peak"])
        elif kind == "Constraint":
            facts.unstated = f"a constraint on {name}"
    return facts


FORMAT = Format(
    "bilby", (r"\.(json|hdf5)", ""), lambda root: bool(_json_file(root) or _hdf5_file(root)), read
)
