"""BOSS DR12's D_M, H and fσ8 at three redshifts, with the distances of 6dF and MGS."""

from functools import partial
from operator import itemgetter

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.gaussian_data import Part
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
    """The whitened residuals of all three surveys, for which the distances are computed once."""

    def __init__(self, theory: Theory) -> None:
        data = np.loadtxt(fetch("bao_data/sdss_DR12Consensus_final.dat"), usecols=1)
        covariance = np.loadtxt(fetch("bao_data/final_consensus_covtot_dM_Hz_fsig.txt"))
        self.consensus = Part.gaussian(data, covariance, itemgetter("predicted"))
        self.six_df, self.mgs = bao.six_df(), bao.mgs()
        wanted = [(z, ratio) for ratio in (bao.TRANSVERSE, bao.RADIAL) for z in BOSS_REDSHIFTS]
        self.ratios = bao.DistanceRatios(theory, wanted + self.six_df.wanted + self.mgs.wanted)
        self.f_sigma8 = partial(theory.f_sigma8, z=BOSS_REDSHIFTS)

    def __call__(self, p: Columns) -> Floats:
        p = with_hubble_constant(p)
        transverse, radial, six_df, mgs = np.hsplit(self.ratios(p), [3, 6, 7])
        distance, rate = transverse * FIDUCIAL_HORIZON, SPEED_OF_LIGHT / (radial * FIDUCIAL_HORIZON)
        predicted = np.stack([distance, rate, self.f_sigma8(p)], axis=2).reshape(-1, self.consensus.points)
        return np.hstack(
            [
                self.consensus.residuals({"predicted": predicted}),
                self.six_df.part.residuals({"ratios": six_df}),
                self.mgs.part.residuals({"ratios": mgs}),
            ]
        )


def build(theory: Theory) -> list[Part]:
    boss = Boss(theory)
    points = boss.consensus.points + boss.six_df.part.points + boss.mgs.part.points
    return [Part(boss, points, constant=boss.mgs.part.constant)]


ENTRY = Entry(
    summary="BOSS DR12 BAO and growth, with 6dF and MGS",
    citation="Alam et al. 2017 (arXiv:1607.03155); Beutler et al. 2011 (arXiv:1106.3366); "
    "Ross et al. 2015 (arXiv:1409.3242)",
    build=build,
    reads=MATTER,
    uses=("sound_horizon", "growth"),
    overlaps=(bao.GALAXY_SURVEYS,),
    file_prefixes=("bao_data/sdss_DR12Consensus", "bao_data/sdss_MGS", "bao_data/final_consensus"),
)
