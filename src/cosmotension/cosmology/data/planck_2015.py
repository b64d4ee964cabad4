"""Planck 2015's TT at every ℓ."""

import numpy as np

from cosmotension.core.gaussian_data import Term
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import planck
from cosmotension.cosmology.likelihoods.measurement import measurement
from cosmotension.cosmology.parameters import CMB
from cosmotension.cosmology.theory.interface import Theory


def build(theory: Theory) -> list[Term]:
    from scipy.linalg import block_diag

    low, high = planck.low_ell_2015(), planck.plik_lite(2015, ["TT"])
    data, covariance = np.concatenate([low.data, high.data]), block_diag(low.covariance, high.covariance)
    bands = planck.Bands(low.bins + high.bins, data, covariance)
    return [planck.band_powers(theory, bands), measurement("tau", 0.067, 0.022)]


ENTRY = Entry(
    summary="Planck 2015 TT (plik_lite and low ℓ), with a Gaussian on tau",
    citation="Planck 2015 XI (arXiv:1507.02704); Prince & Dunkley 2019 (arXiv:1909.05869)",
    build=build,
    reads=CMB,
    uses=("cmb",),
    overlaps=(planck.SPECTRA,),
    file_prefixes=("planck_lite/planck2015",),
    nuisance=planck.CALIBRATION,
)
