"""Planck's plik_lite, with the low-ℓ bins of Prince & Dunkley (arXiv:1909.05869, 2104.05715)."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import Normal
from cosmotension.core.gaussian_data import Part
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.theory.camb_cmb import KINDS, STANDARD, Accuracy
from cosmotension.cosmology.theory.interface import Linear, Theory

SPECTRA, LOW_ELL = "Planck's CMB spectra", "Planck's low-ℓ temperature"
CALIBRATION = Prior({"A_planck": Normal(1, 0.0025)})
LEAST_POWER = 1e-4  # in μK². In its far corners, the emulator's error can exceed the low-ℓ EE power.
_PLIK_BINS = {"TT": 215, "TE": 199, "EE": 199}
_PLIK_VERSIONS = {2015: 18, 2018: 22}


class Bin(NamedTuple):
    """A weighted sum of one spectrum's D_ℓ."""

    kind: str
    first_ell: int
    weights: Floats

    @property
    def last_ell(self) -> int:
        return self.first_ell + len(self.weights) - 1


class Bands(NamedTuple):
    """Gaussian band powers."""

    bins: list[Bin]
    data: Floats
    covariance: Floats


class LogNormalBands(NamedTuple):
    """Independent band powers, in which the density of log(D − shift) is Gaussian."""

    bins: list[Bin]
    mean: Floats
    sd: Floats
    shift: Floats


NO_BANDS = LogNormalBands([], *np.empty((3, 0)))


@dataclass(frozen=True, eq=False)
class BandPowers:
    """Both kinds of band power together, so that the theory is asked only once.

    Attributes:
        predicted: the log-normal ones, then the Gaussian ones. Those are whitened, and rotated so that the
            first m amplitudes move only the first m of them: ΛCDM then pays nothing for the extensions.
        data: the shifts of the first kind, then the data of the second.
        log_normal: the first kind, as a `Part` that reads their shifted "power".
    """

    predicted: Linear
    data: Floats
    log_normal: Part

    def _moving(self, p: Columns) -> Floats:
        calibrated = self.predicted.amplitudes(p) / p["A_planck"][:, None] ** 2
        count, low = calibrated.shape[1], self.log_normal.points
        residuals = calibrated @ self.predicted.design[:count, : low + count]
        residuals -= self.data[: low + count]
        residuals[:, :low] = self.log_normal.residuals({"power": np.maximum(residuals[:, :low], LEAST_POWER)})
        return residuals

    def residuals(self, p: Columns) -> Floats:
        """The whitened residuals."""
        moving = self._moving(p)
        return np.hstack([moving, np.tile(-self.data[moving.shape[1] :], (len(moving), 1))])

    def __call__(self, p: Columns) -> Floats:
        moving = self._moving(p)
        still = self.data[moving.shape[1] :]
        return np.asarray(
            self.log_normal.constant - (np.einsum("ij,ij->i", moving, moving) + still @ still) / 2
        )


def band_powers(
    theory: Theory, bands: Bands, low_ell: LogNormalBands = NO_BANDS, accuracy: Accuracy = STANDARD
) -> Part:
    """Planck's band powers as data."""
    from scipy.linalg import solve_triangular

    plain = binned(theory, low_ell.bins + bands.bins, accuracy)
    low_design, design = np.hsplit(plain.design, [len(low_ell.bins)])
    rows = np.vstack([design, bands.data])
    whitened = solve_triangular(np.linalg.cholesky(bands.covariance), rows.T, lower=True)
    rotated = np.transpose(np.linalg.qr(whitened, mode="r"))

    log_normal = Part.log_normal(low_ell.mean, low_ell.sd, itemgetter("power"))
    predicted = Linear(plain.amplitudes, np.hstack([low_design, rotated[:-1]]))
    both = BandPowers(predicted, np.concatenate([low_ell.shift, rotated[-1]]), log_normal)
    points = len(bands.bins) + log_normal.points
    return Part(both.residuals, points, constant=log_normal.constant, log_likelihood=both)


def binned(theory: Theory, bins: list[Bin], accuracy: Accuracy) -> Linear:
    """The theory's band powers in some bins."""
    windows = np.zeros((len(bins), len(KINDS), len(accuracy.ells)))
    for window, (kind, first_ell, weights) in zip(windows, bins, strict=True):
        window[KINDS.index(kind), first_ell - accuracy.ells[0] :][: len(weights)] = weights
    return theory.cmb(windows, accuracy)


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


def plik_lite(year: int, kinds: Iterable[str]) -> Bands:
    folder, version = f"planck_lite/planck{year}_plik_lite", _PLIK_VERSIONS[year]
    bins = _read_bins(folder + "/{}.dat", 30, [(kind, _PLIK_BINS[kind]) for kind in kinds])
    data = np.loadtxt(fetch(f"{folder}/cl_cmb_plik_v{version}.dat"), usecols=1)
    # One Fortran record, after its 4-byte length. Only one triangle counts, the one that Cholesky reads.
    stored = np.fromfile(fetch(f"{folder}/c_matrix_plik_v{version}.dat"), "<f8", len(data) ** 2, offset=4)
    covariance = stored.reshape(len(data), len(data))
    return Bands(bins, data[: len(bins)], covariance[: len(bins), : len(bins)])


def low_ell_2015() -> Bands:
    folder = "planck_lite/planck2015_low_ell"
    _, data, errors = np.loadtxt(fetch(f"{folder}/CTT_bin_low_ell_2015.dat"), unpack=True)
    return Bands(_read_bins(folder + "/{}_low_ell.dat", 2, [("TT", len(data))]), data, np.diag(errors**2))


def low_ell_2018() -> LogNormalBands:
    temperature = np.loadtxt(fetch("planck_low/lognormal_fit_2bins_TT.txt"))
    polarisation = np.loadtxt(fetch("planck_low/lognormal_fit_3bins_EE.txt"))
    table = np.vstack([np.pad(temperature, [(0, 0), (0, 1)]), polarisation])
    kinds = len(temperature) * ["TT"] + len(polarisation) * ["EE"]
    bins = [
        Bin(kind, first, np.full(last - first + 1, 1 / (last - first + 1)))
        for kind, (first, last) in zip(kinds, table[:, :2].astype(int), strict=True)
    ]
    return LogNormalBands(bins, *table[:, 2:].T)
