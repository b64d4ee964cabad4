"""The exact theory: CAMB, one point at a time."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import require
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.background import Expansion
from cosmotension.cosmology.theory.camb_cmb import Accuracy, exact_potential, exact_spectra
from cosmotension.cosmology.theory.camb_settings import camb_params, each_point
from cosmotension.cosmology.theory.des.limber import ExactTables, TableSource
from cosmotension.cosmology.theory.des.survey import Survey
from cosmotension.cosmology.theory.emulator import Domain
from cosmotension.cosmology.theory.interface import Linear
from cosmotension.cosmology.theory.matter_power import exact_growth


class CambTheory:
    """A `Theory` that passes every parameter to CAMB, and takes up to seconds per point."""

    name = "camb"

    def __init__(self) -> None:
        require("camb", "camb")
        self.domains: Mapping[str, Domain] = {}

    def expansion(self, p: Columns, z: tuple[float, ...]) -> Expansion:
        rows = each_point(partial(_expansion, z=np.array(z)), p, 2 * len(z))
        return Expansion(*np.hsplit(rows, 2))

    def sound_horizon(self, p: Columns) -> Floats:
        return each_point(_sound_horizon, p, 1)[:, 0]

    def cmb(self, windows: Floats, accuracy: Accuracy) -> Linear:
        return Linear(partial(exact_spectra, accuracy=accuracy), windows.reshape(len(windows), -1).T)

    def lensing_potential(self, windows: Floats, accuracy: Accuracy) -> Linear:
        return Linear(partial(exact_potential, accuracy=accuracy), windows.T)

    def f_sigma8(self, p: Columns, z: tuple[float, ...]) -> Floats:
        return exact_growth(p, z)[:, 1]

    def des_tables(self, survey: Survey) -> TableSource:
        return ExactTables(survey)


def _expansion(point: dict[str, float], z: Floats) -> Floats:
    results = require("camb", "camb").get_background(camb_params(point), no_thermo=True)
    return np.concatenate([(1 + z) * results.angular_diameter_distance(z), results.hubble_parameter(z)])


def _sound_horizon(point: dict[str, float]) -> Floats:
    results = require("camb", "camb").get_background(camb_params(point, **{"Reion.Reionization": False}))
    return np.array([results.get_derived_params()["rdrag"]])
