"""SDSS's final BAO: DR12's two low bins, eBOSS's LRG, ELG, QSO and Lyα, with 6dF and MGS."""

import numpy as np

from cosmotension.core.gaussian_data import Part
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import bao
from cosmotension.cosmology.parameters import BACKGROUND
from cosmotension.cosmology.theory.interface import Theory

ROOT = "bao_data/sdss_"
GAUSSIANS = ("DR12_LRG_BAO_DMDH.dat", "DR16_LRG_BAO_DMDH.dat", "DR16_QSO_BAO_DMDH.txt")
ELG_REDSHIFT, LYMAN_ALPHA_REDSHIFT = 0.845, 2.334


def build(theory: Theory) -> list[Part]:
    measurements = [bao.six_df(), bao.mgs()]
    for file in GAUSSIANS:
        covariance = fetch(f"{ROOT}{file.partition('.')[0]}_covtot.txt")
        measurements.append(bao.read_gaussian(fetch(ROOT + file), covariance))

    ratios, likelihood = np.loadtxt(fetch(f"{ROOT}DR16_ELG_BAO_DVtable.txt"), unpack=True)
    measurements.append(bao.isotropic_table(ELG_REDSHIFT, ratios, np.log(likelihood)))
    for name in ("LYAUTO", "LYxQSO"):
        grid = np.loadtxt(fetch(f"{ROOT}DR16_{name}_BAO_DMDHgrid.txt"))
        measurements.append(bao.anisotropic_table(LYMAN_ALPHA_REDSHIFT, grid))
    return [bao.combined(theory, measurements)]


ENTRY = Entry(
    summary="SDSS DR16 BAO (BOSS and eBOSS), with 6dF and MGS",
    citation="eBOSS Collaboration 2021 (arXiv:2007.08991); Beutler et al. 2011 (arXiv:1106.3366); "
    "Ross et al. 2015 (arXiv:1409.3242)",
    build=build,
    reads=BACKGROUND,
    uses=("sound_horizon",),
    overlaps=(bao.GALAXY_SURVEYS,),
    file_prefixes=(f"{ROOT}DR12_LRG", f"{ROOT}DR16", f"{ROOT}MGS"),
)
