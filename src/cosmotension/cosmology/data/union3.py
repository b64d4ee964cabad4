"""Union3's 22 binned distance moduli."""

import numpy as np

from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods.supernovae import (
    NEARBY_SUPERNOVAE,
    Compressed,
    compress,
    hubble_diagram,
)
from cosmotension.cosmology.parameters import BACKGROUND

FOLDER = "sn_data/Union3"


def read() -> Compressed:
    z, moduli = np.loadtxt(fetch(f"{FOLDER}/lcparam_full.txt"), usecols=(1, 4), unpack=True)
    covariance = np.loadtxt(fetch(f"{FOLDER}/mag_covmat.txt"), skiprows=1).reshape(len(z), -1)
    return compress(z, z, moduli, covariance)


ENTRY = Entry(
    summary="Union3 supernovae, with their magnitude marginalised",
    citation="Rubin et al. 2023 (arXiv:2311.12098)",
    build=lambda theory: [hubble_diagram(theory, read())],
    reads=BACKGROUND,
    overlaps=(NEARBY_SUPERNOVAE,),
    file_prefixes=(FOLDER,),
)
