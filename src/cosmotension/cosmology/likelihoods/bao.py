"""Baryon acoustic oscillations: distances in units of the sound horizon."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats
from cosmotension.core.gaussian_data import Part
from cosmotension.core.moments import mean_and_covariance
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.theory.background import SPEED_OF_LIGHT, with_hubble_constant
from cosmotension.cosmology.theory.interface import Theory

GALAXY_SURVEYS = "the galaxies and quasars of SDSS and DESI"
TRANSVERSE, RADIAL, ISOTROPIC = "DM_over_rs", "DH_over_rs", "DV_over_rs"

SIX_DF_REDSHIFT, SIX_DF, SIX_DF_ERROR = 0.106, 0.336, 0.015  # r_d/D_V
SIX_DF_HORIZON_SCALE = 153.9 / 149.8  # its r_d is Eisenstein & Hu's
MGS_REDSHIFT, MGS_FIDUCIAL, MGS_LIMITS = 0.15, 4.29720761, (0.8005, 1.1985)
PEAK_STEPS = 101  # per standard deviation, in the search for a table's peak


class DistanceRatios:
    """Predicts D_M/r_d, D_H/r_d or D_V/r_d for each of some pairs of a redshift and a ratio's name."""

    def __init__(self, theory: Theory, wanted: Sequence[tuple[float, str]]) -> None:
        self.theory = theory
        self.redshifts = tuple(sorted({z for z, _ in wanted}))
        self.columns = [self.redshifts.index(z) for z, _ in wanted]
        self.is_radial = np.array([[ratio == RADIAL] for _, ratio in wanted])
        self.isotropic = [(row, z) for row, (z, ratio) in enumerate(wanted) if ratio == ISOTROPIC]

    def __call__(self, p: Columns) -> Floats:
        p = with_hubble_constant(p)
        distance, rate = self.theory.expansion(p, self.redshifts)
        transverse, radial = distance.T[self.columns], SPEED_OF_LIGHT / rate.T[self.columns]
        distances = np.where(self.is_radial, radial, transverse)
        for row, z in self.isotropic:
            distances[row] = np.cbrt(z * transverse[row] ** 2 * radial[row])
        distances /= self.theory.sound_horizon(p)
        return distances.T


class Measured(NamedTuple):
    """Some ratios that a survey measured, and their likelihood as a `Part` that reads them as "ratios"."""

    wanted: list[tuple[float, str]]
    part: Part


_ratios = itemgetter("ratios")


def gaussian(wanted: list[tuple[float, str]], values: ArrayLike, covariance: ArrayLike) -> Measured:
    """Ratios with a covariance."""
    return Measured(wanted, Part.gaussian(values, covariance, _ratios))


def read_gaussian(means: Path, covariance: Path) -> Measured:
    """From a file of redshifts, values and ratios' names, and one of their covariance."""
    rows = np.loadtxt(means, dtype="f8,f8,U16").tolist()
    return gaussian(
        [(z, ratio) for z, _, ratio in rows], [value for _, value, _ in rows], np.loadtxt(covariance)
    )


def six_df() -> Measured:
    """6dF, whose Gaussian is in r_d/D_V."""
    return Measured([(SIX_DF_REDSHIFT, ISOTROPIC)], Part.gaussian([SIX_DF], [[SIX_DF_ERROR**2]], _six_df))


def _six_df(p: Columns) -> Floats:
    return SIX_DF_HORIZON_SCALE / p["ratios"]


def mgs() -> Measured:
    """SDSS's main galaxy sample, a table of χ² against D_V/r_d over its fiducial value."""
    chi2 = np.loadtxt(fetch("bao_data/sdss_MGS_prob.txt"))
    return isotropic_table(MGS_REDSHIFT, MGS_FIDUCIAL * np.linspace(*MGS_LIMITS, len(chi2)), -chi2 / 2)


def isotropic_table(z: float, ratios: Floats, log_l: Floats) -> Measured:
    """A table of log L against D_V/r_d. The likelihood is zero beyond it."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(ratios, log_l, extrapolate=False)
    return Measured([(z, ISOTROPIC)], _table(spline, ratios[:, None], log_l))


def anisotropic_table(z: float, grid: Floats) -> Measured:
    """Rows of D_M/r_d, D_H/r_d and the likelihood, which beyond the grid is that at its edge."""
    from scipy.interpolate import RectBivariateSpline

    transverse, radial, log_l = np.unique(grid[:, 0]), np.unique(grid[:, 1]), np.log(grid[:, 2])
    spline = RectBivariateSpline(transverse, radial, log_l.reshape(len(transverse), len(radial)))
    return Measured([(z, TRANSVERSE), (z, RADIAL)], _table(spline.ev, grid[:, :2], log_l))


def _table(spline: Callable[..., Floats], nodes: Floats, log_l: Floats) -> Part:
    """A table as its signed root, whose square is the table's own χ²."""
    _, covariance = mean_and_covariance(nodes, np.exp(log_l))
    # The spline peaks between the nodes.
    steps = np.meshgrid(*(np.linspace(-0.5, 0.5, PEAK_STEPS) * sd for sd in np.sqrt(np.diag(covariance))))
    near = nodes[log_l.argmax()] + np.reshape(steps, (nodes.shape[1], -1)).T
    heights = spline(*near.T)
    best, peak = near[np.nanargmax(heights)], float(np.nanmax(heights))
    part = Part.table(partial(_interpolated, spline), _ratios, best, covariance, peak=peak)
    return replace(part, constant=peak)


def _interpolated(spline: Callable[..., Floats], p: Columns) -> Floats:
    return spline(*p["ratios"].T)


def combined(theory: Theory, measurements: Sequence[Measured]) -> Part:
    """Independent measurements, for which the distances are computed once."""
    predict = DistanceRatios(theory, [pair for each in measurements for pair in each.wanted])
    return Part(
        partial(_residuals, predict, measurements),
        points=sum(each.part.points for each in measurements),
        constant=sum(each.part.constant for each in measurements),
    )


def _residuals(predict: DistanceRatios, measurements: Sequence[Measured], p: Columns) -> Floats:
    ratios, residuals, start = predict(p), [], 0
    for wanted, part in measurements:
        residuals.append(part.residuals({"ratios": ratios[:, start : start + len(wanted)]}))
        start += len(wanted)
    return np.hstack(residuals)
