"""Baryon acoustic oscillations: DESI, and BOSS DR12 with its growth rates, 6dF and MGS."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.background import SPEED_OF_LIGHT
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.expansion import expansion
from cosmotension.cosmology.likelihood import gaussian, whitener

# DESI DR2 (arXiv:2503.14738): z, D_M/r_d and its error, D_H/r_d and its error, their correlation.
_DR2 = (
    (0.510, 13.58758, 0.16837, 21.86295, 0.42887, -0.4516),
    (0.706, 17.35069, 0.17993, 19.45535, 0.33387, -0.3953),
    (0.934, 21.57564, 0.16178, 17.64149, 0.20104, -0.3472),
    (1.321, 27.60086, 0.32456, 14.17602, 0.22455, -0.3983),
    (1.484, 30.51190, 0.76356, 12.81700, 0.51801, -0.4936),
    (2.330, 38.98897, 0.53168, 8.63155, 0.10106, -0.4306),
)
_DR2_ISOTROPIC = (0.295, 7.94168, 0.07609)  # z, D_V/r_d and its error
_RATIOS = ("DM_over_rs", "DH_over_rs", "DV_over_rs")

_BOSS_REDSHIFTS = (0.38, 0.51, 0.61)
_BOSS_HORIZON = 147.78  # the fiducial r_d, in Mpc
_SIX_DF_REDSHIFT, _SIX_DF, _SIX_DF_ERROR = 0.106, 0.336, 0.015  # r_d/D_V
_SIX_DF_HORIZON_SCALE = 153.9 / 149.8  # its r_d is Eisenstein & Hu's
_MGS_REDSHIFT, _MGS_FIDUCIAL, _MGS_LIMITS = 0.15, 4.29720761, (0.8005, 1.1985)


def distance_ratios(p: Columns, z: tuple[float, ...], *, exact: bool) -> tuple[Floats, Floats, Floats]:
    """D_M/r_d, D_H/r_d and D_V/r_d, each (n, len(z))."""
    distance, rate, horizon = expansion(p, z, exact=exact)
    transverse, radial = distance / horizon, SPEED_OF_LIGHT / (rate * horizon)
    return transverse, radial, np.cbrt(transverse**2 * radial * np.array(z))


@dataclass(frozen=True, eq=False)
class DistanceRatios:
    """A Gaussian on any of the three ratios at each redshift."""

    redshifts: tuple[float, ...]
    columns: Ints  # of the ratios, side by side
    data: Floats
    whitener: Floats
    exact: bool

    @classmethod
    def of(cls, rows: list[tuple[float, float, str]], covariance: Floats, exact: bool) -> "DistanceRatios":
        """From rows of redshift, value and ratio."""
        redshifts = tuple(sorted({z for z, _, _ in rows}))
        columns = [_RATIOS.index(ratio) * len(redshifts) + redshifts.index(z) for z, _, ratio in rows]
        data = np.array([value for _, value, _ in rows])
        return cls(redshifts, np.array(columns), data, whitener(covariance), exact)

    def __call__(self, p: Columns) -> Floats:
        theory = np.hstack(distance_ratios(p, self.redshifts, exact=self.exact))[:, self.columns]
        return gaussian((theory - self.data) @ self.whitener)


def desi_dr2(exact: bool) -> DistanceRatios:
    z, value, error = _DR2_ISOTROPIC
    rows, covariance = [(z, value, "DV_over_rs")], np.zeros((1 + 2 * len(_DR2),) * 2)
    covariance[0, 0] = error**2
    for z, transverse, a, radial, b, correlation in _DR2:
        pair = slice(len(rows), len(rows) + 2)
        covariance[pair, pair] = [[a * a, correlation * a * b], [correlation * a * b, b * b]]
        rows += [(z, transverse, "DM_over_rs"), (z, radial, "DH_over_rs")]
    return DistanceRatios.of(rows, covariance, exact)


def desi_dr1(exact: bool) -> DistanceRatios:
    root = "bao_data/desi_2024_gaussian_bao_ALL_GCcomb"
    rows = np.loadtxt(fetch(f"{root}_mean.txt"), dtype="f8,f8,U16").tolist()
    return DistanceRatios.of(rows, np.loadtxt(fetch(f"{root}_cov.txt")), exact)


@dataclass(frozen=True, eq=False)
class Boss:
    """DR12's D_M, H and fσ8 at three redshifts, and the distances of 6dF and MGS."""

    data: Floats
    whitener: Floats
    mgs_chi2: Callable[[Floats], Floats]  # of α; NaN outside its table
    f_sigma8: Callable[[Columns], Floats]
    exact: bool

    def __call__(self, p: Columns) -> Floats:
        z = (_SIX_DF_REDSHIFT, _MGS_REDSHIFT, *_BOSS_REDSHIFTS)
        transverse, radial, isotropic = distance_ratios(p, z, exact=self.exact)
        distance = transverse[:, 2:] * _BOSS_HORIZON
        rate = SPEED_OF_LIGHT / (radial[:, 2:] * _BOSS_HORIZON)
        theory = np.stack([distance, rate, self.f_sigma8(p)], axis=2).reshape(-1, len(self.data))
        six_df = (_SIX_DF_HORIZON_SCALE / isotropic[:, 0] - _SIX_DF) / _SIX_DF_ERROR
        mgs = self.mgs_chi2(isotropic[:, 1] / _MGS_FIDUCIAL)
        return gaussian((theory - self.data) @ self.whitener) - (six_df**2 + mgs) / 2


def boss_dr12(f_sigma8: Callable[[Columns], Floats], exact: bool) -> Boss:
    from scipy.interpolate import CubicSpline

    data = np.loadtxt(fetch("bao_data/sdss_DR12Consensus_final.dat"), usecols=1)
    covariance = np.loadtxt(fetch("bao_data/final_consensus_covtot_dM_Hz_fsig.txt"))
    chi2 = np.loadtxt(fetch("bao_data/sdss_MGS_prob.txt"))
    mgs = CubicSpline(np.linspace(*_MGS_LIMITS, len(chi2)), chi2, extrapolate=False)
    return Boss(data, whitener(covariance), mgs, f_sigma8, exact)
