"""Planck's plik_lite, with the low-ℓ bins of Prince & Dunkley (arXiv:1909.05869, 2104.05715)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import Normal
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.theory.cmb_spectra import ELLS, KINDS
from cosmotension.cosmology.theory.interface import Theory

SPECTRA, LOW_ELL = "Planck's CMB spectra", "Planck's low-ℓ temperature"
CALIBRATION = Prior({"A_planck": Normal(1, 0.0025)})
_PLIK_BINS = {"TT": 215, "TE": 199, "EE": 199}
_PLIK_VERSIONS = {2015: 18, 2018: 22}


def gaussian(whitened: Floats) -> Floats:
    """−χ²/2 of each row of whitened residuals."""
    return np.asarray(-0.5 * np.einsum("ij,ij->i", whitened, whitened))


class Bin(NamedTuple):
    """A weighted sum of one spectrum's D_ℓ."""

    kind: str
    first_ell: int
    weights: Floats


class LogNormalBins(NamedTuple):
    """Independent bins in which log(D − shift) is Gaussian."""

    design: Floats
    mean: Floats
    sd: Floats
    shift: Floats

    def log_density(self, amplitudes: Floats) -> Floats:
        # In its far corners, the emulator's error can exceed the EE power, which is at least 1e-3 μK².
        logs = np.log(np.maximum(amplitudes @ self.design - self.shift, 1e-4))
        normalisation = np.log(self.sd * np.sqrt(2 * np.pi)).sum()
        return np.asarray(gaussian((logs - self.mean) / self.sd) - logs.sum(axis=1) - normalisation)


@dataclass(frozen=True, eq=False)
class BandPowers:
    """Band powers that are linear in `amplitudes`: CAMB's spectra, or the emulator's features."""

    amplitudes: Callable[[Columns], Floats]
    design: Floats  # whitened, like the data
    data: Floats
    log_normal: LogNormalBins | None

    def __call__(self, p: Columns) -> Floats:
        calibrated = self.amplitudes(p) / p["A_planck"][:, None] ** 2
        residuals = calibrated @ self.design
        residuals -= self.data
        return gaussian(residuals) + (self.log_normal.log_density(calibrated) if self.log_normal else 0)


def band_powers(
    theory: Theory, bins: list[Bin], data: Floats, covariance: Floats, log_normal: LogNormalBins | None = None
) -> BandPowers:
    from scipy.linalg import solve_triangular

    rows = np.vstack([design(theory, bins), data])
    whitened = solve_triangular(np.linalg.cholesky(covariance), rows.T, lower=True)
    if len(rows) < len(data):  # a rotation keeps χ², and leaves no more residuals than there are amplitudes
        whitened = np.linalg.qr(whitened, mode="r")
    return BandPowers(theory.cmb_amplitudes, whitened[:, :-1].T.copy(), whitened[:, -1].copy(), log_normal)


def design(theory: Theory, bins: list[Bin]) -> Floats:
    """What each amplitude adds to each bin."""
    windows = np.zeros((len(bins), len(KINDS), len(ELLS)))
    for window, (kind, first_ell, weights) in zip(windows, bins, strict=True):
        window[KINDS.index(kind), first_ell - ELLS[0] :][: len(weights)] = weights
    return theory.cmb_design(windows.reshape(len(bins), -1).T)


def _read_bins(template: str, first_ell: int, kinds: Iterable[tuple[str, int]]) -> list[Bin]:
    """Bins in plik's layout, whose weights apply to C_ℓ, for each (kind, number of bins)."""
    starts, ends = (np.loadtxt(fetch(template.format(name))).astype(int) for name in ("blmin", "blmax"))
    weights = np.loadtxt(fetch(template.format("bweight")))
    ell = first_ell + np.arange(len(weights))
    weights *= 2 * np.pi / (ell * (ell + 1))
    return [
        Bin(kind, first_ell + start, weights[start : end + 1])
        for kind, count in kinds
        for start, end in zip(starts[:count], ends[:count], strict=True)
    ]


def plik_lite(year: int, kinds: Iterable[str]) -> tuple[list[Bin], Floats, Floats]:
    folder, version = f"planck_lite/planck{year}_plik_lite", _PLIK_VERSIONS[year]
    bins = _read_bins(folder + "/{}.dat", 30, [(kind, _PLIK_BINS[kind]) for kind in kinds])
    data = np.loadtxt(fetch(f"{folder}/cl_cmb_plik_v{version}.dat"), usecols=1)
    # One Fortran record, after its 4-byte length. Only one triangle counts, the one that Cholesky reads.
    stored = np.fromfile(fetch(f"{folder}/c_matrix_plik_v{version}.dat"), "<f8", len(data) ** 2, offset=4)
    covariance = stored.reshape(len(data), len(data))
    return bins, data[: len(bins)], covariance[: len(bins), : len(bins)]


def low_ell_2015() -> tuple[list[Bin], Floats, Floats]:
    folder = "planck_lite/planck2015_low_ell"
    _, data, errors = np.loadtxt(fetch(f"{folder}/CTT_bin_low_ell_2015.dat"), unpack=True)
    return _read_bins(folder + "/{}_low_ell.dat", 2, [("TT", len(data))]), data, np.diag(errors**2)
