"""What the χ² columns of CosmoMC, Cobaya and SimpleMC say of a chain: its likelihoods and temperature."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.formats import tuning
from cosmotension.formats.facts import Facts

_KINDS_OF_DATA = ("CMB", "BAO", "SN", "WL", "MPK", "RSD")
"""Both CosmoMC and Cobaya add a column for the sum over each kind."""


def program_of(names: tuple[str, ...]) -> str:
    """The program whose bookkeeping columns these are, or nothing."""
    if any(name.startswith(("chi2__", "minuslogprior")) for name in names):
        return "cobaya"
    if "chi2_prior" in names:
        return "cosmomc"
    return "simplemc" if "theory_prior" in names else ""


def list_likelihoods(row: Mapping[str, float], log_l: float, facts: Facts) -> None:
    """Record the likelihoods whose columns make up one row's log L; or none, if some have been removed."""
    chi2 = {}
    for name, value in row.items():
        if name.startswith("chi2_") and name != "chi2_prior":
            chi2[name.removeprefix("chi2").lstrip("_")] = value
        elif facts.program == "simplemc" and name.endswith("_like"):
            chi2[name.removesuffix("_like")] = -2 * value
    kinds = [name for name in chi2 if name in _KINDS_OF_DATA]
    rounding = tuning.PRINTED_PRECISION * (1 + sum(map(abs, chi2.values())))
    for count in reversed(range(len(kinds) + 1)):
        for sums in combinations(kinds, count):
            names = [name for name in chi2 if name not in sums]
            if abs(sum(chi2[name] for name in names) + 2 * log_l) < rounding:
                facts.data = dict.fromkeys(names, "")
                return


def cooled(weights: Floats, stored: Floats, log_post: Floats) -> Floats:
    """The posterior's weights. At a temperature T, Cobaya's `stored` log posterior is `log_post` / T."""
    row = np.where(np.isfinite(log_post), np.abs(log_post), 0).argmax()
    rounding = tuning.PRINTED_PRECISION * (1 + abs(log_post[row]))
    if not stored[row] or not abs(log_post[row] - stored[row]) > rounding:
        return weights
    log_ratio = (log_post[row] / stored[row] - 1) * stored
    return np.asarray(weights * np.exp(log_ratio - log_ratio.max()))
