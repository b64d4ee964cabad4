"""The one reading of a parameter's `prior` entry in Cobaya's input."""

import math
from collections.abc import Mapping
from typing import Any

from cosmotension.core.distributions import Distribution, LogUniform, Normal, TruncatedNormal, Uniform


def cobaya_distribution(entry: Any) -> Distribution:
    """The distribution that a pair of limits, or a `scipy.stats` name with its arguments, stands for.

    It has our own form where there is one, which is quicker and is stored exactly.

    Raises:
        ValueError, TypeError, LookupError or AttributeError: If the entry is not a proper prior.
    """
    if not isinstance(entry, Mapping):
        entry = dict(zip(("min", "max"), entry, strict=True))
    kind = entry.get("dist", "uniform")
    given = {key: float(value) for key, value in entry.items() if key != "dist"}
    loc, scale = given.pop("loc", 0.0), given.pop("scale", 1.0)
    if kind == "truncnorm":
        low = given["min"] if "min" in given else loc + scale * given["a"]
        high = given["max"] if "max" in given else loc + scale * given["b"]
        return TruncatedNormal(loc, scale, low, high)
    high = given.pop("max", loc + scale)
    low = given.pop("min", loc)
    if kind == "uniform":
        return Uniform(low, high)
    if kind == "norm":
        return Normal(loc, scale)
    if kind == "halfnorm":
        return TruncatedNormal(loc, scale, loc, math.inf)
    if kind in ("loguniform", "reciprocal") and low == 0:  # a shifted one is not log-uniform
        return LogUniform(high * given["a"], high * given["b"])
    import scipy.stats

    family = getattr(scipy.stats, kind)
    if not isinstance(family, scipy.stats.rv_continuous):
        raise ValueError(f"{kind} is not a distribution")
    distribution: Distribution = family(loc=low, scale=high - low, **given)
    return distribution
