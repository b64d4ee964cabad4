"""Planck 2018's lensing potential, with its linear response to TT, TE and EE."""

from functools import partial

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.gaussian_data import Part
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import lensing, planck
from cosmotension.cosmology.parameters import CMB
from cosmotension.cosmology.theory.camb_cmb import STANDARD
from cosmotension.cosmology.theory.interface import Linear, Theory


def _predict(potential: Linear, spectra: Linear, p: Columns) -> Floats:
    return potential(p) + spectra(p) / p["A_planck"][:, None] ** 2


def build(theory: Theory) -> list[Part]:
    tt, ee, te, response = lensing.planck_windows("lens_delta_window")
    potential = theory.lensing_potential(lensing.planck_windows("window")[0] + response, STANDARD)
    spectra = theory.cmb(np.stack([tt, te, ee], axis=1), STANDARD)
    return [Part.gaussian(*lensing.planck_data(""), partial(_predict, potential, spectra))]


ENTRY = Entry(
    summary="Planck 2018 CMB lensing, for use beside the CMB spectra only",
    citation="Planck 2018 VIII (arXiv:1807.06210)",
    build=build,
    reads=CMB,
    uses=("cmb_extended", "lensing"),
    overlaps=(lensing.SKY,),
    needs=(planck.SPECTRA,),
    file_prefixes=tuple(f"{lensing.PLANCK_FILES}_{end}" for end in ("bandpowers", "window", "cov", "lens")),
    nuisance=planck.CALIBRATION,
)
