"""The one interface through which a likelihood asks for predictions."""

from collections.abc import Mapping
from typing import Protocol

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.background import Expansion
from cosmotension.cosmology.theory.des.limber import TableSource
from cosmotension.cosmology.theory.des.survey import Survey
from cosmotension.cosmology.theory.emulator import Domain


class Theory(Protocol):
    """Predictions for n cosmologies, given as by `parameters.cosmology`. A row is NaN where there is none.

    Attributes:
        name: what runs record it as.
        domains: where each prediction can be trusted. One that is not listed holds everywhere.
    """

    name: str
    domains: Mapping[str, Domain]

    def expansion(self, p: Columns, z: tuple[float, ...]) -> Expansion:
        """The distance and the expansion rate at each redshift."""

    def sound_horizon(self, p: Columns) -> Floats:
        """r_d in Mpc, (n,)."""

    def cmb_amplitudes(self, p: Columns) -> Floats:
        """Numbers (n, m) in which the lensed CMB spectra are linear."""

    def cmb_design(self, windows: Floats) -> Floats:
        """What each amplitude adds to each band power, (m, bands), from windows (multipoles, bands)."""

    def f_sigma8(self, p: Columns) -> Floats:
        """fσ8 at BOSS's three redshifts, (n, 3)."""

    def des_tables(self, survey: Survey) -> TableSource:
        """The source of the cosmology's share of DES's correlations."""
