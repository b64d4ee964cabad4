"""The lensing potential from ACT DR6, Planck's PR4 and SPT-3G, marginalised over the CMB spectra."""

import numpy as np

from cosmotension.core.gaussian_data import Part
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import lensing
from cosmotension.cosmology.theory.camb_cmb import SMALL_SCALE_LENSING
from cosmotension.cosmology.theory.interface import Theory

COVARIANCE = "act_spt_lensing/covmat_actplanckspt3g_analytic_offdiagonal.txt"
SPT = "act_spt_lensing/muse_likelihood.npz"
SIMULATIONS = 400


def build(theory: Theory) -> list[Part]:
    accuracy = SMALL_SCALE_LENSING
    act, planck = lensing.binned("act", accuracy), lensing.binned("planck", accuracy)
    with np.load(fetch(SPT)) as stored:
        spt = stored["d_kk"], lensing.convergence_windows(stored["bpwf"], 1, accuracy)
    data, windows = (np.concatenate(parts) for parts in zip(act, planck, spt, strict=True))
    used = np.r_[lensing.ACT_BINS, len(act[0]) : len(data)]
    covariance = np.loadtxt(fetch(COVARIANCE))[np.ix_(used, used)]
    return [lensing.from_simulations(theory, data[used], covariance, windows[used], accuracy, SIMULATIONS)]


ENTRY = Entry(
    summary="CMB lensing from ACT DR6, Planck and SPT-3G together, marginalised over the CMB spectra",
    citation="Qu et al. 2025 (arXiv:2504.20038); Carron, Mirmelstein & Lewis 2022 (arXiv:2206.07773); "
    "Ge et al. 2025 (arXiv:2411.06000)",
    build=build,
    reads=lensing.READS,
    uses=("lensing",),
    overlaps=(lensing.SKY,),
    file_prefixes=("act_spt_lensing/binning_matrix", "act_spt_lensing/clkk_bandpowers", COVARIANCE, SPT),
)
