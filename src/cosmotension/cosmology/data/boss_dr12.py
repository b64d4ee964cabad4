"""BOSS DR12's D_M, H and fσ8 at three redshifts, with the distances of 6dF and MGS."""

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.moments import whitener
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import bao
from cosmotension.cosmology.parameters import MATTER
from cosmotension.cosmology.theory.background import SPEED_OF_LIGHT, with_hubble_constant
from cosmotension.cosmology.theory.interface import Theory
from cosmotension.cosmology.theory.matter_power import BOSS_REDSHIFTS

FIDUCIAL_HORIZON = 147.78  # r_d, in Mpc


class Boss:
    def __init__(self, theory: Theory) -> None:
        from scipy.interpolate import CubicSpline

        self.theory = theory
        self.data = np.loadtxt(fetch("bao_data/sdss_DR12Consensus_final.dat"), usecols=1)
        self.whitener = whitener(np.loadtxt(fetch("bao_data/final_consensus_covtot_dM_Hz_fsig.txt")))
        chi2 = np.loadtxt(fetch("bao_data/sdss_MGS_prob.txt"))
        self.mgs_chi2 = CubicSpline(np.linspace(*bao.MGS_LIMITS, len(chi2)), chi2, extrapolate=False)
        wanted = [(z, ratio) for ratio in (bao.TRANSVERSE, bao.RADIAL) for z in BOSS_REDSHIFTS]
        nearby = [(bao.SIX_DF_REDSHIFT, bao.ISOTROPIC), (bao.MGS_REDSHIFT, bao.ISOTROPIC)]
        self.ratios = bao.DistanceRatios(theory, wanted + nearby)

    def __call__(self, p: Columns) -> Floats:
        p = with_hubble_constant(p)
        transverse, radial, isotropic = np.hsplit(self.ratios(p), [3, 6])
        distance, rate = transverse * FIDUCIAL_HORIZON, SPEED_OF_LIGHT / (radial * FIDUCIAL_HORIZON)
        predicted = np.stack([distance, rate, self.theory.f_sigma8(p)], axis=2).reshape(-1, len(self.data))
        six_df = (bao.SIX_DF_HORIZON_SCALE / isotropic[:, 0] - bao.SIX_DF) / bao.SIX_DF_ERROR
        mgs = self.mgs_chi2(isotropic[:, 1] / bao.MGS_FIDUCIAL)
        chi2 = np.square((predicted - self.data) @ self.whitener).sum(axis=1)
        return np.asarray(-(chi2 + six_df**2 + mgs) / 2)


ENTRY = Entry(
    summary="BOSS DR12 BAO and growth, with 6dF and MGS",
    citation="Alam et al. 2017 (arXiv:1607.03155); Beutler et al. 2011 (arXiv:1106.3366); "
    "Ross et al. 2015 (arXiv:1409.3242)",
    build=lambda theory: [Boss(theory)],
    reads=MATTER,
    uses=("sound_horizon", "growth"),
    overlaps=(bao.GALAXY_SURVEYS,),
    file_prefixes=("bao_data/sdss_DR12Consensus", "bao_data/sdss_MGS", "bao_data/final_consensus"),
)
