"""DESI's first year of BAO."""

from cosmotension.core.gaussian_data import Part
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods.bao import GALAXY_SURVEYS, combined, read_gaussian
from cosmotension.cosmology.parameters import BACKGROUND
from cosmotension.cosmology.theory.interface import Theory

ROOT = "bao_data/desi_2024_gaussian_bao_ALL_GCcomb"


def build(theory: Theory) -> list[Part]:
    return [combined(theory, [read_gaussian(fetch(f"{ROOT}_mean.txt"), fetch(f"{ROOT}_cov.txt"))])]


ENTRY = Entry(
    summary="DESI DR1 BAO",
    citation="DESI Collaboration 2024 (arXiv:2404.03002)",
    build=build,
    reads=BACKGROUND,
    uses=("sound_horizon",),
    overlaps=(GALAXY_SURVEYS,),
    file_prefixes=(ROOT,),
)
