"""Union3's 22 binned distance moduli."""

import numpy as np

from cosmotension.core.gaussian_data import Part
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods.supernovae import NEARBY_SUPERNOVAE, distance_moduli
from cosmotension.cosmology.parameters import BACKGROUND
from cosmotension.cosmology.theory.interface import Theory


def build(theory: Theory) -> list[Part]:
    z, moduli = np.loadtxt(fetch("sn_data/Union3/lcparam_full.txt"), usecols=(1, 4), unpack=True)
    covariance = np.loadtxt(fetch("sn_data/Union3/mag_covmat.txt"), skiprows=1).reshape(len(z), -1)
    return [distance_moduli(theory, z, moduli, covariance)]


ENTRY = Entry(
    summary="Union3 supernovae, with their magnitude marginalised",
    citation="Rubin et al. 2023 (arXiv:2311.12098)",
    build=build,
    reads=BACKGROUND,
    overlaps=(NEARBY_SUPERNOVAE,),
    file_prefixes=("sn_data/Union3",),
)
