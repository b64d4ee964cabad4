"""The one interface through which a likelihood asks for predictions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.background import Expansion
from cosmotension.cosmology.theory.camb_cmb import Accuracy
from cosmotension.cosmology.theory.des.limber import TableSource
from cosmotension.cosmology.theory.des.survey import Survey
from cosmotension.cosmology.theory.emulator import Domain


@dataclass(frozen=True, eq=False)
class Linear:
    """A prediction that is linear in some amplitudes, so that any rotation of it can be made once.

    Attributes:
        amplitudes: gives (n, m) for a batch. It may leave off the last columns if they are zero.
        design: what each adds to each predicted number, (m, k).
    """

    amplitudes: Callable[[Columns], Floats]
    design: Floats

    def __call__(self, p: Columns) -> Floats:
        amplitudes = self.amplitudes(p)
        return amplitudes @ self.design[: amplitudes.shape[1]]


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

    def cmb(self, windows: Floats, accuracy: Accuracy) -> Linear:
        """Band powers of the lensed D_ℓ in μK², from windows (band, TT TE EE, ℓ) on `accuracy.ells`."""

    def lensing_potential(self, windows: Floats, accuracy: Accuracy) -> Linear:
        """Band powers of [L(L + 1)]² C_L^φφ / 2π, from windows (band, L) on `accuracy.ells`."""

    def f_sigma8(self, p: Columns, z: tuple[float, ...]) -> Floats:
        """fσ8 at each redshift, (n, len(z))."""

    def des_tables(self, survey: Survey) -> TableSource:
        """The source of the cosmology's share of DES's correlations."""
