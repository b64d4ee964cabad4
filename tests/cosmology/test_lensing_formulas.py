"""The lensing likelihoods on made-up files, against their formulas written out plainly."""

from functools import partial

import numpy as np
import pytest

import cosmotension as ct
from cosmotension.cosmology.likelihoods.lensing import PLANCK_FILES
from cosmotension.cosmology.theory.camb_cmb import STANDARD
from cosmotension.cosmology.theory.emulated import EmulatedTheory

POINT = {"ombh2": 0.0224, "omch2": 0.12, "H0": 67.0, "logA": 3.04, "ns": 0.965, "Alens": 1.3}


def potential(multipoles):
    windows = np.equal.outer(multipoles, STANDARD.ells).astype(float)
    p = {name: np.array([value]) for name, value in POINT.items()}
    return EmulatedTheory().lensing_potential(windows, STANDARD)(p)[0]


def table(rows):
    return partial(np.savetxt, X=rows)


def test_the_potential_has_its_known_peak():
    assert potential([40]) / POINT["Alens"] == pytest.approx(1.4e-7, rel=0.05)


def test_act_bins_the_convergence_and_applies_hartlaps_factor(fake_files):
    multipoles = 20 + 50 * np.arange(18)
    convergence = np.pi / 2 * potential(multipoles)
    pulls, errors = np.random.default_rng(0).normal(size=18), convergence / 10
    fake_files("act_spt_lensing/binning_matrix_act.txt", table(np.equal.outer(multipoles, np.arange(1000))))
    fake_files("act_spt_lensing/clkk_bandpowers_act.txt", table(convergence + pulls * errors))
    fake_files("act_spt_lensing/covmat_act_cmbmarg.txt", table(np.diag(errors**2)))
    expected = -np.sum(pulls[2:12] ** 2) / 2 * (796 - 10 - 2) / 795
    assert ct.load_dataset("act_dr6_lensing").log_likelihood(POINT) == pytest.approx(expected)


def test_planck_adds_its_linear_correction_less_the_fiducial_one(fake_files):
    multipoles = 30 + 40 * np.arange(9)
    fiducial, errors = np.full(9, 3e-9), np.full(9, 5e-9)
    predicted = potential(multipoles) + 0.02 * potential(multipoles + 500) - fiducial
    pulls = np.random.default_rng(0).normal(size=9)
    for number, multipole in enumerate(multipoles, 1):
        fake_files(f"{PLANCK_FILES}_window/window{number}.dat", table([[multipole, 1], [5, 0]]))
        response = table([[multipole + 500, 0.02], [5, 0]])
        fake_files(f"{PLANCK_FILES}_CMBmarged_lens_delta_window/window{number}.dat", response)
    fake_files(f"{PLANCK_FILES}_bandpowers.dat", table(np.outer(predicted + pulls * errors, np.eye(7)[4])))
    fake_files(f"{PLANCK_FILES}_CMBmarged_lensing_fiducial_correction.dat", table(np.outer(fiducial, [0, 1])))
    fake_files(f"{PLANCK_FILES}_CMBmarged_cov.dat", table(np.diag(errors**2)))
    assert ct.load_dataset("planck_2018_lensing").log_likelihood(POINT) == pytest.approx(-pulls @ pulls / 2)
