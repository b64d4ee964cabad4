"""DESI's first year of BAO."""

import numpy as np

from cosmotension.core.gaussian_data import Part
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods.bao import GALAXY_SURVEYS, DistanceRatios, read_ratios
from cosmotension.cosmology.parameters import BACKGROUND
from cosmotension.cosmology.theory.interface import Theory

ROOT = "bao_data/desi_2024_gaussian_bao_ALL_GCcomb"


def build(theory: Theory) -> list[Part]:
    wanted, values = read_ratios(fetch(f"{ROOT}_mean.txt"))
    return [Part.gaussian(values, np.loadtxt(fetch(f"{ROOT}_cov.txt")), DistanceRatios(theory, wanted))]


ENTRY = Entry(
    summary="DESI DR1 BAO",
    citation="DESI Collaboration 2024 (arXiv:2404.03002)",
    build=build,
    reads=BACKGROUND,
    uses=("sound_horizon",),
    overlaps=(GALAXY_SURVEYS,),
    file_prefixes=(ROOT,),
)
