"""Distances, expansion rates and the sound horizon for a likelihood: our own, or CAMB's."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import require
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.background import comoving_distance, hubble_constant, hubble_rate
from cosmotension.cosmology.camb_settings import camb_params, each_point
from cosmotension.cosmology.sound_horizon import sound_horizon


class Expansion(NamedTuple):
    distance: Floats  # D_M, (n, len(z))
    rate: Floats  # H, (n, len(z))
    horizon: Floats  # r_d, (n, 1)


def expansion(p: Columns, z: tuple[float, ...], *, exact: bool) -> Expansion:
    """The background at the redshifts `z`."""
    q = {"ombh2": p["ombh2"], "omch2": p["omch2"], "H0": hubble_constant(p)}
    if exact:
        rows = each_point(partial(_camb_expansion, z=np.array(z)), p, 2 * len(z) + 1)
        return Expansion(*np.split(rows, [len(z), 2 * len(z)], axis=1))
    return Expansion(comoving_distance(q, z), hubble_rate(q, z), sound_horizon(q)[:, None])


def _camb_expansion(point: dict[str, float], z: Floats) -> Floats:
    point.pop("tau", None)
    results = require("camb", "camb").get_background(camb_params(point, **{"Reion.Reionization": False}))
    horizon = results.get_derived_params()["rdrag"]
    return np.concatenate([results.comoving_radial_distance(z), results.hubble_parameter(z), [horizon]])
