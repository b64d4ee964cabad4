"""bilby's JSON result: weighted samples and a logged evidence."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cosmotension.core.distributions import Distribution, LogUniform, Normal, TruncatedNormal, Uniform
from cosmotension.formats import tuning
from cosmotension.formats.facts import Facts
from cosmotension.formats.root import Format, Root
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


def _path(root: Root) -> Path | None:
    return root.find(".json") or root.find("_result.json")


def recognise(root: Root) -> bool:
    """Whether a JSON file has bilby's name or its first keys."""
    if not (path := _path(root)):
        return False
    with opened(path) as stream:
        start = stream.read(4096)
    return (
        root.stated or "_result.json" in path.name.lower() or ('"outdir"' in start and '"sampler"' in start)
    )


def read(root: Root) -> WeightedRun:
    """The nested samples if the result has them, and otherwise its posterior."""
    path = _path(root) or Path(root.text)
    with parsing(path, "bilby result"):
        result = json.loads(contents(path, tuning.MAX_JSON_CHARACTERS))
        nested = (result.get("nested_samples") or {}).get("content", {})
        table = nested if {"weights", "log_likelihood"} <= set(nested) else result["posterior"]["content"]
        log_l = np.array(table["log_likelihood"], dtype=float)
        noise = result.get("log_noise_evidence")
        if result.get("use_ratio") and noise is not None and math.isfinite(noise):
            log_l += noise  # the likelihood was relative to noise, and the evidence is not
        names = tuple(result["search_parameter_keys"])
        labels = zip(names, result.get("parameter_labels") or (), strict=False)
        facts = Facts(names=names, sampled=names, labels={name: label.strip("$") for name, label in labels})
        facts.distributions = {
            name: each for name in names if (each := _distribution(result["priors"].get(name)))
        }
        facts.set_evidence(result.get("log_evidence"), result.get("log_evidence_err"))
        facts.from_nested_sampler = table is nested and result.get("sampler") != "nautilus"
        weights = nested["weights"] if table is nested else None
        return facts.weighted_run(log_l, weights, np.column_stack([table[name] for name in names]))


def _distribution(stated: Any) -> Distribution | None:
    if not isinstance(stated, Mapping) or stated.get("__name__") not in _PRIORS:
        return None
    kind, *keys = _PRIORS[stated["__name__"]]
    distribution: Distribution = kind(*(float(stated["kwargs"][key]) for key in keys))
    return distribution


FORMAT = Format("bilby", (r"\.json",), recognise, read)
