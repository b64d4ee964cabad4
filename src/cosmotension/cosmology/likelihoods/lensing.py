"""Band powers of the CMB's lensing potential, from Planck, ACT and SPT."""

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.gaussian_data import Part
from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.parameters import MATTER
from cosmotension.cosmology.theory.camb_cmb import STANDARD, Accuracy
from cosmotension.cosmology.theory.interface import Theory

READS = (*MATTER, "Alens")
SKY = "the CMB's lensing over the same sky"  # which correlates Planck's band powers with ACT's
PLANCK_FILES = "planck_lensing/2018/smicadx12_Dec5_ftl_mv2_ndclpp_p_teb_consext8"
PLANCK_BINS = 9
ACT_BINS = slice(2, 12)  # its baseline, 40 < L < 763


def planck_windows(folder: str) -> Floats:
    """One of Planck's sets of windows on D_L, (spectrum, bin, L). Multipoles that it omits have no weight."""
    windows = []
    for number in range(1, PLANCK_BINS + 1):
        table = np.loadtxt(fetch(f"{PLANCK_FILES}_{folder}/window{number}.dat"))
        window = np.zeros((STANDARD.lmax + 1, table.shape[1] - 1))
        window[table[:, 0].astype(int)] = table[:, 1:]
        windows.append(window[STANDARD.ells])
    return np.transpose(windows, (2, 0, 1))


def planck_data(form: str) -> tuple[Floats, Floats]:
    """Planck's band powers, plus the fiducial value of its linear corrections; and their covariance."""
    measured = np.loadtxt(fetch(f"{PLANCK_FILES}_bandpowers.dat"), usecols=4)
    fiducial = np.loadtxt(fetch(f"{PLANCK_FILES}{form}_lensing_fiducial_correction.dat"), usecols=1)
    return measured + fiducial, np.loadtxt(fetch(f"{PLANCK_FILES}{form}_cov.dat"))


def convergence_windows(matrix: Floats, first: int, accuracy: Accuracy) -> Floats:
    """Windows on D_L, (bin, L), from ones on C_L^κκ whose first column is L = `first`."""
    padded = np.pad(matrix, [(0, 0), (first, accuracy.lmax)])
    return np.pi / 2 * padded[:, accuracy.ells]


def binned(experiment: str, accuracy: Accuracy) -> tuple[Floats, Floats]:
    """The band powers of C_L^κκ that ACT's release gives for "act" or "planck", and their windows."""
    data = np.loadtxt(fetch(f"act_spt_lensing/clkk_bandpowers_{experiment}.txt"))
    matrix = np.loadtxt(fetch(f"act_spt_lensing/binning_matrix_{experiment}.txt"))
    return data, convergence_windows(matrix, 0, accuracy)


def from_simulations(
    theory: Theory, data: Floats, covariance: Floats, windows: Floats, accuracy: Accuracy, simulations: int
) -> Part:
    """Band powers whose covariance was estimated, and so needs the factor of Hartlap et al. (2007)."""
    hartlap = (simulations - len(data) - 2) / (simulations - 1)
    return Part.gaussian(data, covariance / hartlap, theory.lensing_potential(windows, accuracy))
