"""How CAMB is set up and called, which the exact theory and the emulators' training share."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import require
from cosmotension.core.parameters import Columns
from cosmotension.core.quantities import LCDM_VALUES
from cosmotension.cosmology.parameters import CMB, H0_RANGE

SETTINGS = {
    "num_massive_neutrinos": 1,
    "mnu": LCDM_VALUES["mnu"],
    "nnu": LCDM_VALUES["nnu"],
    "bbn_predictor": "PArthENoPE_880.2_standard.dat",
    "halofit_version": "mead2016",
    "dark_energy_model": "ppf",
}


def camb_params(point: Mapping[str, float], **extra: Any) -> Any:
    """`CAMBparams` at one point, by CosmoMC's names. CAMB refuses a name that it does not know."""
    camb = require("camb", "camb")
    camb.config.print_fortran_warnings = False  # they would go to standard output, among the results
    given: dict[str, Any] = dict(point)
    if "theta" in given:
        # CAMB gives up if either end of its range has no big bang, so a known H0 narrows the range.
        limits = (0.99 * given["H0"], 1.01 * given["H0"]) if "H0" in given else H0_RANGE
        given |= {"H0": None, "cosmomc_theta": given.pop("theta") / 100, "theta_H0_range": limits}
    if "logA" in given:
        given["As"] = 1e-10 * np.exp(given.pop("logA"))
    return camb.set_params(**SETTINGS | given | extra)


def each_point(predict: Callable[[dict[str, float]], Floats], p: Columns, size: int) -> Floats:
    """`predict` for a batch, (n, size), once for each distinct cosmology. NaN where CAMB finds none."""
    camb = require("camb", "camb")
    names = [name for name in (*CMB, "theta") if name in p]  # the rest are nuisance parameters
    distinct, index = np.unique(np.column_stack([p[name] for name in names]), axis=0, return_inverse=True)
    results = np.full((len(distinct), size), np.nan)
    for result, values in zip(results, distinct.tolist(), strict=True):
        point = dict(zip(names, values, strict=True))
        if _is_physical(point):
            with suppress(camb.CAMBError, camb.CAMBValueError):
                result[:] = predict(point)
    return results[index]


def _is_physical(point: Mapping[str, float]) -> bool:
    """CAMB does not check these, and may abort the interpreter on them."""
    finite = all(map(math.isfinite, point.values()))
    not_negative = all(point.get(name, 0) >= 0 for name in ("omch2", "tau", "mnu", "Alens"))
    return finite and not_negative and point["ombh2"] > 0 and point.get("nnu", 1) > 0
