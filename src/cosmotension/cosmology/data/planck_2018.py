"""Planck 2018's TT, TE and EE at ℓ ≥ 30, and its TT and EE below."""

import numpy as np

from cosmotension.core.gaussian_data import Term
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import planck
from cosmotension.cosmology.parameters import CMB
from cosmotension.cosmology.theory.cmb_spectra import KINDS
from cosmotension.cosmology.theory.interface import Theory


def build(theory: Theory) -> list[Term]:
    temperature = np.loadtxt(fetch("planck_low/lognormal_fit_2bins_TT.txt"))
    polarisation = np.loadtxt(fetch("planck_low/lognormal_fit_3bins_EE.txt"))
    table = np.vstack([np.pad(temperature, [(0, 0), (0, 1)]), polarisation])
    kinds = len(temperature) * ["TT"] + len(polarisation) * ["EE"]
    bins = [
        planck.Bin(kind, first, np.full(last - first + 1, 1 / (last - first + 1)))
        for kind, (first, last) in zip(kinds, table[:, :2].astype(int), strict=True)
    ]
    low_ell = planck.LogNormalBins(planck.design(theory, bins), *table[:, 2:].T)
    return [planck.band_powers(theory, *planck.plik_lite(2018, KINDS), log_normal=low_ell)]


ENTRY = Entry(
    summary="Planck 2018 TT, TE and EE (plik_lite), with low-ℓ TT and EE",
    citation="Planck 2018 V (arXiv:1907.12875); Prince & Dunkley 2021 (arXiv:2104.05715)",
    build=build,
    reads=CMB,
    uses=("cmb",),
    overlaps=(planck.SPECTRA, planck.LOW_ELL),
    file_prefixes=("planck_lite/planck2018", "planck_low/"),
    nuisance=planck.CALIBRATION,
)
