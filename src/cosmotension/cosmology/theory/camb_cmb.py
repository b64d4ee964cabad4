"""The lensed CMB spectra and the lensing potential from CAMB itself, at pinned accuracies."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.errors import require
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.camb_settings import camb_params, each_point

KINDS = ("TT", "TE", "EE")


class Accuracy(NamedTuple):
    """CAMB's highest multipole, and its other settings."""

    lmax: int
    settings: tuple[tuple[str, Any], ...]

    @property
    def ells(self) -> Ints:
        """The multipoles of every spectrum, and of the windows that bin one."""
        return np.arange(2, self.lmax + 1)


STANDARD = Accuracy(2508, (("lens_potential_accuracy", 1),))
SMALL_SCALE_LENSING = Accuracy(3100, (("lens_potential_accuracy", 4),))
HIGH = Accuracy(  # what ACT asks for
    9000,
    (
        ("lens_potential_accuracy", 8),
        ("lAccuracyBoost", 1.2),
        ("min_l_logl_sampling", 6000),
        ("DoLateRadTruncation", False),
    ),
)


def solve(point: dict[str, float], accuracy: Accuracy) -> Any:
    """CAMB's results at one point."""
    settings = camb_params(point, lmax=accuracy.lmax, **dict(accuracy.settings))
    return require("camb", "camb").get_results(settings)


def end_to_end(lensed: Floats) -> Floats:
    """TT, TE and EE from ℓ = 2, out of CAMB's rows of TT, EE, BB and TE from ℓ = 0."""
    return np.asarray(lensed[2:, [0, 3, 1]].T.ravel())


def exact_spectra(p: Columns, accuracy: Accuracy = STANDARD) -> Floats:
    """D_ℓ in μK² of each kind, end to end, (n, 3 len(ells))."""
    size = len(KINDS) * len(accuracy.ells)
    return each_point(lambda point: _solved(tuple(point.items()), accuracy)[0], p, size)


def exact_potential(p: Columns, accuracy: Accuracy = STANDARD) -> Floats:
    """[L(L + 1)]² C_L^φφ / 2π, which Alens scales, (n, len(ells))."""
    return each_point(lambda point: _solved(tuple(point.items()), accuracy)[1], p, len(accuracy.ells))


@lru_cache(maxsize=1024)  # several likelihoods ask for each point
def _solved(point: tuple[tuple[str, float], ...], accuracy: Accuracy) -> tuple[Floats, Floats]:
    results = solve(dict(point), accuracy)
    lensed = results.get_lensed_scalar_cls(accuracy.lmax, CMB_unit="muK")
    return end_to_end(lensed), results.get_lens_potential_cls(accuracy.lmax)[2:, 0].copy()
