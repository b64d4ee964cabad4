"""ACT DR6's lensing potential, marginalised over the CMB spectra."""

import numpy as np

from cosmotension.core.gaussian_data import Part
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import lensing
from cosmotension.cosmology.theory.camb_cmb import STANDARD
from cosmotension.cosmology.theory.interface import Theory

COVARIANCE = "act_spt_lensing/covmat_act_cmbmarg.txt"
SIMULATIONS = 796


def build(theory: Theory) -> list[Part]:
    data, windows = lensing.binned("act", STANDARD)
    used = lensing.ACT_BINS
    covariance = np.loadtxt(fetch(COVARIANCE))[used, used]
    return [lensing.from_simulations(theory, data[used], covariance, windows[used], STANDARD, SIMULATIONS)]


ENTRY = Entry(
    summary="ACT DR6 CMB lensing, marginalised over the CMB spectra",
    citation="Qu et al. 2024 (arXiv:2304.05202); Madhavacheril et al. 2024 (arXiv:2304.05203)",
    build=build,
    reads=lensing.READS,
    uses=("lensing",),
    overlaps=(lensing.SKY,),
    file_prefixes=("act_spt_lensing/binning_matrix_act", "act_spt_lensing/clkk_bandpowers_act", COVARIANCE),
)
