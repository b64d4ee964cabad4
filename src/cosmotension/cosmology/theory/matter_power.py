"""The matter power spectrum from CAMB itself."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import require
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.camb_settings import camb_params, each_point

BOSS_REDSHIFTS = (0.38, 0.51, 0.61)
# HMcode's cost is per redshift, and ln P is smooth: these few span DES's sources.
REDSHIFTS = (0, 0.08, 0.17, 0.27, *BOSS_REDSHIFTS, 0.75, 0.92, 1.12, 1.38, 1.7, 2.15, 2.75, 3.51)
GROWTH_K_MAX = 5.0  # in 1/Mpc


def transfer_settings(point: Mapping[str, float], k_max: float, redshifts: Sequence[float]) -> Any:
    """`CAMBparams` for the matter alone, at rising redshifts."""
    # Reionisation hardly touches matter, and unlike a fixed τ, this redshift is possible everywhere.
    settings = camb_params(point, zrei=8.0, WantCls=False)
    settings.set_matter_power(redshifts=redshifts[::-1], kmax=k_max, nonlinear=False, silent=True)
    settings.DoLensing = settings.Want_CMB = False
    return settings


class Transfer:
    """CAMB's matter transfer function, which is the slow step and serves any primordial spectrum."""

    def __init__(
        self, point: Mapping[str, float], *, k_max: float, redshifts: Sequence[float] = REDSHIFTS
    ) -> None:
        self.redshifts = redshifts
        settings = transfer_settings(point, k_max, redshifts)
        self.results: Any = require("camb", "camb").get_transfer_functions(settings)

    def _tilt(self, logA: float, ns: float, nonlinear: str) -> None:
        self.results.Params.NonLinear = nonlinear
        self.results.Params.InitPower.set_params(As=1e-10 * np.exp(logA), ns=ns)
        self.results.calc_power_spectra()

    def growth(self, logA: float, ns: float) -> Floats:
        """σ8 and fσ8, (2, redshift)."""
        self._tilt(logA, ns, "NonLinear_none")
        return np.array([self.results.get_sigma8()[::-1], self.results.get_fsigma8()[::-1]])

    def power(self, logA: float, ns: float, *, nonlinear: bool = True) -> tuple[Floats, Floats]:
        """k in 1/Mpc, and P in Mpc³, (redshift, k). The non-linear one is HMcode's."""
        self._tilt(logA, ns, "NonLinear_pk")
        k, _, power = self.results.get_linear_matter_power_spectrum(
            hubble_units=False, k_hunit=False, nonlinear=nonlinear
        )
        return k, power


def exact_growth(p: Columns, z: tuple[float, ...]) -> Floats:
    """CAMB's σ8 and fσ8 at the redshifts `z`, (n, 2, len(z))."""
    return each_point(partial(_camb_growth, z), p, 2 * len(z)).reshape(-1, 2, len(z))


def _camb_growth(z: tuple[float, ...], point: dict[str, float]) -> Floats:
    redshifts, index = np.unique([0, *z], return_inverse=True)
    transfer = Transfer(point, k_max=GROWTH_K_MAX, redshifts=redshifts.tolist())
    return transfer.growth(point["logA"], point["ns"])[:, index[1:]].ravel()
