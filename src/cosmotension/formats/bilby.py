"""bilby's JSON result: weighted samples and a logged evidence."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cosmotension.core.distributions import Distribution, LogUniform, Normal, TruncatedNormal, Uniform
from cosmotension.core.prior import Prior
from cosmotension.formats.companions import evidence
from cosmotension.formats.dead_points import as_nested
from cosmotension.formats.format import Format, Request
from cosmotension.formats.text import contents, find, opened, understood
from cosmotension.runs.info import RunInfo
from cosmotension.runs.weighted import WeightedRun

MAX_JSON_CHARACTERS = 2_000_000_000

_PRIORS: dict[str, tuple[Any, ...]] = {
    "Uniform": (Uniform, "minimum", "maximum"),
    "LogUniform": (LogUniform, "minimum", "maximum"),
    "Gaussian": (Normal, "mu", "sigma"),
    "Normal": (Normal, "mu", "sigma"),
    "TruncatedGaussian": (TruncatedNormal, "mu", "sigma", "minimum", "maximum"),
    "TruncatedNormal": (TruncatedNormal, "mu", "sigma", "minimum", "maximum"),
}


def _path(root: str) -> Path | None:
    return find(root, ".json") or find(root, "_result.json")


def recognise(request: Request) -> bool:
    if not (path := _path(request.root)):
        return False
    with opened(path) as stream:
        start = stream.read(4096)
    return (
        request.stated
        or "_result.json" in path.name.lower()
        or ('"outdir"' in start and '"sampler"' in start)
    )


def read(request: Request) -> WeightedRun:
    path = _path(request.root) or Path(request.root)
    with understood(path, "bilby result"):
        result = json.loads(contents(path, MAX_JSON_CHARACTERS))
        nested = (result.get("nested_samples") or {}).get("content", {})
        table = nested if {"weights", "log_likelihood"} <= set(nested) else result["posterior"]["content"]
        log_l = np.array(table["log_likelihood"], dtype=float)
        noise = result.get("log_noise_evidence")
        if result.get("use_ratio") and noise is not None and math.isfinite(noise):
            log_l += noise  # the likelihood was relative to noise, and the evidence is not
        names = tuple(result["search_parameter_keys"])
        priors = {name: each for name in names if (each := _distribution(result["priors"].get(name)))}
        info = RunInfo(
            labels={
                n: s.strip("$") for n, s in zip(names, result.get("parameter_labels") or (), strict=False)
            },
            logged_log_z=evidence(result.get("log_evidence"), result.get("log_evidence_err")),
        ).with_prior(sampled=names, stated=Prior(priors) if priors else None)
        return WeightedRun(
            log_l=log_l,
            weights=nested["weights"] if table is nested else None,
            samples=np.column_stack([table[name] for name in names]),
            names=names,
            info=as_nested(info) if table is nested and result.get("sampler") != "nautilus" else info,
            independent=True,  # bilby thins its MCMC samplers' chains by their autocorrelation time
        )


def _distribution(stated: Any) -> Distribution | None:
    if not isinstance(stated, Mapping) or stated.get("__name__") not in _PRIORS:
        return None
    kind, *keys = _PRIORS[stated["__name__"]]
    distribution: Distribution = kind(*(float(stated["kwargs"][key]) for key in keys))
    return distribution


FORMAT = Format("bilby", (r"\.json",), recognise, read)
