"""DES's five years of supernovae, in the Dovekie recalibration."""

import numpy as np

from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods.supernovae import (
    NEARBY_SUPERNOVAE,
    Compressed,
    compress,
    hubble_diagram,
    remembered,
)
from cosmotension.cosmology.parameters import BACKGROUND

FOLDER = "sn_data/DES-Dovekie"


def read() -> Compressed:
    table = np.genfromtxt(fetch(f"{FOLDER}/DES-Dovekie_HD.csv"), delimiter=",", names=True)
    # Despite its name, `cov` is the upper triangle of the inverse covariance. MUERR is already in it.
    precision = np.zeros((len(table), len(table)))
    with np.load(fetch(f"{FOLDER}/covtot_inv_000.npz")) as stored:
        precision[np.triu_indices(len(table))] = stored["cov"]
    precision += np.triu(precision, 1).T
    return compress(
        table["zHD"], table["zHEL"], table["MU"], np.asarray(np.linalg.inv(precision), dtype=float)
    )


ENTRY = Entry(
    summary="DES supernovae (Dovekie), with their magnitude marginalised",
    citation="Popovic et al. 2025 (arXiv:2511.07517)",
    build=lambda theory: [hubble_diagram(theory, remembered(read, FOLDER))],
    reads=BACKGROUND,
    overlaps=(NEARBY_SUPERNOVAE,),
    file_prefixes=(FOLDER,),
)
