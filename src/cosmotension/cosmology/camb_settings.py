"""The fixed settings of CAMB, which the exact likelihoods and the emulators' training share."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import require
from cosmotension.core.parameters import Columns

H0_RANGE = (20.0, 100.0)  # CosmoMC's limits

SETTINGS = {
    "num_massive_neutrinos": 1,
    "mnu": 0.06,
    "nnu": 3.046,
    "bbn_predictor": "PArthENoPE_880.2_standard.dat",
    "halofit_version": "mead2016",
}
_CAMB_NAMES = ("ombh2", "omch2", "theta", "H0", "tau", "logA", "ns")


def camb_params(point: Mapping[str, float], **extra: Any) -> Any:
    """`CAMBparams` at one point, by CosmoMC's names. `tau`, `logA` and `ns` may be left out."""
    camb = require("camb", "camb")
    camb.config.print_fortran_warnings = False  # they would go to standard output, among the results
    given: dict[str, Any] = {name: point[name] for name in ("ombh2", "omch2", "tau", "ns") if name in point}
    if "H0" in point:
        given["H0"] = point["H0"]
    else:
        given |= {"cosmomc_theta": point["theta"] / 100, "theta_H0_range": H0_RANGE}
    if "logA" in point:
        given["As"] = 1e-10 * np.exp(point["logA"])
    return camb.set_params(**given | SETTINGS | extra)


def by_theta(p: Columns) -> bool:
    """Whether theta sets the expansion: it does unless H0 is sampled too."""
    return "theta" in p and "H0" not in tuple(p)


def points(p: Columns) -> Iterator[dict[str, float]]:
    """The cosmological parameters of a batch, sampled or derived, one point at a time."""
    names = [name for name in _CAMB_NAMES if name in p and name != ("H0" if by_theta(p) else "theta")]
    for values in zip(*(p[name] for name in names), strict=True):
        yield dict(zip(names, map(float, values), strict=True))


def each_point(theory: Callable[[dict[str, float]], Floats], p: Columns, size: int) -> Floats:
    """`theory` at each point of a batch, (n, size). A row is NaN where CAMB finds no solution."""
    camb = require("camb", "camb")
    rows = []
    for point in points(p):
        rows.append(np.full(size, np.nan))
        if _is_physical(point):
            with suppress(camb.CAMBError, camb.CAMBValueError):
                rows[-1] = theory(point)
    return np.reshape(rows, (-1, size))


def _is_physical(point: Mapping[str, float]) -> bool:
    """CAMB does not check these, and may abort the interpreter on them."""
    finite = all(map(math.isfinite, point.values()))
    return finite and point["ombh2"] > 0 and point["omch2"] >= 0 and point.get("tau", 0) >= 0
