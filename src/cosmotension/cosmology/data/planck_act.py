"""ACT DR6's TT, TE and EE, with Planck 2018's on the larger scales."""

from functools import partial

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import Uniform
from cosmotension.core.gaussian_data import Part
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import planck
from cosmotension.cosmology.parameters import CMB
from cosmotension.cosmology.theory.camb_cmb import HIGH, KINDS
from cosmotension.cosmology.theory.interface import Linear, Theory

PLANCK_ENDS = {"TT": 1000, "TE": 600, "EE": 600}  # its bins that lie wholly below these are kept
FILES = "act_dr6_lite/ACT_DR6_CMB_only_"
WINDOWS = "act_dr6_lite/windows/TT_lxl_window_functions.txt"  # the same for all three spectra


def _calibrated(band_powers: Linear, polarisations: Floats, p: Columns) -> Floats:
    return np.asarray(band_powers(p) / (p["A_planck"][:, None] ** 2 * p["P_act"][:, None] ** polarisations))


def act(theory: Theory) -> Part:
    table = np.loadtxt(fetch(WINDOWS))
    bins = [planck.Bin(kind, int(table[0, 0]), weights) for kind in KINDS for weights in table.T[1:]]
    polarisations = np.array([each.kind.count("E") for each in bins])
    predict = partial(_calibrated, planck.binned(theory, bins, HIGH), polarisations)
    return Part.gaussian(np.loadtxt(fetch(f"{FILES}bdp.txt")), np.loadtxt(fetch(f"{FILES}cov.txt")), predict)


def build(theory: Theory) -> list[Part]:
    bins, data, covariance = planck.plik_lite(2018, KINDS)
    kept = [index for index, each in enumerate(bins) if each.last_ell < PLANCK_ENDS[each.kind]]
    cut = planck.Bands([bins[index] for index in kept], data[kept], covariance[np.ix_(kept, kept)])
    return [planck.band_powers(theory, cut, planck.low_ell_2018(), HIGH), act(theory)]


ENTRY = Entry(
    summary="ACT DR6 TT, TE and EE, with Planck 2018 below ℓ = 1000 (TT) and 600 (TE, EE)",
    citation="Louis et al. 2025 (arXiv:2503.14452); Planck 2018 V (arXiv:1907.12875); "
    "Prince & Dunkley 2021 (arXiv:2104.05715)",
    build=build,
    reads=CMB,
    uses=("cmb_extended",),
    overlaps=(planck.SPECTRA, planck.LOW_ELL),
    file_prefixes=("planck_lite/planck2018", "planck_low/", FILES, WINDOWS),
    nuisance=planck.CALIBRATION.extended(Prior({"P_act": Uniform(0.9, 1.1)})),
)
