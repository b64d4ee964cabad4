"""The matter power spectrum from CAMB itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import require
from cosmotension.cosmology.theory.camb_settings import camb_params

BOSS_REDSHIFTS = (0.38, 0.51, 0.61)
# HMcode's cost is per redshift, and ln P is smooth: these few span DES's sources.
REDSHIFTS = np.array([0, 0.08, 0.17, 0.27, *BOSS_REDSHIFTS, 0.75, 0.92, 1.12, 1.38, 1.7, 2.15, 2.75, 3.51])


class Transfer:
    """CAMB's matter transfer function, which is the slow step and serves any primordial spectrum."""

    def __init__(self, point: Mapping[str, float], *, k_max: float) -> None:
        camb = require("camb", "camb")
        # Reionisation hardly touches matter, and unlike a fixed τ, this redshift is possible everywhere.
        settings = camb_params(point, zrei=8.0, WantCls=False)
        settings.set_matter_power(redshifts=REDSHIFTS[::-1], kmax=k_max, nonlinear=False, silent=True)
        settings.DoLensing = settings.Want_CMB = False
        self.results: Any = camb.get_transfer_functions(settings)

    def _tilt(self, logA: float, ns: float, nonlinear: str) -> None:
        self.results.Params.NonLinear = nonlinear
        self.results.Params.InitPower.set_params(As=1e-10 * np.exp(logA), ns=ns)
        self.results.calc_power_spectra()

    def growth(self, logA: float, ns: float) -> Floats:
        """σ8 today, then fσ8 at BOSS's redshifts."""
        self._tilt(logA, ns, "NonLinear_none")
        f_sigma8 = self.results.get_fsigma8()[::-1][np.isin(REDSHIFTS, BOSS_REDSHIFTS)]
        return np.array([self.results.get_sigma8_0(), *f_sigma8])

    def nonlinear(self, logA: float, ns: float) -> tuple[Floats, Floats]:
        """k in 1/Mpc, and HMcode's P in Mpc³, (redshift, k)."""
        self._tilt(logA, ns, "NonLinear_pk")
        k, _, power = self.results.get_linear_matter_power_spectrum(
            hubble_units=False, k_hunit=False, nonlinear=True
        )
        return k, power
