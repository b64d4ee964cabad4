"""A published mean and error on one parameter."""

from functools import partial

from cosmotension.core.arrays import Floats
from cosmotension.core.gaussian_data import Part
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.background import hubble_constant


def measurement(parameter: str, mean: float, sd: float) -> Part:
    """A Gaussian on one parameter."""
    return Part.gaussian([mean], [[sd**2]], partial(_column, parameter))


def _column(name: str, p: Columns) -> Floats:
    return (hubble_constant(p) if name == "H0" else p[name])[:, None]
